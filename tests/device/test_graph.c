/* Captures that the library begins, and their graphs. The argument names the device. */
#include <isthmus/emu.h>
#include <isthmus/graph.h>

#include "device/capture.h"
#include "device/stream.h"
#include "scramble.h"

#define WORD sizeof(uint32_t)
#define ROUNDS 100000
#define THREADS 3

static ist_device *device;
static ist_stream *stream, *side;
static ist_event *event;
static uint32_t *words, *pinned; /* two of each */

static ist_graph *end_capture(ist_stream *origin) {
    ist_graph *graph = NULL;
    CHECK_OK(ist_stream_end_capture(origin, &graph));
    return graph;
}

static uint64_t capture_of(ist_stream *asked) {
    uint64_t capture = 0;
    CHECK_OK(isti_stream_find_capture(asked, &capture));
    return capture;
}

static void order(ist_stream *first, ist_stream *second) {
    CHECK_OK(ist_event_record(event, first));
    CHECK_OK(ist_stream_wait_event(second, event));
}

static void captured_work_runs_at_each_launch_and_not_before(void) {
    write_word(words, 1, stream);
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK(ist_stream_is_capturing(stream));
    scramble(words, 1, 2, stream);
    CHECK_OK(isti_raw_fill(3, WORD, stream, words + 1));
    CHECK_OK(isti_raw_copy(words, 2 * WORD, stream, pinned));
    ist_graph *graph = end_capture(stream);
    CHECK(!ist_stream_is_capturing(stream));
    CHECK_EQUAL(read_word(words, stream), 1);
    CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_OK(ist_graph_launch(graph, side));
    CHECK_OK(ist_graph_launch(graph, NULL));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK_EQUAL(pinned[0], scrambled(1, 6));
    CHECK_EQUAL(pinned[1], 0x03030303);
    ist_graph_release(graph);
}

static void a_side_stream_joins_sealed_and_is_watched_until_the_end(void) {
    write_word(words, 1, side);
    uint64_t tick = isti_timeline_tick(side->timeline);
    CHECK_OK(ist_stream_begin_capture(stream));
    scramble(words, 1, ROUNDS, stream);
    CHECK(!side->is_watched);
    order(stream, side);
    CHECK(capture_of(side) != 0 && capture_of(side) == capture_of(stream));
    CHECK(!isti_stream_can_record(side) && isti_timeline_cover(side->timeline, tick));
    CHECK_OK(isti_timeline_wait(side->timeline, tick));
    scramble(words, 1, ROUNDS, side);
    order(side, stream);
    CHECK_OK(isti_raw_copy(words, WORD, stream, pinned));
    ist_graph *graph = end_capture(stream);
    CHECK(isti_stream_can_record(side) && !side->is_watched);
    CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_EQUAL(pinned[0], scrambled(1, 4 * ROUNDS));
    ist_graph_release(graph);
}

/* Another thread's event, recorded a moment later, would lie in the capture and never finish. */
static void no_event_is_recorded_on_a_stream_that_is_entering_a_capture(void) {
    isti_timeline *timeline = stream->timeline;
    uint64_t earlier = isti_timeline_tick(timeline);
    isti_stream_begin_entry(stream);
    CHECK(isti_timeline_cover(timeline, earlier));
    CHECK(!isti_timeline_cover(timeline, timeline->now));
    isti_stream_end_entry(stream);
    CHECK(isti_timeline_cover(timeline, timeline->now));
}

static void what_needs_the_host_is_refused_and_the_capture_survives(void) {
    ist_event *outside = new_event(device, false), *unrecorded = new_event(device, false);
    CHECK_OK(ist_event_record(outside, side));
    CHECK_OK(ist_stream_begin_capture(stream));
    ist_graph *empty = end_capture(stream);
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_OK(isti_raw_fill(5, WORD, stream, words));
    CHECK_OK(ist_event_record(event, stream));
    uint32_t pageable = 0;
    bool finished = false;
    const ist_status refused = IST_INVALID_ARGUMENT;
    CHECK_FAILS(ist_stream_wait(stream), refused, "cannot wait for a stream while the stream is capturing");
    CHECK_FAILS(isti_raw_copy(words, WORD, stream, &pageable), refused, "pageable memory while");
    CHECK_FAILS(isti_raw_copy(&pageable, WORD, stream, words), refused, "pageable memory while");
    CHECK_FAILS(ist_event_wait(event), refused, "recorded in a capture");
    CHECK_FAILS(ist_event_query(event, &finished), refused, "recorded in a capture");
    CHECK_FAILS(ist_stream_wait_event(NULL, event), refused, "neither a default stream");
    CHECK_FAILS(ist_stream_wait_event(stream, outside), refused, "outside its capture");
    CHECK_FAILS(ist_stream_begin_capture(stream), refused, "cannot begin a capture while");
    CHECK_FAILS(ist_graph_launch(empty, stream), refused, "cannot launch a graph while");
    CHECK_OK(ist_stream_wait_event(stream, unrecorded));
    ist_graph *graph = end_capture(stream);
    CHECK_OK(ist_graph_launch(empty, stream));
    CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_EQUAL(read_word(words, stream), 0x05050505);
    CHECK_OK(ist_event_record(event, stream));
    CHECK_OK(ist_event_wait(event));
    ist_graph_release(graph);
    ist_graph_release(empty);
    ist_event_release(outside);
    ist_event_release(unrecorded);
}

