/* What the table's source files share.
 *
 * The block begins with a head, which holds the tally of appended rows and then the values. The columns
 * follow, each with room for `capacity` rows. */
#ifndef ISTI_DATA_TABLE_H
#define ISTI_DATA_TABLE_H

#include <isthmus/prelude/tally.h>
#include <isthmus/table.h>

#include "data/column.h"

#define ISTI_TABLE_NOUN "the table"

/* A member of an IST_TABLE. */
typedef struct isti_table_member {
    size_t offset; /* of a value, in the block */
} isti_table_member;

struct ist_table {
    const ist_type *type; /* `row`, or a view with members */
    const ist_type *row;
    isti_storage storage;
    size_t head_bytes;
    uint64_t count, capacity;
    bool is_appending;
    uint32_t member_count;
    isti_table_member *members; /* one for each field of `type` */
};

/* Fails unless the rows exist. */
ist_status isti_table_check_rows(const ist_table *table, uint64_t first, uint64_t count);

/* Fails, naming the first difference, unless a record or a view has the table's rows and members. */
ist_status isti_table_check_type(const ist_table *table, const ist_type *type);

/* Checks that a view with members, whose item is a record, is laid out as IST_TABLE would. */
ist_status isti_table_check_view(const ist_type *view);

/* Fails unless kernels may append. */
ist_status isti_table_check_appending(const ist_table *table);

/* The field of a record or a view that has the role and the name, or null. */
const ist_field *isti_table_find(const ist_type *type, ist_field_role role, const char *name);

/* The offset in the block of the column for one of the record's fields. */
size_t isti_table_column_offset(const ist_table *table, const ist_field *field);

#endif
