#include "transfer/strided.h"

#include <string.h>

/* Inlined with a constant size, each memcpy becomes a few moves. */
static inline __attribute__((always_inline)) void copy_each(ist_strided source, size_t count,
                                                            size_t item_bytes, ist_strided destination) {
    const char *from = source.data;
    char *to = destination.data;
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(to + i * destination.stride, from + i * source.stride, item_bytes);
}

void isti_strided_copy(ist_strided source, size_t count, size_t item_bytes, ist_strided destination) {
    if (source.stride == (ptrdiff_t)item_bytes && destination.stride == (ptrdiff_t)item_bytes) {
        memcpy(destination.data, source.data, count * item_bytes);
        return;
    }
    switch (item_bytes) {
    case 1:
        copy_each(source, count, 1, destination);
        break;
    case 2:
        copy_each(source, count, 2, destination);
        break;
    case 4:
        copy_each(source, count, 4, destination);
        break;
    case 8:
        copy_each(source, count, 8, destination);
        break;
    case 12:
        copy_each(source, count, 12, destination);
        break;
    case 16:
        copy_each(source, count, 16, destination);
        break;
    case 24:
        copy_each(source, count, 24, destination);
        break;
    case 48:
        copy_each(source, count, 48, destination);
        break;
    default:
        copy_each(source, count, item_bytes, destination);
    }
}
