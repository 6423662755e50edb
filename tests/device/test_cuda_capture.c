/* Captures that a user begins through CUDA itself, in the strictest mode. The argument names the device. */
#include <isthmus/isthmus.h>

#include "device/backends/cuda_driver.h"
#include "device/capture.h"
#include "device/ledger.h"
#include "device/range.h"
#include "scramble.h"

#include <semaphore.h>

#define WORD sizeof(uint32_t)
#define CHECK_CUDA(call) CHECK_EQUAL(isti_cuda.call, ISTI_CUDA_SUCCESS)

static ist_device *device;
static uint32_t *word;
static cu_stream handle;
static ist_stream *borrowed, *own;

static void begin_capture(unsigned stream_flags) {
    write_word(word, 1, own);
    CHECK_OK(ist_stream_wait(own));
    CHECK_CUDA(cuStreamCreate(&handle, stream_flags));
    CHECK_CUDA(cuStreamBeginCapture_v2(handle, ISTI_CU_STREAM_CAPTURE_MODE_GLOBAL));
    borrowed = borrow_stream(device, handle, false);
    CHECK(ist_stream_is_capturing(borrowed));
}

static cu_executable end_capture(void) {
    cu_graph graph = NULL;
    cu_executable executable = NULL;
    CHECK_CUDA(cuStreamEndCapture(handle, &graph));
    CHECK_CUDA(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK_CUDA(cuGraphDestroy(graph));
    return executable;
}

static void check_result_and_destroy(cu_executable executable, uint32_t rounds) {
    CHECK_CUDA(cuGraphLaunch(executable, handle));
    CHECK_EQUAL(read_word(word, borrowed), scrambled(1, rounds));
    CHECK_CUDA(cuGraphExecDestroy(executable));
    ist_stream_release(borrowed);
    CHECK_CUDA(cuStreamDestroy_v2(handle));
}

/* Runs `meanwhile` in the middle of a capture. */
static void check_capture_survives(void (*meanwhile)(void)) {
    begin_capture(ISTI_CU_STREAM_NON_BLOCKING);
    scramble(word, 1, 1, borrowed);
    meanwhile();
    scramble(word, 1, 1, borrowed);
    check_result_and_destroy(end_capture(), 2);
}

static void use_other_streams(void) {
    ist_device_info info;
    bool finished = false;
    ist_stream *stream = new_stream(device);
    ist_event *event = new_event(device, false);
    CHECK_OK(ist_device_describe(device, &info));
    CHECK_EQUAL(read_word(word, stream), 1);
    CHECK_OK(ist_event_record(event, stream));
    CHECK_OK(ist_event_query(event, &finished));
    CHECK_OK(ist_event_wait(event));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    ist_event_release(event);
    ist_stream_release(stream);
}

static void it_survives_loading_kernels_and_using_other_streams(void) {
    check_capture_survives(use_other_streams);
}

static void map_and_unmap(void) {
    isti_range range = {.space = {device, IST_MEMORY_DEVICE}};
    range.bytes = isti_range_granule(range.space, false);
    CHECK_OK(isti_range_reserve(&range));
    CHECK_OK(isti_range_map(&range, range.start, range.bytes, range.bytes));
    isti_range_unmap(&range, range.start, range.bytes);
    isti_range_release(&range);
}

static void it_survives_mapping_and_unmapping(void) {
    check_capture_survives(map_and_unmap);
}

static void allocate_and_free(void) {
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind++)
        free_block(new_block(device, kind, WORD), WORD);
}

static void it_survives_allocating_and_freeing(void) {
    check_capture_survives(allocate_and_free);
}

static void use_a_drivers_pool(void) {
    ist_resource *pool = NULL;
    void *block = NULL;
    CHECK_OK(ist_driver_pool_create(device, NULL, &pool));
    CHECK_OK(ist_allocate(pool, WORD, 0, own, &block));
    ist_deallocate(pool, block, WORD, own);
    CHECK_OK(ist_resource_trim(pool, 0));
    ist_resource_release(pool);
}

static void it_survives_using_a_drivers_pool(void) {
    check_capture_survives(use_a_drivers_pool);
}

static void a_drivers_pool_postpones_frees_on_the_unusable_default_stream(void) {
    ist_resource *pool = NULL;
    ist_resource_stats stats;
    void *block = NULL, *refused = NULL;
    CHECK_OK(ist_driver_pool_create(device, NULL, &pool));
    CHECK_OK(ist_allocate(pool, WORD, 0, NULL, &block));
    begin_capture(0);
    scramble(word, 1, 1, borrowed);
    CHECK_FAILS(ist_allocate(pool, WORD, 0, NULL, &refused), IST_INVALID_ARGUMENT, "is capturing");
    ist_deallocate(pool, block, WORD, NULL);
    check_result_and_destroy(end_capture(), 1);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_OK(ist_resource_measure(pool, &stats));
    CHECK_EQUAL(stats.reserved_bytes, 0);
    ist_resource_release(pool);
}

