/* Walks through the rows of a CSV, and hands over their wanted cells. */
#ifndef ISTI_IO_CSV_READER_H
#define ISTI_IO_CSV_READER_H

#include "io/csv/fields.h"
#include "io/csv/layout.h"
#include "io/csv/number.h"
#include "io/csv/text.h"
#include "io/tables/ids.h"

#define ISTI_CSV_LINES_AT_ONCE 16384

typedef struct isti_csv_reader {
    isti_input *input;
    isti_csv_request request;
    uint32_t threads;
    isti_csv_layout layout;
    isti_csv_marks marks;
    isti_span line;      /* the input's latest, which is yet to be read; null at the end */
    bool is_partial;     /* the input ends where a rank's block does, and perhaps not the file */
    isti_text converted; /* a row that was not UTF-8 */
    struct {
        uint64_t line, rows;           /* `rows` counts it too, from the start of the walk */
    } footer;                          /* the latest row that looked like a total or a note */
    size_t order[IST_TYPE_MAX_FIELDS]; /* the wanted columns, from left to right */
    isti_csv_cell cells[IST_TYPE_MAX_FIELDS];
    isti_span lines[ISTI_CSV_LINES_AT_ONCE];
    isti_csv_cell line_ids[ISTI_CSV_LINES_AT_ONCE];
} isti_csv_reader;

/* Where the cells go. */
typedef struct isti_csv_sink {
    /* Takes the cursor's next field if that changes nothing but its own row, and else returns false. Threads
     * call it side by side, also for lines that then prove to be no rows, or other rows. */
    bool (*try_next)(const struct isti_csv_sink *sink, size_t row, size_t column, isti_csv_cursor *cursor);
    /* Takes any cell of the input's latest line. */
    ist_status (*take)(const struct isti_csv_sink *sink, size_t row, size_t column,
                       const isti_csv_cell *cell);
    void *context;
    double *numbers; /* instead of `try_next`: rows of doubles, which plain numbers go straight to */
    isti_ids *ids;   /* with those, for the column that follows them, if there is one */
} isti_csv_sink;

static inline bool isti_csv_sink_is_full(const isti_csv_sink *sink, size_t capacity, size_t count) {
    return count >= capacity || (sink->ids && isti_ids_are_full(sink->ids));
}

static inline void isti_csv_sink_add_id(const isti_csv_sink *sink, const isti_csv_cell *cell) {
    size_t before = sink->ids->text.length;
    isti_csv_add_label(cell, &sink->ids->text);
    isti_ids_mark(sink->ids, before);
}

/* Opens a mixed table so that it can be rewound, and refuses a file that is not text. */
ist_status isti_csv_open_text(const char *path, isti_input *input);

/* `reader` starts as all zeros, and is to be ended even after a failure. */
ist_status isti_csv_reader_begin(isti_input *input, isti_csv_request request, uint32_t threads,
                                 isti_csv_reader *reader);
void isti_csv_reader_end(isti_csv_reader *reader);

/* Goes back to the first row of a mixed table. The layout's columns and positions may have changed. */
ist_status isti_csv_reader_rewind(isti_csv_reader *reader);

/* Hands over rows, and counts them in `count`, until the sink is full or the file ends. */
ist_status isti_csv_reader_walk(isti_csv_reader *reader, const isti_csv_sink *sink, size_t capacity,
                                size_t *count);

/* The same for a table of numbers, which are stored row after row. */
ist_status isti_csv_reader_read(isti_csv_reader *reader, size_t capacity, double *rows, isti_ids *ids,
                                size_t *count);

/* Refuses what shows only at the end of such a table. A reader that is not partial does so by itself. */
ist_status isti_csv_reader_check_end(isti_csv_reader *reader);

#endif
