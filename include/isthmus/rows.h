/* The sizes of the rows of a jagged vector that is to be made. */
#ifndef ISTHMUS_ROWS_H
#define ISTHMUS_ROWS_H

#include <isthmus/descriptor.h>
#include <isthmus/status.h>

/* It copies nothing, and the call that takes it checks it. Its members are the library's. */
typedef struct ist_rows {
    uint64_t form, count, each;
    const ist_type *integer;
    const void *values;
    uint64_t reserved[3];
} ist_rows;

/* `count` rows of one size. */
IST_API ist_rows ist_rows_even(uint64_t size, uint64_t count);

/* A size for each of `count` rows: ist_rows_of_sizes(IST_TYPED(uint32_t, sizes), count). They are integers of
 * 32 or 64 bits in any space. Those in device memory are summed there. */
IST_API ist_rows ist_rows_of_sizes(const ist_type *integer, const void *sizes, uint64_t count);

/* The same from `count` + 1 offsets, which begin with 0 and never fall. */
IST_API ist_rows ist_rows_of_offsets(const ist_type *integer, const void *offsets, uint64_t count);

#endif
