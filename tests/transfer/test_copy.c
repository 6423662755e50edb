#include "memory/rig.h"

#include "base/internal.h"
#include "base/random.h"

static const char *const specs[] = {"host",          "@", "pinned(@)", "managed(@)", "emu:1", "pinned(emu:1)",
                                    "managed(emu:1)"};

static ist_device *device;

typedef struct buffer {
    ist_resource *resource;
    ist_device *device;
    uint8_t *memory;
    size_t bytes;
} buffer;

static buffer new_buffer(const char *spec, size_t bytes) {
    ist_resource *resource = resource_from(spec, device);
    return (buffer){resource, ist_resource_space(resource).device, allocate(resource, bytes, NULL), bytes};
}

static void release_buffer(buffer b) {
    ist_deallocate(b.resource, b.memory, b.bytes, NULL);
    ist_resource_release(b.resource);
}

static void settle(buffer b) {
    CHECK_OK(ist_stream_wait(ist_stream_default(b.device)));
}

/* Copies all but the first and last byte, which must stay. */
static void check_copy(buffer from, buffer to, ist_stream *stream) {
    size_t bytes = from.bytes;
    uint8_t *expected = zeroed(bytes), *actual = zeroed(bytes);
    static uint64_t seed;
    for (size_t i = 0; i < bytes; i++)
        expected[i] = (uint8_t)isti_random(&seed);
    CHECK_OK(ist_copy(expected, bytes, NULL, from.memory));
    CHECK_OK(ist_fill(9, bytes, NULL, to.memory));
    settle(from);
    settle(to);
    CHECK_OK(ist_copy(from.memory + 1, bytes - 2, stream, to.memory + 1));
    if (stream)
        CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_copy(to.memory, bytes, NULL, actual));
    expected[0] = expected[bytes - 1] = 9;
    CHECK(memcmp(actual, expected, bytes) == 0);
    free(expected);
    free(actual);
}

static void bytes_move_between_any_two_spaces_on_a_stream_of_either(void) {
    for (size_t pair = 0; pair < ISTI_LENGTH(specs) * ISTI_LENGTH(specs); pair++) {
        buffer from = new_buffer(specs[pair / ISTI_LENGTH(specs)], 5003);
        buffer to = new_buffer(specs[pair % ISTI_LENGTH(specs)], 5003);
        ist_stream *streams[] = {NULL, new_stream(from.device), new_stream(to.device)};
        for (size_t i = 0; i < ISTI_LENGTH(streams); i++) {
            check_copy(from, to, streams[i]);
            ist_stream_release(streams[i]);
        }
        release_buffer(from);
        release_buffer(to);
    }
}

static void two_devices_of_one_driver_copy_without_the_host(void) {
    buffer from = new_buffer("emu:2", 5003), to = new_buffer("emu:1", 5003);
    ist_device_counters before, after, source_before, source_after;
    check_copy(from, to, NULL);
    CHECK_OK(ist_device_read_counters(to.device, &before));
    CHECK_OK(ist_device_read_counters(from.device, &source_before));
    uint8_t last = 0;
    CHECK_OK(ist_fill(7, from.bytes, NULL, from.memory));
    CHECK_OK(ist_fill(8, to.bytes, NULL, to.memory));
    CHECK_OK(ist_copy(from.memory, from.bytes, NULL, to.memory));
    CHECK_OK(ist_device_read_counters(to.device, &after));
    CHECK_OK(ist_device_read_counters(from.device, &source_after));
    CHECK(after.uploads == before.uploads && source_after.downloads == source_before.downloads);
    CHECK(after.peer_copies == before.peer_copies + 1 &&
          after.peer_copied_bytes == before.peer_copied_bytes + 5003);
    CHECK_OK(ist_copy(to.memory + to.bytes - 1, 1, NULL, &last));
    CHECK_EQUAL(last, 7);
    release_buffer(from);
    release_buffer(to);
}

static void a_long_copy_between_devices_arrives_whole(void) {
    buffer from = new_buffer("@", 9 * MIB), to = new_buffer("emu:1", 9 * MIB);
    check_copy(from, to, NULL);
    release_buffer(from);
    release_buffer(to);
}

static void a_copy_follows_the_fill_before_it(void) {
    ist_stream *stream = new_stream(device);
    buffer from = new_buffer("@", KIB);
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        buffer to = new_buffer(specs[i], KIB);
        CHECK_OK(ist_fill((uint8_t)i, KIB, stream, from.memory));
        CHECK_OK(ist_copy(from.memory, KIB, stream, to.memory));
        CHECK_OK(ist_stream_wait(stream));
        CHECK(holds_only(to.memory, KIB, (uint8_t)i, NULL));
        release_buffer(to);
    }
    release_buffer(from);
    ist_stream_release(stream);
}

static void a_pageable_source_may_change_as_soon_as_the_call_returns(void) {
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        buffer to = new_buffer(specs[i], KIB);
        uint8_t source[KIB];
        memset(source, 1, KIB);
        CHECK_OK(ist_copy(source, KIB, NULL, to.memory));
        CHECK_OK(ist_fill(2, KIB, NULL, source));
        CHECK(holds_only(to.memory, KIB, 1, NULL));
        release_buffer(to);
    }
}

static void any_stream_may_fill_pinned_memory(void) {
    buffer pinned = new_buffer("pinned(@)", KIB);
    ist_stream *foreign = ist_stream_default(get_device("emu:1"));
    CHECK_OK(ist_fill(3, KIB, foreign, pinned.memory));
    CHECK_OK(ist_stream_wait(foreign));
    CHECK(pinned.memory[0] == 3 && pinned.memory[KIB - 1] == 3);
    release_buffer(pinned);
}

