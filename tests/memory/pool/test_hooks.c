/* A hook below a pool runs while that pool is growing, and may turn to any pool. */
#include "memory/rig.h"

#include <pthread.h>

static ist_device *emu;
static ist_resource *pools[2];
static pthread_barrier_t both_are_growing;
static void *victim;

static ist_resource *pool_with_hook(const char *below, ist_retry_hook *hook) {
    ist_resource *upstream = resource_from(below, emu), *retry = NULL, *pool = NULL;
    CHECK_OK(ist_retry_create(upstream, &(ist_retry_options){hook, .times = 1}, &retry));
    CHECK_OK(ist_pool_create(retry, NULL, &pool));
    ist_resource_release(upstream);
    ist_resource_release(retry);
    return pool;
}

static bool evict(void *context, size_t bytes, uint64_t failures) {
    (void)context, (void)bytes, (void)failures;
    ist_stream *stream = new_stream(emu);
    ist_resource_stats stats;
    ist_deallocate(pools[0], victim, 2 * MIB, stream);
    victim = NULL;
    CHECK_OK(ist_resource_trim(pools[0], 0));
    CHECK_OK(ist_resource_measure(pools[0], &stats));
    CHECK_EQUAL(stats.live_blocks, 0);
    ist_stream_release(stream);
    return true;
}

static void what_a_hook_frees_into_the_growing_pool_serves_the_request(void) {
    pools[0] = pool_with_hook("limit(@, max=2MiB)", evict);
    void *evicted = victim = allocate(pools[0], 2 * MIB, NULL);
    CHECK(allocate(pools[0], 2 * MIB, NULL) == evicted);
    ist_deallocate(pools[0], evicted, 2 * MIB, NULL);
    ist_resource_release(pools[0]);
}

static bool trim_both(void *context, size_t bytes, uint64_t failures) {
    (void)context, (void)bytes, (void)failures;
    pthread_barrier_wait(&both_are_growing);
    CHECK_OK(ist_resource_trim(pools[0], 0));
    CHECK_OK(ist_resource_trim(pools[1], 0));
    return true;
}

static bool allocate_from_both(void *context, size_t bytes, uint64_t failures) {
    (void)context, (void)failures;
    pthread_barrier_wait(&both_are_growing);
    for (size_t i = 0; i < 2; i++) {
        void *block = NULL;
        ist_status status = ist_allocate(pools[i], bytes, 0, NULL, &block);
        CHECK(status == IST_OK || strstr(ist_last_error(), "cannot grow for a hook"));
        ist_deallocate(pools[i], block, bytes, NULL);
    }
    return true;
}

static void *grow(void *pool) {
    ist_deallocate(pool, allocate(pool, KIB, NULL), KIB, NULL);
    return NULL;
}

static void grow_both_at_once(ist_retry_hook *hook) {
    pthread_t thread;
    CHECK_EQUAL(pthread_barrier_init(&both_are_growing, NULL, 2), 0);
    for (size_t i = 0; i < 2; i++)
        pools[i] = pool_with_hook("fail(@, nth=1)", hook);
    CHECK_EQUAL(pthread_create(&thread, NULL, grow, pools[0]), 0);
    grow(pools[1]);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    for (size_t i = 0; i < 2; i++)
        ist_resource_release(pools[i]);
    pthread_barrier_destroy(&both_are_growing);
}

static void two_pools_whose_hooks_turn_to_each_other_do_not_deadlock(void) {
    grow_both_at_once(trim_both);
    grow_both_at_once(allocate_from_both);
}

/* The pause lets the fork begin. If that is too short, the test is only weaker. */
static bool make_a_resource(void *context, size_t bytes, uint64_t failures) {
    (void)context, (void)bytes, (void)failures;
    pthread_barrier_wait(&both_are_growing);
    usleep(50000);
    ist_resource_release(resource_from("pool(host)", NULL));
    return true;
}

static void grow_in_child(void) {
    ist_deallocate(pools[0], allocate(pools[0], MIB, NULL), MIB, NULL);
}

static void a_fork_lets_a_hook_finish_that_needs_a_lock(void) {
    pthread_t thread;
    CHECK_EQUAL(pthread_barrier_init(&both_are_growing, NULL, 2), 0);
    pools[0] = pool_with_hook("fail(host, nth=1)", make_a_resource);
    CHECK_EQUAL(pthread_create(&thread, NULL, grow, pools[0]), 0);
    pthread_barrier_wait(&both_are_growing);
    CHECK_EQUAL(status_of_child(grow_in_child, _exit), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    ist_resource_release(pools[0]);
}

int main(void) {
    setenv("ISTHMUS_CHECKERS", "0", 1); /* their gaps would change the sizes */
    emu = get_device("emu");
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(what_a_hook_frees_into_the_growing_pool_serves_the_request);
    RUN(two_pools_whose_hooks_turn_to_each_other_do_not_deadlock);
    RUN(a_fork_lets_a_hook_finish_that_needs_a_lock);
}
