/* A block ends while a slow kernel has yet to write it. Its next owner must never see that write.
 * Each cache is too small to avoid the reuse. */
#include "rig.h"

#include "base/internal.h"
#include "late_kernel.h"

IST_DECLARE_PROGRAM(late_program);

enum {
    BYTES = 4096,
    HALF = BYTES / 2,
    STALE = 0xaa,
    FRESH = 0x55,
    GPU_ROUNDS = 300000, /* milliseconds of work */
};

/* The text before and after the upstream. */
static const char *const forms[][2] = {
    {"pool(", ", max=4096)"},  {"buddy(", ", max=4096)"},       {"bins(", ", max=4096)"},
    {"arena(", ", max=4096)"}, {"contiguous(", ", size=4096)"},
};

static ist_device *device;
static ist_kernel *write_late;
static ist_stream *first, *second, *third;
static const char *const *form;

static ist_resource *cache_over(const char *upstream) {
    char spec[200];
    snprintf(spec, sizeof spec, "%s%s%s", form[0], upstream, form[1]);
    return resource_from(spec, device);
}

static void *keep_busy(void *block, size_t bytes, ist_stream *stream) {
    late_arguments arguments = {block, STALE, rounds_to_be_late(device, GPU_ROUNDS)};
    CHECK_OK(ist_launch(write_late, bytes, IST_TYPED(late_arguments, &arguments), NULL, stream));
    return block;
}

static void free_while_busy(ist_resource *cache, void *block, size_t bytes, ist_stream *stream) {
    ist_deallocate(cache, keep_busy(block, bytes, stream), bytes, stream);
}

static void wait_for_all(void) {
    CHECK_OK(ist_stream_wait(third));
    CHECK_OK(ist_stream_wait(second));
    CHECK_OK(ist_stream_wait(first));
}

/* The new owner finishes first wherever the order of the streams allows it. */
static void check_next_owner(ist_resource *cache, size_t bytes, ist_stream *stream) {
    void *block = allocate(cache, bytes, stream);
    if (ist_resource_space(cache).kind == IST_MEMORY_DEVICE) {
        CHECK_OK(ist_fill(FRESH, bytes, stream, block));
        CHECK_OK(ist_stream_wait(stream));
    } else {
        memset(block, FRESH, bytes);
    }
    wait_for_all();
    CHECK(holds_only(block, bytes, FRESH, stream));
    ist_deallocate(cache, block, bytes, stream);
}

static void another_stream_follows_the_free(void) {
    ist_resource *cache = cache_over("@");
    free_while_busy(cache, allocate(cache, BYTES, first), BYTES, first);
    check_next_owner(cache, BYTES, second);
    ist_resource_release(cache);
}

static void a_stream_that_followed_one_free_follows_the_next_too(void) {
    ist_resource *cache = cache_over("@");
    free_while_busy(cache, allocate(cache, BYTES, first), BYTES, first);
    ist_deallocate(cache, allocate(cache, BYTES, second), BYTES, second);
    free_while_busy(cache, allocate(cache, BYTES, first), BYTES, first);
    check_next_owner(cache, BYTES, second);
    ist_resource_release(cache);
}

static void the_rest_of_a_split_block_still_follows_the_free(void) {
    ist_resource *cache = cache_over("@");
    free_while_busy(cache, allocate(cache, BYTES, first), BYTES, first);
    void *half = allocate(cache, HALF, second);
    check_next_owner(cache, HALF, third);
    ist_deallocate(cache, half, HALF, second);
    ist_resource_release(cache);
}

static void a_block_merged_across_streams_follows_both_frees(void) {
    ist_resource *cache = cache_over("@");
    void *lower = allocate(cache, HALF, first), *upper = allocate(cache, HALF, second);
    free_while_busy(cache, lower, HALF, first);
    free_while_busy(cache, upper, HALF, second);
    check_next_owner(cache, BYTES, third);
    ist_resource_release(cache);
}

