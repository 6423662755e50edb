#include "memory/rig.h"

static ist_device *device;

static void a_buffer_serves_exactly_its_memory_in_its_space(void) {
    ist_resource *upstream = resource_from("@", device), *buffer = NULL;
    char *memory = allocate(upstream, 64 * KIB, NULL);
    CHECK_OK(ist_buffer_create(memory, 64 * KIB, NULL, &buffer));
    CHECK(ist_resource_space(buffer).device == device);
    CHECK_EQUAL(ist_resource_space(buffer).kind, ist_resource_space(upstream).kind);
    for (int round = 0; round < 2; round++) {
        void *blocks[16], *more = NULL;
        for (size_t i = 0; i < 16; i++) {
            blocks[i] = allocate(buffer, 4 * KIB, NULL);
            CHECK((size_t)((char *)blocks[i] - memory) <= 60 * KIB);
        }
        CHECK_FAILS(ist_allocate(buffer, 1, 0, NULL, &more), IST_OUT_OF_MEMORY,
                    "65536 live, 65536 reserved and a largest free block of 0: a buffer cannot grow");
        for (size_t i = 0; i < 16; i++)
            ist_deallocate(buffer, blocks[i], 4 * KIB, NULL);
        CHECK_OK(ist_resource_trim(buffer, 0));
    }
    ist_resource_release(buffer);
    ist_deallocate(upstream, memory, 64 * KIB, NULL);
    ist_resource_release(upstream);
}

static void the_memory_is_idle_once_the_resource_is_gone(void) {
    ist_resource *upstream = resource_from("pinned(@)", device), *buffer = NULL;
    ist_stream *stream = new_stream(device);
    uint8_t *memory = allocate(upstream, KIB, NULL);
    CHECK_OK(ist_buffer_create(memory, KIB, NULL, &buffer));
    CHECK(allocate(buffer, KIB, stream) == memory);
    CHECK_OK(ist_fill(7, KIB, stream, memory));
    ist_deallocate(buffer, memory, KIB, stream);
    ist_resource_release(buffer);
    CHECK_EQUAL(memory[KIB - 1], 7);
    ist_stream_release(stream);
    ist_deallocate(upstream, memory, KIB, NULL);
    ist_resource_release(upstream);
}

static void the_ends_are_lost_to_alignment(void) {
    _Alignas(64) char memory[300];
    ist_resource *buffer = NULL;
    ist_resource_stats stats;
    CHECK_OK(ist_buffer_create(memory + 1, sizeof memory - 1, NULL, &buffer));
    CHECK_OK(ist_resource_measure(buffer, &stats));
    CHECK_EQUAL(stats.largest_free_bytes, 192);
    CHECK(allocate(buffer, 192, NULL) == memory + 64);
    ist_deallocate(buffer, memory + 64, 192, NULL);
    ist_resource_release(buffer);
    CHECK_FAILS(ist_buffer_create(memory + 1, 100, NULL, &buffer), IST_INVALID_ARGUMENT, "no room for one");
    CHECK_FAILS(ist_buffer_create(memory, SIZE_MAX, NULL, &buffer), IST_INVALID_ARGUMENT, "no buffer at");
    CHECK_FAILS(ist_buffer_create(NULL, 100, NULL, &buffer), IST_INVALID_ARGUMENT, "'start' is null");
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(a_buffer_serves_exactly_its_memory_in_its_space);
    RUN(the_memory_is_idle_once_the_resource_is_gone);
    RUN(the_ends_are_lost_to_alignment);
}
