/* A hash table from a block's address to what the host knows of it. All zeros is an empty map. */
#ifndef ISTI_MEMORY_POINTER_MAP_H
#define ISTI_MEMORY_POINTER_MAP_H

#include <isthmus/status.h>

/* Addresses end in many zeros, so use the top bits of this product with 2^64 over the golden ratio. */
static inline uint64_t isti_hash_address(uintptr_t address) {
    return address * UINT64_C(0x9e3779b97f4a7c15);
}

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

/* Walks the values in no order, from a `place` of 0 until it gives null. The map must not change meanwhile.
 */
void *isti_pointer_map_next(const isti_pointer_map *map, size_t *place);

void isti_pointer_map_destroy(isti_pointer_map *map);

#endif
