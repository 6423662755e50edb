/* Random calls on several streams, against a list of the bytes that are live.
 *
 * Each block is filled with a tag. Just before it ends, its stream copies both ends into a log, without a
 * wait. A block that reached another stream or the host too early shows there as a wrong tag. */
#include "memory/rig.h"

#include "base/internal.h"
#include "base/random.h"
#include "base/threads.h"

enum {
    MAX_BYTES = 256 << 10, /* as in the specs */
    STREAMS = 4,
    PLACES = 24,
    STEPS = 600,
    MOST_MARKS = 4,
};

typedef struct block {
    uint8_t *start; /* null in an empty place */
    size_t bytes;
    ist_stream *stream;
    uint8_t tag;
    size_t marks_before;
} block;

typedef struct model {
    uint64_t seed;
    ist_resource *cache;
    bool is_shared; /* with other threads, whose blocks it does not know */
    ist_stream *streams[STREAMS];
    ist_event *handover;
    block blocks[PLACES];
    ist_arena_position marks[MOST_MARKS];
    size_t mark_count;
    uint8_t *log, expected_log[2 * STEPS];
    size_t logged, live_blocks, live_bytes;
} model;

static const char *const specs[] = {
    "buddy(@, chunk=32KiB, max=256KiB)",
    "buddy(pinned(@), chunk=64KiB, max=256KiB)",
    "buddy(bins(@, largest=32KiB), chunk=16KiB, max=256KiB)",
    "bins(@, largest=16KiB, slab=16KiB, max=256KiB)",
    "bins(pinned(@), block=3KiB, slab=12KiB, max=256KiB)",
    "bins(buddy(@), largest=8KiB, slab=8KiB, max=256KiB)",
    "arena(@, initial=32KiB, max=256KiB)",
    "arena(pinned(@), initial=64KiB, max=256KiB)",
    "arena(pool(@), initial=16KiB, max=256KiB)",
    "contiguous(buddy(@), size=256KiB)",
    "contiguous(pinned(@), size=256KiB)",
};

static ist_device *device;

static size_t pick(model *m, size_t choices) {
    return isti_random(&m->seed) % choices;
}

static void allocate_into(model *m, block *b) {
    size_t bytes = 1 + pick(m, (size_t)512 << pick(m, 8));
    size_t alignment = pick(m, 4) ? 64 : (size_t)256 << pick(m, 6);
    ist_stream *stream = m->streams[pick(m, STREAMS)];
    void *given = NULL;
    ist_status status = ist_allocate(m->cache, bytes, alignment, stream, &given);
    if (status != IST_OK) {
        CHECK_FAILS(status, IST_OUT_OF_MEMORY, "no room");
        CHECK(m->is_shared || alignment > 64 || bytes > stats_of(m->cache).largest_free_bytes ||
              strncmp(ist_resource_spec(m->cache), "bins", 4) == 0);
        CHECK(m->is_shared || m->live_blocks > 0);
        return;
    }
    uint8_t *start = given;
    CHECK_EQUAL((uintptr_t)start % alignment, 0);
    for (const block *other = m->blocks; other < m->blocks + PLACES; other++)
        CHECK(!other->start || start + bytes <= other->start || other->start + other->bytes <= start);
    *b = (block){start, bytes, stream, (uint8_t)pick(m, 256), m->mark_count};
    m->live_blocks++;
    m->live_bytes += bytes;
    if (ist_resource_space(m->cache).kind == IST_MEMORY_DEVICE)
        CHECK_OK(ist_fill(b->tag, bytes, stream, start));
    else
        memset(start, b->tag, bytes);
}

static void log_byte(model *m, const block *b, size_t offset) {
    m->expected_log[m->logged] = b->tag;
    CHECK_OK(ist_copy(b->start + offset, 1, b->stream, m->log + m->logged++));
}

static void forget(model *m, block *b) {
    log_byte(m, b, 0);
    log_byte(m, b, b->bytes - 1);
    m->live_blocks--;
    m->live_bytes -= b->bytes;
    b->start = NULL;
}

static void free_from(model *m, block *b) {
    if (pick(m, 4) == 0) {
        CHECK_OK(ist_event_record(m->handover, b->stream));
        b->stream = m->streams[pick(m, STREAMS)];
        CHECK_OK(ist_stream_wait_event(b->stream, m->handover));
    }
    void *start = b->start;
    forget(m, b);
    ist_deallocate(m->cache, start, b->bytes, b->stream);
}

