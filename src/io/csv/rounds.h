/* Shares a CSV of numbers among a team. In each round every rank reads the rows that begin in its own block
 * of bytes, and the blocks follow each other in order of rank.
 *
 * How a block reads depends on what is before it: a line may begin inside a quoted field, and earlier numbers
 * settle the decimal mark. So a rank guesses that, reads, and then learns how the others' blocks ended. It
 * reads again if the guess was wrong. Only a rank that has not guessed reports a fault, so the faults and
 * their lines are those that one reader finds. */
#ifndef ISTI_IO_CSV_ROUNDS_H
#define ISTI_IO_CSV_ROUNDS_H

#include "base/team.h"
#include "io/csv/reader.h"
#include "io/table_reader.h"

/* All that a reader knows between two rows. */
typedef struct isti_csv_place {
    uint64_t offset, lines, rows;
    uint64_t footer_line; /* of the latest row, if that looks like a total; else 0 */
    isti_csv_marks marks;
} isti_csv_place;

/* Where the rows begin, for a reader that has just read the header of a regular file. */
ist_status isti_csv_rounds_begin(isti_csv_reader *reader, isti_csv_place *place);

/* Reads this rank's rows, of which there are at most `capacity`, and moves `place` past those of all ranks.
 */
ist_status isti_csv_rounds_read(isti_csv_reader *reader, ist_team *team, isti_csv_place *place,
                                size_t capacity, double *rows, isti_ids *ids, isti_table_batch *batch);

#endif
