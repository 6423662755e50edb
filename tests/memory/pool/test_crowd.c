/* Threads with streams of every kind share one growing pool. They pass blocks to each other, mark them, trim,
 * and replace their streams. A block's tag is read back in stream order, with no wait on the host before its
 * free, so a block that reached another stream too early shows in the log. */
#include "memory/rig.h"

#include "base/random.h"
#include "base/threads.h"
#include "memory/pool/pool.h"

enum {
    WORKERS = 4,
    PLACES = 64,
    STEPS = 400,
    LOG_BYTES = 3 * (STEPS + PLACES),
};

typedef struct place {
    pthread_mutex_t mutex;
    uint8_t *start; /* null in an empty place */
    size_t bytes;
    uint8_t tag;
    ist_event *filled;
} place;

typedef struct worker {
    uint64_t seed;
    ist_stream *owner, *stream; /* the same, unless the stream is borrowed */
    uint8_t *log, expected_log[LOG_BYTES];
    size_t logged;
} worker;

static ist_device *device;
static ist_resource *pool;
static place places[PLACES];
static worker workers[WORKERS];

/* The pool's own books */

static size_t check_block(const isti_pool_block *block, const isti_lane *lane, isti_block_state state) {
    const isti_pool_block *above = isti_block_next_above(block);
    CHECK(block->state == state && block->owner == lane->number && block->bytes > 0);
    CHECK(block->above->below == block && block->below->above == block);
    CHECK(above->address == isti_block_end(block));
    CHECK(isti_block_end(isti_block_next_below(block)) == block->address);
    CHECK((block->above->state == ISTI_BLOCK_SEAM) ==
          (above->state < ISTI_BLOCK_SEAM && above->owner != block->owner));
    CHECK(state != ISTI_BLOCK_FREE || block->above->state != ISTI_BLOCK_FREE);
    return block->bytes;
}

static void check_books(void) {
    isti_pool *p = pool->state;
    size_t bytes = 0;
    isti_lock_acquire(&p->lock);
    isti_heap_stop(&p->heap);
    for (const isti_lane *lane = p->heap.newest_lane; lane; lane = lane->older) {
        for (const isti_pool_block *block = NULL; (block = isti_index_next(&lane->index, block));)
            bytes += check_block(block, lane, ISTI_BLOCK_FREE);
        for (const isti_pool_block *block = lane->returned; block; block = block->next)
            bytes += check_block(block, lane, ISTI_BLOCK_RETURNED);
        for (size_t i = 0; i <= lane->live.capacity; i++) {
            const isti_live_entry *entry =
                i < lane->live.capacity ? &lane->live.entries[i] : &lane->live.newest;
            bytes += entry->address ? check_block(entry->block, lane, ISTI_BLOCK_LIVE) : 0;
            for (const isti_pool_block *block = entry->others; block; block = block->next)
                bytes += check_block(block, lane, ISTI_BLOCK_LIVE);
        }
    }
    CHECK_EQUAL(bytes, p->supply.reserved_bytes);
    isti_heap_resume(&p->heap);
    isti_lock_release(&p->lock);
}

/* Workers */

static size_t pick(worker *w, size_t choices) {
    return isti_random(&w->seed) % choices;
}

/* The new stream follows the old, so that one wait at the end completes the log. */
static void replace_stream(worker *w) {
    ist_stream *old_owner = w->owner, *old = w->stream;
    w->stream = w->owner = new_stream(device);
    if (pick(w, 2))
        CHECK_OK(ist_stream_borrow(device, ist_stream_handle(w->owner),
                                   &(ist_stream_borrow_options){.outlives_wrapper = pick(w, 2)}, &w->stream));
    if (!old)
        return;
    ist_event *last = new_event(device, false);
    CHECK_OK(ist_event_record(last, old));
    CHECK_OK(ist_stream_wait_event(w->stream, last));
    ist_event_release(last);
    ist_stream_release(old != old_owner ? old : NULL);
    ist_stream_release(old_owner);
}