static void a_block_that_passes_through_an_idle_stream_still_follows_the_first_free(void) {
    ist_resource *cache = cache_over("@");
    free_while_busy(cache, allocate(cache, BYTES, first), BYTES, first);
    ist_deallocate(cache, allocate(cache, BYTES, second), BYTES, second);
    check_next_owner(cache, BYTES, third);
    ist_resource_release(cache);
}

static void a_new_chunk_is_ready_only_on_the_stream_that_asked_for_it(void) {
    ist_resource *outer = cache_over("buddy(@, max=4096)"), *inner = ist_resource_upstream(outer, 0);
    free_while_busy(inner, allocate(inner, BYTES, first), BYTES, first);
    void *half = allocate(outer, HALF, second);
    check_next_owner(outer, HALF, third);
    ist_deallocate(outer, half, HALF, second);
    ist_resource_release(outer);
}

static void a_trimmed_chunk_reaches_the_upstream_only_after_its_work(void) {
    ist_resource *outer = cache_over("buddy(@, max=4096)");
    free_while_busy(outer, allocate(outer, BYTES, first), BYTES, first);
    CHECK_OK(ist_resource_trim(outer, BYTES - 1));
    check_next_owner(ist_resource_upstream(outer, 0), BYTES, second);
    ist_resource_release(outer);
}

static void a_stream_may_be_released_right_after_its_free(void) {
    ist_resource *cache = cache_over("@");
    ist_stream *brief = new_stream(device);
    ist_event *written = new_event(device, false);
    free_while_busy(cache, allocate(cache, BYTES, brief), BYTES, brief);
    CHECK_OK(ist_event_record(written, brief));
    CHECK_OK(ist_stream_wait_event(first, written));
    ist_stream_release(brief);
    check_next_owner(cache, BYTES, second);
    ist_event_release(written);
    ist_resource_release(cache);
}

static void a_borrowed_stream_may_die_right_after_its_free(void) {
    ist_resource *cache = cache_over("@");
    ist_stream *owner = new_stream(device), *wrapper = NULL;
    ist_event *written = new_event(device, false);
    CHECK_OK(ist_stream_borrow(device, ist_stream_handle(owner), NULL, &wrapper));
    free_while_busy(cache, allocate(cache, BYTES, wrapper), BYTES, wrapper);
    CHECK_OK(ist_event_record(written, owner));
    CHECK_OK(ist_stream_wait_event(first, written));
    ist_stream_release(owner);
    check_next_owner(cache, BYTES, second);
    ist_stream_release(wrapper);
    ist_event_release(written);
    ist_resource_release(cache);
}

static void the_host_may_write_a_pinned_or_managed_block_at_once(void) {
    static const char *const upstreams[] = {"pinned(@)", "managed(@)"};
    for (size_t i = 0; i < ISTI_LENGTH(upstreams); i++) {
        ist_resource *cache = cache_over(upstreams[i]);
        free_while_busy(cache, allocate(cache, BYTES, first), BYTES, first);
        check_next_owner(cache, BYTES, first);
        ist_resource_release(cache);
    }
}

static void a_pinned_block_may_be_freed_with_its_upload_pending(void) {
    ist_resource *cache = cache_over("pinned(@)"), *plain = resource_from("@", device);
    void *target = allocate(plain, BYTES, first), *source = allocate(cache, BYTES, first);
    memset(source, FRESH, BYTES);
    CHECK_OK(ist_copy(source, BYTES, first, keep_busy(target, BYTES, first)));
    ist_deallocate(cache, source, BYTES, first);
    source = allocate(cache, BYTES, first);
    memset(source, 0, BYTES);
    CHECK(holds_only(target, BYTES, FRESH, first));
    ist_deallocate(cache, source, BYTES, first);
    ist_deallocate(plain, target, BYTES, first);
    ist_resource_release(plain);
    ist_resource_release(cache);
}

