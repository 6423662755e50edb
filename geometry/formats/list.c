#include "formats/list.h"

#include "base/checked.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void *isti_list_extend(isti_list *list, uint64_t count, size_t item_bytes) {
    const uint64_t least_capacity = 16;
    if (!list->items || count > list->capacity - list->count) {
        uint64_t capacity = isti_max(isti_max(2 * list->capacity, least_capacity), list->count + count);
        void *items = reallocarray(list->items, capacity, item_bytes);
        if (!items) {
            ist_fail(IST_OUT_OF_MEMORY, "no host memory for a mesh: %" PRIu64 " items of %zu bytes", capacity,
                     item_bytes);
            return NULL;
        }
        list->items = items;
        list->capacity = capacity;
    }
    list->count += count;
    return (char *)list->items + (list->count - count) * item_bytes;
}

ist_status isti_list_add(isti_list *list, const void *item, size_t item_bytes) {
    void *place = isti_list_extend(list, 1, item_bytes);
    if (!place)
        return IST_OUT_OF_MEMORY;
    memcpy(place, item, item_bytes);
    return IST_OK;
}

void *isti_list_detach(isti_list *list, size_t item_bytes) {
    void *items = realloc(list->items, isti_max(list->count * item_bytes, 1));
    items = items ? items : list->items;
    *list = (isti_list){0};
    return items;
}
