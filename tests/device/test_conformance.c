/* What every back end must do. The argument names the device. */
#include "base/internal.h"
#include "base/random.h"
#include "scramble.h"

#include <pthread.h>

/* Milliseconds of work on a GPU: far longer than the host takes to queue what follows. */
#define SLOW_ROUNDS 1000000

#define THREAD_COUNT 16
#define WORD sizeof(uint32_t)

/* A device without managed memory has pinned memory twice. */
static ist_memory_kind kinds[] = {IST_MEMORY_HOST, IST_MEMORY_DEVICE, IST_MEMORY_PINNED, IST_MEMORY_MANAGED};

static ist_device *device;
static ist_stream *stream, *other_stream;
static uint32_t *word; /* in device memory */

/* Queues slow work on `word`, and gives the value that it leaves. */
static uint32_t start_slow_work(uint32_t seed, ist_stream *on) {
    uint32_t expected = scrambled(seed, SLOW_ROUNDS);
    write_word(word, seed, on);
    scramble(word, 1, SLOW_ROUNDS, on);
    return expected;
}

static void the_device_describes_itself(void) {
    ist_device_info info;
    memset(&info, 0xff, sizeof info);
    CHECK_OK(ist_device_describe(device, &info));
    CHECK(info.model[0] != '\0' && memchr(info.model, '\0', sizeof info.model));
    CHECK(info.free_bytes > 0 && info.free_bytes <= info.memory_bytes);
    CHECK(info.compute_units > 0);
    CHECK_EQUAL(info.reserved[0], 0);
    CHECK_OK(ist_device_probe(device));
}

static void every_byte_of_a_block_is_in_its_space(void) {
    static const size_t sizes[] = {1, 255, 4096, 1000003};
    for (size_t k = 0; k < ISTI_LENGTH(kinds); k++)
        for (size_t s = 0; s < ISTI_LENGTH(sizes); s++) {
            char *block = new_block(device, kinds[k], sizes[s]);
            CHECK_EQUAL((uintptr_t)block % ISTI_RAW_ALIGNMENT, 0);
            bool is_host = kinds[k] == IST_MEMORY_HOST || device == ist_device_cpu();
            const char *samples[] = {block, block + sizes[s] / 2, block + sizes[s] - 1};
            for (size_t i = 0; i < ISTI_LENGTH(samples); i++) {
                CHECK(ist_space_of(samples[i]).device == (is_host ? ist_device_cpu() : device));
                CHECK_EQUAL(ist_space_of(samples[i]).kind, is_host ? IST_MEMORY_HOST : kinds[k]);
            }
            free_block(block, sizes[s]);
        }
}

static void an_impossible_size_is_out_of_memory(void) {
    static const size_t sizes[] = {(size_t)1 << 50, SIZE_MAX / 2, SIZE_MAX - 255, SIZE_MAX};
    void *block = NULL;
    for (size_t k = 0; k < ISTI_LENGTH(kinds); k++)
        for (size_t s = 0; s < ISTI_LENGTH(sizes); s++)
            CHECK_FAILS(isti_raw_allocate((ist_space){device, kinds[k]}, sizes[s], &block), IST_OUT_OF_MEMORY,
                        "cannot allocate");
    CHECK_OK(ist_device_probe(device));
}

/* Does the same to a block of each kind and to a model of each in plain memory. */
static void random_copies_and_fills_match_memcpy_and_memset(void) {
    enum {
        BYTES = 150000,
        KINDS = ISTI_LENGTH(kinds)
    };
    static uint8_t models[KINDS][BYTES], found[BYTES];
    uint8_t *blocks[KINDS];
    uint64_t random = 1;
    for (size_t k = 0; k < KINDS; k++) {
        for (size_t i = 0; i < BYTES; i++)
            models[k][i] = (uint8_t)isti_random(&random);
        blocks[k] = new_block(device, kinds[k], BYTES);
        CHECK_OK(isti_raw_copy(models[k], BYTES, stream, blocks[k]));
    }
    for (size_t step = 0; step < 20 * (size_t)KINDS * KINDS; step++) {
        size_t from = step % KINDS, to = step / KINDS % KINDS;
        size_t bytes = isti_random(&random) % (BYTES / 2) >> isti_random(&random) % 16;
        size_t low = isti_random(&random) % (BYTES / 2 - bytes), high = BYTES - bytes - low / 2;
        size_t source = isti_random(&random) % 2 ? low : high, destination = low + high - source;
        CHECK_OK(isti_raw_copy(blocks[from] + source, bytes, stream, blocks[to] + destination));
        memcpy(models[to] + destination, models[from] + source, bytes);
        if (kinds[to] != IST_MEMORY_HOST) {
            CHECK_OK(isti_raw_fill((uint8_t)step, bytes / 8, stream, blocks[to] + source));
            memset(models[to] + source, (uint8_t)step, bytes / 8);
        }
    }
    for (size_t k = 0; k < KINDS; k++) {
        CHECK_OK(isti_raw_copy(blocks[k], BYTES, stream, found));
        CHECK(memcmp(found, models[k], BYTES) == 0);
        free_block(blocks[k], BYTES);
    }
}