static void the_rest_of_a_block_follows_all_of_many_frees(void) {
    enum {
        STREAMS = 16,
        SHARE = BYTES / STREAMS
    };
    ist_resource *cache = cache_over("@");
    ist_stream *streams[STREAMS];
    void *blocks[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        blocks[i] = allocate(cache, SHARE, streams[i] = new_stream(device));
    for (size_t i = 0; i < STREAMS; i++)
        free_while_busy(cache, blocks[i], SHARE, streams[i]);
    void *lower = allocate(cache, HALF, second), *upper = allocate(cache, HALF, third);
    CHECK_OK(ist_fill(FRESH, HALF, third, upper));
    CHECK_OK(ist_stream_wait(third));
    for (size_t i = 0; i < STREAMS; i++) {
        CHECK_OK(ist_stream_wait(streams[i]));
        ist_stream_release(streams[i]);
    }
    CHECK(holds_only(upper, HALF, FRESH, third));
    ist_deallocate(cache, lower, HALF, second);
    ist_deallocate(cache, upper, HALF, third);
    ist_resource_release(cache);
}

static void a_block_that_another_stream_freed_follows_that_stream(void) {
    for (int is_for_owner = 0; is_for_owner < 2; is_for_owner++) {
        ist_resource *cache = cache_over("@");
        void *block = allocate(cache, BYTES, first);
        CHECK_OK(ist_stream_wait(first));
        free_while_busy(cache, block, BYTES, second);
        check_next_owner(cache, BYTES, is_for_owner ? first : third);
        ist_resource_release(cache);
    }
}

static void a_marked_block_follows_the_stream_that_it_was_marked_on(void) {
    for (int is_marked_early = 0; is_marked_early < 2; is_marked_early++) {
        ist_resource *cache = cache_over("@");
        void *block = allocate(cache, BYTES, first);
        if (is_marked_early)
            CHECK_OK(ist_resource_mark_in_use(cache, block, second));
        keep_busy(block, BYTES, second);
        if (!is_marked_early)
            CHECK_OK(ist_resource_mark_in_use(cache, block, second));
        ist_deallocate(cache, block, BYTES, first);
        CHECK_FAILS(ist_resource_mark_in_use(cache, block, second), IST_INVALID_ARGUMENT, "not a live block");
        check_next_owner(cache, BYTES, first);
        ist_resource_release(cache);
    }
}

/* The pool's own ways to reuse memory */

static void a_pool_grows_past_a_freed_block_and_still_follows_its_free(void) {
    ist_resource *pool = resource_from("pool(@, max=4MiB)", device);
    void *block = allocate(pool, 2 * MIB, first);
    keep_busy(block, BYTES, first);
    ist_deallocate(pool, block, 2 * MIB, first);
    check_next_owner(pool, 4 * MIB, second);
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

/* The arena's own ways to end a block */

static const char *const arenas[] = {"arena(@, max=4096)", "arena(pinned(@), max=4096)",
                                     "stats(arena(@, max=4096))", "stats(arena(pinned(@), max=4096))"};

static void a_reset_follows_its_stream_and_that_of_each_live_block(void) {
    for (size_t i = 0; i < 2 * ISTI_LENGTH(arenas); i++) {
        ist_resource *arena = resource_from(arenas[i / 2], device);
        void *block = allocate(arena, BYTES, first);
        wait_for_all();
        keep_busy(block, BYTES, i % 2 ? first : second);
        CHECK_OK(ist_arena_reset(arena, second));
        check_next_owner(arena, BYTES, third);
        ist_resource_release(arena);
    }
}

static void a_rewind_follows_the_blocks_that_were_freed_one_by_one(void) {
    for (size_t i = 0; i < ISTI_LENGTH(arenas); i++) {
        ist_resource *arena = resource_from(arenas[i], device);
        ist_arena_position mark;
        allocate(arena, HALF, second);
        CHECK_OK(ist_arena_mark(arena, &mark));
        free_while_busy(arena, allocate(arena, HALF, first), HALF, first);
        CHECK_OK(ist_arena_rewind(arena, mark, second));
        check_next_owner(arena, HALF, third);
        ist_resource_release(arena);
    }
}

static void a_reset_waits_for_a_stream_that_a_block_was_marked_on(void) {
    ist_resource *arena = resource_from(arenas[0], device);
    void *block = allocate(arena, BYTES, second);
    CHECK_OK(ist_resource_mark_in_use(arena, keep_busy(block, BYTES, first), first));
    CHECK_OK(ist_arena_reset(arena, second));
    check_next_owner(arena, BYTES, third);
    ist_resource_release(arena);
}

static void a_release_waits_for_the_streams_of_live_blocks(void) {
    ist_resource *arena = resource_from("arena(buddy(@, max=4096), max=4096)", device);
    ist_resource *inner = ist_resource_retain(ist_resource_upstream(arena, 0));
    allocate(arena, HALF, second);
    keep_busy(allocate(arena, HALF, first), HALF, first);
    ist_resource_release(arena);
    check_next_owner(inner, BYTES, third);
    ist_resource_release(inner);
}

static const char *device_name;
static void (*chosen)(void);

static void run_chosen(void) {
    device = get_device(device_name);
    write_late = get_kernel(device, late_program(), "write_late");
    first = new_stream(device);
    second = new_stream(device);
    third = ist_stream_default(device);
    for (uint64_t seed = 0; seed < (is_emulated(device) ? 8 : 1); seed++) {
        if (is_emulated(device))
            CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
        chosen();
    }
    ist_stream_release(first);
    ist_stream_release(second);
}

static void run(const char *name, void (*test)(void)) {
    printf("%s\n", name);
    fflush(stdout);
    chosen = test;
#ifdef WITHOUT_WAITS
    setenv("ISTHMUS_CHECKERS", "0", 1); /* it is the wrong answer that should be seen */
    int status = status_of_child(run_chosen, _exit);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 1);
#else
    run_chosen();
#endif
}

#define RUN_CASE(test) run(#test, test)

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device_name = arguments[1];
    ist_misuse_set_handler(forbid_misuse, NULL);
    for (size_t i = 0; i < ISTI_LENGTH(forms); i++) {
        form = forms[i];
        printf("# %s...%s\n", form[0], form[1]);
        RUN_CASE(another_stream_follows_the_free);
        RUN_CASE(a_stream_that_followed_one_free_follows_the_next_too);
        RUN_CASE(the_rest_of_a_split_block_still_follows_the_free);
        RUN_CASE(a_block_merged_across_streams_follows_both_frees);
        RUN_CASE(a_block_that_passes_through_an_idle_stream_still_follows_the_first_free);
        RUN_CASE(a_new_chunk_is_ready_only_on_the_stream_that_asked_for_it);
        RUN_CASE(a_trimmed_chunk_reaches_the_upstream_only_after_its_work);
        RUN_CASE(a_stream_may_be_released_right_after_its_free);
        RUN_CASE(a_borrowed_stream_may_die_right_after_its_free);
        RUN_CASE(the_host_may_write_a_pinned_or_managed_block_at_once);
        RUN_CASE(a_pinned_block_may_be_freed_with_its_upload_pending);
        RUN_CASE(the_rest_of_a_block_follows_all_of_many_frees);
        RUN_CASE(a_block_that_another_stream_freed_follows_that_stream);
        RUN_CASE(a_marked_block_follows_the_stream_that_it_was_marked_on);
    }
    RUN_CASE(a_pool_grows_past_a_freed_block_and_still_follows_its_free);
    RUN_CASE(a_pool_passes_on_the_order_of_the_pool_below);
    RUN_CASE(hundreds_of_streams_may_have_frees_pending);
    RUN_CASE(a_reset_follows_its_stream_and_that_of_each_live_block);
    RUN_CASE(a_rewind_follows_the_blocks_that_were_freed_one_by_one);
    RUN_CASE(a_reset_waits_for_a_stream_that_a_block_was_marked_on);
    RUN_CASE(a_release_waits_for_the_streams_of_live_blocks);
}
