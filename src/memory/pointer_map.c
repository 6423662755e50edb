/* Linear probing in a table that is at most half full. */
#include "memory/pointer_map.h"

#include "base/checked.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16
};

typedef struct isti_pointer_entry {
    const void *key;
    void *value;
} entry;

static size_t home_of(const isti_pointer_map *map, const void *key) {
    return isti_hash_address((uintptr_t)key) >> (64 - __builtin_ctzll(map->capacity));
}

/* The key's place, or the empty one where it would go. */
static size_t place_of(const isti_pointer_map *map, const void *key) {
    size_t place = home_of(map, key);
    while (map->entries[place].key && map->entries[place].key != key)
        place = (place + 1) & (map->capacity - 1);
    return place;
}

ist_status isti_pointer_map_reserve(isti_pointer_map *map) {
    if (map->count < map->capacity / 2)
        return IST_OK;
    isti_pointer_map grown = {.capacity = isti_max(2 * map->capacity, FIRST_CAPACITY)};
    grown.entries = isti_new(grown.capacity, sizeof(entry), "the table of live blocks");
    if (!grown.entries)
        return IST_OUT_OF_MEMORY;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            isti_pointer_map_insert(&grown, map->entries[i].key, map->entries[i].value);
    free(map->entries);
    *map = grown;
    return IST_OK;
}

void isti_pointer_map_insert(isti_pointer_map *map, const void *key, void *value) {
    map->entries[place_of(map, key)] = (entry){key, value};
    map->count++;
}

void *isti_pointer_map_find(const isti_pointer_map *map, const void *key) {
    return map->count ? map->entries[place_of(map, key)].value : NULL;
}

/* Each later entry whose probe passed through the hole moves into it, so no tombstones pile up. */
void isti_pointer_map_remove(isti_pointer_map *map, const void *key) {
    size_t mask = map->capacity - 1;
    size_t hole = place_of(map, key);
    for (size_t next = (hole + 1) & mask; map->entries[next].key; next = (next + 1) & mask) {
        size_t probed = (next - home_of(map, map->entries[next].key)) & mask;
        if (probed >= ((next - hole) & mask)) {
            map->entries[hole] = map->entries[next];
            hole = next;
        }
    }
    map->entries[hole] = (entry){NULL, NULL};
    map->count--;
}

void *isti_pointer_map_next(const isti_pointer_map *map, size_t *place) {
    while (*place < map->capacity)
        if (map->entries[(*place)++].key)
            return map->entries[*place - 1].value;
    return NULL;
}

void isti_pointer_map_destroy(isti_pointer_map *map) {
    free(map->entries);
}
