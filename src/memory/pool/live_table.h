/* A lane's live blocks by address, in a hash table.
 *
 * With many blocks, a call's time is its chain of cache misses. So an entry holds all that a free must check,
 * and the newest waits outside until its place has been fetched. A free then misses once, and an allocation
 * not at all. */
#ifndef ISTI_MEMORY_POOL_LIVE_TABLE_H
#define ISTI_MEMORY_POOL_LIVE_TABLE_H

#include "memory/pointer_map.h"
#include "memory/pool/block.h"

typedef struct isti_live_entry {
    uintptr_t address; /* 0 in an empty entry */
    size_t requested_bytes;
    isti_pool_block *block;
    isti_pool_block *others; /* the blocks that found the entry taken, which keep their sizes themselves */
} isti_live_entry;

typedef struct isti_live_table {
    isti_live_entry newest;
    size_t count;
    isti_live_entry *entries;
    size_t requested_bytes; /* of all together */
    size_t capacity;
    unsigned shift;
    isti_live_entry found_other; /* stands for one of an entry's others, once it has been found */
} isti_live_table;

static inline isti_live_entry *isti_live_home(const isti_live_table *table, uintptr_t address) {
    return &table->entries[isti_hash_address(address) >> table->shift];
}

/* Null if no live block starts there. The entry is valid until the next call. */
static inline isti_live_entry *isti_live_find(isti_live_table *table, uintptr_t address) {
    if (table->newest.address == address)
        return &table->newest;
    isti_live_entry *home = isti_live_home(table, address);
    if (home->address == address)
        return home;
    isti_pool_block *other = home->others;
    while (other && other->address != address)
        other = other->next;
    if (!other)
        return NULL;
    table->found_other = (isti_live_entry){address, other->requested_bytes, other};
    return &table->found_other;
}

static inline void isti_live_place(isti_live_table *table, uintptr_t address, size_t requested_bytes,
                                   isti_pool_block *block) {
    isti_live_entry *home = isti_live_home(table, address);
    if (home->address == 0) {
        *home = (isti_live_entry){address, requested_bytes, block, home->others};
    } else {
        block->requested_bytes = requested_bytes;
        isti_list_push(&home->others, block);
    }
}

static inline void isti_live_add(isti_live_table *table, isti_pool_block *block, size_t requested_bytes) {
    isti_live_entry *newest = &table->newest;
    if (newest->address != 0) {
        __builtin_prefetch(isti_live_home(table, block->address), 1);
        isti_live_place(table, newest->address, newest->requested_bytes, newest->block);
    }
    newest->address = block->address;
    newest->requested_bytes = requested_bytes;
    newest->block = block;
    table->count++;
    table->requested_bytes += requested_bytes;
}

static inline void isti_live_remove(isti_live_table *table, isti_live_entry *entry) {
    table->count--;
    table->requested_bytes -= entry->requested_bytes;
    entry->address = 0;
    if (entry == &table->found_other)
        isti_list_remove(entry->block);
}

/* Keeps the table sparse; if the host has no memory for that, its lists get longer. All zeros is a table that
 * needs this first, and only then can it give false. */
bool isti_live_widen(isti_live_table *table);

void isti_live_destroy(isti_live_table *table);

/* Memory for records that are read in no order, to be released with free(); or null. It may round `bytes` up.
 */
void *isti_pool_table_allocate(size_t *bytes);

#endif
