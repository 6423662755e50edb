#include "data/rows_kernels.h"

IST_FN ist_tally tally_of(isti_sizes sizes, uint64_t row) {
    return ((IST_GLOBAL const ist_tally *)sizes.values)[row];
}

IST_FN uint64_t size_of(isti_sizes sizes, uint64_t row) {
    switch (sizes.form) {
    case ISTI_ROWS_EVEN:
        return sizes.each;
    case ISTI_ROWS_SIZES:
        return isti_integer_at(sizes, row);
    case ISTI_ROWS_OFFSETS:
        return isti_integer_at(sizes, row + 1) - isti_integer_at(sizes, row);
    case ISTI_ROWS_NEEDED:
        return tally_of(sizes, row).needed;
    default:
        return ist_tally_count(tally_of(sizes, row));
    }
}

IST_FN bool is_faulty(isti_sizes sizes, uint64_t row, uint64_t size) {
    if (sizes.form == ISTI_ROWS_OFFSETS)
        return size > INT64_MAX || isti_integer_at(sizes, row + 1) > INT64_MAX ||
               (row == 0 && isti_integer_at(sizes, 0) != 0);
    return size > INT64_MAX ||
           (sizes.form == ISTI_ROWS_GRANTED && ist_tally_overflowed(tally_of(sizes, row)));
}

/* Stops at INT64_MAX, for which no memory has room. */
IST_FN uint64_t plus(uint64_t sum, uint64_t size) {
    return size < INT64_MAX - sum ? sum + size : INT64_MAX;
}

IST_FN uint64_t end_of(isti_sizes sizes, uint64_t chunk) {
    uint64_t end = (chunk + 1) * ISTI_ROWS_CHUNK;
    return end < sizes.count ? end : sizes.count;
}

IST_KERNEL(list_sizes, isti_sum_arguments, a, row) {
    a.out[row] = size_of(a.sizes, row);
}

IST_KERNEL(sum_chunks, isti_sum_arguments, a, chunk) {
    uint64_t sum = 0;
    for (uint64_t row = chunk * ISTI_ROWS_CHUNK; row < end_of(a.sizes, chunk); row++)
        sum = plus(sum, size_of(a.sizes, row));
    a.chunks[chunk] = sum;
}

/* The offsets may take the place of the sizes. */
IST_KERNEL(write_offsets, isti_sum_arguments, a, chunk) {
    uint64_t offset = a.chunks ? a.chunks[chunk] : 0, end = end_of(a.sizes, chunk), fault = 0;
    for (uint64_t row = chunk * ISTI_ROWS_CHUNK; row < end; row++) {
        uint64_t size = size_of(a.sizes, row);
        if (!fault && is_faulty(a.sizes, row, size))
            fault = ~row;
        a.out[row] = offset;
        offset = plus(offset, size);
    }
    if (end == a.sizes.count)
        a.out[end] = offset;
    if (fault)
        ist_atomic_max_u64(a.fault, fault);
}

/* Each item finds its row, so that a long row takes no longer than many short ones. */
IST_KERNEL(pack_items, isti_pack_arguments, a, index) {
    uint64_t row = 0;
    for (uint64_t end = a.to.row_count; end - row > 1;) {
        uint64_t middle = row + (end - row) / 2;
        if ((uint64_t)a.to.offsets[middle] <= index)
            row = middle;
        else
            end = middle;
    }
    uint64_t gaps = (uint64_t)(a.from.offsets[row] - a.to.offsets[row]);
    IST_GLOBAL const char *from = a.from.data + (index + gaps) * a.item_bytes;
    IST_GLOBAL char *to = a.to.data + index * a.item_bytes;
    uint64_t words = a.item_bytes % sizeof(uint32_t) ? 0 : a.item_bytes / sizeof(uint32_t);
    for (uint64_t k = 0; k < words; k++)
        ((IST_GLOBAL uint32_t *)to)[k] = ((IST_GLOBAL const uint32_t *)from)[k];
    for (uint64_t k = words * sizeof(uint32_t); k < a.item_bytes; k++)
        to[k] = from[k];
}
