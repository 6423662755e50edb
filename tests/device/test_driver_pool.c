/* The upstream over the driver's own pool. The argument names the device. */
#include "base/threads.h"
#include "memory/rig.h"
#include "scramble.h"

#define ROUNDS 1000000

static ist_device *device;
static ist_resource *pool;
static ist_stream *stream, *other;

static void the_spec_prints_back_and_the_cpu_has_no_such_pool(void) {
    ist_resource *resource = resource_from("driver_pool(emu, release_threshold=2048KiB)", NULL);
    CHECK(strcmp(ist_resource_spec(resource), "driver_pool(emu:0, release_threshold=2MiB)") == 0);
    CHECK(!ist_resource_is_equivalent(resource, pool));
    ist_resource_release(resource);
    CHECK_FAILS(ist_resource_parse("driver_pool(cpu)", &resource), IST_UNAVAILABLE, "use pool(cpu)");
    CHECK_FAILS(ist_driver_pool_create(device, &(ist_driver_pool_options){.reserved = {1}}, &resource),
                IST_INVALID_ARGUMENT, "reserved");
}

static void blocks_have_any_alignment_and_a_known_space_and_size(void) {
    void *block = NULL;
    for (size_t alignment = 1; alignment <= 4 * MIB; alignment *= 4) {
        size_t bytes = 0;
        CHECK_OK(ist_allocate(pool, 1000, alignment, stream, &block));
        CHECK((uintptr_t)block % alignment == 0 && (uintptr_t)block % 256 == 0);
        ist_space space = ist_space_of((char *)block + 999);
        CHECK(space.device == device && space.kind == IST_MEMORY_DEVICE);
        CHECK_OK(ist_fill(4, 1000, stream, block));
        CHECK(holds_only(block, 1000, 4, stream));
        CHECK_OK(ist_resource_block_bytes(pool, block, &bytes));
        CHECK_EQUAL(bytes, 1000);
        ist_deallocate(pool, block, 1000, stream);
    }
    CHECK_FAILS(ist_allocate(pool, (size_t)1 << 50, 0, stream, &block), IST_OUT_OF_MEMORY, "cannot allocate");
}

static void a_freed_block_is_not_touched_before_its_work_ends(void) {
    uint32_t *result = new_block(device, IST_MEMORY_PINNED, sizeof *result),
             *first = allocate(pool, KIB, stream);
    *result = 0;
    write_word(first, 1, stream);
    scramble(first, 1, ROUNDS, stream);
    CHECK_OK(ist_copy(first, sizeof *first, stream, result));
    ist_deallocate(pool, first, KIB, stream);
    uint32_t *second = allocate(pool, KIB, other);
    CHECK(!is_emulated(device) || (second == first && *result == 0));
    CHECK_OK(ist_fill(0, KIB, other, second));
    CHECK(holds_only(second, KIB, 0, other));
    ist_deallocate(pool, second, KIB, other);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_EQUAL(*result, scrambled(1, ROUNDS));
    free_block(result, sizeof *result);
}

static void memory_stays_until_a_trim_which_spares_live_blocks(void) {
    ist_stream *brief = new_stream(device);
    void *freed = allocate(pool, 2 * MIB, brief), *kept = allocate(pool, MIB, stream);
    CHECK_OK(ist_fill(6, MIB, stream, kept));
    ist_deallocate(pool, freed, 2 * MIB, brief);
    ist_stream_release(brief);
    ist_resource_stats stats = stats_of(pool);
    CHECK(stats.live_blocks == 1 && stats.live_bytes == MIB);
    CHECK(stats.reserved_bytes >= 2 * MIB && stats.peak_reserved_bytes >= stats.reserved_bytes);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK(holds_only(kept, MIB, 6, stream));
    ist_deallocate(pool, kept, MIB, ist_stream_default(ist_device_cpu()));
    CHECK_OK(ist_resource_trim(pool, 1));
    CHECK(stats_of(pool).reserved_bytes <= 1);
}

