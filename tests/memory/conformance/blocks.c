/* What a request gets: where the block lies, and which requests are refused. */
#include "rules.h"

#include "base/random.h"

static _Atomic uint64_t requests, refusals;

block take_aligned(const subject *s, size_t bytes, size_t alignment, ist_stream *stream) {
    void *start = &start;
    ist_status status = ist_allocate(s->resource, bytes, alignment, stream, &start);
    atomic_fetch_add_explicit(&requests, 1, memory_order_relaxed);
    if (status != IST_OK && s->traits & MAY_REFUSE) {
        CHECK_FAILS(status, IST_OUT_OF_MEMORY, " bytes");
        atomic_fetch_add_explicit(&refusals, 1, memory_order_relaxed);
        return (block){NULL, bytes};
    }
    CHECK_OK(status);
    size_t least = s->device == ist_device_cpu() ? 64 : 256;
    CHECK(start != NULL);
    CHECK_EQUAL((uintptr_t)start % (alignment > least ? alignment : least), 0);
    return (block){start, bytes};
}

/* A refused request tests little. */
void check_most_requests_were_served(void) {
    CHECK(refusals < requests / 4);
}

static void zero_bytes_give_a_null_pointer_that_may_be_freed(const subject *s) {
    void *start = &start;
    CHECK_OK(ist_allocate(s->resource, 0, 0, NULL, &start));
    CHECK(start == NULL);
    ist_deallocate(s->resource, NULL, 0, NULL);
}

/* A resource over several kinds of memory has the first of them. */
static void a_block_lies_in_the_resources_space(const subject *s) {
    block b = take(s, 1000, NULL);
    if (!b.start)
        return;
    ist_space promised = ist_resource_space(s->resource), actual = ist_space_of(b.start + 999);
    CHECK(actual.device == promised.device);
    CHECK(actual.kind == promised.kind || (s->traits & BRANCHES && actual.kind > promised.kind));
    give(s, b, NULL);
}

static void blocks_are_aligned_as_asked_and_keep_their_contents(const subject *s) {
    const size_t largest = s->is_random ? 128 * KIB : MIB;
    const size_t alignments[] = {0, 1, 8, 64, 0, 256, 512, 4096, 0, 65536, largest, 2};
    block blocks[ISTI_LENGTH(alignments)];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        fill(blocks[i] = take_aligned(s, 1 + 777 * i, alignments[i], NULL), i, NULL);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        CHECK(has_kept(blocks[i], i, NULL));
        give(s, blocks[i], NULL);
    }
}

static bool overlap(block a, block b) {
    uintptr_t x = (uintptr_t)a.start, y = (uintptr_t)b.start;
    return a.start && b.start && (x - y < b.bytes || y - x < a.bytes);
}

/* Sizes lie at and beside powers of two, where size classes meet. */
static void live_blocks_never_overlap(const subject *s) {
    block live[8] = {0};
    uint64_t seed = strlen(s->spec);
    for (int step = 0; step < 32; step++) {
        size_t place = isti_random(&seed) % ISTI_LENGTH(live);
        CHECK(has_kept(live[place], place, NULL));
        give(s, live[place], NULL);
        size_t bytes = (size_t)2 << isti_random(&seed) % 17;
        bytes += isti_random(&seed) % 3 - 1;
        live[place] = take_aligned(s, bytes, step % 4 ? 0 : (size_t)1 << isti_random(&seed) % 15, NULL);
        for (size_t i = 0; i < ISTI_LENGTH(live); i++)
            CHECK(i == place || !overlap(live[i], live[place]));
        fill(live[place], place, NULL);
    }
    for (size_t i = 0; i < ISTI_LENGTH(live); i++) {
        CHECK(has_kept(live[i], i, NULL));
        give(s, live[i], NULL);
    }
}

static void a_block_may_be_larger_than_any_chunk(const subject *s) {
    block b = take(s, 2 * MIB + 1, NULL);
    block last_byte = {b.start ? b.start + 2 * MIB : NULL, 1};
    fill(last_byte, 9, NULL);
    CHECK(has_kept(last_byte, 9, NULL));
    give(s, b, NULL);
}

/* Up to 2^56, a request reaches the tables and the driver. A GPU is spared those: a driver that grows a pool
 * may fill the card before it gives up. */
static void impossible_requests_are_refused(const subject *s) {
    const size_t most = (size_t)1 << 56;
    const size_t cases[][2] = {
        {SIZE_MAX}, {SIZE_MAX - 255}, {SIZE_MAX / 2 + 1}, {most + 1}, {1, (size_t)1 << 63},
        {most},     {most - 1},       {most >> 9},        {1, most},  {most, most}};
    void *start = NULL;
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++)
        if (!is_gpu(s->device) || cases[i][0] > most || cases[i][1] > most)
            CHECK_FAILS(ist_allocate(s->resource, cases[i][0], cases[i][1], NULL, &start), IST_OUT_OF_MEMORY,
                        " bytes");
    CHECK_FAILS(ist_allocate(s->resource, 1, 48, NULL, &start), IST_INVALID_ARGUMENT,
                "48 is not a power of two");
    CHECK_FAILS(ist_allocate(s->resource, 1, 0, NULL, NULL), IST_INVALID_ARGUMENT, "'out' is null");
}

static void only_host_memory_takes_another_devices_stream(const subject *s) {
    ist_stream *foreign = ist_stream_default(get_device("emu:1"));
    void *start = NULL;
    if (s->device == ist_device_cpu())
        give(s, take(s, 1, foreign), foreign);
    else
        CHECK_FAILS(ist_allocate(s->resource, 1, 0, foreign, &start), IST_INVALID_ARGUMENT,
                    "belongs to emu:1");
}

void check_blocks(const subject *s) {
    zero_bytes_give_a_null_pointer_that_may_be_freed(s);
    a_block_lies_in_the_resources_space(s);
    impossible_requests_are_refused(s);
    blocks_are_aligned_as_asked_and_keep_their_contents(s);
    live_blocks_never_overlap(s);
    a_block_may_be_larger_than_any_chunk(s);
    only_host_memory_takes_another_devices_stream(s);
}