static void only_a_created_stream_of_a_gpu_is_captured(void) {
    ist_graph *graph = NULL;
    ist_stream *of_cpu = new_stream(ist_device_cpu());
    CHECK_FAILS(ist_stream_begin_capture(ist_stream_default(device)), IST_INVALID_ARGUMENT, "default stream");
    CHECK_FAILS(ist_stream_begin_capture(of_cpu), IST_UNAVAILABLE, "cpu cannot capture");
    CHECK_FAILS(ist_stream_begin_capture(NULL), IST_INVALID_ARGUMENT, "is null");
    CHECK_FAILS(ist_stream_end_capture(stream, &graph), IST_INVALID_ARGUMENT, "no capture");
    CHECK_FAILS(ist_graph_launch(NULL, stream), IST_INVALID_ARGUMENT, "is null");
    CHECK_OK(ist_stream_begin_capture(stream));
    graph = end_capture(stream);
    CHECK_FAILS(ist_graph_launch(graph, of_cpu), IST_INVALID_ARGUMENT, "belongs to cpu");
    ist_graph_release(graph);
    ist_graph_release(NULL);
    ist_stream_release(of_cpu);
}

static int calls;

static void note_release(void *seen, bool may_call_driver) {
    CHECK(may_call_driver);
    calls++;
    if (seen)
        *(uint32_t *)seen = pinned[0];
}

static void callbacks_run_at_the_release_after_the_launches(void) {
    uint32_t seen = 0;
    calls = 0;
    CHECK_FAILS(isti_capture_on_release(stream, note_release, NULL), IST_INVALID_ARGUMENT, "not capturing");
    write_word(words, 1, stream);
    CHECK_OK(ist_stream_begin_capture(stream));
    scramble(words, 1, ROUNDS, stream);
    CHECK_OK(isti_raw_copy(words, WORD, stream, pinned));
    CHECK_OK(isti_capture_on_release(stream, note_release, &seen));
    CHECK_OK(isti_capture_on_release(stream, note_release, NULL));
    ist_graph *graph = end_capture(stream);
    CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_OK(ist_graph_launch(graph, side));
    CHECK_EQUAL(calls, 0);
    ist_graph_release(graph);
    CHECK_EQUAL(calls, 2);
    CHECK_EQUAL(seen, scrambled(1, 2 * ROUNDS));
}

static void releasing_the_stream_abandons_its_capture(void) {
    ist_stream *origin = new_stream(device);
    calls = 0;
    CHECK_OK(ist_stream_begin_capture(origin));
    CHECK_OK(isti_raw_fill(0, WORD, origin, words));
    CHECK_OK(isti_capture_on_release(origin, note_release, NULL));
    ist_stream_release(origin);
    CHECK_EQUAL(calls, 1);
}

static void a_wrapper_sees_its_owners_capture(void) {
    ist_stream *wrapper = borrow_stream(device, ist_stream_handle(stream), true);
    ist_graph *graph = NULL;
    uint64_t tick = isti_timeline_tick(wrapper->timeline);
    write_word(words, 1, stream);
    CHECK_OK(ist_stream_begin_capture(stream));
    uint64_t capture = capture_of(wrapper);
    CHECK(capture != 0 && capture == capture_of(stream));
    CHECK(!isti_timeline_cover(wrapper->timeline, tick));
    scramble(words, 1, 1, wrapper);
    CHECK_FAILS(ist_stream_end_capture(wrapper, &graph), IST_INVALID_ARGUMENT, "no capture");
    graph = end_capture(stream);
    CHECK(isti_timeline_cover(wrapper->timeline, tick));
    CHECK_OK(ist_graph_launch(graph, wrapper));
    CHECK_EQUAL(read_word(words, stream), scrambled(1, 1));
    ist_graph_release(graph);
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK(capture_of(wrapper) != capture);
    ist_graph_release(end_capture(stream));
    ist_stream_release(wrapper);
}

