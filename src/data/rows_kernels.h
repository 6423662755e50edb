/* What the kernels on rows and their launcher share. */
#ifndef ISTI_DATA_ROWS_KERNELS_H
#define ISTI_DATA_ROWS_KERNELS_H

#include <isthmus/prelude.h>

/* The values that one item of a launch sums. */
#define ISTI_ROWS_CHUNK 32

/* Where the rows' sizes come from. The last two read tallies. */
enum {
    ISTI_ROWS_EVEN,
    ISTI_ROWS_SIZES,
    ISTI_ROWS_OFFSETS,
    ISTI_ROWS_NEEDED,
    ISTI_ROWS_GRANTED
};

typedef struct isti_sizes {
    IST_GLOBAL const void *values;
    uint64_t count, each;
    uint32_t form;
    uint16_t is_wide, is_signed;
} isti_sizes;

typedef struct isti_sum_arguments {
    isti_sizes sizes;
    IST_GLOBAL uint64_t *chunks; /* each chunk's sum, and later its offset; null for a single chunk */
    IST_GLOBAL uint64_t *out;
    IST_GLOBAL uint64_t *fault; /* 0, or the first faulty row with all bits inverted */
} isti_sum_arguments;
IST_PLAIN_ARGUMENTS(isti_sum_arguments);

typedef struct isti_pack_arguments {
    isti_any_jagged from, to;
    uint64_t item_bytes;
} isti_pack_arguments;
IST_PLAIN_ARGUMENTS(isti_pack_arguments);

/* A negative one passes INT64_MAX. */
IST_FN uint64_t isti_integer_at(isti_sizes sizes, uint64_t index) {
    if (sizes.is_wide)
        return ((IST_GLOBAL const uint64_t *)sizes.values)[index];
    uint32_t value = ((IST_GLOBAL const uint32_t *)sizes.values)[index];
    return sizes.is_signed ? (uint64_t)(int32_t)value : value;
}

#endif
