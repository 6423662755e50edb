/* What staging costs and how it fails, as emu counts and provokes it. */
#include "workload.h"

#include "base/internal.h"

static const array_shape pageable[] = {{24}, {2}, {4}};
static const array_shape mixed[] = {{24, 0, IST_MEMORY_PINNED}, {2}, {4, 0, IST_MEMORY_PINNED}};

static ist_device *emu;

static void configure(ist_emu_options options) {
    CHECK_OK(ist_emu_configure(emu, &options));
}

/* A pool that is empty after a trim has no live block. Pinned memory is not counted, so a block that leaked
 * there shows as a request which the trimmed pool serves by itself. */
static void empty_the_pools(void) {
    configure((ist_emu_options){0});
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_PINNED; kind++) {
        ist_resource *pool = NULL;
        CHECK_OK(ist_resource_default((ist_space){emu, kind}, &pool));
        CHECK_OK(ist_resource_trim(pool, 0));
        uint64_t before = counters_of(emu).allocations;
        ist_deallocate(pool, allocate(pool, 1, NULL), 1, NULL);
        CHECK_EQUAL(counters_of(emu).allocations - before, 1);
        CHECK_OK(ist_resource_trim(pool, 0));
        ist_resource_release(pool);
    }
    CHECK_EQUAL(counters_of(emu).held_bytes, 0);
}

static void each_byte_travels_only_the_way_that_its_access_needs(void) {
    workload *job = workload_create(emu, 4096, pageable);
    ist_emu_counters before = counters_of(emu);
    CHECK_OK(workload_run(job, &(ist_pipeline_options){.max_chunk_items = 1024}));
    ist_emu_counters after = counters_of(emu);
    CHECK_EQUAL(after.uploaded_bytes - before.uploaded_bytes, 4096 * (24 + 2));
    CHECK_EQUAL(after.downloaded_bytes - before.downloaded_bytes, 4096 * (2 + 4));
    CHECK_EQUAL(after.uploads - before.uploads, 4);
    CHECK_EQUAL(after.downloads - before.downloads, 4);
    workload_release(job);
}

static ist_stream *streams_seen[64];
static size_t stream_count;

static ist_status note_stream(void *job, const ist_chunk *chunk) {
    size_t i = 0;
    while (i < stream_count && streams_seen[i] != chunk->stream)
        i++;
    streams_seen[i] = chunk->stream;
    stream_count += i == stream_count;
    return workload_queue_chunk(job, chunk);
}

/* A new stream could land at a released one's address, so each run is followed by streams that take those. */
static void a_repeated_run_uses_the_same_streams(void) {
    workload *job = workload_create(emu, 1000, pageable);
    ist_pipeline_options options = {.threads = 1, .max_chunk_items = 100};
    ist_stream *others[8];
    for (size_t i = 0; i < ISTI_LENGTH(others); i++) {
        CHECK_OK(ist_pipeline_run(emu, job->arrays, WORKLOAD_ARRAYS, job->count, note_stream, job, &options));
        others[i] = new_stream(emu);
    }
    CHECK_EQUAL(stream_count, 2);
    for (size_t i = 0; i < ISTI_LENGTH(others); i++)
        ist_stream_release(others[i]);
    workload_release(job);
}

static size_t extra_scratch_bytes;

static ist_status use_more_scratch(void *context, const ist_chunk *chunk) {
    workload *job = context;
    void *extra = allocate(job->scratch, extra_scratch_bytes, chunk->stream);
    ist_status status = workload_queue_chunk(job, chunk);
    ist_deallocate(job->scratch, extra, extra_scratch_bytes, chunk->stream);
    return status;
}

/* A slot has about 100 KB. One thread makes the order of the requests the same each time. */
static void a_repeated_run_asks_the_driver_for_no_memory(void) {
    workload *job = workload_create(emu, 30000, (array_shape[]){{24}, {0}, {1}});
    ist_pipeline_options options = {.threads = 1, .max_chunk_items = 4000};
    for (extra_scratch_bytes = 1000; extra_scratch_bytes < 400000; extra_scratch_bytes *= 2) {
        empty_the_pools();
        uint64_t after_first = 0;
        for (int round = 0; round < 4; round++) {
            CHECK_OK(ist_pipeline_run(emu, job->arrays, WORKLOAD_ARRAYS, job->count, use_more_scratch, job,
                                      &options));
            after_first = round ? after_first : counters_of(emu).allocations;
        }
        CHECK_EQUAL(counters_of(emu).allocations, after_first);
    }
    CHECK(workload_is_done(job));
    workload_release(job);
}

