/* A block is freed while a slow kernel has yet to write it. Its next owner must never see that write.
 * Each pool is too small to avoid the reuse. */
#include "rig.h"

#include "base/internal.h"
#include "late_kernel.h"

IST_DECLARE_PROGRAM(late_program);

enum {
    BYTES = 4096,
    STALE = 0xaa,
    FRESH = 0x55,
    GPU_ROUNDS = 300000, /* milliseconds of work; emu is late without any */
};

static ist_device *device;
static ist_kernel *write_late;
static ist_stream *first, *second, *third;

static void free_while_busy(ist_resource *resource, void *block, size_t bytes, ist_stream *stream) {
    late_arguments arguments = {block, STALE, is_emulated(device) ? 0 : GPU_ROUNDS};
    CHECK_OK(ist_launch(write_late, bytes, &arguments, sizeof arguments, NULL, stream));
    ist_deallocate(resource, block, bytes, stream);
}

static void wait_for_all(void) {
    CHECK_OK(ist_stream_wait(third));
    CHECK_OK(ist_stream_wait(second));
    CHECK_OK(ist_stream_wait(first));
}

/* The new owner finishes first wherever the order of the streams allows it. */
static void check_next_owner(ist_resource *pool, size_t bytes, ist_stream *stream) {
    void *block = allocate(pool, bytes, stream);
    CHECK_OK(ist_fill(FRESH, bytes, stream, block));
    CHECK_OK(ist_stream_wait(stream));
    wait_for_all();
    CHECK(holds_only(block, bytes, FRESH, stream));
    ist_deallocate(pool, block, bytes, stream);
}

static void another_stream_follows_the_free(void) {
    ist_resource *pool = resource_from("pool(@, max=4096)", device);
    free_while_busy(pool, allocate(pool, BYTES, first), BYTES, first);
    check_next_owner(pool, BYTES, second);
    ist_resource_release(pool);
}

static void the_rest_of_a_split_block_still_follows_the_free(void) {
    ist_resource *pool = resource_from("pool(@, max=4096)", device);
    free_while_busy(pool, allocate(pool, BYTES, first), BYTES, first);
    void *half = allocate(pool, BYTES / 2, second);
    check_next_owner(pool, BYTES / 2, third);
    ist_deallocate(pool, half, BYTES / 2, second);
    ist_resource_release(pool);
}

static void a_block_merged_across_streams_follows_both_frees(void) {
    ist_resource *pool = resource_from("pool(@, max=4096)", device);
    void *lower = allocate(pool, BYTES / 2, first), *upper = allocate(pool, BYTES / 2, second);
    free_while_busy(pool, lower, BYTES / 2, first);
    free_while_busy(pool, upper, BYTES / 2, second);
    check_next_owner(pool, BYTES, third);
    ist_resource_release(pool);
}

static void a_block_that_passes_through_an_idle_stream_still_follows_the_first_free(void) {
    ist_resource *pool = resource_from("pool(@, max=4096)", device);
    free_while_busy(pool, allocate(pool, BYTES, first), BYTES, first);
    ist_deallocate(pool, allocate(pool, BYTES, second), BYTES, second);
    check_next_owner(pool, BYTES, third);
    ist_resource_release(pool);
}

static void a_pool_passes_on_the_order_of_the_pool_below(void) {
    ist_resource *inner = resource_from("pool(@, max=4096)", device), *outer = NULL;
    CHECK_OK(ist_pool_create(inner, &(ist_pool_options){.max_bytes = BYTES}, &outer));
    free_while_busy(inner, allocate(inner, BYTES, first), BYTES, first);
    void *half = allocate(outer, BYTES / 2, second);
    check_next_owner(outer, BYTES / 2, third);
    ist_deallocate(outer, half, BYTES / 2, second);
    ist_resource_release(outer);
    ist_resource_release(inner);
}

static void a_stream_may_be_released_right_after_its_free(void) {
    ist_resource *pool = resource_from("pool(@, max=4096)", device);
    ist_stream *brief = new_stream(device);
    ist_event *written = new_event(device, false);
    free_while_busy(pool, allocate(pool, BYTES, brief), BYTES, brief);
    CHECK_OK(ist_event_record(written, brief));
    CHECK_OK(ist_stream_wait_event(first, written));
    ist_stream_release(brief);
    check_next_owner(pool, BYTES, second);
    ist_event_release(written);
    ist_resource_release(pool);
}

static void the_host_may_write_a_pinned_or_managed_block_at_once(void) {
    static const char *const specs[] = {"pool(pinned(@), max=4096)", "pool(managed(@), max=4096)",
                                        "pinned(@)"};
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        ist_resource *resource = resource_from(specs[i], device);
        free_while_busy(resource, allocate(resource, BYTES, first), BYTES, first);
        void *block = allocate(resource, BYTES, first);
        memset(block, FRESH, BYTES);
        wait_for_all();
        CHECK(holds_only(block, BYTES, FRESH, first));
        ist_deallocate(resource, block, BYTES, first);
        ist_resource_release(resource);
    }
}

static void hundreds_of_streams_may_have_frees_pending(void) {
    enum {
        STREAMS = 300,
        SHARE = 256
    };
    ist_resource *pool = resource_from("pool(@, max=75KiB)", device);
    ist_deallocate(pool, allocate(pool, 75 * KIB, first), 75 * KIB, first);
    ist_stream *streams[STREAMS];
    void *blocks[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) {
        streams[i] = new_stream(device);
        blocks[i] = allocate(pool, SHARE, streams[i]);
    }
    for (size_t i = 0; i < STREAMS; i++) {
        CHECK_OK(ist_fill(STALE, SHARE, streams[i], blocks[i]));
        ist_deallocate(pool, blocks[i], SHARE, streams[i]);
    }
    void *whole = allocate(pool, 75 * KIB, second);
    CHECK_OK(ist_fill(FRESH, 75 * KIB, second, whole));
    CHECK_OK(ist_stream_wait(second));
    for (size_t i = 0; i < STREAMS; i++) {
        CHECK_OK(ist_stream_wait(streams[i]));
        ist_stream_release(streams[i]);
    }
    CHECK(holds_only(whole, 75 * KIB, FRESH, second));
    ist_deallocate(pool, whole, 75 * KIB, second);
    ist_resource_release(pool);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    write_late = get_kernel(device, late_program(), "write_late");
    first = new_stream(device);
    second = new_stream(device);
    third = ist_stream_default(device);
    for (uint64_t seed = 0; seed < (is_emulated(device) ? 8 : 2); seed++) {
        if (is_emulated(device))
            CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
        RUN(another_stream_follows_the_free);
        RUN(the_rest_of_a_split_block_still_follows_the_free);
        RUN(a_block_merged_across_streams_follows_both_frees);
        RUN(a_block_that_passes_through_an_idle_stream_still_follows_the_first_free);
        RUN(a_pool_passes_on_the_order_of_the_pool_below);
        RUN(a_stream_may_be_released_right_after_its_free);
        RUN(the_host_may_write_a_pinned_or_managed_block_at_once);
    }
    RUN(hundreds_of_streams_may_have_frees_pending);
    ist_stream_release(first);
    ist_stream_release(second);
}