static void free_all(model *m) {
    for (block *b = m->blocks; b < m->blocks + PLACES; b++)
        if (b->start)
            free_from(m, b);
}

static void mark_or_rewind(model *m) {
    if (m->mark_count < MOST_MARKS && pick(m, 2)) {
        CHECK_OK(ist_arena_mark(m->cache, &m->marks[m->mark_count++]));
        return;
    }
    m->mark_count = pick(m, m->mark_count + 1);
    for (block *b = m->blocks; b < m->blocks + PLACES; b++)
        if (b->start && b->marks_before >= m->mark_count)
            forget(m, b);
    ist_stream *stream = m->streams[pick(m, STREAMS)];
    CHECK_OK(m->mark_count ? ist_arena_rewind(m->cache, m->marks[m->mark_count - 1], stream)
                           : ist_arena_reset(m->cache, stream));
}

static void step(model *m) {
    block *b = &m->blocks[pick(m, PLACES)];
    if (b->start)
        free_from(m, b);
    else
        allocate_into(m, b);
    if (pick(m, 32) == 0)
        CHECK_OK(ist_stream_wait(m->streams[pick(m, STREAMS)]));
    if (pick(m, 64) == 0)
        free_all(m);
    if (pick(m, 100) == 0)
        CHECK_OK(ist_resource_trim(m->cache, pick(m, 64 * KIB)));
    if (!m->is_shared && strncmp(ist_resource_spec(m->cache), "arena", 5) == 0 && pick(m, 8) == 0)
        mark_or_rewind(m);
    if (pick(m, 8) == 0) {
        ist_resource_stats stats = stats_of(m->cache);
        CHECK(m->is_shared || (stats.live_blocks == m->live_blocks && stats.live_bytes == m->live_bytes));
        CHECK(stats.live_bytes <= stats.reserved_bytes && stats.peak_reserved_bytes <= MAX_BYTES);
    }
}

static void run_model(model *m, size_t steps) {
    ist_resource *pinned = resource_from("pinned(@)", device);
    m->log = allocate(pinned, sizeof m->expected_log, NULL);
    m->handover = new_event(device, false);
    for (size_t i = 0; i < STREAMS; i++)
        m->streams[i] = i ? new_stream(device) : ist_stream_default(device);
    for (size_t i = 0; i < steps; i++)
        step(m);
    free_all(m);
    for (size_t i = 0; i < STREAMS; i++) {
        CHECK_OK(ist_stream_wait(m->streams[i]));
        ist_stream_release(m->streams[i]);
    }
    CHECK(memcmp(m->log, m->expected_log, m->logged) == 0);
    CHECK(m->is_shared || m->logged > steps / 2);
    ist_event_release(m->handover);
    ist_deallocate(pinned, m->log, sizeof m->expected_log, NULL);
    ist_resource_release(pinned);
}

static void check_is_whole_and_release(ist_resource *cache) {
    ist_deallocate(cache, allocate(cache, MAX_BYTES, NULL), MAX_BYTES, NULL);
    CHECK_OK(ist_resource_trim(cache, 0));
    CHECK_EQUAL(stats_of(cache).reserved_bytes, 0);
    ist_resource_release(cache);
    CHECK(!is_emulated(device) || counters_of(device).held_bytes == 0);
}

static void blocks_never_overlap_and_keep_stream_order(void) {
    for (uint64_t seed = 0; seed < (is_emulated(device) ? 3 : 1) * ISTI_LENGTH(specs); seed++) {
        if (is_emulated(device))
            CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
        model m = {seed, resource_from(specs[seed % ISTI_LENGTH(specs)], device)};
        printf("# %s\n", ist_resource_spec(m.cache));
        fflush(stdout);
        run_model(&m, STEPS);
        check_is_whole_and_release(m.cache);
    }
}

static void run_shared_model(void *cache, uint32_t worker) {
    run_model(&(model){worker, cache, .is_shared = true}, STEPS / 4);
}

static void threads_never_share_a_block(void) {
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        ist_resource *cache = resource_from(specs[i], device);
        isti_run_workers(3, run_shared_model, cache);
        check_is_whole_and_release(cache);
    }
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(blocks_never_overlap_and_keep_stream_order);
    RUN(threads_never_share_a_block);
}
