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

static void write_late_on(ist_stream *stream, void *block, size_t bytes) {
    late_arguments arguments = {block, STALE, is_emulated(device) ? 0 : GPU_ROUNDS};
    CHECK_OK(ist_launch(write_late, bytes, &arguments, sizeof arguments, NULL, stream));
}

static void free_while_busy(ist_resource *resource, void *block, size_t bytes, ist_stream *stream) {
    write_late_on(stream, block, bytes);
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

/* The wrapper outlives the stream, and the pool must not touch the dead handle. */
static void a_borrowed_stream_may_be_destroyed_right_after_its_free(void) {
    ist_resource *pool = resource_from("pool(@, max=4096)", device);
    ist_stream *owner = new_stream(device), *borrowed = NULL;
    ist_event *written = new_event(device, false);
    CHECK_OK(ist_stream_borrow(device, ist_stream_handle(owner), NULL, &borrowed));
    free_while_busy(pool, allocate(pool, BYTES, borrowed), BYTES, borrowed);
    CHECK_OK(ist_event_record(written, owner));
    CHECK_OK(ist_stream_wait_event(first, written));
    ist_stream_release(owner);
    check_next_owner(pool, BYTES, second);
    ist_stream_release(borrowed);
    ist_event_release(written);
    ist_resource_release(pool);
}

static void a_block_that_another_stream_freed_follows_that_stream(void) {
    for (int is_for_owner = 0; is_for_owner < 2; is_for_owner++) {
        ist_resource *pool = resource_from("pool(@, max=4096)", device);
        void *block = allocate(pool, BYTES, first);
        CHECK_OK(ist_stream_wait(first));
        free_while_busy(pool, block, BYTES, second);
        check_next_owner(pool, BYTES, is_for_owner ? first : third);
        ist_resource_release(pool);
    }
}

static void a_pool_grows_past_a_freed_block_and_still_follows_its_free(void) {
    ist_resource *pool = resource_from("pool(@, max=4MiB)", device);
    void *block = allocate(pool, 2 * MIB, first);
    write_late_on(first, block, BYTES);
    ist_deallocate(pool, block, 2 * MIB, first);
    check_next_owner(pool, 4 * MIB, second);
    ist_resource_release(pool);
}

static void a_marked_block_follows_the_stream_that_it_was_marked_on(void) {
    for (int is_marked_early = 0; is_marked_early < 2; is_marked_early++) {
        ist_resource *pool = resource_from("pool(@, max=4096)", device);
        void *block = allocate(pool, BYTES, first);
        if (is_marked_early)
            CHECK_OK(ist_resource_mark_in_use(pool, block, second));
        write_late_on(second, block, BYTES);
        if (!is_marked_early)
            CHECK_OK(ist_resource_mark_in_use(pool, block, second));
        ist_deallocate(pool, block, BYTES, first);
        CHECK_FAILS(ist_resource_mark_in_use(pool, block, second), IST_INVALID_ARGUMENT, "not a live block");
        check_next_owner(pool, BYTES, first);
        ist_resource_release(pool);
    }
}

static void a_pinned_block_may_be_freed_with_its_upload_pending(void) {
    ist_resource *staging = resource_from("pool(pinned(@), max=4096)", device);
    ist_resource *on_device = resource_from("@", device);
    void *destination = allocate(on_device, BYTES, first), *source = allocate(staging, BYTES, first);
    write_late_on(first, destination, BYTES);
    memset(source, FRESH, BYTES);
    CHECK_OK(ist_copy(source, BYTES, first, destination));
    ist_deallocate(staging, source, BYTES, first);
    source = allocate(staging, BYTES, first);
    memset(source, STALE, BYTES);
    CHECK(holds_only(destination, BYTES, FRESH, first));
    ist_deallocate(staging, source, BYTES, first);
    ist_deallocate(on_device, destination, BYTES, first);
    ist_resource_release(staging);
    ist_resource_release(on_device);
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

#define CASE(test)                                                                                           \
    { #test, test }
static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(another_stream_follows_the_free),
    CASE(the_rest_of_a_split_block_still_follows_the_free),
    CASE(a_block_merged_across_streams_follows_both_frees),
    CASE(a_block_that_passes_through_an_idle_stream_still_follows_the_first_free),
    CASE(a_pool_passes_on_the_order_of_the_pool_below),
    CASE(a_stream_may_be_released_right_after_its_free),
    CASE(a_borrowed_stream_may_be_destroyed_right_after_its_free),
    CASE(a_block_that_another_stream_freed_follows_that_stream),
    CASE(a_pool_grows_past_a_freed_block_and_still_follows_its_free),
    CASE(a_marked_block_follows_the_stream_that_it_was_marked_on),
    CASE(a_pinned_block_may_be_freed_with_its_upload_pending),
    CASE(the_host_may_write_a_pinned_or_managed_block_at_once),
    CASE(hundreds_of_streams_may_have_frees_pending),
};

static const char *device_name;
static size_t chosen;

static void run_chosen(void) {
    device = get_device(device_name);
    write_late = get_kernel(device, late_program(), "write_late");
    first = new_stream(device);
    second = new_stream(device);
    third = ist_stream_default(device);
    for (uint64_t seed = 0; seed < (is_emulated(device) ? 8 : 2); seed++) {
        if (is_emulated(device))
            CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
        cases[chosen].run();
    }
    ist_stream_release(first);
    ist_stream_release(second);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device_name = arguments[1];
    ist_misuse_set_handler(forbid_misuse, NULL);
    for (chosen = 0; chosen < ISTI_LENGTH(cases); chosen++) {
        printf("%s\n", cases[chosen].name);
#ifdef WITHOUT_WAITS
        setenv("ISTHMUS_CHECKERS", "0", 1); /* it is the wrong answer that should be seen */
        int status = status_of_child(run_chosen, _exit);
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 1);
#else
        fflush(stdout);
        run_chosen();
#endif
    }
}
