#include "probe.h"

#include "base/threads.h"

#include <pthread.h>

static ist_device *emu;
static probe_dials dials;

/* What the hook does, and what it has heard. */
static struct script {
    ist_resource *top;
    void *victim; /* a block of a mebibyte to free into the top */
    bool allocates, gives_up;
    uint64_t calls;
} script;

static bool follow_script(void *context, size_t bytes, uint64_t failures) {
    struct script *s = context;
    void *block = NULL;
    CHECK(bytes >= MIB && failures >= 1 && failures <= ++s->calls);
    if (s->victim) {
        ist_deallocate(s->top, s->victim, MIB, NULL);
        CHECK_OK(ist_resource_trim(s->top, 0));
        s->victim = NULL;
    }
    if (s->allocates)
        CHECK_FAILS(ist_allocate(s->top, MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "");
    ist_fail(IST_IO_ERROR, "a message of the hook's own");
    return !s->gives_up;
}

static ist_resource *start(const char *spec) {
    dials = (probe_dials){0};
    script = (struct script){resource_from(spec, emu)};
    return script.top;
}

static void the_hook_is_called_until_a_try_succeeds(void) {
    ist_resource *retry = start("retry(probe(@), hook=script)");
    dials.last_failure = 3;
    ist_deallocate(retry, allocate(retry, MIB, NULL), MIB, NULL);
    CHECK(script.calls == 3 && dials.requests == 4);
    ist_resource_release(retry);
}

static void a_hook_that_gives_up_leaves_the_upstreams_message(void) {
    ist_resource *retry = start("retry(probe(@), hook=script)");
    void *block = NULL;
    dials.last_failure = 1;
    script.gives_up = true;
    CHECK_FAILS(ist_allocate(retry, MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "the probe says no");
    CHECK(script.calls == 1 && dials.requests == 1);
    ist_resource_release(retry);
}

static void other_failures_are_not_retried(void) {
    ist_resource *retry = start("retry(probe(@), hook=script)");
    void *block = NULL;
    dials = (probe_dials){.last_failure = 1, .failure = IST_DEVICE_ERROR};
    CHECK_FAILS(ist_allocate(retry, MIB, 0, NULL, &block), IST_DEVICE_ERROR, "the probe says no");
    CHECK_EQUAL(script.calls, 0);
    ist_resource_release(retry);
}

static void retries_are_bounded(void) {
    static const char *const cases[][2] = {{"retry(terminal, hook=script)", "(tried 17 times)"},
                                           {"retry(terminal, hook=script, times=3)", "(tried 4 times)"},
                                           {"retry(terminal)", "(tried 2 times)"}};
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        void *block = NULL;
        CHECK_FAILS(ist_allocate(start(cases[i][0]), MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, cases[i][1]);
        ist_resource_release(script.top);
    }
}

static void a_request_from_the_hook_does_not_call_it_again(void) {
    ist_resource *retry = start("retry(terminal, hook=script, times=2)");
    void *block = NULL;
    script.allocates = true;
    CHECK_FAILS(ist_allocate(retry, MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "(tried 3 times)");
    CHECK_EQUAL(script.calls, 2);
    ist_resource_release(retry);
}

static const char *const caches[] = {"pool", "buddy", "bins", "arena"};

static ist_resource *start_cache(size_t index, const char *upstream) {
    char spec[100];
    snprintf(spec, sizeof spec, "%s(%s)", caches[index], upstream);
    return start(spec);
}

static void the_hook_may_ask_the_cache_that_is_waiting_for_it(void) {
    for (size_t i = 0; i < ISTI_LENGTH(caches); i++) {
        ist_resource *top = start_cache(i, "retry(terminal(@), hook=script, times=1)");
        void *block = NULL;
        script.allocates = true;
        CHECK_FAILS(ist_allocate(top, MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "refuses");
        CHECK(script.calls >= 1);
        ist_resource_release(top);
    }
}

static void the_hook_may_free_into_and_trim_the_resources_above(void) {
    static const char *const specs[] = {
        "retry(limit(@, max=1MiB), hook=script)",
        "pool(retry(limit(@, max=1MiB), hook=script))",
        "buddy(retry(limit(@, max=1MiB), hook=script), chunk=1MiB)",
        "bins(retry(limit(@, max=1MiB), hook=script), block=1MiB, slab=1MiB)",
        "arena(retry(limit(@, max=1MiB), hook=script))",
        "limit(retry(limit(@, max=1MiB), hook=script), max=2MiB)",
        "route(@, fallback(retry(limit(@, max=1MiB), hook=script), terminal(@)), above=1)",
    };
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        ist_resource *top = start(specs[i]);
        script.victim = allocate(top, MIB, NULL);
        ist_deallocate(top, allocate(top, MIB, NULL), MIB, NULL);
        CHECK(script.victim == NULL);
        ist_resource_release(top);
    }
}

static void with_no_hook_the_default_resources_are_trimmed(void) {
    CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.capacity_bytes = 8 * MIB}));
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind += 2) {
        ist_resource *retry = start("retry(@)"), *cache = NULL;
        void *block = NULL;
        CHECK_OK(ist_resource_default((ist_space){emu, kind}, &cache));
        ist_deallocate(cache, allocate(cache, 6 * MIB, NULL), 6 * MIB, NULL);
        CHECK_FAILS(ist_allocate(ist_resource_upstream(retry, 0), 6 * MIB, 0, NULL, &block),
                    IST_OUT_OF_MEMORY, " bytes");
        ist_deallocate(retry, allocate(retry, 6 * MIB, NULL), 6 * MIB, NULL);
        ist_resource_release(cache);
        ist_resource_release(retry);
    }
    CHECK_OK(ist_emu_configure(emu, NULL));
}

