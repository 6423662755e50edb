/* The sizes of chunks, very long runs, and arguments that are refused. No kernel runs here. */
#include "memory/rig.h"

#include <isthmus/pipeline.h>

#include <sys/mman.h>

#define PAST_32_BITS (((uint64_t)1 << 32) + 12345)

static ist_device *device;

typedef struct census {
    const char *data;
    ist_stream *stream;
    uint64_t most_items;
    _Atomic uint64_t chunks, items, index_sum;
} census;

/* The sum of all indices below `end`, modulo 2^64. */
static uint64_t sum_below(uint64_t end) {
    return end % 2 ? (end - 1) / 2 * end : end / 2 * (end - 1);
}

static ist_status count_in_place(void *context, const ist_chunk *chunk) {
    census *seen = context;
    CHECK(chunk->count > 0 && chunk->count <= seen->most_items);
    CHECK(chunk->arrays[0].data == (seen->data ? seen->data + chunk->first : NULL));
    CHECK(chunk->stream == seen->stream);
    seen->chunks++;
    seen->items += chunk->count;
    seen->index_sum += sum_below(chunk->first + chunk->count) - sum_below(chunk->first);
    return IST_OK;
}

static void take_census(census *seen, uint64_t count, ist_pipeline_options options) {
    ist_pipeline_array array = {{(void *)seen->data}, 1};
    CHECK_OK(ist_pipeline_run(device, &array, 1, count, count_in_place, seen, &options));
    CHECK_EQUAL(seen->items, count);
    CHECK_EQUAL(seen->index_sum, sum_below(count));
}

/* Untouched pages cost nothing. */
static char *map_zeros(size_t bytes) {
    char *zeros =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(zeros != MAP_FAILED);
    madvise(zeros, bytes, MADV_HUGEPAGE);
    return zeros;
}

static void the_cpu_works_on_the_callers_pointers_in_small_chunks(void) {
    char *data = map_zeros(PAST_32_BITS);
    census seen = {data, ist_stream_default(device), 8192};
    take_census(&seen, PAST_32_BITS, (ist_pipeline_options){0});
    munmap(data, PAST_32_BITS);
}

static void arrays_on_the_device_make_one_chunk_on_the_callers_stream(void) {
    ist_resource *memory = resource_from("@", device);
    char *data = allocate(memory, MIB, NULL);
    census seen = {data, new_stream(device), MIB};
    take_census(&seen, MIB, (ist_pipeline_options){.stream = seen.stream});
    CHECK_EQUAL(seen.chunks, 1);
    ist_stream_release(seen.stream);
    ist_deallocate(memory, data, MIB, NULL);
    ist_resource_release(memory);
}

static bool keep_done(void *latest, uint64_t done, uint64_t total) {
    (void)total;
    *(uint64_t *)latest = done;
    return true;
}

static void progress_cuts_a_long_run_on_the_device_into_chunks(void) {
    uint64_t done = 0;
    census seen = {NULL, ist_stream_default(device), 1 << 24};
    take_census(&seen, PAST_32_BITS,
                (ist_pipeline_options){.progress = keep_done, .progress_context = &done});
    CHECK_EQUAL(done, PAST_32_BITS);
}

static ist_status fetch_last_item(void *last, const ist_chunk *chunk) {
    if (chunk->first + chunk->count < PAST_32_BITS)
        return IST_OK;
    return ist_copy((char *)chunk->arrays[0].data + chunk->count - 1, 1, chunk->stream, last);
}

static void staging_reaches_items_beyond_32_bits(void) {
    char *data = map_zeros(PAST_32_BITS), last = 0;
    data[PAST_32_BITS - 1] = 'z';
    ist_pipeline_array array = {{data}, 1};
    CHECK_OK(ist_pipeline_run(device, &array, 1, PAST_32_BITS, fetch_last_item, &last, NULL));
    CHECK_EQUAL(last, 'z');
    munmap(data, PAST_32_BITS);
}

