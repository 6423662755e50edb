/* A block has one owner at a time, whatever the streams and the threads do. */
#include "rules.h"

#include "base/random.h"
#include "memory/late_kernel.h"

#include <pthread.h>

IST_DECLARE_PROGRAM(conformance_program);

enum {
    STREAMS = 3,
    THREADS = 4,
    BYTES = 64 << 10,
    LATE_BYTES = 256,
    MOST_BALLAST = 72, /* blocks, which is more than fit in any chunk */
    STALE = 0xaa,
    GPU_ROUNDS = 100000, /* over a millisecond of work */
};

/* It writes across the block's middle, so into both halves if the block is split. */
static void write_late(const subject *s, block b, ist_stream *stream) {
    static ist_kernel *kernel;
    if (!kernel)
        kernel = get_kernel(s->device, conformance_program(), "write_late");
    if (!b.start)
        return;
    late_arguments arguments = {(uint8_t *)b.start + (b.bytes - LATE_BYTES) / 2, STALE,
                                rounds_to_be_late(s->device, GPU_ROUNDS)};
    CHECK_OK(ist_launch(kernel, LATE_BYTES, IST_TYPED(late_arguments, &arguments), NULL, stream));
}

/* The three ways in which a block can be freed with work pending. */
static void free_while_busy(const subject *s, const block blocks[STREAMS], ist_stream *streams[STREAMS]) {
    write_late(s, blocks[0], streams[0]);
    give(s, blocks[0], streams[0]);

    ist_event *written = new_event(s->device, false);
    write_late(s, blocks[1], streams[1]);
    CHECK_OK(ist_event_record(written, streams[1]));
    CHECK_OK(ist_stream_wait_event(streams[0], written));
    give(s, blocks[1], streams[0]);
    ist_event_release(written);

    write_late(s, blocks[2], streams[1]);
    CHECK_OK(ist_resource_mark_in_use(s->resource, blocks[2].start, streams[1]));
    give(s, blocks[2], streams[2]);
}

/* The last stream has no late write of its own, and finishes first wherever the streams' order allows it. */
static void check_next_owners(const subject *s, size_t bytes, ist_stream *streams[STREAMS]) {
    bool is_hosts = ist_resource_space(s->resource).kind != IST_MEMORY_DEVICE;
    block blocks[2 * STREAMS];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        ist_stream *stream = streams[i < STREAMS ? STREAMS - 1 : i % STREAMS];
        blocks[i] = take(s, bytes, stream);
        if (is_hosts && blocks[i].start)
            memset(blocks[i].start, (int)i, bytes);
        else
            fill(blocks[i], i, stream);
    }
    for (size_t i = 0; i < STREAMS; i++)
        CHECK_OK(ist_stream_wait(streams[STREAMS - 1 - i]));
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        CHECK(has_kept(blocks[i], i, streams[0]));
        give(s, blocks[i], streams[0]);
    }
}

/* A resource that is out of memory cannot avoid reusing the freed blocks. The dials, if any, make it so. */
static void check_reuse(const subject *s, probe_dials *dials, size_t next_bytes) {
    ist_stream *streams[STREAMS] = {new_stream(s->device), ist_stream_default(s->device),
                                    new_stream(s->device)};
    block blocks[STREAMS], ballast[MOST_BALLAST];
    for (size_t i = 0; i < STREAMS; i++)
        blocks[i] = take(s, BYTES, streams[i]);
    CHECK_OK(ist_stream_wait(streams[2]));
    if (dials)
        dials->last_failure = UINT64_MAX;
    size_t count = 0;
    for (void *start = NULL; s->traits & MAY_REFUSE && count < MOST_BALLAST &&
                             ist_allocate(s->resource, BYTES, 0, streams[2], &start) == IST_OK;)
        ballast[count++] = (block){start, BYTES};
    free_while_busy(s, blocks, streams);
    check_next_owners(s, next_bytes, streams);
    while (count)
        give(s, ballast[--count], streams[2]);
    if (dials)
        dials->last_failure = 0;
    for (size_t i = 0; i < STREAMS; i++)
        ist_stream_release(streams[i]);
}

