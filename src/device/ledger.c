#include "device/ledger.h"

#include "base/checked.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

/* Every copy looks up, while a change comes with a driver's allocation and is rare. So a reader takes only
 * its thread's own lock, and a writer takes them all. */
#define LOCK_COUNT 32
#define CACHE_LINE_PAIR_BYTES 128

static struct { _Alignas(CACHE_LINE_PAIR_BYTES) pthread_mutex_t mutex; } locks[LOCK_COUNT];

static isti_block_list blocks;
static pthread_once_t opened = PTHREAD_ONCE_INIT;
static atomic_bool is_open;

static void lock_all(void) {
    for (size_t i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_lock(&locks[i].mutex);
}

static void unlock_all(void) {
    for (size_t i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_unlock(&locks[i].mutex);
}

/* A request that meets a mapping fails and changes nothing, so what is partly mapped goes by halves. msync
 * only tells whether there is a hole. */
static void reserve_holes(uintptr_t from, uintptr_t to, uintptr_t page) {
    while (from < to && msync((void *)from, to - from, MS_ASYNC) != 0) {
        void *reserved = mmap((void *)from, to - from, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
        if (reserved != MAP_FAILED || errno != EEXIST || to - from == page)
            return;
        uintptr_t middle = from + (to - from) / page / 2 * page;
        reserve_holes(from, middle, page);
        from = middle;
    }
}

/* A driver keeps some of its mappings from a child, whose new memory could then land on a listed block and
 * pass for it. Neighbours may share a page. */
static void reserve_blocks_in_child(void) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t covered = 0;
    for (size_t i = 0; i < blocks.count; i++) {
        uintptr_t start = (uintptr_t)blocks.blocks[i].start;
        uintptr_t from = isti_max(start - start % page, covered);
        covered = isti_align_up(start + blocks.blocks[i].bytes, page);
        reserve_holes(from, covered, page);
    }
    unlock_all();
}

static void open_ledger(void) {
    for (size_t i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_init(&locks[i].mutex, NULL);
    pthread_atfork(lock_all, unlock_all, reserve_blocks_in_child);
    is_open = true;
}

static pthread_mutex_t *this_threads_lock(void) {
    static atomic_uint readers;
    static _Thread_local pthread_mutex_t *mine;
    if (!mine)
        mine = &locks[readers++ % LOCK_COUNT].mutex;
    return mine;
}

ist_status isti_ledger_claim(isti_block block, isti_block *overlapped) {
    pthread_once(&opened, open_ledger);
    lock_all();
    const isti_block *found = isti_block_list_find_overlap(&blocks, block.start, block.bytes);
    *overlapped = found ? *found : (isti_block){0};
    ist_status status = found ? IST_OK : isti_block_list_add(&blocks, block);
    unlock_all();
    return status;
}

ist_status isti_ledger_add(isti_block block) {
    pthread_once(&opened, open_ledger);
    lock_all();
    ist_status status = isti_block_list_add(&blocks, block);
    unlock_all();
    return status;
}

bool isti_ledger_remove(const void *start) {
    if (!is_open)
        return false;
    lock_all();
    isti_block *block = isti_block_list_find(&blocks, start);
    bool is_listed = block && block->start == start;
    if (is_listed)
        isti_block_list_remove(&blocks, block);
    unlock_all();
    return is_listed;
}

isti_block isti_ledger_find(const void *pointer) {
    isti_block found = {0};
    if (!is_open)
        return found;
    pthread_mutex_t *lock = this_threads_lock();
    pthread_mutex_lock(lock);
    const isti_block *block = isti_block_list_find(&blocks, pointer);
    if (block)
        found = *block;
    pthread_mutex_unlock(lock);
    return found;
}
