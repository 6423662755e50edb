/* The host refuses its Nth allocation, for every N, while a pool serves streams, marks and a capture. The
 * linker sends the library's own calls through the functions here. */
#include "memory/rig.h"

#include "base/internal.h"

enum {
    BLOCKS = 80
};

static ist_device *emu;
static size_t calls_to_failure;

static bool is_time_to_fail(void) {
    return calls_to_failure != 0 && --calls_to_failure == 0;
}

void *__real_calloc(size_t count, size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes);
void *__real_realloc(void *old, size_t bytes);
void *__wrap_realloc(void *old, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void *__wrap_aligned_alloc(size_t alignment, size_t bytes);

void *__wrap_calloc(size_t count, size_t bytes) {
    return is_time_to_fail() ? NULL : __real_calloc(count, bytes);
}

void *__wrap_realloc(void *old, size_t bytes) {
    return is_time_to_fail() ? NULL : __real_realloc(old, bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return is_time_to_fail() ? NULL : __real_aligned_alloc(alignment, bytes);
}

static void check_is_clean(ist_status status) {
    CHECK(status == IST_OK || status == IST_OUT_OF_MEMORY);
}

static void *try_to_allocate(ist_resource *pool, size_t bytes, ist_stream *stream) {
    void *block = NULL;
    ist_status status = ist_allocate(pool, bytes, 0, stream, &block);
    check_is_clean(status);
    CHECK((status == IST_OK) == (block != NULL));
    return block;
}

static void use(ist_resource *pool, ist_stream *const streams[3]) {
    void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = try_to_allocate(pool, KIB + i, streams[i % 16 == 15]);
    for (size_t i = 0; i < BLOCKS; i++) {
        if (i % 32 == 0)
            check_is_clean(ist_resource_mark_in_use(pool, blocks[i], streams[1]));
        ist_deallocate(pool, blocks[i], KIB + i, streams[i % 32 == 1 ? 2 : i % 16 == 15]);
    }
    ist_graph *graph = NULL;
    if (ist_stream_begin_capture(streams[0]) != IST_OK)
        return;
    for (size_t i = 0; i < 2; i++)
        ist_deallocate(pool, try_to_allocate(pool, KIB, streams[0]), KIB, streams[0]);
    if (ist_stream_end_capture(streams[0], &graph) == IST_OK)
        ist_graph_release(graph);
}

/* False if the work made fewer calls than that. */
static bool fail_one_call(const char *spec, size_t nth) {
    ist_resource *pool = resource_from(spec, emu);
    ist_stream *streams[] = {new_stream(emu), new_stream(emu), new_stream(emu)};
    calls_to_failure = nth;
    use(pool, streams);
    check_is_clean(ist_resource_trim(pool, 0));
    bool has_failed = calls_to_failure == 0;
    calls_to_failure = 0;
    ist_resource_stats stats;
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_OK(ist_resource_measure(pool, &stats));
    CHECK_EQUAL(stats.live_blocks, 0);
    CHECK_EQUAL(stats.reserved_bytes, 0);
    for (size_t i = 0; i < ISTI_LENGTH(streams); i++)
        ist_stream_release(streams[i]);
    ist_resource_release(pool);
    return has_failed;
}

static void nothing_is_lost_when_the_host_has_no_memory(void) {
    static const char *const specs[] = {"pool(@, max=2MiB)", "pool(@, chunks)", "pool(pinned(@))"};
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        size_t nth = 1;
        while (fail_one_call(specs[i], nth))
            nth++;
        CHECK(nth > 20);
    }
}

int main(void) {
    emu = get_device("emu");
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(nothing_is_lost_when_the_host_has_no_memory);
}