static void fill_place(worker *w, place *p) {
    void *start = NULL;
    size_t alignment = (size_t)256 << (pick(w, 4) ? 0 : pick(w, 8));
    p->bytes = 1 + pick(w, MIB >> pick(w, 10));
    p->tag = (uint8_t)pick(w, 256);
    CHECK_OK(ist_allocate(pool, p->bytes, alignment, w->stream, &start));
    CHECK_EQUAL((uintptr_t)start % alignment, 0);
    p->start = start;
    CHECK_OK(ist_fill(p->tag, p->bytes, w->stream, start));
    CHECK_OK(ist_event_record(p->filled, w->stream));
}

static void empty_place(worker *w, place *p) {
    CHECK_OK(ist_stream_wait_event(w->stream, p->filled));
    for (size_t i = 0; i < 3; i++) {
        w->expected_log[w->logged] = p->tag;
        CHECK_OK(ist_copy(p->start + (p->bytes - 1) * i / 2, 1, w->stream, w->log + w->logged++));
    }
    bool is_marked = pick(w, 8) == 0;
    if (is_marked)
        CHECK_OK(ist_resource_mark_in_use(pool, p->start, w->stream));
    ist_deallocate(pool, p->start, p->bytes, is_marked ? NULL : w->stream);
    p->start = NULL;
}

static void work(void *unused, uint32_t number) {
    (void)unused;
    worker *w = &workers[number];
    for (size_t step = 0; step < STEPS; step++) {
        place *p = &places[pick(w, 4) ? number + WORKERS * pick(w, PLACES / WORKERS) : pick(w, PLACES)];
        pthread_mutex_lock(&p->mutex);
        (p->start ? empty_place : fill_place)(w, p);
        pthread_mutex_unlock(&p->mutex);
        size_t event = pick(w, 100);
        if (event == 0)
            CHECK_OK(ist_resource_trim(pool, pick(w, 2) * 3 * MIB));
        else if (event < 4)
            replace_stream(w);
        else if (event < 7)
            CHECK_OK(ist_stream_wait(w->stream));
        else if (event < 20)
            check_books();
    }
}

static void take_turns(void) {
    for (uint32_t number = 0; number < WORKERS; number++)
        work(NULL, number);
}

static void run_crowd(const char *spec, uint64_t seed) {
    ist_resource *pinned = resource_from("pinned(@)", device);
    pool = resource_from(spec, device);
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = (worker){.seed = seed * WORKERS + i, .log = allocate(pinned, LOG_BYTES, NULL)};
        replace_stream(&workers[i]);
    }
    if (seed % 3 == 0)
        take_turns();
    else
        isti_run_workers(WORKERS, work, NULL);
    for (size_t i = 0; i < PLACES; i++)
        if (places[i].start)
            empty_place(&workers[0], &places[i]);
    for (worker *w = workers; w < workers + WORKERS; w++) {
        CHECK_OK(ist_stream_wait(w->stream));
        CHECK(w->logged > STEPS && memcmp(w->log, w->expected_log, w->logged) == 0);
        ist_deallocate(pinned, w->log, LOG_BYTES, NULL);
        ist_stream_release(w->stream != w->owner ? w->stream : NULL);
        ist_stream_release(w->owner);
    }
    ist_resource_stats stats;
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_OK(ist_resource_measure(pool, &stats));
    CHECK_EQUAL(stats.reserved_bytes, 0);
    ist_resource_release(pool);
    ist_resource_release(pinned);
}

int main(int count, char **arguments) {
    static const char *const specs[] = {"pool(@)", "pool(@, chunks)", "pool(@, max=17MiB)", "pool(pinned(@))",
                                        "pool(pool(@))"};
    CHECK(count == 2 || count == 3);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    for (size_t i = 0; i < PLACES; i++)
        places[i] = (place){PTHREAD_MUTEX_INITIALIZER, .filled = new_event(device, false)};
    uint64_t seeds = count == 3 ? strtoull(arguments[2], NULL, 10) : 2 * ISTI_LENGTH(specs);
    for (uint64_t seed = 0; seed < seeds; seed++) {
        printf("%s, seed %" PRIu64 "\n", specs[seed % ISTI_LENGTH(specs)], seed);
        if (is_emulated(device))
            CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
        run_crowd(specs[seed % ISTI_LENGTH(specs)], seed);
    }
    for (size_t i = 0; i < PLACES; i++)
        ist_event_release(places[i].filled);
}