static void misuse_changes_nothing(void) {
    void *block = allocate(pool, KIB, stream);
    ist_misuse_set_handler(NULL, NULL);
    ist_deallocate(pool, block, 1, stream);
    CHECK(strstr(ist_last_error(), "allocated with 1024 bytes but freed with 1"));
    ist_resource_release(pool);
    CHECK(strstr(ist_last_error(), "released while 1 of its blocks are live"));
    ist_misuse_set_handler(forbid_misuse, NULL);
    ist_deallocate(pool, block, KIB, stream);
}

static void a_block_of_a_capture_lasts_as_long_as_the_graph(void) {
    uint32_t *result = new_block(device, IST_MEMORY_PINNED, sizeof *result);
    ist_graph *graph = NULL;
    CHECK_OK(ist_stream_begin_capture(stream));
    uint32_t *scratch = allocate(pool, KIB, stream);
    CHECK_OK(ist_fill(0, KIB, stream, scratch));
    scramble(scratch, 1, 2, stream);
    CHECK_OK(ist_copy(scratch, sizeof *scratch, stream, result));
    ist_deallocate(pool, scratch, KIB, stream);
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_OK(ist_graph_launch(graph, stream));
    ist_graph_release(graph);
    CHECK_EQUAL(*result, scrambled(0, 2));
    CHECK_EQUAL(stats_of(pool).live_blocks, 0);
    free_block(result, sizeof *result);
}

static void churn(void *unused, uint32_t worker) {
    (void)unused;
    ist_stream *own = new_stream(device);
    for (size_t round = 0; round < 50; round++) {
        size_t bytes = KIB << round % 3;
        void *block = allocate(pool, bytes, own);
        CHECK_OK(ist_fill((uint8_t)worker, bytes, own, block));
        CHECK(holds_only(block, bytes, (uint8_t)worker, own));
        CHECK_OK(ist_fill(0xee, bytes, own, block));
        ist_deallocate(pool, block, bytes, own);
        if (round % 20 == 19)
            CHECK_OK(ist_resource_trim(pool, 0));
    }
    ist_stream_release(own);
}

static void threads_never_share_a_block(void) {
    isti_run_workers(4, churn, NULL);
}

static void emu_spoils_a_block_that_another_stream_uses_unordered(void) {
    uint32_t *word = allocate(pool, KIB, stream);
    write_word(word, 1, other);
    CHECK_OK(ist_stream_wait(other));
    CHECK(read_word(word, stream) != 1);
    ist_deallocate(pool, word, KIB, stream);
}

static void emu_gives_memory_back_above_the_threshold_and_when_it_is_short(void) {
    ist_resource *small = resource_from("driver_pool(@, release_threshold=1MiB)", device);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.capacity_bytes = 4 * MIB}));
    ist_deallocate(small, allocate(small, 2 * MIB, stream), 2 * MIB, stream);
    CHECK_EQUAL(stats_of(small).reserved_bytes, 2 * MIB);
    ist_deallocate(small, allocate(small, 3 * MIB, other), 3 * MIB, other);
    CHECK_OK(ist_stream_wait(other));
    CHECK_EQUAL(stats_of(small).reserved_bytes, 0);
    ist_resource_release(small);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    stream = new_stream(device);
    other = new_stream(device);
    pool = resource_from("driver_pool(@)", device);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(the_spec_prints_back_and_the_cpu_has_no_such_pool);
    RUN(blocks_have_any_alignment_and_a_known_space_and_size);
    RUN(a_freed_block_is_not_touched_before_its_work_ends);
    RUN(memory_stays_until_a_trim_which_spares_live_blocks);
    RUN(misuse_changes_nothing);
    RUN(a_block_of_a_capture_lasts_as_long_as_the_graph);
    RUN(threads_never_share_a_block);
    if (is_emulated(device)) {
        RUN(emu_spoils_a_block_that_another_stream_uses_unordered);
        RUN(emu_gives_memory_back_above_the_threshold_and_when_it_is_short);
    }
    ist_resource_release(pool);
    CHECK(!is_emulated(device) || counters_of(device).held_bytes == 0);
    return 0;
}
