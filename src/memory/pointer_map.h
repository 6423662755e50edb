/* A hash table from a block's address to what the host knows of it. All zeros is an empty map. */
#ifndef ISTI_MEMORY_POINTER_MAP_H
#define ISTI_MEMORY_POINTER_MAP_H

#include <isthmus/status.h>

typedef struct isti_pointer_map {
    struct isti_pointer_entry *entries;
    size_t capacity; /* 0 or a power of two */
    size_t count;
} isti_pointer_map;

/* Makes room for one more entry. Nothing else allocates. */
ist_status isti_pointer_map_reserve(isti_pointer_map *map);

/* `key` is neither null nor present, and room was reserved. */
void isti_pointer_map_insert(isti_pointer_map *map, const void *key, void *value);

/* Null if absent. */
void *isti_pointer_map_find(const isti_pointer_map *map, const void *key);

/* `key` is present. */
void isti_pointer_map_remove(isti_pointer_map *map, const void *key);

void isti_pointer_map_destroy(isti_pointer_map *map);

#endif
