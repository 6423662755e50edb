/* A table that waits, column by column, for a format whose header depends on all the rows.
 *
 * Each rank of a team holds its own rows, and writes them in the rounds in which they came. */
#ifndef ISTI_IO_TABLES_HELD_H
#define ISTI_IO_TABLES_HELD_H

#include "base/text.h"
#include "io/table_writer.h"
#include "io/tables/spool.h"

typedef struct isti_held_column {
    const isti_table_column *column;
    isti_spool spool;
    uint64_t text_bytes;      /* of all its cells, as UTF-8 */
    uint64_t most_characters; /* in one of them */
    isti_text text, room;     /* the latest cell, and its conversion */
} isti_held_column;

typedef struct isti_held_table {
    isti_held_column columns[ISTI_MAX_WRITTEN_COLUMNS];
    size_t column_count;
    uint64_t rows; /* once it is finished, this and the columns' measures are those of all ranks */
    isti_held_column *axes[3]; /* of a table of points, which holds only the rows that have one; else null */
    ist_team *team;
    isti_spool rounds;
    uint64_t round_count, own_rows_in_rounds, rows_in_rounds;
} isti_held_table;

/* A rank's rows in one round. Without a team, one round has them all. */
typedef struct isti_held_round {
    uint64_t first_row, rows;
} isti_held_round;

typedef struct isti_held_cell {
    union {
        uint8_t flag;
        int32_t int32; /* a name's index too */
        int64_t int64;
        double float64;
    };
    isti_span text; /* UTF-8; it lasts until the column's next cell */
} isti_held_cell;

/* Release the table even after a failure. */
ist_status isti_held_begin(const isti_table_column *columns, size_t count, bool are_points, ist_team *team,
                           isti_held_table *table);
void isti_held_release(isti_held_table *table);

/* Adds the first `count` values of every column. */
ist_status isti_held_append(isti_held_table *table, size_t count);

/* Both are collective. The second ends the appending. */
ist_status isti_held_end_round(isti_held_table *table);
ist_status isti_held_finish(isti_held_table *table);

/* Calls `write` for each round, and ends that round of the output. */
typedef ist_status isti_held_round_writer(void *context, isti_held_round round);
ist_status isti_held_write_rounds(isti_held_table *table, isti_output *output, isti_held_round_writer *write,
                                  void *context);

/* Goes to the first cell of every column. */
ist_status isti_held_rewind(isti_held_table *table);

ist_status isti_held_next(isti_held_column *held, isti_held_cell *cell);

static inline bool isti_held_is_axis(const isti_held_table *table, const isti_held_column *held) {
    return held == table->axes[0] || held == table->axes[1] || held == table->axes[2];
}

/* Each writes the whole of a table that was just rewound. */
ist_status isti_held_write_npy(isti_held_table *table, isti_output *output);
ist_status isti_held_write_ply(isti_held_table *table, isti_output *output);
ist_status isti_held_write_vtp(isti_held_table *table, isti_output *output);

/* The header of an .npy with one field a column. `held` gives the widths of text, and is null if there is
 * none. */
ist_status isti_table_npy_header(const isti_table_column *columns, size_t count, const isti_held_column *held,
                                 uint64_t rows, isti_text *header);

#endif
