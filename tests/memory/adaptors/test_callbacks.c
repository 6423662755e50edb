#include "lender.h"

static ist_device *device;
static probe_dials dials;
static lender bank;

static ist_resource *resource_with(ist_callbacks callbacks) {
    ist_resource *resource = NULL;
    dials = (probe_dials){0};
    CHECK_OK(ist_callbacks_create(&callbacks, &resource));
    return resource;
}

static uint64_t reserved_by(ist_resource *resource) {
    ist_resource_stats stats;
    CHECK_OK(ist_resource_measure(resource, &stats));
    return stats.reserved_bytes;
}

static void a_callback_that_aligns_is_asked_for_the_exact_size(void) {
    ist_resource *resource = resource_with(callbacks_of(&bank));
    void *block = allocate(resource, 1000, NULL);
    CHECK(dials.requests == 1 && reserved_by(resource) == 1000);
    ist_deallocate(resource, block, 1000, NULL);
    CHECK(dials.live_blocks == 0 && reserved_by(resource) == 0);
    ist_resource_release(resource);
}

static void any_alignment_is_met_for_the_price_of_one_wasted_call(void) {
    lender crooked = {bank.source, 1};
    ist_resource *resource = resource_with(callbacks_of(&crooked));
    uint64_t blocks = 0;
    for (size_t alignment = 1; alignment <= MIB; alignment *= 4, blocks++) {
        void *block = NULL;
        CHECK_OK(ist_allocate(resource, 1000, alignment, NULL, &block));
        CHECK((uintptr_t)block % alignment == 0 && (uintptr_t)block % 64 == 0);
        CHECK_OK(ist_fill(1, 1000, NULL, block));
        ist_deallocate(resource, block, 1000, NULL);
    }
    CHECK(dials.requests == blocks + 1 && dials.live_blocks == 0);
    ist_resource_release(resource);
}

static ist_event *last_use;

static void take_back_when_idle(void *context, void *memory, size_t bytes) {
    bool is_idle = false;
    CHECK_OK(ist_event_query(last_use, &is_idle));
    CHECK(is_idle);
    take_back(context, memory, bytes);
}

static void the_stream_has_finished_before_the_callback_gets_the_memory(void) {
    ist_resource *resource =
        resource_with((ist_callbacks){lend, take_back_when_idle, &bank, callbacks_of(&bank).space});
    ist_stream *stream = new_stream(device);
    last_use = new_event(device, false);
    void *block = allocate(resource, 4 * MIB, stream);
    for (int i = 0; i < 20; i++)
        CHECK_OK(ist_fill(1, 4 * MIB, stream, block));
    CHECK_OK(ist_event_record(last_use, stream));
    ist_deallocate(resource, block, 4 * MIB, stream);
    CHECK_EQUAL(dials.live_blocks, 0);
    ist_event_release(last_use);
    ist_stream_release(stream);
    ist_resource_release(resource);
}

static void misuse_never_reaches_the_callback(void) {
    ist_resource *resource = resource_with(callbacks_of(&bank));
    void *block = allocate(resource, 1000, NULL);
    CHECK_MISUSE(ist_deallocate(resource, block, 999, NULL), "callbacks(name=<unnamed>): 0x");
    CHECK_MISUSE(ist_resource_release(resource), "1 of its blocks are live");
    ist_deallocate(resource, block, 1000, NULL);
    CHECK_MISUSE(ist_deallocate(resource, block, 1000, NULL), "callbacks(name=<unnamed>): 0x");
    ist_resource_release(resource);
}

static void null_from_the_callback_is_a_lack_of_memory(void) {
    ist_resource *resource = resource_with(callbacks_of(&bank));
    void *block = NULL;
    dials.last_failure = 1;
    CHECK_FAILS(ist_allocate(resource, 1000, 0, NULL, &block), IST_OUT_OF_MEMORY, "no room for 1000 bytes");
    ist_resource_release(resource);
}

static void memory_of_another_space_is_given_back_and_refused(void) {
    ist_resource *resource =
        resource_with((ist_callbacks){lend, take_back, &bank, {get_device("emu:1"), IST_MEMORY_DEVICE}});
    void *block = NULL;
    CHECK_FAILS(ist_allocate(resource, 1000, 0, NULL, &block), IST_INVALID_ARGUMENT,
                "not device memory of emu:1");
    CHECK_EQUAL(dials.live_blocks, 0);
    ist_resource_release(resource);
}

static void incomplete_callbacks_are_refused(void) {
    static const struct {
        ist_callbacks callbacks;
        const char *words;
    } cases[] = {
        {{NULL, take_back}, "'allocate' is null"},
        {{lend, NULL}, "'deallocate' is null"},
        {{lend, take_back, .space.kind = IST_MEMORY_DEVICE}, "device is null"},
        {{lend, take_back, .reserved = {1}}, "reserved word 0"},
    };
    ist_resource *made = NULL;
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        CHECK_FAILS(ist_callbacks_create(&cases[i].callbacks, &made), IST_INVALID_ARGUMENT, cases[i].words);
        CHECK_FAILS(ist_spec_define_callbacks("x", &cases[i].callbacks), IST_INVALID_ARGUMENT,
                    cases[i].words);
    }
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    CHECK_OK(ist_spec_define_factory("probe", probe_create, &dials));
    bank.source = resource_from("probe(@)", device);
    RUN(a_callback_that_aligns_is_asked_for_the_exact_size);
    RUN(any_alignment_is_met_for_the_price_of_one_wasted_call);
    RUN(the_stream_has_finished_before_the_callback_gets_the_memory);
    RUN(misuse_never_reaches_the_callback);
    RUN(null_from_the_callback_is_a_lack_of_memory);
    RUN(memory_of_another_space_is_given_back_and_refused);
    RUN(incomplete_callbacks_are_refused);
    ist_resource_release(bank.source);
}
