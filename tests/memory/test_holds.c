/* Marks and deferred frees in awkward company: captures that come unannounced, blocks within blocks, and
 * other threads. */
#include "rig.h"

#include "base/internal.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    BYTES = 4096
};

static ist_device *emu;
static ist_stream *stream, *side;

static uint64_t live_blocks(ist_resource *resource) {
    ist_resource_stats stats;
    CHECK_OK(ist_resource_measure(resource, &stats));
    return stats.live_blocks;
}

static void end_capture(ist_stream *capturing) {
    ist_graph *graph = NULL;
    CHECK_OK(ist_stream_end_capture(capturing, &graph));
    ist_graph_release(graph);
}

static void *fill_and_mark(ist_resource *resource, size_t bytes, ist_stream *user) {
    void *block = allocate(resource, bytes, user);
    CHECK_OK(ist_fill(1, bytes, user, block));
    CHECK_OK(ist_resource_mark_in_use(resource, block, user));
    return block;
}

static void a_mark_holds_while_its_stream_is_captured_unannounced(void) {
    ist_resource *pool = resource_from("pool(@, max=4KiB)", emu);
    ist_stream *borrowed = borrow_stream(emu, ist_stream_handle(side), true);
    void *block = fill_and_mark(pool, BYTES, borrowed);
    CHECK_OK(ist_stream_begin_capture(side));
    ist_deallocate(pool, block, BYTES, stream);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_EQUAL(live_blocks(pool), 1);
    end_capture(side);
    ist_deallocate(pool, allocate(pool, BYTES, stream), BYTES, stream);
    ist_stream_release(borrowed);
    ist_resource_release(pool);
}

static void an_arena_is_not_reset_under_such_a_mark(void) {
    ist_resource *arena = resource_from("arena(@)", emu);
    ist_stream *borrowed = borrow_stream(emu, ist_stream_handle(side), true);
    fill_and_mark(arena, BYTES, borrowed);
    CHECK_OK(ist_stream_begin_capture(side));
    CHECK_FAILS(ist_arena_reset(arena, stream), IST_INVALID_ARGUMENT, "a capturing stream still holds");
    end_capture(side);
    CHECK_OK(ist_arena_reset(arena, stream));
    ist_stream_release(borrowed);
    ist_resource_release(arena);
}

static void a_wrapper_may_be_released_in_the_capture_in_which_it_freed(void) {
    ist_resource *pool = resource_from("pool(@)", emu);
    void *block = allocate(pool, BYTES, stream);
    CHECK_OK(ist_stream_begin_capture(side));
    ist_stream *borrowed = borrow_stream(emu, ist_stream_handle(side), true);
    ist_deallocate(pool, block, BYTES, borrowed);
    ist_stream_release(borrowed);
    end_capture(side);
    CHECK_EQUAL(live_blocks(pool), 0);
    ist_resource_release(pool);
}

static void a_block_and_the_first_of_a_buffer_in_it_are_held_apart(void) {
    ist_resource *pool = resource_from("pool(@)", emu), *buffer = NULL;
    void *outer = fill_and_mark(pool, 2 * BYTES, side);
    CHECK_OK(ist_buffer_create(outer, 2 * BYTES, NULL, &buffer));
    CHECK(allocate(buffer, BYTES, side) == outer);
    ist_deallocate(buffer, outer, BYTES, side);
    CHECK_EQUAL(live_blocks(buffer), 0);
    CHECK(fill_and_mark(buffer, BYTES, side) == outer);
    ist_deallocate(buffer, outer, BYTES, stream);
    ist_resource_release(buffer);
    CHECK_OK(ist_stream_begin_capture(side));
    CHECK_OK(ist_resource_mark_in_use(pool, outer, side));
    ist_deallocate(pool, outer, 2 * BYTES, stream);
    CHECK_EQUAL(live_blocks(pool), 1);
    end_capture(side);
    CHECK_EQUAL(live_blocks(pool), 0);
    ist_resource_release(pool);
}

/* A resource of one block, whose free lingers until an allocation has been refused. */
static sem_t is_freeing, was_refused;
static _Atomic bool is_taken;

static ist_status take_the_block(void *block, size_t bytes, size_t alignment, ist_stream *on, void **out) {
    (void)bytes, (void)alignment, (void)on;
    *out = block;
    if (!atomic_exchange(&is_taken, true))
        return IST_OK;
    sem_post(&was_refused);
    return ist_fail(IST_OUT_OF_MEMORY, "the block is taken");
}

static ist_status free_slowly(void *state, void *block, size_t bytes, ist_stream *on) {
    (void)state, (void)block, (void)bytes, (void)on;
    sem_post(&is_freeing);
    sem_wait(&was_refused);
    is_taken = false;
    return IST_OK;
}

static void *trim(void *resource) {
    CHECK_OK(ist_resource_trim(resource, 0));
    return NULL;
}

static void an_allocation_waits_for_a_deferred_free_that_another_thread_has_in_hand(void) {
    ist_resource_table table = {"one_block", take_the_block, free_slowly};
    void *block = new_block(emu, IST_MEMORY_DEVICE, BYTES);
    ist_resource *resource = NULL;
    pthread_t thread;
    CHECK(sem_init(&is_freeing, 0, 0) == 0 && sem_init(&was_refused, 0, 0) == 0);
    CHECK_OK(ist_resource_create(&table, block, (ist_space){emu, IST_MEMORY_DEVICE}, NULL, 0, &resource));
    ist_deallocate(resource, fill_and_mark(resource, BYTES, side), BYTES, stream);
    CHECK_EQUAL(pthread_create(&thread, NULL, trim, resource), 0);
    sem_wait(&is_freeing);
    CHECK(allocate(resource, BYTES, stream) == block);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    ist_resource_release(resource);
    free_block(block, BYTES);
}

static void a_capture_finds_its_scratch_among_thousands_of_blocks(void) {
    static void *blocks[4000];
    ist_resource *pool = resource_from("pool(@)", emu);
    CHECK_OK(ist_stream_begin_capture(stream));
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
            blocks[i] = allocate(pool, (size_t)16 << i % 8, stream);
        for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
            ist_deallocate(pool, blocks[i], (size_t)16 << i % 8, stream);
        CHECK_EQUAL(live_blocks(pool), ISTI_LENGTH(blocks));
    }
    end_capture(stream);
    CHECK_EQUAL(live_blocks(pool), 0);
    ist_resource_release(pool);
}

int main(void) {
    setenv("ISTHMUS_CHECKERS", "0", 1); /* their gaps would change the sizes */
    emu = get_device("emu");
    stream = new_stream(emu);
    side = new_stream(emu);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(a_mark_holds_while_its_stream_is_captured_unannounced);
    RUN(an_arena_is_not_reset_under_such_a_mark);
    RUN(a_wrapper_may_be_released_in_the_capture_in_which_it_freed);
    RUN(a_block_and_the_first_of_a_buffer_in_it_are_held_apart);
    RUN(an_allocation_waits_for_a_deferred_free_that_another_thread_has_in_hand);
    RUN(a_capture_finds_its_scratch_among_thousands_of_blocks);
    ist_stream_release(stream);
    ist_stream_release(side);
}