static void zero_bytes_need_no_pointers(void) {
    CHECK_OK(ist_copy(NULL, 0, NULL, NULL));
    CHECK_OK(ist_fill(0, 0, NULL, NULL));
}

static void bad_calls_are_refused(void) {
    buffer b = new_buffer("emu:1", KIB);
    uint8_t host[2 * KIB] = {0};
    ist_stream *foreign = ist_stream_default(get_device("emu:2"));
    CHECK_FAILS(ist_copy(NULL, 1, NULL, host), IST_INVALID_ARGUMENT, "'source' is null");
    CHECK_FAILS(ist_fill(0, 1, NULL, NULL), IST_INVALID_ARGUMENT, "'destination' is null");
    CHECK_FAILS(ist_copy(host, 9, NULL, host + 8), IST_INVALID_ARGUMENT, "overlap");
    CHECK_FAILS(ist_copy(host + 8, 9, NULL, host), IST_INVALID_ARGUMENT, "overlap");
    CHECK_FAILS(ist_fill(0, SIZE_MAX, NULL, host), IST_INVALID_ARGUMENT, "pass the end of memory");
    CHECK_FAILS(ist_copy(host, 2 * KIB, NULL, b.memory), IST_INVALID_ARGUMENT, "room for 1024 bytes");
    CHECK_FAILS(ist_copy(host, KIB, foreign, b.memory), IST_INVALID_ARGUMENT,
                "a stream of emu:2 cannot work on device memory of emu:1");
    CHECK_FAILS(ist_fill(0, KIB, foreign, b.memory), IST_INVALID_ARGUMENT, "a stream of emu:2");
    release_buffer(b);
}

/* The small block is longer than one step of a copy between devices, which must not have begun. */
static void a_range_past_its_block_is_refused_on_every_route(void) {
    static const char *const small_specs[] = {"emu:2", "pinned(emu:2)", "managed(emu:2)"};
    for (size_t i = 0; i < ISTI_LENGTH(small_specs); i++) {
        buffer small = new_buffer(small_specs[i], 8 * MIB);
        CHECK_OK(ist_fill(1, small.bytes, NULL, small.memory));
        for (size_t k = 0; k < ISTI_LENGTH(specs); k++) {
            buffer large = new_buffer(specs[k], small.bytes + 1);
            ist_stream *stream = ist_stream_default(large.device);
            CHECK_FAILS(ist_copy(large.memory, large.bytes, stream, small.memory), IST_INVALID_ARGUMENT,
                        "destination has room for 8388608 bytes");
            CHECK_FAILS(ist_copy(small.memory, large.bytes, stream, large.memory), IST_INVALID_ARGUMENT,
                        "source has room for 8388608 bytes");
            bool takes_any_stream = ist_space_of(small.memory).kind == IST_MEMORY_PINNED;
            CHECK_FAILS(ist_fill(2, large.bytes, takes_any_stream ? stream : NULL, small.memory),
                        IST_INVALID_ARGUMENT, "destination has room for 8388608 bytes");
            release_buffer(large);
        }
        CHECK(holds_only(small.memory, small.bytes, 1, NULL));
        release_buffer(small);
    }
}

static buffer inherited;

static void use_inherited_memory(void) {
    ist_stream *stream = ist_stream_default(ist_device_cpu());
    uint8_t host[KIB] = {0};
    CHECK_FAILS(ist_copy(inherited.memory, KIB, stream, host), IST_UNAVAILABLE, "forked child");
    CHECK_FAILS(ist_copy(host, KIB, stream, inherited.memory), IST_UNAVAILABLE, "forked child");
    CHECK_FAILS(ist_fill(0, KIB, stream, inherited.memory), IST_UNAVAILABLE, "forked child");
}

static void a_forked_child_is_refused_the_parents_pinned_memory_on_any_stream(void) {
    inherited = new_buffer("pinned(emu:1)", KIB);
    CHECK_EQUAL(status_of_child(use_inherited_memory, _exit), 0);
    release_buffer(inherited);
}

static void a_failed_step_of_a_copy_between_devices_is_reported(void) {
    buffer from = new_buffer("emu:1", KIB), to = new_buffer("emu:2", KIB);
    ist_device *const sides[] = {from.device, to.device};
    for (size_t i = 0; i < ISTI_LENGTH(sides); i++) {
        CHECK_OK(ist_emu_configure(sides[i], &(ist_emu_options){.fail_copy = 1}));
        CHECK_FAILS(ist_copy(from.memory, KIB, NULL, to.memory), IST_DEVICE_ERROR, ist_device_name(sides[i]));
    }
    release_buffer(from);
    release_buffer(to);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(bytes_move_between_any_two_spaces_on_a_stream_of_either);
    RUN(two_devices_of_one_driver_copy_without_the_host);
    RUN(a_long_copy_between_devices_arrives_whole);
    RUN(a_copy_follows_the_fill_before_it);
    RUN(a_pageable_source_may_change_as_soon_as_the_call_returns);
    RUN(any_stream_may_fill_pinned_memory);
    RUN(zero_bytes_need_no_pointers);
    RUN(bad_calls_are_refused);
    RUN(a_range_past_its_block_is_refused_on_every_route);
    RUN(a_forked_child_is_refused_the_parents_pinned_memory_on_any_stream);
    RUN(a_failed_step_of_a_copy_between_devices_is_reported);
}