/* Earlier work on the default stream may still use the block, and cannot be waited for. */
static void an_upstream_postpones_frees_on_the_unusable_default_stream(void) {
    ist_resource *upstream = NULL;
    void *block = NULL;
    CHECK_OK(ist_upstream_create((ist_space){device, IST_MEMORY_PINNED}, NULL, &upstream));
    CHECK_OK(ist_allocate(upstream, WORD, 0, NULL, &block));
    begin_capture(0);
    scramble(word, 1, 1, borrowed);
    ist_deallocate(upstream, block, WORD, NULL);
    CHECK_OK(ist_resource_trim(upstream, 0));
    CHECK(isti_ledger_find(block).start == block);
    check_result_and_destroy(end_capture(), 1);
    CHECK_OK(ist_resource_trim(upstream, 0));
    CHECK(isti_ledger_find(block).start == NULL);
    ist_resource_release(upstream);
}

static void *lend(void *block, size_t bytes) {
    (void)bytes;
    return block;
}

static void count_return(void *block, void *memory, size_t bytes) {
    (void)memory, (void)bytes;
    ++*(uint32_t *)block;
}

static void count_misuse(void *count, const char *message) {
    CHECK(strstr(message, "released during a capture") != NULL);
    ++*(int *)count;
}

static void callbacks_postpone_frees_on_the_unusable_default_stream(void) {
    ist_space space = {device, IST_MEMORY_PINNED};
    ist_resource *upstream = NULL, *callbacks = NULL;
    void *memory = NULL, *block = NULL;
    int misuses = 0;
    CHECK_OK(ist_upstream_create(space, NULL, &upstream));
    CHECK_OK(ist_allocate(upstream, WORD, 0, NULL, &memory));
    uint32_t *returns = memset(memory, 0, WORD);
    CHECK_OK(ist_callbacks_create(&(ist_callbacks){lend, count_return, memory, space}, &callbacks));
    CHECK_OK(ist_allocate(callbacks, WORD, 0, NULL, &block));
    begin_capture(0);
    scramble(word, 1, 1, borrowed);
    ist_deallocate(callbacks, block, WORD, NULL);
    CHECK_OK(ist_resource_trim(callbacks, 0));
    CHECK_EQUAL(*returns, 0);
    ist_misuse_set_handler(count_misuse, &misuses);
    ist_resource_release(callbacks);
    ist_misuse_set_handler(NULL, NULL);
    CHECK_EQUAL(misuses, 1);
    check_result_and_destroy(end_capture(), 1);
    ist_resource_release(callbacks);
    CHECK_EQUAL(*returns, 1);
    ist_deallocate(upstream, memory, WORD, NULL);
    ist_resource_release(upstream);
}

static void pinned_caches_leave_the_unusable_default_stream_alone(void) {
    static const char *const specs[] = {"buddy(pinned(cuda), max=256)", "bins(pinned(cuda), max=256)",
                                        "arena(pinned(cuda), max=256)", "contiguous(pinned(cuda), size=256)"};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        ist_resource *cache = NULL;
        void *block = NULL;
        CHECK_OK(ist_resource_parse(specs[i], &cache));
        CHECK_OK(ist_allocate(cache, 256, 0, NULL, &block));
        begin_capture(0);
        scramble(word, 1, 1, borrowed);
        ist_deallocate(cache, block, 256, NULL);
        CHECK_FAILS(ist_allocate(cache, 256, 0, own, &block), IST_OUT_OF_MEMORY, "no room");
        check_result_and_destroy(end_capture(), 1);
        CHECK_OK(ist_allocate(cache, 256, 0, own, &block));
        ist_deallocate(cache, block, 256, own);
        ist_resource_release(cache);
    }
}

static void forbid_release(void *unused, bool may_call_driver) {
    (void)unused, (void)may_call_driver;
    check_failed(__FILE__, __LINE__, "the blocks of a graph that lives were let go");
}

