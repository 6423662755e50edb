#include "base/checked.h"

#include <stdlib.h>

void *isti_new(size_t count, size_t item_bytes, const char *what) {
    size_t bytes = 0;
    void *memory = NULL;
    if (isti_multiply(count, item_bytes, &bytes) && bytes <= PTRDIFF_MAX)
        memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        ist_fail(IST_OUT_OF_MEMORY, "no host memory for %s: %zu times %zu bytes", what, count, item_bytes);
    return memory;
}