static ist_status never_called(void *context, const ist_chunk *chunk) {
    (void)context;
    return ist_fail(IST_BAD_DATA, "a chunk began at %" PRIu64, chunk->first);
}

static ist_status run_one(ist_pipeline_array array, uint64_t count) {
    return ist_pipeline_run(device, &array, 1, count, never_called, NULL, NULL);
}

static void no_items_make_no_chunk(void) {
    char data[8];
    CHECK_OK(run_one((ist_pipeline_array){{data}, 8}, 0));
    CHECK_OK(ist_pipeline_run(device, NULL, 0, 0, never_called, NULL, NULL));
}

static void bad_arrays_are_refused_by_number(void) {
    char data[64];
    CHECK_FAILS(run_one((ist_pipeline_array){{data}, 0}, 2), IST_INVALID_ARGUMENT,
                "array 0 of a pipeline: its items have 0 bytes");
    CHECK_FAILS(run_one((ist_pipeline_array){{data}, 8, 3}, 2), IST_INVALID_ARGUMENT, "not a kind of access");
    CHECK_FAILS(run_one((ist_pipeline_array){{data, 4}, 8, IST_WRITE}, 2), IST_INVALID_ARGUMENT, "overlap");
    CHECK_FAILS(run_one((ist_pipeline_array){{data}, SIZE_MAX}, 2), IST_OVER_LIMIT, "pass the limit");
    CHECK_FAILS(run_one((ist_pipeline_array){{data}, 8}, UINT64_MAX), IST_INVALID_ARGUMENT, "end of memory");
    CHECK_FAILS(run_one((ist_pipeline_array){{data, PTRDIFF_MIN}, 8}, 2), IST_INVALID_ARGUMENT,
                "end of memory");

    ist_resource *foreign = resource_from("emu:1", NULL);
    void *block = allocate(foreign, 64, NULL);
    CHECK_FAILS(run_one((ist_pipeline_array){{block}, 8}, 8), IST_INVALID_ARGUMENT, "copy it first");
    CHECK_FAILS(run_one((ist_pipeline_array){{block}, 8}, PAST_32_BITS << 10), IST_INVALID_ARGUMENT,
                "only a part");
    ist_deallocate(foreign, block, 64, NULL);
    ist_resource_release(foreign);
}

static void bad_calls_are_refused(void) {
    ist_pipeline_array arrays[IST_PIPELINE_MAX_ARRAYS + 1] = {0};
    CHECK_FAILS(ist_pipeline_run(device, arrays, IST_PIPELINE_MAX_ARRAYS + 1, 1, never_called, NULL, NULL),
                IST_OVER_LIMIT, "at most 32 arrays");
    CHECK_FAILS(ist_pipeline_run(device, NULL, 1, 1, never_called, NULL, NULL), IST_INVALID_ARGUMENT,
                "'arrays'");
    CHECK_FAILS(ist_pipeline_run(device, arrays, 1, 1, NULL, NULL, NULL), IST_INVALID_ARGUMENT, "'work'");
    ist_pipeline_options options = {.reserved = {1}};
    CHECK_FAILS(ist_pipeline_run(device, arrays, 1, 1, never_called, NULL, &options), IST_INVALID_ARGUMENT,
                "reserved");
    options = (ist_pipeline_options){.stream = ist_stream_default(device)};
    CHECK_FAILS(ist_pipeline_run(get_device("emu:1"), arrays, 1, 1, never_called, NULL, &options),
                IST_INVALID_ARGUMENT, "the work is for emu:1");
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    RUN(no_items_make_no_chunk);
    RUN(bad_arrays_are_refused_by_number);
    RUN(bad_calls_are_refused);
    if (device == ist_device_cpu()) {
        RUN(the_cpu_works_on_the_callers_pointers_in_small_chunks);
        return 0;
    }
    RUN(arrays_on_the_device_make_one_chunk_on_the_callers_stream);
    RUN(progress_cuts_a_long_run_on_the_device_into_chunks);
    RUN(staging_reaches_items_beyond_32_bits);
}
