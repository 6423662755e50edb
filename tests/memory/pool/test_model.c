/* Random allocations and frees on several streams, against a map of which granules are live.
 *
 * Each block is filled with a tag. Just before its free, its stream copies both ends into a log, without a
 * wait. A block that reached another stream too early shows there as a wrong tag. */
#include "memory/rig.h"

#include "base/internal.h"
#include "base/random.h"

enum {
    POOL_BYTES = 256 << 10,
    SMALLEST_GRANULE = 64,
    STREAMS = 4,
    PLACES = 48,
    STEPS = 1500,
};

typedef struct block {
    uint8_t *start; /* null in an empty place */
    size_t bytes;
    ist_stream *stream;
    uint8_t tag;
} block;

typedef struct model {
    uint64_t seed;
    ist_resource *pool;
    ist_stream *streams[STREAMS];
    ist_event *handover;
    uintptr_t base;
    bool is_live[POOL_BYTES / SMALLEST_GRANULE];
    block blocks[PLACES];
    uint8_t *log, expected_log[2 * STEPS];
    size_t logged, refusals;
} model;

static ist_device *device;
static size_t granule;

static size_t pick(model *m, size_t choices) {
    return isti_random(&m->seed) % choices;
}

static bool has_gap(const model *m, size_t bytes, size_t alignment) {
    size_t gap = 0;
    for (size_t offset = 0; offset < POOL_BYTES && gap < bytes; offset += granule) {
        bool counts = !m->is_live[offset / granule] && (gap > 0 || (m->base + offset) % alignment == 0);
        gap = counts ? gap + granule : 0;
    }
    return gap >= bytes;
}

static void mark(model *m, const block *b, bool is_live) {
    size_t start = (uintptr_t)b->start - m->base;
    CHECK(start < POOL_BYTES && b->bytes <= POOL_BYTES - start);
    for (size_t offset = start; offset < start + b->bytes; offset += granule) {
        CHECK(m->is_live[offset / granule] != is_live);
        m->is_live[offset / granule] = is_live;
    }
}

static void allocate_into(model *m, block *b) {
    size_t bytes = 1 + pick(m, (size_t)512 << pick(m, 9));
    size_t alignment = pick(m, 4) ? granule : granule << pick(m, 6);
    ist_stream *stream = m->streams[pick(m, STREAMS)];
    void *start = NULL;
    if (!has_gap(m, bytes, alignment)) {
        CHECK_FAILS(ist_allocate(m->pool, bytes, alignment, stream, &start), IST_OUT_OF_MEMORY, "no room");
        m->refusals++;
        return;
    }
    CHECK_OK(ist_allocate(m->pool, bytes, alignment, stream, &start));
    CHECK_EQUAL((uintptr_t)start % alignment, 0);
    *b = (block){start, bytes, stream, (uint8_t)pick(m, 256)};
    mark(m, b, true);
    CHECK_OK(ist_fill(b->tag, bytes, stream, start));
}

static void log_byte(model *m, const block *b, size_t offset) {
    m->expected_log[m->logged] = b->tag;
    CHECK_OK(ist_copy(b->start + offset, 1, b->stream, m->log + m->logged++));
}

static void free_from(model *m, block *b) {
    if (pick(m, 4) == 0) {
        CHECK_OK(ist_event_record(m->handover, b->stream));
        b->stream = m->streams[pick(m, STREAMS)];
        CHECK_OK(ist_stream_wait_event(b->stream, m->handover));
    }
    log_byte(m, b, 0);
    log_byte(m, b, b->bytes - 1);
    ist_deallocate(m->pool, b->start, b->bytes, b->stream);
    mark(m, b, false);
    b->start = NULL;
}

static void step(model *m) {
    block *b = &m->blocks[pick(m, PLACES)];
    if (b->start)
        free_from(m, b);
    else
        allocate_into(m, b);
    if (pick(m, 16) == 0)
        CHECK_OK(ist_stream_wait(m->streams[pick(m, STREAMS)]));
}

/* The first block gives the pool its one segment. The last shows that all the pieces have joined again. */
static void run_model(const char *spec, uint64_t seed) {
    model m = {.seed = seed, .pool = resource_from(spec, device)};
    ist_resource *pinned = resource_from("pinned(@)", device);
    m.log = allocate(pinned, sizeof m.expected_log, NULL);
    m.handover = new_event(device, false);
    for (size_t i = 0; i < STREAMS; i++)
        m.streams[i] = i ? new_stream(device) : ist_stream_default(device);
    m.base = (uintptr_t)allocate(m.pool, POOL_BYTES, NULL);
    ist_deallocate(m.pool, (void *)m.base, POOL_BYTES, NULL);

    for (size_t i = 0; i < STEPS; i++)
        step(&m);
    for (size_t i = 0; i < PLACES; i++)
        if (m.blocks[i].start)
            free_from(&m, &m.blocks[i]);
    CHECK_EQUAL((uintptr_t)allocate(m.pool, POOL_BYTES, NULL), m.base);
    ist_deallocate(m.pool, (void *)m.base, POOL_BYTES, NULL);
    for (size_t i = 0; i < STREAMS; i++) {
        CHECK_OK(ist_stream_wait(m.streams[i]));
        ist_stream_release(m.streams[i]);
    }
    CHECK(memcmp(m.log, m.expected_log, m.logged) == 0);
    CHECK(m.refusals > 0 && m.refusals < STEPS / 4);

    ist_event_release(m.handover);
    ist_deallocate(pinned, m.log, sizeof m.expected_log, NULL);
    ist_resource_release(pinned);
    ist_resource_release(m.pool);
}

static void a_full_pool_serves_exactly_what_fits_and_keeps_stream_order(void) {
    static const char *const specs[] = {"pool(@, max=256KiB)", "pool(pinned(@), max=256KiB)",
                                        "pool(pool(@), max=256KiB)"};
    for (uint64_t seed = 0; seed < (is_emulated(device) ? 24 : 6); seed++) {
        if (is_emulated(device))
            CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
        run_model(specs[seed % ISTI_LENGTH(specs)], seed);
    }
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    granule = device == ist_device_cpu() ? SMALLEST_GRANULE : 256;
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(a_full_pool_serves_exactly_what_fits_and_keeps_stream_order);
}