static void a_pageable_source_may_change_once_the_copy_returns(void) {
    for (size_t k = 0; k < ISTI_LENGTH(kinds); k++) {
        uint32_t *block = new_block(device, kinds[k], WORD);
        static uint32_t source;
        source = 7;
        start_slow_work(1, stream);
        CHECK_OK(isti_raw_copy(&source, WORD, stream, block));
        source = 8;
        CHECK_EQUAL(read_word(block, stream), 7);
        free_block(block, WORD);
    }
}

static void host_and_kernels_share_pinned_and_managed_memory(void) {
    for (ist_memory_kind kind = IST_MEMORY_PINNED; kind <= IST_MEMORY_MANAGED; kind++) {
        uint32_t *shared = new_block(device, kind, WORD);
        *shared = 5;
        scramble(shared, 1, 3, stream);
        CHECK_OK(ist_stream_wait(stream));
        CHECK_EQUAL(*shared, scrambled(5, 3));
        free_block(shared, WORD);
    }
}

static void an_event_orders_two_streams(void) {
    ist_stream *streams[] = {stream, other_stream, ist_stream_default(device), stream};
    ist_event *event = new_event(device, false);
    for (uint32_t i = 0; i + 1 < ISTI_LENGTH(streams); i++) {
        uint32_t expected = start_slow_work(i, streams[i]);
        CHECK_OK(ist_event_record(event, streams[i]));
        CHECK_OK(ist_stream_wait_event(streams[i + 1], event));
        CHECK_EQUAL(read_word(word, streams[i + 1]), expected);
    }
    ist_event_release(event);
}

static void a_queued_wait_outlives_its_event_and_the_recording_stream(void) {
    ist_stream *brief = new_stream(device);
    ist_event *event = new_event(device, false);
    uint32_t expected = start_slow_work(11, brief);
    CHECK_OK(ist_event_record(event, brief));
    CHECK_OK(ist_stream_wait_event(stream, event));
    CHECK_OK(ist_event_record(event, other_stream));
    ist_event_release(event);
    ist_stream_release(brief);
    CHECK_EQUAL(read_word(word, stream), expected);
}

static void the_host_waits_for_an_event_or_polls_it(void) {
    ist_event *event = new_event(device, false);
    uint32_t *pinned = new_block(device, IST_MEMORY_PINNED, WORD);
    for (uint32_t polls = 0; polls < 2; polls++) {
        uint32_t expected = start_slow_work(20 + polls, stream);
        CHECK_OK(isti_raw_copy(word, WORD, stream, pinned));
        CHECK_OK(ist_event_record(event, stream));
        if (!polls)
            CHECK_OK(ist_event_wait(event));
        for (bool finished = !polls; !finished;)
            CHECK_OK(ist_event_query(event, &finished));
        CHECK_EQUAL(*pinned, expected);
    }
    free_block(pinned, WORD);
    ist_event_release(event);
}

static void an_event_that_was_never_recorded_is_finished(void) {
    ist_event *event = new_event(device, false);
    bool finished = false;
    CHECK_OK(ist_event_query(event, &finished));
    CHECK(finished);
    CHECK_OK(ist_event_wait(event));
    CHECK_OK(ist_stream_wait_event(stream, event));
    CHECK_OK(ist_stream_wait(stream));
    ist_event_release(event);
}

static void a_stream_of_another_back_end_waits_for_an_event(void) {
    ist_event *event = new_event(device, false);
    uint32_t expected = start_slow_work(30, stream);
    CHECK_OK(ist_event_record(event, stream));
    ist_stream *foreign = ist_stream_default(get_device("emu:1"));
    CHECK_OK(ist_stream_wait_event(foreign, event));
    CHECK_OK(ist_stream_wait(foreign));
    CHECK_EQUAL(read_word(word, other_stream), expected);
    ist_event_release(event);
}

