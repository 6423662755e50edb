/* A table of records that is stored by column, in any resource's memory. prelude/columns.h and
 * prelude/table.h have its views, and vector.h the rules for every container.
 *
 * One block holds the table's values, a column for each field of the record, and its jagged columns. Every
 * column is aligned to 256 bytes. An array or a nested record makes one column. */
#ifndef ISTHMUS_TABLE_H
#define ISTHMUS_TABLE_H

#include <isthmus/jagged.h>
#include <isthmus/vector.h>

#define IST_TABLE_MAX_ROWS INT32_MAX /* so that every row has an id */

typedef struct ist_table ist_table;

/* A table with no rows and room for `capacity`, which keeps its resource alive. `type` is a record, or the
 * view that IST_TABLE declared. Its values start blank. */
IST_API ist_status ist_table_create(const ist_type *type, uint64_t capacity, ist_resource *resource,
                                    ist_stream *stream, ist_table **out);

/* A table of `count` records, in the memory that ist_resource_default gives for a device:
 * ist_table_upload(device, IST_TYPED(hit, hits), count, stream, &table). */
IST_API ist_status ist_table_upload(ist_device *device, const ist_type *row, const void *rows, uint64_t count,
                                    ist_stream *stream, ist_table **out);

/* Does not block. Null is ignored. */
IST_API void ist_table_release(ist_table *table);

IST_API uint64_t ist_table_count(const ist_table *table);
IST_API uint64_t ist_table_capacity(const ist_table *table);
IST_API ist_resource *ist_table_resource(const ist_table *table);

/* The type that it was created with, and the record whose fields are its columns. */
IST_API const ist_type *ist_table_type(const ist_table *table);
IST_API const ist_type *ist_table_row_type(const ist_table *table);

/* Serves as the record's columns or table appender, and as the views of its IST_TABLE. */
IST_API ist_ref ist_table_ref(const ist_table *table);

/* Makes room for `capacity` rows in all. It never shrinks. */
IST_API ist_status ist_table_reserve(ist_table *table, uint64_t capacity, ist_stream *stream);

/* Gives back the room beyond the count. */
IST_API ist_status ist_table_shrink(ist_table *table, ist_stream *stream);

/* New rows are blank: see ist_type_blank. Dropping some but not all rows of a table with jagged columns waits
 * for the stream. */
IST_API ist_status ist_table_resize(ist_table *table, uint64_t count, const ist_resize_options *options,
                                    ist_stream *stream);

/* Gives `destination` all that `source` holds, which has the same type. They may lie in any two spaces, and
 * the stream is chosen as by ist_vector_copy.
 *
 * It takes one transfer if they have the same capacity and the same room in jagged columns, and the source is
 * dense: its spare rows are at most half of it, or 64 KiB. Otherwise it takes one for each column. A
 * destination gets a new block if it is too small, or if it has jagged columns and one transfer will not do.
 * That has a dense source's capacity, and else its count. */
IST_API ist_status ist_table_copy(const ist_table *source, ist_stream *stream, ist_table *destination);

/* Rows, as arrays of records. The table's device converts them. Records that it cannot reach pass through at
 * most 16 MiB, or one record, of its default resource. */

/* Adds rows. The capacity grows by half at least. */
IST_API ist_status ist_table_append(ist_table *table, const ist_type *row, const void *rows, uint64_t count,
                                    ist_stream *stream);

/* Overwrites `count` rows from `first` on. */
IST_API ist_status ist_table_write(ist_table *table, uint64_t first, const ist_type *row, const void *rows,
                                   uint64_t count, ist_stream *stream);

/* Copies them out: ist_table_read(table, 0, count, stream, IST_TYPED(hit, hits)). The bytes between their
 * fields become zeros. */
IST_API ist_status ist_table_read(const ist_table *table, uint64_t first, uint64_t count, ist_stream *stream,
                                  const ist_type *row, void *rows);

/* Sets every row to `value`, which is in host memory and has been read when the call returns. */
IST_API ist_status ist_table_fill(ist_table *table, const ist_type *row, const void *value,
                                  ist_stream *stream);

/* One column, by its field's name. `first` and `count` are rows. The items of an array's column are the
 * arrays' elements, so `count` rows of (float, position, 3) are 3 * `count` floats. */

/* Its address, until the table gets a new block. Null if there is no such column, or the capacity is 0. */
IST_API void *ist_table_column_data(const ist_table *table, const char *name);

/* Serves as a span or a pointer. A wrong name is reported when the reference is used. */
IST_API ist_ref ist_table_column_ref(const ist_table *table, const char *name);

IST_API ist_status ist_table_write_column(ist_table *table, const char *name, uint64_t first,
                                          const ist_type *item, const void *items, uint64_t count,
                                          ist_stream *stream);

IST_API ist_status ist_table_read_column(const ist_table *table, const char *name, uint64_t first,
                                         uint64_t count, ist_stream *stream, const ist_type *item,
                                         void *items);

/* Sets every item to `value`, which is in host memory and has been read when the call returns. */
IST_API ist_status ist_table_fill_column(ist_table *table, const char *name, const ist_type *item,
                                         const void *value, ist_stream *stream);

/* One IST_VALUE of an IST_TABLE, by its name. Your copy may lie in any space. */

IST_API ist_status ist_table_write_value(ist_table *table, const char *name, const ist_type *item,
                                         const void *value, ist_stream *stream);

IST_API ist_status ist_table_read_value(const ist_table *table, const char *name, ist_stream *stream,
                                        const ist_type *item, void *value);

/* One IST_JAGGED_COLUMN of an IST_TABLE, by its name. It has a row for each of the table's, and a new row has
 * no room. The first two calls replace the column, and move the table to a new block. */

/* Gives it rows as ist_jagged_create would. They may be sizes in one of the table's columns. */
IST_API ist_status ist_table_shape_jagged(ist_table *table, const char *name, ist_rows rows,
                                          const ist_jagged_options *options, ist_stream *stream);

/* Gives it the rows and the items of a jagged vector in any space. */
IST_API ist_status ist_table_write_jagged(ist_table *table, const char *name, const ist_jagged *source,
                                          ist_stream *stream);

/* Gives it as a jagged vector that belongs to the table and follows it through every change, though its
 * addresses do not. It serves in every call of jagged.h, except as the destination of a copy. A copy from it
 * takes a new block and up to three transfers. */
IST_API ist_status ist_table_find_jagged(const ist_table *table, const char *name, ist_jagged **out);

/* Rows that kernels append. Between the first call and the last, the table also serves as a table appender,
 * and refuses to change its count or its block, or to be copied. Its other views have the earlier rows. */

IST_API ist_status ist_table_begin_appends(ist_table *table, ist_stream *stream);

/* Copies the tally, which includes the earlier rows, to any space. It blocks only if that is pageable. */
IST_API ist_status ist_table_read_tally(const ist_table *table, ist_stream *stream, ist_tally *tally);

/* Waits for the stream, and counts in the rows that were granted. After an overflow it does so too, and then
 * fails as ist_fixed_vector_count does. A tally that appends cannot have made is IST_BAD_DATA, and ends them
 * with no new rows. After any other failure they have not ended. */
IST_API ist_status ist_table_end_appends(ist_table *table, ist_stream *stream);

#endif