static void data_larger_than_the_device_streams_through(void) {
    static const uint64_t capacities[] = {MIB, 100 * KIB, 8 * KIB};
    for (size_t i = 0; i < ISTI_LENGTH(capacities); i++) {
        empty_the_pools();
        configure((ist_emu_options){.capacity_bytes = capacities[i]});
        workload *job = workload_create(emu, capacities[i] / 3, i == 1 ? mixed : pageable);
        CHECK_OK(workload_run(job, &(ist_pipeline_options){.threads = 4}));
        CHECK(workload_is_done(job));
        workload_release(job);
    }
}

/* These runs begin with one thread and one item in a chunk, so all that they can give up is the second slot.
 */
static void items_that_fit_only_one_at_a_time_stream_through(void) {
    static const size_t sizes[] = {100 * KIB, 2 * MIB};
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        empty_the_pools();
        configure((ist_emu_options){.capacity_bytes = sizes[i] * 3 / 2});
        workload *job = workload_create(emu, 3, (array_shape[]){{sizes[i]}, {0}, {1}});
        CHECK_OK(workload_run(job, &(ist_pipeline_options){.threads = 1, .max_chunk_items = i == 0}));
        CHECK(workload_is_done(job));
        workload_release(job);
    }
}

static void an_item_larger_than_the_device_is_refused(void) {
    empty_the_pools();
    configure((ist_emu_options){.capacity_bytes = 64 * KIB});
    workload *job = workload_create(emu, 10, (array_shape[]){{100000}, {0}, {1}});
    CHECK_FAILS(workload_run(job, NULL), IST_OUT_OF_MEMORY, "even one item at a time: pool(emu:0): no room");
    workload_release(job);
    empty_the_pools();
}

static void a_run_survives_the_failure_of_any_one_allocation(void) {
    for (uint64_t nth = 1, made = 1; nth <= made; nth++) {
        workload *job = workload_create(emu, 24000, pageable);
        uint64_t before = counters_of(emu).allocations;
        configure((ist_emu_options){.seed = nth, .fail_allocation = nth});
        CHECK_OK(workload_run(job, &(ist_pipeline_options){.threads = 2, .max_chunk_items = 3000}));
        made = counters_of(emu).allocations - before;
        CHECK(made >= 2); /* device and pinned memory */
        CHECK(workload_is_done(job));
        workload_release(job);
        empty_the_pools();
    }
}

static void the_failure_of_any_one_copy_ends_the_run_and_leaks_nothing(void) {
    enum {
        CHUNKS = 6,
        COPIES_PER_CHUNK = 4 /* each pinned array one way, and the slot both ways */
    };
    for (uint64_t nth = 1; nth <= CHUNKS * COPIES_PER_CHUNK + 1; nth++) {
        workload *job = workload_create(emu, 100 * CHUNKS, mixed);
        configure((ist_emu_options){.seed = nth, .fail_copy = nth});
        ist_status status = workload_run(job, &(ist_pipeline_options){.threads = 2, .max_chunk_items = 100});
        if (nth <= CHUNKS * COPIES_PER_CHUNK)
            CHECK_FAILS(status, IST_DEVICE_ERROR, "this copy was set to fail");
        else
            CHECK_OK(status);
        workload_release(job);
        empty_the_pools();
    }
}

int main(void) {
    emu = get_device("emu");
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(each_byte_travels_only_the_way_that_its_access_needs);
    RUN(a_repeated_run_uses_the_same_streams);
    RUN(a_repeated_run_asks_the_driver_for_no_memory);
    RUN(data_larger_than_the_device_streams_through);
    RUN(items_that_fit_only_one_at_a_time_stream_through);
    RUN(an_item_larger_than_the_device_is_refused);
    RUN(a_run_survives_the_failure_of_any_one_allocation);
    RUN(the_failure_of_any_one_copy_ends_the_run_and_leaks_nothing);
}