static void only_timed_and_recorded_events_give_a_time(void) {
    ist_event *start = new_event(device, true), *end = new_event(device, true);
    ist_event *untimed = new_event(device, false);
    double seconds = 0;
    CHECK_OK(ist_event_record(start, stream));
    CHECK_FAILS(ist_event_elapsed(start, end, &seconds), IST_INVALID_ARGUMENT,
                "end event was never recorded");
    start_slow_work(40, stream);
    CHECK_OK(ist_event_record(end, stream));
    CHECK_OK(ist_event_record(untimed, stream));
    CHECK_FAILS(ist_event_elapsed(start, untimed, &seconds), IST_INVALID_ARGUMENT, "option 'timed'");
    CHECK_OK(ist_event_elapsed(start, end, &seconds));
    CHECK(seconds > 0);
    ist_event_release(start);
    ist_event_release(end);
    ist_event_release(untimed);
}

static void another_devices_stream_or_memory_is_refused(void) {
    ist_device *foreign = get_device("emu:1");
    ist_event *event = new_event(device, false);
    void *block = new_block(foreign, IST_MEMORY_DEVICE, WORD);
    CHECK_FAILS(ist_event_record(event, ist_stream_default(foreign)), IST_INVALID_ARGUMENT,
                "belongs to emu:1");
    CHECK_FAILS(isti_raw_copy(block, WORD, stream, word), IST_INVALID_ARGUMENT, "device memory of emu:1");
    CHECK_FAILS(isti_raw_fill(0, WORD, stream, block), IST_INVALID_ARGUMENT, "device memory of emu:1");
    free_block(block, WORD);
    ist_event_release(event);
}

static void *scramble_own_word(void *argument) {
    uint32_t *result = argument;
    ist_stream *own = new_stream(device);
    ist_event *event = new_event(device, false);
    for (int step = 0; step < 20; step++) {
        uint32_t *block = new_block(device, IST_MEMORY_DEVICE, WORD);
        write_word(block, *result, own);
        scramble(block, 1, 1, own);
        CHECK_OK(ist_event_record(event, own));
        CHECK_OK(ist_stream_wait_event(stream, event));
        *result = read_word(block, stream);
        free_block(block, WORD);
    }
    ist_event_release(event);
    ist_stream_release(own);
    return NULL;
}

static void threads_share_a_device_and_a_stream(void) {
    pthread_t threads[THREAD_COUNT];
    uint32_t results[THREAD_COUNT];
    for (uint32_t i = 0; i < THREAD_COUNT; i++) {
        results[i] = i;
        CHECK_EQUAL(pthread_create(&threads[i], NULL, scramble_own_word, &results[i]), 0);
    }
    for (uint32_t i = 0; i < THREAD_COUNT; i++) {
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
        CHECK_EQUAL(results[i], scrambled(i, 20));
    }
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    if (!has_kind(device, IST_MEMORY_MANAGED))
        kinds[IST_MEMORY_MANAGED] = IST_MEMORY_PINNED;
    stream = new_stream(device);
    other_stream = new_stream(device);
    word = new_block(device, IST_MEMORY_DEVICE, WORD);
    RUN(the_device_describes_itself);
    RUN(every_byte_of_a_block_is_in_its_space);
    RUN(an_impossible_size_is_out_of_memory);
    RUN(random_copies_and_fills_match_memcpy_and_memset);
    RUN(a_pageable_source_may_change_once_the_copy_returns);
    RUN_IF(has_kind(device, IST_MEMORY_MANAGED), host_and_kernels_share_pinned_and_managed_memory);
    RUN(an_event_orders_two_streams);
    RUN(a_queued_wait_outlives_its_event_and_the_recording_stream);
    RUN(the_host_waits_for_an_event_or_polls_it);
    RUN(an_event_that_was_never_recorded_is_finished);
    RUN(a_stream_of_another_back_end_waits_for_an_event);
    RUN(only_timed_and_recorded_events_give_a_time);
    RUN(another_devices_stream_or_memory_is_refused);
    RUN(threads_share_a_device_and_a_stream);
    free_block(word, WORD);
    ist_stream_release(stream);
    ist_stream_release(other_stream);
    return 0;
}
