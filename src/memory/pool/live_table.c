#include "memory/pool/live_table.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    FIRST_CAPACITY = 128,
    /* Up to here a table is kept a quarter full, since a shared entry is a mispredicted branch. */
    SMALL_CAPACITY = 16384
};

/* A miss of the TLB costs as much again as one of the cache, and huge pages avoid it. */
void *isti_pool_table_allocate(size_t *bytes) {
    bool is_huge = *bytes >= HUGE_PAGE_BYTES / 4;
    size_t alignment = is_huge ? HUGE_PAGE_BYTES : ISTI_CACHE_LINE_BYTES;
    *bytes = isti_align_up(*bytes, alignment);
    void *table = aligned_alloc(alignment, *bytes);
    if (table && is_huge) {
        madvise(table, *bytes, MADV_DONTNEED); /* what the C library has used before has small pages */
        madvise(table, *bytes, MADV_HUGEPAGE);
    }
    return table;
}

static void move_entry(isti_live_table *table, const isti_live_entry *entry) {
    if (entry->address != 0)
        isti_live_place(table, entry->address, entry->requested_bytes, entry->block);
    for (isti_pool_block *other = entry->others, *next = NULL; other; other = next) {
        next = other->next;
        isti_live_place(table, other->address, other->requested_bytes, other);
    }
}

bool isti_live_widen(isti_live_table *table) {
    isti_live_entry *old = table->entries;
    size_t old_capacity = table->capacity, capacity = isti_max(old_capacity, FIRST_CAPACITY);
    while (capacity < table->count * (capacity < SMALL_CAPACITY ? 4 : 2))
        capacity *= 2;
    size_t bytes = capacity * sizeof *old;
    void *entries = capacity > old_capacity ? isti_pool_table_allocate(&bytes) : NULL;
    if (!entries)
        return old != NULL;
    table->entries = memset(entries, 0, capacity * sizeof *old);
    table->capacity = capacity;
    table->shift = 64 - (unsigned)__builtin_ctzll(capacity);
    for (size_t i = 0; i < old_capacity; i++)
        move_entry(table, &old[i]);
    free(old);
    return true;
}

void isti_live_destroy(isti_live_table *table) {
    free(table->entries);
}
