/* The caches' dealings with their upstream, their books and their options. */
#include "memory/rig.h"
#include "strip.h"

#include "base/threads.h"

#include <semaphore.h>

static cache_kind kind;
static strip below;
static ist_resource *cache;
static void *spare;

static void a_refused_chunk_is_followed_by_the_exact_need(void) {
    cache = new_cache(kind, strip_open(&below, 3000), 0, 0);
    void *block = allocate(cache, 3000, NULL);
    CHECK_EQUAL(stats_of(cache).reserved_bytes, 3000);
    ist_deallocate(cache, block, 3000, NULL);
    strip_close(&below, cache);
}

static void empty_chunks_are_given_back_to_make_room(void) {
    cache = new_cache(kind, strip_open(&below, MIB), 256 * KIB, 0);
    ist_deallocate(cache, allocate(cache, 100, NULL), 100, NULL);
    ist_deallocate(cache, allocate(cache, MIB, NULL), MIB, NULL);
    CHECK(below.blocks[0].start == NULL);
    strip_close(&below, cache);
}

static void exhaustion_names_the_figures_and_the_upstreams_reason(void) {
    cache = new_cache(kind, strip_open(&below, 8 * KIB), 8 * KIB, kind == CONTIGUOUS ? 8 * KIB : MIB);
    void *block = allocate(cache, 4000, NULL), *refused = NULL;
    CHECK_FAILS(ist_allocate(cache, 5000, 0, NULL, &refused), IST_OUT_OF_MEMORY,
                "no room for 5000 bytes, with 4000 live, 8192 reserved and a largest free block of 4");
    CHECK(strstr(ist_last_error(), kind == CONTIGUOUS ? "it holds at most 8192" : "the strip is full"));
    size_t largest = stats_of(cache).largest_free_bytes;
    ist_deallocate(cache, allocate(cache, largest, NULL), largest, NULL);
    ist_deallocate(cache, block, 4000, NULL);
    strip_close(&below, cache);
}

static void a_trim_keeps_what_it_is_told_to_and_what_is_live(void) {
    cache = new_cache(kind, strip_open(&below, 0), 256 * KIB, MIB);
    void *blocks[4];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(cache, 256 * KIB, NULL);
    for (size_t i = 1; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(cache, blocks[i], 256 * KIB, NULL);
    CHECK_OK(ist_resource_trim(cache, 768 * KIB));
    CHECK_EQUAL(below.live_bytes, MIB);
    CHECK_OK(ist_resource_trim(cache, 512 * KIB));
    CHECK(kind == CONTIGUOUS || (below.live_bytes > 256 * KIB && below.live_bytes <= 768 * KIB));
    CHECK_OK(ist_resource_trim(cache, 0));
    CHECK_EQUAL(below.live_bytes, kind == CONTIGUOUS ? MIB : 256 * KIB);
    ist_deallocate(cache, blocks[0], 256 * KIB, NULL);
    CHECK_OK(ist_resource_trim(cache, 0));
    CHECK_EQUAL(below.live_bytes, 0);
    CHECK_EQUAL(stats_of(cache).reserved_bytes, 0);
    ist_deallocate(cache, allocate(cache, 1, NULL), 1, NULL);
    strip_close(&below, cache);
}

static void free_the_spare(void) {
    ist_deallocate(cache, spare, 4 * KIB, NULL);
}

static void free_the_spare_and_trim(void) {
    free_the_spare();
    CHECK_OK(ist_resource_trim(cache, 0));
}

static void an_upstreams_hook_may_free_into_the_cache_and_trim_it(void) {
    void (*const hooks[])(void) = {free_the_spare, free_the_spare_and_trim};
    for (size_t i = 0; i < ISTI_LENGTH(hooks); i++) {
        cache = new_cache(kind, strip_open(&below, 4 * KIB), 4 * KIB, MIB);
        spare = allocate(cache, 4 * KIB, NULL);
        below.hook = hooks[i];
        ist_deallocate(cache, allocate(cache, 4 * KIB, NULL), 4 * KIB, NULL);
        strip_close(&below, cache);
    }
}

static void *allocate_through_another_cache(void *unused) {
    ist_resource *outer = new_cache(BUDDY, cache, KIB, 0);
    ist_deallocate(outer, allocate(outer, KIB, NULL), KIB, NULL);
    ist_resource_release(outer);
    return unused;
}

static void wait_for_a_thread_inside_another_cache(void) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, allocate_through_another_cache, NULL), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

