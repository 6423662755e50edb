/* What the table's source files share.
 *
 * The block begins with a head, which holds the tally of appended rows and then the values. The columns
 * follow, and then the jagged ones, each with room for `capacity` rows. */
#ifndef ISTI_DATA_TABLE_H
#define ISTI_DATA_TABLE_H

#include <isthmus/prelude/tally.h>
#include <isthmus/table.h>

#include "data/column.h"
#include "data/jagged.h"
#include "data/place.h"

#define ISTI_TABLE_NOUN "the table"

/* A member of an IST_TABLE. */
typedef struct isti_table_member {
    size_t offset; /* of a value, in the block */
    /* Of a jagged column; a value's has no `item`. Its `row_count` is the table's capacity, but only the rows
     * that the table counts are set. Its `capacity` is the offset at which those end. */
    isti_jagged_layout jagged;
} isti_table_member;

struct ist_table {
    const ist_type *type; /* `row`, or a view with members */
    const ist_type *row;
    isti_storage storage;
    size_t head_bytes;
    uint64_t count, capacity;
    bool is_appending;
    uint32_t member_count;
    isti_table_member *members; /* one for each field of `type`, and as many for a change to work on */
    ist_jagged *columns; /* one for each member: what ist_table_find_jagged gives, as of the last change */
};

/* A change that takes effect only if all its steps succeed. They work on `next`, which shares the table's
 * block until that is replaced. */
typedef struct isti_table_change {
    ist_table *table;
    ist_stream *stream;
    ist_table next;
} isti_table_change;

/* Fails while kernels may append. The work may also touch `other`. */
ist_status isti_table_begin(ist_table *table, ist_space other, ist_stream *stream, isti_table_change *out);

/* Makes the change if `status` is IST_OK, and else drops it. Returns `status`. */
ist_status isti_table_end(isti_table_change *change, ist_status status);

/* Gives a table a new block with room for its members, and forgets the one that it had. */
ist_status isti_table_allocate(ist_table *table, ist_resource *resource, uint64_t capacity,
                               ist_stream *stream);

/* Whether a table is so full that its unused room is worth copying along. */
bool isti_table_is_dense(const ist_table *table);

/* Whether the blocks of two tables of one type have everything in the same place. */
bool isti_table_is_laid_out_alike(const ist_table *a, const ist_table *b);

/* Copies all that `source` holds, but for the jagged column `left_out` of the destination, which may be null.
 */
ist_status isti_table_copy_block(const ist_table *source, const isti_jagged_layout *left_out,
                                 ist_stream *stream, const ist_table *destination);

/* Sets the count, which is within the capacity, and cuts or extends the jagged columns to it. */
ist_status isti_table_set_count(ist_table *table, uint64_t count, ist_stream *stream);

/* Brings `columns` up to date. */
void isti_table_publish(ist_table *table);

static inline ist_status isti_table_check_rows(const ist_table *table, uint64_t first, uint64_t count) {
    return isti_check_slice(ISTI_TABLE_NOUN, table->count, "rows", first, count);
}

/* Fails, naming the first difference, unless a record or a view has the table's rows and members. */
ist_status isti_table_check_type(const ist_table *table, const ist_type *type);

/* Checks that a view with members, whose item is a record, is laid out as IST_TABLE would. */
ist_status isti_table_check_view(const ist_type *view);

/* Fails unless whether kernels may append is as expected. */
ist_status isti_table_check_appending(const ist_table *table, bool is_expected);

/* Fails with "the table has no WHAT 'NAME'". */
ist_status isti_table_refuse_name(const char *what, const char *name);

/* The field of a record or a view that has the role and the name, or null. */
const ist_field *isti_table_find(const ist_type *type, ist_field_role role, const char *name);

/* The offset in the block of the column for one of the record's fields. */
size_t isti_table_column_offset(const ist_table *table, const ist_field *field);

#endif
