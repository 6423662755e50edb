#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(size_t count, size_t item_bytes, bool is_zeroed, const char *what) {
    size_t bytes = 0;
    void *memory = NULL;
    if (isti_multiply(count, item_bytes, &bytes) && bytes <= PTRDIFF_MAX)
        memory = is_zeroed ? calloc(1, isti_max(bytes, 1)) : malloc(isti_max(bytes, 1));
    if (!memory)
        ist_fail(IST_OUT_OF_MEMORY, "no host memory for %s: %zu times %zu bytes", what, count, item_bytes);
    return memory;
}

void *isti_new(size_t count, size_t item_bytes, const char *what) {
    return allocate(count, item_bytes, true, what);
}

void *isti_new_unset(size_t count, size_t item_bytes, const char *what) {
    return allocate(count, item_bytes, false, what);
}

void *isti_grow(void *items, size_t count, size_t item_bytes, const char *what, size_t *capacity) {
    if (count <= *capacity)
        return items;
    count = isti_max(count, 2 * *capacity);
    void *larger = isti_new(count, item_bytes, what);
    if (!larger)
        return NULL;
    if (items)
        memcpy(larger, items, *capacity * item_bytes);
    free(items);
    *capacity = count;
    return larger;
}
