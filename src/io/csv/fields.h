/* Splits a CSV record into fields. */
#ifndef ISTI_IO_CSV_FIELDS_H
#define ISTI_IO_CSV_FIELDS_H

#include "io/span.h"

#include <stdint.h>

/* In the order in which they are tried. Decimal commas and blanks occur beside the ones before them. A space
 * stands for any run of spaces and tabs. A table of one column may have 0 for none. */
#define ISTI_CSV_DELIMITERS ";\t|, "

/* Past this, a quoted field is taken to be a quote that was never closed. */
#define ISTI_CSV_MAX_LINES_IN_A_ROW 200

typedef enum isti_csv_fault {
    ISTI_CSV_SOUND,
    ISTI_CSV_OPEN_QUOTE, /* the field may go on in the next line */
    ISTI_CSV_TEXT_AFTER_QUOTE
} isti_csv_fault;

#define ISTI_CSV_QUOTE_FAULT "a quoted field is not closed where it should be"

/* Starts as a record and its delimiter. */
typedef struct isti_csv_cursor {
    isti_span rest; /* its text is null after the last field */
    char delimiter;
    isti_csv_fault fault; /* `rest` then begins with the faulty field */
    isti_span quoted;     /* all that is between the latest field's quotes; null if it has none */
} isti_csv_cursor;

typedef struct isti_csv_cell {
    isti_span field, quoted; /* as a cursor gives them */
} isti_csv_cell;

/* Gives the next field without its quotes and outer blanks; doubled quotes stay doubled. It returns false
 * after the last one, and at a fault. */
bool isti_csv_next_field(isti_csv_cursor *cursor, isti_span *field);

static inline bool isti_csv_next_cell(isti_csv_cursor *cursor, isti_csv_cell *cell) {
    bool has_next = isti_csv_next_field(cursor, &cell->field);
    cell->quoted = cursor->quoted;
    return has_next;
}

static inline bool isti_csv_is_filled(const isti_csv_cell *cell) {
    return cell->field.length > 0 || cell->quoted.length > 0;
}

/* Consumes a record and the first line ending outside quotes, and gives the record. If its quotes are faulty,
 * it is the first line. */
isti_span isti_csv_take_record(isti_span *text, char delimiter);

/* The lines of a record, which is one more than its line endings. */
uint64_t isti_csv_count_lines(isti_span record);

/* Reads the next field, if it is a plain number with that decimal mark. After a false the cursor is spent. */
bool isti_csv_next_number(isti_csv_cursor *cursor, char mark, double *out);

/* What a cursor has left after a field that stops at a delimiter, or at the line's end. */
static inline isti_span isti_csv_after_field(const char *stop, const char *end) {
    return stop < end ? (isti_span){stop + 1, (size_t)(end - stop - 1)} : (isti_span){0};
}

/* Removes outer blanks, no-break spaces and control characters. */
isti_span isti_csv_trim(isti_span text);

/* Whether the line holds only blanks, delimiters and empty quotes, as a spreadsheet's empty row does. */
bool isti_csv_is_empty_row(isti_span line);

/* The same, unless it opens a quote, and so begins a cell whose text is in the next line. */
bool isti_csv_is_whole_empty_row(isti_span line);

/* Whether the line is a rule such as |---|---|, in a table that is drawn with bars or blanks. */
bool isti_csv_is_rule(isti_span line, char delimiter);

#endif
