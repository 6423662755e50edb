/* Linear probing, in a table that is at most half full. */
#include "base/hash_index.h"

#include "base/checked.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 16

typedef struct isti_hash_entry {
    uint64_t hash;
    uint64_t successor; /* the number plus one; 0 in a free entry */
} entry;

uint64_t isti_hash_bytes(const void *key, size_t bytes) {
    uint64_t hash = bytes;
    for (size_t done = 0; done < bytes; done += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)key + done, isti_min(sizeof word, bytes - done));
        word ^= hash;
        hash = isti_random(&word);
    }
    return hash;
}

static entry *entry_at(const isti_hash_index *index, uint64_t hash, size_t step) {
    return &index->entries[(hash + step) & (index->capacity - 1)];
}

static void insert(isti_hash_index *index, entry fresh) {
    size_t step = 0;
    while (entry_at(index, fresh.hash, step)->successor)
        step++;
    *entry_at(index, fresh.hash, step) = fresh;
    index->count++;
}

static ist_status grow(isti_hash_index *index) {
    size_t capacity = isti_max(2 * index->capacity, FIRST_CAPACITY);
    isti_hash_index larger = {isti_new(capacity, sizeof(entry), "a hash table"), capacity};
    if (!larger.entries)
        return IST_OUT_OF_MEMORY;
    for (size_t k = 0; k < index->capacity; k++)
        if (index->entries[k].successor)
            insert(&larger, index->entries[k]);
    free(index->entries);
    *index = larger;
    return IST_OK;
}

ist_status isti_hash_index_add(isti_hash_index *index, uint64_t hash, int64_t number) {
    if (2 * index->count >= index->capacity)
        IST_TRY(grow(index));
    insert(index, (entry){hash, (uint64_t)number + 1});
    return IST_OK;
}

int64_t isti_hash_index_next(const isti_hash_index *index, uint64_t hash, size_t *step) {
    while (index->count) {
        const entry *each = entry_at(index, hash, (*step)++);
        if (!each->successor)
            break;
        if (each->hash == hash)
            return (int64_t)(each->successor - 1);
    }
    return -1;
}

void isti_hash_index_destroy(isti_hash_index *index) {
    free(index->entries);
    *index = (isti_hash_index){0};
}