/* A default that was made then would have read ISTHMUS_RESOURCE before the program set it. */
static void with_no_hook_no_default_resource_is_made(void) {
    ist_device *unused = get_device("emu:2");
    ist_resource *retry = resource_from("retry(terminal(@))", unused), *chosen = NULL;
    void *block = NULL;
    CHECK_FAILS(ist_allocate(retry, 1, 0, NULL, &block), IST_OUT_OF_MEMORY, "(tried 2 times)");
    setenv("ISTHMUS_RESOURCE", "buddy(device)", 1);
    CHECK_OK(ist_resource_default((ist_space){unused, IST_MEMORY_DEVICE}, &chosen));
    unsetenv("ISTHMUS_RESOURCE");
    CHECK(strcmp(ist_resource_spec(chosen), "buddy(emu:2)") == 0);
    ist_resource_release(chosen);
    ist_resource_release(retry);
}

static void a_default_resource_may_be_trimmed_by_its_own_retry(void) {
    ist_resource *chosen = NULL;
    void *block = NULL;
    setenv("ISTHMUS_RESOURCE", "pool(retry(limit(device, max=1MiB)))", 1);
    CHECK_OK(ist_resource_default((ist_space){get_device("emu:1"), IST_MEMORY_DEVICE}, &chosen));
    unsetenv("ISTHMUS_RESOURCE");
    CHECK_FAILS(ist_allocate(chosen, 2 * MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "(tried 2 times)");
    ist_resource_release(chosen);
}

static void with_no_hook_the_upstream_is_trimmed(void) {
    CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.capacity_bytes = 8 * MIB}));
    ist_resource *retry = start("retry(route(pool(@), @, above=4MiB))");
    ist_deallocate(retry, allocate(retry, 4 * MIB, NULL), 4 * MIB, NULL);
    ist_deallocate(retry, allocate(retry, 6 * MIB, NULL), 6 * MIB, NULL);
    ist_resource_release(retry);
    CHECK_OK(ist_emu_configure(emu, NULL));
}

static bool count_call(void *calls, size_t bytes, uint64_t failures) {
    (void)bytes, (void)failures;
    return ++*(_Atomic int *)calls;
}

static void fail_often(void *retry, uint32_t worker) {
    (void)worker;
    void *block = NULL;
    for (int i = 0; i < 1000; i++)
        CHECK_FAILS(ist_allocate(retry, 1, 0, NULL, &block), IST_OUT_OF_MEMORY, "(tried 3 times)");
}