static void *capture_and_launch(void *per_thread) {
    uint32_t *own = new_block(device, IST_MEMORY_DEVICE, WORD);
    write_word(own, 1, per_thread);
    for (int round = 0; round < 10; round++) {
        CHECK_OK(ist_stream_begin_capture(per_thread));
        scramble(own, 1, 1, per_thread);
        ist_graph *graph = end_capture(per_thread);
        CHECK_OK(ist_graph_launch(graph, per_thread));
        ist_graph_release(graph);
    }
    CHECK_EQUAL(read_word(own, per_thread), scrambled(1, 10));
    return own;
}

static void threads_capture_their_own_streams_at_once(void) {
    ist_stream *per_thread = borrow_stream(device, (void *)2, false);
    pthread_t threads[THREADS];
    void *blocks[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, capture_and_launch, per_thread), 0);
    for (size_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(threads[i], &blocks[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        free_block(blocks[i], WORD);
    ist_stream_release(per_thread);
}

static void work_that_was_not_waited_for_fails_the_capture(void) {
    ist_graph *graph = NULL;
    calls = 0;
    CHECK_OK(ist_stream_begin_capture(stream));
    order(stream, side);
    scramble(words, 1, 1, side);
    order(side, stream);
    scramble(words, 1, 1, side);
    CHECK_OK(isti_capture_on_release(side, note_release, NULL));
    CHECK_FAILS(ist_stream_end_capture(stream, &graph), IST_INVALID_ARGUMENT, "not waited for");
    CHECK_EQUAL(calls, 1);
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_stream_wait(side));
}

static void emus_seed_decides_a_race_between_branches(void) {
    CHECK_OK(ist_stream_begin_capture(stream));
    order(stream, side);
    CHECK_OK(isti_raw_fill(1, 1, stream, pinned));
    CHECK_OK(isti_raw_fill(2, 1, side, pinned));
    order(side, stream);
    ist_graph *graph = end_capture(stream);
    CHECK_FAILS(ist_stream_wait_event(side, event), IST_INVALID_ARGUMENT, "a capture that has ended");
    unsigned winners = 0;
    for (uint64_t seed = 0; seed < 32; seed++) {
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
        CHECK_OK(ist_graph_launch(graph, stream));
        CHECK_OK(ist_stream_wait(stream));
        winners |= *(uint8_t *)pinned;
    }
    CHECK_EQUAL(winners, 3);
    ist_graph_release(graph);
}

static void emu_counts_and_fails_copies_at_the_launch(void) {
    ist_emu_counters before, after;
    CHECK_OK(ist_emu_read_counters(device, &before));
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = 2}));
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_OK(isti_raw_copy(words, WORD, stream, pinned));
    ist_graph *graph = end_capture(stream);
    CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_FAILS(ist_graph_launch(graph, stream), IST_DEVICE_ERROR, "set to fail");
    CHECK_OK(ist_graph_launch(graph, stream));
    ist_graph_release(graph);
    CHECK_OK(ist_emu_read_counters(device, &after));
    CHECK_EQUAL(after.downloads - before.downloads, 2);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    stream = new_stream(device);
    side = new_stream(device);
    event = new_event(device, false);
    words = new_block(device, IST_MEMORY_DEVICE, 2 * WORD);
    pinned = new_block(device, IST_MEMORY_PINNED, 2 * WORD);
    RUN(captured_work_runs_at_each_launch_and_not_before);
    RUN(a_side_stream_joins_sealed_and_is_watched_until_the_end);
    RUN(no_event_is_recorded_on_a_stream_that_is_entering_a_capture);
    RUN(what_needs_the_host_is_refused_and_the_capture_survives);
    RUN(only_a_created_stream_of_a_gpu_is_captured);
    RUN(callbacks_run_at_the_release_after_the_launches);
    RUN(releasing_the_stream_abandons_its_capture);
    RUN(a_wrapper_sees_its_owners_capture);
    RUN(threads_capture_their_own_streams_at_once);
    RUN(work_that_was_not_waited_for_fails_the_capture);
    if (strcmp(argv[1], "emu") == 0) {
        RUN(emus_seed_decides_a_race_between_branches);
        RUN(emu_counts_and_fails_copies_at_the_launch);
    }
    return 0;
}
