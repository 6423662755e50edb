/* Finds numbers by the hash of a key. The caller keeps the keys, and compares them. All zeros is empty. */
#ifndef ISTI_BASE_HASH_INDEX_H
#define ISTI_BASE_HASH_INDEX_H

#include "base/internal.h"

typedef struct isti_hash_index {
    struct isti_hash_entry *entries;
    size_t capacity; /* 0 or a power of two */
    size_t count;
} isti_hash_index;

ISTI_API uint64_t isti_hash_bytes(const void *key, size_t bytes);

/* `number` is not negative. */
ISTI_API ist_status isti_hash_index_add(isti_hash_index *index, uint64_t hash, int64_t number);

/* Walks the numbers that were added with `hash`, from a `step` of 0 until it gives -1. */
ISTI_API int64_t isti_hash_index_next(const isti_hash_index *index, uint64_t hash, size_t *step);

ISTI_API void isti_hash_index_destroy(isti_hash_index *index);

#endif