/* Bump allocation starts over only once every block is free, which ballast or a mark would put off. */
static void check_reuse_after_emptying(const subject *s) {
    ist_stream *streams[STREAMS] = {new_stream(s->device), new_stream(s->device),
                                    ist_stream_default(s->device)};
    block blocks[] = {take(s, BYTES, streams[0]), take(s, BYTES, streams[1])};
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        write_late(s, blocks[i], streams[i]);
        give(s, blocks[i], streams[i]);
    }
    check_next_owners(s, BYTES, streams);
    for (size_t i = 0; i < STREAMS; i++)
        ist_stream_release(streams[i]);
}

/* No event of the resource's device can be recorded on such a stream. */
static void a_block_may_be_freed_on_another_devices_stream(const subject *s) {
    ist_stream *streams[STREAMS] = {new_stream(s->device), new_stream(s->device), new_stream(s->device)};
    ist_stream *foreign = new_stream(get_device("emu:1"));
    ist_event *written = new_event(s->device, false);
    block busy = take(s, BYTES, streams[0]);
    write_late(s, busy, streams[0]);
    CHECK_OK(ist_event_record(written, streams[0]));
    CHECK_OK(ist_stream_wait_event(foreign, written));
    give(s, busy, foreign);
    check_next_owners(s, BYTES, streams);
    ist_event_release(written);
    ist_stream_release(foreign);
    for (size_t i = 0; i < STREAMS; i++)
        ist_stream_release(streams[i]);
}

static void a_late_write_never_reaches_the_next_owner(const subject *s) {
    check_reuse_after_emptying(s);
    check_reuse(s, NULL, BYTES);
    probe_dials dials = {0};
    subject starved = *s;
    starved.traits |= MAY_REFUSE;
    if (!subject_was_built(s, subject_build_on_probes(s, &dials, &starved.resource)))
        return;
    for (size_t bytes = BYTES / 2; bytes <= 2 * BYTES; bytes *= 2)
        check_reuse(&starved, &dials, bytes);
    ist_resource_release(starved.resource);
    CHECK_EQUAL(dials.live_blocks, 0);
}

typedef struct worker {
    const subject *subject;
    size_t number;
    pthread_t thread;
    block parting_gift; /* for the main thread to free */
} worker;

/* The last fill is still queued at each free, and would spoil the next owner's block. */
static void *churn(void *context) {
    worker *w = context;
    const subject *s = w->subject;
    ist_stream *stream = new_stream(s->device);
    ist_resource_stats stats;
    uint64_t seed = w->number;
    block older = {0};
    for (int round = 0; round < 10; round++) {
        block newer = take(s, 1 + isti_random(&seed) % (16 * KIB), stream);
        size_t bytes = newer.bytes;
        fill(newer, w->number, stream);
        CHECK_OK(newer.start ? ist_resource_block_bytes(s->resource, newer.start, &bytes) : IST_OK);
        CHECK(bytes == newer.bytes && has_kept(older, w->number, stream));
        fill(older, STALE, stream);
        give(s, older, stream);
        older = newer;
        if (round == 2 * (int)w->number)
            CHECK_OK(ist_resource_trim(s->resource, 0));
        if (round % 4 == 3)
            CHECK_OK(ist_resource_measure(s->resource, &stats));
    }
    CHECK_OK(ist_stream_wait(stream));
    ist_stream_release(stream);
    w->parting_gift = older;
    return NULL;
}

static void threads_never_share_a_block(const subject *s) {
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){s, i};
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, churn, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        CHECK_EQUAL(pthread_join(workers[i].thread, NULL), 0);
        CHECK(has_kept(workers[i].parting_gift, i, NULL));
        give(s, workers[i].parting_gift, NULL);
    }
}

void check_order(const subject *s) {
    if (s->device != ist_device_cpu())
        a_late_write_never_reaches_the_next_owner(s);
    a_block_may_be_freed_on_another_devices_stream(s);
    threads_never_share_a_block(s);
}