static void one_threads_hook_does_not_keep_another_from_its_own(void) {
    ist_resource *terminal = start("terminal"), *retry = NULL;
    _Atomic int calls = 0;
    CHECK_OK(ist_retry_create(terminal, &(ist_retry_options){count_call, (void *)&calls, 2}, &retry));
    isti_run_workers(4, fail_often, retry);
    CHECK_EQUAL(calls, 4 * 1000 * 2);
    ist_resource_release(retry);
    ist_resource_release(terminal);
}

enum {
    TILES = 64,
    TILE_BYTES = 100000,
    THREADS = 4
};

/* More than the limit has room for, so the hook is always at work. */
static void *_Atomic tiles[TILES];

static bool evict_tiles(void *context, size_t bytes, uint64_t failures) {
    (void)context, (void)bytes;
    for (size_t i = 0; i < TILES; i++)
        ist_deallocate(script.top, atomic_exchange(&tiles[i], NULL), TILE_BYTES, NULL);
    CHECK_OK(ist_resource_trim(script.top, 0));
    return failures == 1;
}

/* Another thread may take what the hook freed, so a request may still fail. */
static void *load_tiles(void *loaded) {
    ist_stream *stream = new_stream(emu);
    for (size_t i = 0; i < 200; i++) {
        void *tile = NULL;
        ist_status status = ist_allocate(script.top, TILE_BYTES, 0, stream, &tile);
        CHECK(status == IST_OK || status == IST_OUT_OF_MEMORY);
        CHECK_OK(ist_stream_wait(stream));
        size_t place = status == IST_OK ? ++*(_Atomic size_t *)loaded % TILES : 0;
        ist_deallocate(script.top, atomic_exchange(&tiles[place], tile), TILE_BYTES, stream);
    }
    ist_stream_release(stream);
    return NULL;
}

static void hooks_on_several_threads_may_free_into_the_cache_above(void) {
    CHECK_OK(ist_spec_define_hook("evict", evict_tiles, NULL));
    for (size_t i = 0; i < 2 * ISTI_LENGTH(caches); i++) {
        start_cache(i / 2, i % 2 ? "retry(limit(@, max=4MiB), hook=evict)"
                                 : "retry(limit(host, max=4MiB), hook=evict)");
        _Atomic size_t loaded = 0;
        pthread_t threads[THREADS];
        for (size_t t = 0; t < THREADS; t++)
            CHECK_EQUAL(pthread_create(&threads[t], NULL, load_tiles, (void *)&loaded), 0);
        for (size_t t = 0; t < THREADS; t++)
            CHECK_EQUAL(pthread_join(threads[t], NULL), 0);
        CHECK(loaded > TILES);
        evict_tiles(NULL, 0, 0);
        ist_resource_release(script.top);
    }
}

int main(void) {
    emu = get_device("emu");
    ist_misuse_set_handler(forbid_misuse, NULL);
    CHECK_OK(ist_spec_define_factory("probe", probe_create, &dials));
    CHECK_OK(ist_spec_define_hook("script", follow_script, &script));
    RUN(the_hook_is_called_until_a_try_succeeds);
    RUN(a_hook_that_gives_up_leaves_the_upstreams_message);
    RUN(other_failures_are_not_retried);
    RUN(retries_are_bounded);
    RUN(a_request_from_the_hook_does_not_call_it_again);
    RUN(the_hook_may_ask_the_cache_that_is_waiting_for_it);
    RUN(the_hook_may_free_into_and_trim_the_resources_above);
    RUN(with_no_hook_the_default_resources_are_trimmed);
    RUN(with_no_hook_no_default_resource_is_made);
    RUN(a_default_resource_may_be_trimmed_by_its_own_retry);
    RUN(with_no_hook_the_upstream_is_trimmed);
    RUN(one_threads_hook_does_not_keep_another_from_its_own);
    RUN(hooks_on_several_threads_may_free_into_the_cache_above);
}
