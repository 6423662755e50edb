/* Borrowed streams. The argument names the device. */
#include <isthmus/emu.h>

#include "scramble.h"

#define WORD sizeof(uint32_t)
#define ROUNDS 100000
#define PER_THREAD_HANDLE ((void *)2)

static ist_device *device;
static uint32_t *word;

static void the_null_and_legacy_handles_give_the_default_stream(void) {
    ist_stream *standard = ist_stream_default(device);
    CHECK(borrow_stream(device, NULL, false) == standard);
    CHECK(borrow_stream(device, (void *)1, true) == standard);
    CHECK(borrow_stream(device, ist_stream_handle(standard), false) == standard);
    CHECK(ist_stream_handle(NULL) == NULL);
}

static void bad_arguments_are_refused(void) {
    ist_stream *stream = NULL;
    ist_stream_borrow_options options = {.reserved = {0, 0, 1}};
    CHECK_FAILS(ist_stream_borrow(device, NULL, &options, &stream), IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(ist_stream_borrow(NULL, NULL, NULL, &stream), IST_INVALID_ARGUMENT, "'device' is null");
    CHECK_FAILS(ist_stream_borrow(device, NULL, NULL, NULL), IST_INVALID_ARGUMENT, "'out' is null");
    CHECK_FAILS(ist_stream_borrow(ist_device_cpu(), &options, NULL, &stream), IST_INVALID_ARGUMENT,
                "no streams to borrow");
    CHECK(borrow_stream(ist_device_cpu(), PER_THREAD_HANDLE, false) == ist_stream_default(ist_device_cpu()));
}

static void a_wrapper_shares_its_owners_order_and_leaves_it_alive(void) {
    ist_stream *owner = new_stream(device);
    for (int is_promised = 0; is_promised < 2; is_promised++) {
        ist_stream *wrapper = borrow_stream(device, ist_stream_handle(owner), is_promised);
        CHECK(ist_stream_handle(wrapper) == ist_stream_handle(owner));
        CHECK(wrapper->id != owner->id);
        CHECK_EQUAL(wrapper->timeline->is_eager, !is_promised);
        write_word(word, 1, owner);
        scramble(word, 1, ROUNDS, wrapper);
        CHECK(isti_stream_can_record(wrapper) && wrapper->is_watched);
        ist_stream_release(wrapper);
        CHECK_EQUAL(read_word(word, owner), scrambled(1, ROUNDS));
    }
    ist_stream_release(owner);
}

static void check_tick_stands_for_the_work(isti_timeline *timeline, uint64_t tick) {
    CHECK(isti_timeline_cover(timeline, tick));
    CHECK_OK(isti_timeline_follow(timeline, tick, ist_stream_default(device)));
    CHECK_EQUAL(read_word(word, ist_stream_default(device)), scrambled(1, ROUNDS));
    CHECK_OK(isti_timeline_wait(timeline, tick));
    isti_timeline_release(timeline);
}

static uint64_t queue_work(ist_stream *stream) {
    write_word(word, 1, stream);
    scramble(word, 1, ROUNDS, stream);
    return isti_timeline_tick(stream->timeline);
}

static void without_a_promise_the_handle_may_die_first(void) {
    ist_stream *owner = new_stream(device), *wrapper = borrow_stream(device, ist_stream_handle(owner), false);
    isti_timeline *timeline = isti_timeline_retain(wrapper->timeline);
    uint64_t tick = queue_work(wrapper);
    ist_stream_release(owner);
    CHECK(isti_timeline_cover(timeline, tick));
    ist_stream_release(wrapper);
    check_tick_stands_for_the_work(timeline, tick);
}

typedef struct visit {
    ist_stream *wrapper;
    uint64_t id, tick;
    isti_timeline *timeline;
} visit;

static void *work_on_this_threads_stream(void *context) {
    visit *own = context;
    ist_stream *twin = NULL, *again = NULL;
    CHECK_OK(isti_stream_resolve(device, own->wrapper, &twin));
    CHECK_OK(isti_stream_resolve(device, own->wrapper, &again));
    CHECK(twin == again && twin->timeline->is_eager);
    write_word(word, 7, own->wrapper);
    CHECK_EQUAL(read_word(word, twin), 7);
    uint64_t before = isti_timeline_tick(twin->timeline);
    CHECK_OK(ist_stream_wait(own->wrapper));
    CHECK(isti_timeline_has_finished(twin->timeline, before));
    *own = (visit){own->wrapper, twin->id, queue_work(twin), isti_timeline_retain(twin->timeline)};
    return NULL;
}

static void the_per_thread_handle_is_another_stream_on_each_thread(void) {
    ist_stream *wrapper = borrow_stream(device, PER_THREAD_HANDLE, true);
    CHECK(ist_stream_handle(wrapper) == PER_THREAD_HANDLE);
    visit visits[2] = {{wrapper}, {wrapper}};
    for (size_t i = 0; i < 2; i++) {
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, work_on_this_threads_stream, &visits[i]), 0);
        CHECK_EQUAL(pthread_join(thread, NULL), 0);
        CHECK(visits[i].timeline->stream == NULL);
        check_tick_stands_for_the_work(visits[i].timeline, visits[i].tick);
    }
    CHECK(visits[0].id != visits[1].id && visits[0].id != wrapper->id);
    ist_stream_release(wrapper);
}

static uint64_t dead_stream_uses(void) {
    ist_emu_counters counters;
    CHECK_OK(ist_emu_read_counters(device, &counters));
    return counters.dead_stream_uses;
}

static void emu_refuses_dead_and_foreign_handles(void) {
    CHECK_EQUAL(dead_stream_uses(), 0);
    ist_stream *owner = new_stream(device), *refused = NULL;
    void *handle = ist_stream_handle(owner);
    ist_stream *wrapper = borrow_stream(device, handle, false);
    CHECK_FAILS(ist_stream_borrow(get_device("emu:1"), handle, NULL, &refused), IST_INVALID_ARGUMENT,
                "belongs to emu:0");
    ist_stream_release(owner);
    CHECK_FAILS(isti_raw_fill(0, WORD, wrapper, word), IST_INVALID_ARGUMENT, "released by its owner");
    CHECK_EQUAL(dead_stream_uses(), 1);
    CHECK_FAILS(ist_stream_wait(wrapper), IST_INVALID_ARGUMENT, "released by its owner");
    CHECK_FAILS(ist_stream_borrow(device, handle, NULL, &refused), IST_INVALID_ARGUMENT,
                "not the handle of a live");
    ist_stream_release(wrapper);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    RUN(the_null_and_legacy_handles_give_the_default_stream);
    RUN(bad_arguments_are_refused);
    if (device == ist_device_cpu())
        return 0;
    word = new_block(device, IST_MEMORY_DEVICE, WORD);
    RUN(a_wrapper_shares_its_owners_order_and_leaves_it_alive);
    RUN(without_a_promise_the_handle_may_die_first);
    RUN(the_per_thread_handle_is_another_stream_on_each_thread);
    if (strcmp(argv[1], "emu") == 0)
        RUN(emu_refuses_dead_and_foreign_handles);
    free_block(word, WORD);
    return 0;
}
