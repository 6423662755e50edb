/* Rows of items, each of its own size, in one block. prelude/jagged.h has the kernels' side, and vector.h the
 * rules for every container.
 *
 * Each row has room for a number of items that is set when the vector is made. A row fills its room, unless
 * the rows are resizable: they then start empty, and kernels append to each as to a fixed vector. "The items"
 * below are the room of all rows, end to end. */
#ifndef ISTHMUS_JAGGED_H
#define ISTHMUS_JAGGED_H

#include <isthmus/prelude/tally.h>
#include <isthmus/ref.h>
#include <isthmus/resource.h>
#include <isthmus/rows.h>

typedef struct ist_jagged ist_jagged;

typedef struct ist_jagged_options {
    bool is_resizable;
    bool leaves_unset; /* the items hold anything, and are not blank */
    uint64_t reserved[3];
} ist_jagged_options;

/* A jagged vector, which keeps its resource alive. Each call that makes one may wait for the stream, to learn
 * how much room the rows take, and is done with `rows` when it returns. A negative size is IST_BAD_DATA. */
IST_API ist_status ist_jagged_create(const ist_type *item, ist_rows rows, ist_resource *resource,
                                     const ist_jagged_options *options, ist_stream *stream, ist_jagged **out);

/* One that holds `count` items, which must be as many as the rows have. */
IST_API ist_status ist_jagged_from_items(const ist_type *item, const void *items, uint64_t count,
                                         ist_rows rows, ist_resource *resource, ist_stream *stream,
                                         ist_jagged **out);

/* One whose row r is the sizes[r] items at rows[r]. The two arrays are in host memory, and the items in any
 * space. They are gathered on the host. */
IST_API ist_status ist_jagged_from_pointers(const ist_type *item, const void *const *rows,
                                            const uint64_t *sizes, uint64_t row_count, ist_resource *resource,
                                            ist_stream *stream, ist_jagged **out);

/* One in the same resource with the same rows, which are not resizable and so have no gaps between them. It
 * fails as ist_jagged_count does. */
IST_API ist_status ist_jagged_pack(const ist_jagged *jagged, ist_stream *stream, ist_jagged **out);

/* Does not block. Null is ignored, and so is a table's column. */
IST_API void ist_jagged_release(ist_jagged *jagged);

IST_API uint64_t ist_jagged_row_count(const ist_jagged *jagged);
IST_API uint64_t ist_jagged_capacity(const ist_jagged *jagged); /* the room of all rows */
IST_API const ist_type *ist_jagged_type(const ist_jagged *jagged);
IST_API ist_resource *ist_jagged_resource(const ist_jagged *jagged);

/* Addresses in the resource's memory, until the vector is the destination of a copy. There is an offset for
 * each row and one more. The tallies are null unless the rows are resizable. */
IST_API void *ist_jagged_data(const ist_jagged *jagged);
IST_API const int64_t *ist_jagged_offsets(const ist_jagged *jagged);
IST_API ist_tally *ist_jagged_tallies(const ist_jagged *jagged);

/* Serves as a jagged view. */
IST_API ist_ref ist_jagged_ref(const ist_jagged *jagged);

/* Serves as a span or a pointer, for `count` of the items from index `first` on. */
IST_API ist_ref ist_jagged_slice_ref(const ist_jagged *jagged, uint64_t first, uint64_t count);

/* Rows with just the room that these needed, for a vector in which the same appends will fit. They are read
 * when they are used, and are valid as the addresses above are. */
IST_API ist_rows ist_jagged_needed_rows(const ist_jagged *jagged);

/* Empties resizable rows, and forgets their overflows. Other rows are refused. */
IST_API ist_status ist_jagged_clear(ist_jagged *jagged, ist_stream *stream);

/* Sets every item to `value`, as ist_vector_fill does. No row changes its size. */
IST_API ist_status ist_jagged_fill(ist_jagged *jagged, const ist_type *item, const void *value,
                                   ist_stream *stream);

/* Each gives a value for each of `count` rows from `first` on, in any space, and blocks only if that is
 * pageable. Only resizable rows have tallies. Offsets go up to the index of the row count. */
IST_API ist_status ist_jagged_read_sizes(const ist_jagged *jagged, uint64_t first, uint64_t count,
                                         ist_stream *stream, int64_t *sizes);
IST_API ist_status ist_jagged_read_offsets(const ist_jagged *jagged, uint64_t first, uint64_t count,
                                           ist_stream *stream, int64_t *offsets);
IST_API ist_status ist_jagged_read_tallies(const ist_jagged *jagged, uint64_t first, uint64_t count,
                                           ist_stream *stream, ist_tally *tallies);

/* The sum of the rows' sizes. For resizable rows it waits for the stream, and after an overflow it fails with
 * IST_OVER_LIMIT and names the first such row and the room that it needed. */
IST_API ist_status ist_jagged_count(const ist_jagged *jagged, ist_stream *stream, uint64_t *count);

/* Copy `count` of the items, from index `first` on, out and in. */
IST_API ist_status ist_jagged_read(const ist_jagged *jagged, uint64_t first, uint64_t count,
                                   ist_stream *stream, const ist_type *item, void *items);
IST_API ist_status ist_jagged_write(ist_jagged *jagged, uint64_t first, const ist_type *item,
                                    const void *items, uint64_t count, ist_stream *stream);

/* Waits for the stream to find a row, gives its size, and copies out as much of it as fits in `room` items.
 */
IST_API ist_status ist_jagged_read_row(const ist_jagged *jagged, uint64_t row, uint64_t room,
                                       ist_stream *stream, const ist_type *item, void *items, uint64_t *size);

/* Gives `destination` the rows and the items of `source`, resizable or not, in one transfer. Spaces and
 * streams are as for ist_vector_copy. */
IST_API ist_status ist_jagged_copy(const ist_jagged *source, ist_stream *stream, ist_jagged *destination);

#endif