/* As when the hook allocates from an outer cache, which another thread is growing from this one. */
static void a_hook_that_waits_for_a_cache_above_does_not_deadlock(void) {
    cache = new_cache(BINS, strip_open(&below, 0), 0, 0);
    below.hook = wait_for_a_thread_inside_another_cache;
    ist_deallocate(cache, allocate(cache, KIB, NULL), KIB, NULL);
    CHECK_EQUAL(below.count, 2);
    strip_close(&below, cache);
}

static void take_a_share(void *shares, uint32_t worker) {
    ((void **)shares)[worker] = allocate(cache, KIB, NULL);
}

static void threads_that_find_a_cache_empty_all_share_its_one_chunk(void) {
    ist_resource *host = resource_from("host", NULL);
    for (int round = 0; round < 50; round++) {
        void *shares[4] = {0};
        cache = new_cache(kind, host, 0, 4 * KIB);
        isti_run_workers(ISTI_LENGTH(shares), take_a_share, shares);
        for (size_t i = 0; i < ISTI_LENGTH(shares); i++)
            ist_deallocate(cache, shares[i], KIB, NULL);
        ist_resource_release(cache);
    }
    ist_resource_release(host);
}

/* Each round buries the one aligned chunk under more others than a quick search examines. */
static void a_repeated_round_does_not_grow_a_buddy(void) {
    cache = new_cache(BUDDY, strip_open(&below, 0), 4 * KIB, MIB);
    void *plain[8], *aligned = NULL;
    for (int round = 0; round < 10; round++) {
        if (round > 0)
            CHECK_OK(ist_allocate(cache, 4 * KIB, 4 * KIB, NULL, &aligned));
        for (size_t i = 0; i < ISTI_LENGTH(plain); i++)
            plain[i] = allocate(cache, 4 * KIB, NULL);
        ist_deallocate(cache, aligned, 4 * KIB, NULL);
        for (size_t i = 0; i < ISTI_LENGTH(plain); i++)
            ist_deallocate(cache, plain[i], 4 * KIB, NULL);
    }
    CHECK_EQUAL(below.count, ISTI_LENGTH(plain) + 1);
    strip_close(&below, cache);
}

static pthread_t rival;
static sem_t rival_is_done;

static void *allocate_the_spare(void *unused) {
    spare = allocate(cache, 4 * KIB, NULL);
    sem_post(&rival_is_done);
    return unused;
}

/* A rival that rightly waits for this free is never done before the deadline. */
static void let_a_rival_allocate(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    long nanoseconds = deadline.tv_nsec + 30000000;
    deadline = (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    CHECK_EQUAL(pthread_create(&rival, NULL, allocate_the_spare, NULL), 0);
    CHECK(sem_timedwait(&rival_is_done, &deadline) != 0);
}

static void memory_that_a_trim_is_returning_is_waited_for(void) {
    CHECK_EQUAL(sem_init(&rival_is_done, 0, 0), 0);
    cache = new_cache(kind, strip_open(&below, 0), 4 * KIB, 4 * KIB);
    ist_deallocate(cache, allocate(cache, 4 * KIB, NULL), 4 * KIB, NULL);
    below.free_hook = let_a_rival_allocate;
    CHECK_OK(ist_resource_trim(cache, 0));
    CHECK_EQUAL(pthread_join(rival, NULL), 0);
    ist_deallocate(cache, spare, 4 * KIB, NULL);
    strip_close(&below, cache);
    sem_destroy(&rival_is_done);
}

static void a_wrong_free_changes_nothing(void) {
    static const size_t sizes[] = {1000, 2 * MIB};
    cache = new_cache(kind, strip_open(&below, 0), 0, 0);
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        size_t bytes = sizes[i], told = 0;
        char *block = allocate(cache, bytes, NULL);
        CHECK_FAILS(ist_deallocate_upstream(cache, block, 999, NULL), IST_INVALID_ARGUMENT, "freed with 999");
        CHECK_FAILS(ist_deallocate_upstream(cache, block + 64, bytes, NULL), IST_INVALID_ARGUMENT,
                    "not a live");
        CHECK_OK(ist_resource_block_bytes(cache, block, &told));
        CHECK_EQUAL(told, bytes);
        ist_deallocate(cache, block, bytes, NULL);
        CHECK_FAILS(ist_deallocate_upstream(cache, block, bytes, NULL), IST_INVALID_ARGUMENT,
                    "freed already");
        CHECK_FAILS(ist_resource_block_bytes(cache, block, &told), IST_INVALID_ARGUMENT, "not a live");
    }
    strip_close(&below, cache);
}

