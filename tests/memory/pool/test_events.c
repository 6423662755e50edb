/* When a pool pays for an event. The linker sends the library's own calls through the counters here. */
#include "memory/rig.h"

#include "base/internal.h"
#include "memory/pool/pool.h"

static ist_device *emu;
static size_t records, follows;

ist_status __real_ist_event_record(ist_event *event, ist_stream *stream);
ist_status __wrap_ist_event_record(ist_event *event, ist_stream *stream);
ist_status __real_ist_stream_wait_event(ist_stream *stream, ist_event *event);
ist_status __wrap_ist_stream_wait_event(ist_stream *stream, ist_event *event);

static bool has_no_events;
static ist_stream *captured_at_next_record;

ist_status __wrap_ist_event_record(ist_event *event, ist_stream *stream) {
    records++;
    ist_stream *owner = captured_at_next_record;
    captured_at_next_record = NULL;
    if (owner)
        CHECK_OK(ist_stream_begin_capture(owner));
    return has_no_events ? ist_fail(IST_OUT_OF_MEMORY, "no event") : __real_ist_event_record(event, stream);
}

ist_status __wrap_ist_stream_wait_event(ist_stream *stream, ist_event *event) {
    follows++;
    return __real_ist_stream_wait_event(stream, event);
}

static size_t polls;

void __real_isti_timeline_poll(isti_timeline *timeline);
void __wrap_isti_timeline_poll(isti_timeline *timeline);

void __wrap_isti_timeline_poll(isti_timeline *timeline) {
    polls++;
    __real_isti_timeline_poll(timeline);
}

static void use_often(ist_resource *pool, ist_stream *stream) {
    records = follows = 0;
    for (size_t i = 1; i <= 100; i++) {
        void *block = allocate(pool, 300 * i, stream);
        CHECK_OK(ist_fill(1, 300 * i, stream, block));
        ist_deallocate(pool, block, 300 * i, stream);
    }
}

static void only_a_borrowed_stream_without_a_promise_records_at_each_free(void) {
    ist_stream *own = new_stream(emu), *promised = NULL, *borrowed = NULL;
    CHECK_OK(ist_stream_borrow(emu, ist_stream_handle(own), &(ist_stream_borrow_options){true}, &promised));
    CHECK_OK(ist_stream_borrow(emu, ist_stream_handle(own), NULL, &borrowed));
    ist_stream *streams[] = {NULL, own, promised, borrowed};
    for (size_t i = 0; i < 4; i++) {
        ist_resource *pool = resource_from("pool(@)", emu);
        use_often(pool, streams[i]);
        CHECK_EQUAL(records, streams[i] == borrowed ? 100 : 0);
        CHECK_EQUAL(follows, 0);
        ist_resource_release(pool);
    }
    for (size_t i = 3; i > 0; i--)
        ist_stream_release(streams[i]);
}

static void crossing_streams_costs_one_event_and_none_after_a_wait(void) {
    ist_resource *pool = resource_from("pool(@, max=32KiB)", emu);
    ist_stream *first = new_stream(emu), *second = new_stream(emu);
    ist_deallocate(pool, allocate(pool, 32 * KIB, first), 32 * KIB, first);
    use_often(pool, first);
    records = follows = 0;
    ist_deallocate(pool, allocate(pool, 32 * KIB, second), 32 * KIB, second);
    CHECK_EQUAL(records, 1);
    CHECK_EQUAL(follows, 1);
    CHECK_OK(ist_stream_wait(second));
    use_often(pool, first);
    CHECK_EQUAL(records + follows, 0);
    ist_stream_release(first);
    ist_stream_release(second);
    ist_resource_release(pool);
}

static void lacking_an_event_it_waits_for_the_stream(void) {
    ist_resource *pool = resource_from("pool(pinned(@), max=4KiB)", emu);
    uint8_t *block = allocate(pool, 4 * KIB, NULL);
    CHECK_OK(ist_fill(7, 4 * KIB, NULL, block));
    has_no_events = true;
    ist_deallocate(pool, block, 4 * KIB, NULL);
    has_no_events = false;
    CHECK_EQUAL(block[0], 7);
    ist_resource_release(pool);
}

/* Each miss polls the lanes' timelines. */
static void a_stream_takes_the_blocks_that_it_returned_in_few_misses(void) {
    static void *blocks[4096];
    ist_resource *pool = resource_from("pool(@, max=1MiB)", emu);
    ist_stream *first = new_stream(emu), *second = new_stream(emu);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(pool, 256, first);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(pool, blocks[i], 256, second);
    polls = 0;
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(pool, 256, second);
    CHECK(polls < 200);
    const isti_lane *lane = isti_heap_find_lane(&((isti_pool *)pool->state)->heap, second->id);
    CHECK(lane->live.capacity >= lane->live.count);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(pool, blocks[i], 256, second);
    ist_stream_release(first);
    ist_stream_release(second);
    ist_resource_release(pool);
}

/* As if the owner had begun the capture on another thread, just after the pool had looked. */
static void an_event_that_falls_into_a_capture_frees_nothing(void) {
    ist_resource *pool = resource_from("pool(@, max=4KiB)", emu);
    ist_stream *owner = new_stream(emu), *promised = NULL;
    ist_graph *graph = NULL;
    CHECK_OK(ist_stream_borrow(emu, ist_stream_handle(owner), &(ist_stream_borrow_options){true}, &promised));
    void *block = allocate(pool, 4 * KIB, promised);
    CHECK_OK(ist_fill(1, 4 * KIB, promised, block));
    ist_deallocate(pool, block, 4 * KIB, promised);
    captured_at_next_record = owner;
    CHECK_FAILS(ist_allocate(pool, 4 * KIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "no room");
    CHECK_OK(ist_stream_end_capture(owner, &graph));
    ist_graph_release(graph);
    ist_deallocate(pool, allocate(pool, 4 * KIB, NULL), 4 * KIB, NULL);
    ist_stream_release(promised);
    ist_stream_release(owner);
    ist_resource_release(pool);
}

int main(void) {
    setenv("ISTHMUS_CHECKERS", "0", 1); /* the last test reads a freed block */
    emu = get_device("emu");
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(only_a_borrowed_stream_without_a_promise_records_at_each_free);
    RUN(crossing_streams_costs_one_event_and_none_after_a_wait);
    RUN(a_stream_takes_the_blocks_that_it_returned_in_few_misses);
    RUN(an_event_that_falls_into_a_capture_frees_nothing);
    RUN(lacking_an_event_it_waits_for_the_stream);
}
