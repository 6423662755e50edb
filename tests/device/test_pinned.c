/* Registering host memory. The argument names the device. */
#include "memory/rig.h"
#include "scramble.h"

#define BYTES (256 * KIB)
#define QUARTER (BYTES / 4)
#define ROUNDS 1000000

static ist_device *device;
static ist_stream *stream;
static char *memory;

static void registered_memory_is_pinned_until_it_is_unregistered(void) {
    char *start = memory + 100;
    void *address = NULL;
    ist_memory_kind kind = device == ist_device_cpu() ? IST_MEMORY_HOST : IST_MEMORY_PINNED;
    for (int round = 0; round < 2; round++) {
        CHECK_OK(ist_pinned_register(device, start, 1000, NULL));
        CHECK(ist_space_of(start + 999).device == device);
        CHECK_EQUAL(ist_space_of(start).kind, kind);
        CHECK_OK(ist_device_address(device, start + 4, &address));
        CHECK_OK(ist_fill(0, 1000, stream, start));
        scramble(address, 1, 2, stream);
        CHECK_OK(ist_pinned_unregister(device, start, stream));
        CHECK_EQUAL(((uint32_t *)start)[1], scrambled(0, 2));
        CHECK_EQUAL(ist_space_of(start).kind, IST_MEMORY_HOST);
    }
}

static void unregistering_waits_for_queued_copies(void) {
    uint32_t *word = new_block(device, IST_MEMORY_DEVICE, sizeof *word), *host = (uint32_t *)memory;
    CHECK_OK(ist_pinned_register(device, memory, BYTES, NULL));
    host[0] = 1;
    host[1] = 0;
    CHECK_OK(ist_copy(host, sizeof *word, stream, word));
    scramble(word, 1, ROUNDS, stream);
    CHECK_OK(ist_copy(word, sizeof *word, stream, host + 1));
    CHECK(!is_emulated(device) || host[1] == 0);
    CHECK_OK(ist_pinned_unregister(device, memory, stream));
    CHECK_EQUAL(host[1], scrambled(1, ROUNDS));
    free_block(word, sizeof *word);
}

static void bad_ranges_are_refused(void) {
    const ist_status refused = IST_INVALID_ARGUMENT;
    ist_pinned_register_options options = {.reserved = {1}};
    CHECK_FAILS(ist_pinned_register(device, NULL, 1, NULL), refused, "'start' is null");
    CHECK_FAILS(ist_pinned_register(device, memory, 0, NULL), refused, "0 bytes");
    CHECK_FAILS(ist_pinned_register(device, memory, 1, &options), refused, "reserved");
    CHECK_FAILS(ist_pinned_register(device, memory, SIZE_MAX, NULL), refused, "not all of them are mapped");
    CHECK_FAILS(ist_pinned_register(device, (void *)64, 64, NULL), refused, "not all of them are mapped");
}

static void overlaps_and_unknown_pointers_are_refused(void) {
    const ist_status refused = IST_INVALID_ARGUMENT;
    char *middle = memory + QUARTER, *allocated = new_block(device, IST_MEMORY_PINNED, KIB);
    void *address = NULL;
    CHECK_OK(ist_pinned_register(device, middle, QUARTER, NULL));
    CHECK_FAILS(ist_pinned_register(device, middle + 1, 1, NULL), refused, "is pinned memory of");
    CHECK_FAILS(ist_pinned_register(device, allocated, 1, NULL), refused, "is pinned memory of");
    CHECK_FAILS(ist_pinned_register(device, memory, QUARTER + 1, NULL), refused, "overlap 65536 bytes");
    CHECK_FAILS(ist_pinned_register(device, memory, BYTES, NULL), refused, "overlap 65536 bytes");
    CHECK_OK(ist_pinned_register(device, memory, QUARTER, NULL));
    CHECK_OK(ist_pinned_unregister(device, memory, NULL));
    CHECK_FAILS(ist_pinned_unregister(device, memory, NULL), refused, "not in a range");
    CHECK_FAILS(ist_pinned_unregister(device, allocated, NULL), refused, "not in a range");
    CHECK_FAILS(ist_pinned_unregister(get_device("emu:1"), middle, NULL), refused, "not in a range");
    CHECK_FAILS(ist_pinned_unregister(device, middle + 8, NULL), refused, "8 bytes into");
    CHECK_FAILS(ist_device_address(device, memory, &address), refused, "register it first");
    CHECK_OK(ist_pinned_unregister(device, middle, NULL));
    free_block(allocated, KIB);
}

static void unregister_the_parents_range(void) {
    CHECK_OK(ist_pinned_unregister(device, memory, NULL));
    CHECK_EQUAL(ist_space_of(memory).kind, IST_MEMORY_HOST);
}

static void a_capture_or_a_child_leaves_the_range_registered(void) {
    ist_graph *graph = NULL;
    CHECK_OK(ist_pinned_register(device, memory, BYTES, NULL));
    CHECK_EQUAL(status_of_child(unregister_the_parents_range, _exit), 0);
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_FAILS(ist_pinned_unregister(device, memory, stream), IST_INVALID_ARGUMENT, "is capturing");
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    ist_graph_release(graph);
    CHECK_OK(ist_pinned_unregister(device, memory, stream));
}

static void a_failed_registration_leaves_the_memory_pageable(void) {
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_allocation = 1}));
    CHECK_FAILS(ist_pinned_register(device, memory, BYTES, NULL), IST_OUT_OF_MEMORY, "set to fail");
    CHECK_EQUAL(ist_space_of(memory).kind, IST_MEMORY_HOST);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    stream = new_stream(device);
    memory = aligned_alloc(QUARTER, BYTES);
    CHECK(memory != NULL);
    if (is_of_backend(device, "opencl")) {
        CHECK_FAILS(ist_pinned_register(device, memory, BYTES, NULL), IST_UNAVAILABLE,
                    "cannot register host memory");
        free(memory);
        return 0;
    }
    RUN(registered_memory_is_pinned_until_it_is_unregistered);
    RUN(unregistering_waits_for_queued_copies);
    RUN(bad_ranges_are_refused);
    if (device != ist_device_cpu()) {
        RUN(overlaps_and_unknown_pointers_are_refused);
        RUN_IF(has_graphs(device), a_capture_or_a_child_leaves_the_range_registered);
    }
    if (is_emulated(device))
        RUN(a_failed_registration_leaves_the_memory_pageable);
    free(memory);
    return 0;
}