static void a_capture_that_the_owner_ended_keeps_its_blocks(void) {
    ist_graph *graph = NULL;
    write_word(word, 1, own);
    CHECK_OK(ist_stream_wait(own));
    CHECK_CUDA(cuStreamCreate(&handle, ISTI_CU_STREAM_NON_BLOCKING));
    borrowed = borrow_stream(device, handle, true);
    CHECK_OK(ist_stream_begin_capture(borrowed));
    CHECK_OK(isti_capture_on_release(borrowed, forbid_release, NULL));
    scramble(word, 1, 1, borrowed);
    cu_executable executable = end_capture();
    CHECK_FAILS(ist_stream_end_capture(borrowed, &graph), IST_INVALID_ARGUMENT, "other code has ended");
    check_result_and_destroy(executable, 1);
}

static void a_pinned_pool_takes_a_free_on_the_unusable_default_stream(void) {
    ist_resource *pool = NULL;
    ist_resource_stats stats;
    void *block = NULL;
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_PINNED}, &pool));
    CHECK_OK(ist_allocate(pool, WORD, 0, NULL, &block));
    begin_capture(0);
    scramble(word, 1, 1, borrowed);
    ist_deallocate(pool, block, WORD, NULL);
    CHECK_OK(ist_resource_measure(pool, &stats));
    CHECK(stats.largest_free_bytes < stats.reserved_bytes);
    check_result_and_destroy(end_capture(), 1);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_OK(ist_resource_measure(pool, &stats));
    CHECK_EQUAL(stats.reserved_bytes, 0);
    ist_resource_release(pool);
}

static void an_own_stream_joins_it(void) {
    ist_event *event = new_event(device, false);
    begin_capture(ISTI_CU_STREAM_NON_BLOCKING);
    CHECK_OK(ist_event_record(event, borrowed));
    CHECK_OK(ist_stream_wait_event(own, event));
    CHECK(ist_stream_is_capturing(own));
    scramble(word, 1, 3, own);
    CHECK_OK(ist_event_record(event, own));
    CHECK_OK(ist_stream_wait_event(borrowed, event));
    check_result_and_destroy(end_capture(), 3);
    CHECK(!ist_stream_is_capturing(own) && !own->is_watched);
    ist_event_release(event);
}

static void the_default_stream_is_left_alone_while_a_blocking_one_captures(void) {
    ist_stream *standard = ist_stream_default(device);
    begin_capture(0);
    scramble(word, 1, 1, borrowed);
    CHECK(!isti_stream_can_record(standard) && isti_stream_can_record(own));
    CHECK_FAILS(ist_stream_wait(standard), IST_INVALID_ARGUMENT,
                "that the default one waits for is capturing");
    check_result_and_destroy(end_capture(), 1);
    CHECK(isti_stream_can_record(standard));
}

static void post_release(void *semaphore, bool may_call_driver) {
    CHECK(!may_call_driver);
    sem_post(semaphore);
}

static void a_callback_runs_once_the_graphs_last_copy_is_destroyed(void) {
    static sem_t released;
    CHECK_EQUAL(sem_init(&released, 0, 0), 0);
    begin_capture(ISTI_CU_STREAM_NON_BLOCKING);
    scramble(word, 1, 1, borrowed);
    CHECK_OK(isti_capture_on_release(borrowed, post_release, &released));
    cu_executable executable = end_capture();
    CHECK(sem_trywait(&released) != 0);
    check_result_and_destroy(executable, 1);
    /* A driver may notice that a launch is over only at a later call. */
    for (int tries = 0; sem_trywait(&released) != 0; tries++) {
        CHECK(tries < 10000);
        CHECK_OK(ist_device_probe(device));
        usleep(1000);
    }
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    own = new_stream(device);
    word = new_block(device, IST_MEMORY_DEVICE, WORD);
    cu_context primary = NULL;
    CHECK_CUDA(cuDevicePrimaryCtxRetain(&primary, 0));
    CHECK_CUDA(cuCtxPushCurrent_v2(primary));
    RUN(it_survives_loading_kernels_and_using_other_streams);
    RUN(an_own_stream_joins_it);
    RUN(the_default_stream_is_left_alone_while_a_blocking_one_captures);
    RUN(a_callback_runs_once_the_graphs_last_copy_is_destroyed);
    RUN(a_drivers_pool_postpones_frees_on_the_unusable_default_stream);
    RUN(an_upstream_postpones_frees_on_the_unusable_default_stream);
    RUN(callbacks_postpone_frees_on_the_unusable_default_stream);
    RUN(pinned_caches_leave_the_unusable_default_stream_alone);
    RUN(a_capture_that_the_owner_ended_keeps_its_blocks);
    RUN(a_pinned_pool_takes_a_free_on_the_unusable_default_stream);
    RUN(it_survives_using_a_drivers_pool);
    RUN(it_survives_mapping_and_unmapping);
    RUN(it_survives_allocating_and_freeing);
    return 0;
}