static void specs_print_back_as_they_were_written(void) {
    static const char *const specs[] = {
        "buddy(emu:0)",
        "buddy(host, chunk=1MiB, smallest=4KiB, max=1GiB)",
        "arena(host, initial=1000, max=1MiB)",
        "bins(pinned(emu:0), smallest=1KiB, largest=4KiB, slab=1MiB, max=2MiB)",
        "bins(arena(host), block=3000)",
        "contiguous(host, size=1GiB)",
    };
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        ist_resource *made = resource_from(specs[i], NULL);
        CHECK(strcmp(ist_resource_spec(made), specs[i]) == 0);
        ist_resource_release(made);
    }
}

static void bad_options_are_named(void) {
    static const char *const cases[][2] = {
        {"buddy(host, chunk=3000)", "'chunk' is 3000 bytes, which is not a power of two"},
        {"buddy(host, smallest=2KiB, chunk=1KiB)", "'smallest' is 2048 bytes, but 'chunk' is only 1024"},
        {"buddy(host, chunk=131072TiB)", "no block is larger than 2^56"},
        {"bins(host, largest=100)", "'largest' is 100 bytes, which is not a power of two"},
        {"bins(host, smallest=2KiB, largest=1KiB)", "'largest' is only 1024"},
        {"bins(host, block=100, largest=1KiB)", "excludes 'largest'"},
        {"bins(host, block=18446744073709551615)", "no block is larger"},
        {"arena(host, initial=2MiB, max=1MiB)", "'max' is only 1048576"},
        {"contiguous(host, size=131072TiB)", "no block is larger"},
    };
    ist_resource *made = NULL, *host = resource_from("host", NULL);
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++)
        CHECK_FAILS(ist_resource_parse(cases[i][0], &made), IST_INVALID_ARGUMENT, cases[i][1]);
    CHECK_FAILS(ist_resource_parse("arena(emu, initial=1TiB)", &made), IST_OUT_OF_MEMORY, "no initial chunk");
    CHECK_FAILS(ist_buddy_create(NULL, NULL, &made), IST_INVALID_ARGUMENT, "'upstream' is null");
    CHECK_FAILS(ist_bins_create(host, &(ist_bins_options){.reserved[4] = 1}, &made), IST_INVALID_ARGUMENT,
                "reserved word 4");
    ist_resource_release(host);
}

int main(void) {
    ist_misuse_set_handler(forbid_misuse, NULL);
    for (kind = 0; kind < CACHE_KINDS; kind++) {
        printf("# kind %d\n", kind);
        RUN(exhaustion_names_the_figures_and_the_upstreams_reason);
        RUN(a_trim_keeps_what_it_is_told_to_and_what_is_live);
        RUN(threads_that_find_a_cache_empty_all_share_its_one_chunk);
        RUN(memory_that_a_trim_is_returning_is_waited_for);
        RUN(a_wrong_free_changes_nothing);
    }
    for (kind = 0; kind < CONTIGUOUS; kind++) {
        printf("# kind %d, which grows\n", kind);
        RUN(a_refused_chunk_is_followed_by_the_exact_need);
        RUN(empty_chunks_are_given_back_to_make_room);
        RUN(an_upstreams_hook_may_free_into_the_cache_and_trim_it);
    }
    RUN(a_hook_that_waits_for_a_cache_above_does_not_deadlock);
    RUN(a_repeated_round_does_not_grow_a_buddy);
    RUN(specs_print_back_as_they_were_written);
    RUN(bad_options_are_named);
}
