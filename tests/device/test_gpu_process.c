/* A GPU and the process around it: other users of the driver, forks, exit and sticky errors. Each test has a
 * process of its own. The argument names the device. */
#include <isthmus/pool.h>
#include <isthmus/upstream.h>

#include "base/internal.h"
#include "device/backends/cuda_driver.h"
#include "scramble.h"

#include <dlfcn.h>
#include <sys/mman.h>

#define WORD sizeof(uint32_t)

static const char *device_name;
static ist_device *device;
static ist_stream *stream;
static ist_event *event;
static uint32_t *word, *pinned, *managed;
static void *pooled;

static void set_up(void) {
    device = get_device(device_name);
    stream = new_stream(device);
    event = new_event(device, false);
    word = new_block(device, IST_MEMORY_DEVICE, WORD);
    pinned = new_block(device, IST_MEMORY_PINNED, WORD);
    managed = new_block(device, has_kind(device, IST_MEMORY_MANAGED) ? IST_MEMORY_MANAGED : IST_MEMORY_PINNED,
                        WORD);
    write_word(word, 1, stream);
    scramble(word, 1, 1, stream);
    CHECK_OK(ist_event_record(event, stream));
    CHECK_EQUAL(read_word(word, stream), scrambled(1, 1));
}

static void release_all(void) {
    ist_fail(IST_CANCELLED, "an earlier message");
    free_block(word, WORD);
    free_block(pinned, WORD);
    free_block(managed, WORD);
    ist_event_release(event);
    ist_stream_release(stream);
    CHECK(strcmp(ist_last_error(), "an earlier message") == 0);
}

static void check_all_is_refused(ist_status status, const char *words) {
    ist_device *again = NULL;
    void *block = NULL;
    CHECK_FAILS(ist_stream_wait(stream), status, words);
    CHECK_FAILS(ist_event_record(event, stream), status, words);
    CHECK_FAILS(isti_raw_allocate((ist_space){device, IST_MEMORY_DEVICE}, WORD, &block), status, words);
    CHECK_FAILS(isti_raw_copy(word, WORD, stream, &block), status, words);
    CHECK_FAILS(ist_device_probe(device), status, words);
    CHECK_FAILS(ist_device_get(device_name, &again), status, words);
    CHECK_EQUAL(ist_space_of(word).kind, IST_MEMORY_DEVICE);
    CHECK_OK(ist_device_probe(ist_device_cpu()));
}

static cu_context current_context(void) {
    cu_context context = NULL;
    CHECK_EQUAL(isti_cuda.cuCtxGetCurrent(&context), ISTI_CUDA_SUCCESS);
    return context;
}

static cu_context push_primary_context(void) {
    cu_context primary = NULL;
    CHECK_EQUAL(isti_cuda.cuDevicePrimaryCtxRetain(&primary, 0), ISTI_CUDA_SUCCESS);
    CHECK_EQUAL(isti_cuda.cuCtxPushCurrent_v2(primary), ISTI_CUDA_SUCCESS);
    return primary;
}

static cu_context push_private_context(void) {
    cu_result (*create)(cu_context *, unsigned, int) = NULL;
    void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "cuCtxCreate_v2");
    CHECK(address != NULL);
    memcpy(&create, &address, sizeof address);
    cu_context context = NULL;
    CHECK_EQUAL(create(&context, 0, 0), ISTI_CUDA_SUCCESS);
    return context;
}

/* It grows, passes a block between streams, and shrinks. */
static void use_a_pool(void) {
    ist_resource *upstream = NULL, *pool = NULL;
    CHECK_OK(ist_upstream_create((ist_space){device, IST_MEMORY_DEVICE}, NULL, &upstream));
    CHECK_OK(ist_pool_create(upstream, NULL, &pool));
    ist_stream *streams[] = {stream, ist_stream_default(device)};
    for (size_t i = 0; i < ISTI_LENGTH(streams); i++) {
        void *block = NULL;
        CHECK_OK(ist_allocate(pool, WORD, 0, streams[i], &block));
        write_word(block, 7, streams[i]);
        CHECK_EQUAL(read_word(block, streams[i]), 7);
        ist_deallocate(pool, block, WORD, streams[i]);
    }
    CHECK_OK(ist_resource_trim(pool, 0));
    ist_resource_release(pool);
    ist_resource_release(upstream);
}

static void check_context_survives_use(cu_context context) {
    void *refused = NULL;
    set_up();
    CHECK_EQUAL(isti_raw_allocate((ist_space){device, IST_MEMORY_DEVICE}, SIZE_MAX, &refused),
                IST_OUT_OF_MEMORY);
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    use_a_pool();
    release_all();
    CHECK(current_context() == context);
}

static void the_callers_context_is_left_as_it_was(void) {
    check_context_survives_use(NULL);
    check_context_survives_use(push_primary_context());
    check_context_survives_use(push_private_context());
}

static void memory_from_another_library_is_recognized_and_usable(void) {
    set_up();
    cu_address foreign = 0, foreign_managed = 0;
    void *foreign_pinned = NULL;
    cu_context primary = push_primary_context();
    CHECK_EQUAL(isti_cuda.cuMemAlloc_v2(&foreign, 2 * WORD), ISTI_CUDA_SUCCESS);
    CHECK_EQUAL(isti_cuda.cuMemHostAlloc(&foreign_pinned, 2 * WORD, 0), ISTI_CUDA_SUCCESS);
    CHECK_EQUAL(isti_cuda.cuMemAllocManaged(&foreign_managed, 2 * WORD, ISTI_CU_MEM_ATTACH_GLOBAL),
                ISTI_CUDA_SUCCESS);
    CHECK_EQUAL(isti_cuda.cuCtxPopCurrent_v2(&primary), ISTI_CUDA_SUCCESS);
    uint32_t *blocks[] = {[IST_MEMORY_DEVICE] = (uint32_t *)foreign,
                          [IST_MEMORY_PINNED] = foreign_pinned,
                          [IST_MEMORY_MANAGED] = (uint32_t *)foreign_managed};
    check_foreign_blocks(blocks, stream);
    CHECK_EQUAL(ist_space_of(&primary).kind, IST_MEMORY_HOST);
}

static void use_the_parents_gpu(void) {
    check_all_is_refused(IST_UNAVAILABLE, "forked child");
    release_all();
}

static void a_forked_child_is_refused_and_the_parent_goes_on(void) {
    set_up();
    CHECK_EQUAL(status_of_child(use_the_parents_gpu, _exit), 0);
    CHECK_EQUAL(read_word(word, stream), scrambled(1, 1));
}

static void check_pooled_block_is_known(void) {
    CHECK_EQUAL(ist_space_of(pooled).kind, IST_MEMORY_DEVICE);
}

static void a_block_of_the_drivers_pool_is_known_without_the_driver(void) {
    ist_resource *pool = NULL;
    set_up();
    CHECK_OK(ist_driver_pool_create(device, NULL, &pool));
    CHECK_OK(ist_allocate(pool, 256, 0, stream, &pooled));
    CHECK_EQUAL(status_of_child(check_pooled_block_is_known, _exit), 0);
    CHECK_FAILS(isti_raw_fill(0, 257, stream, pooled), IST_INVALID_ARGUMENT, "room for 256 bytes");
    ist_deallocate(pool, pooled, 256, stream);
    ist_resource_release(pool);
}

static void map_at_the_parents_blocks(void) {
    const uint32_t *blocks[] = {word, pinned, managed};
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        size_t offset = (uintptr_t)blocks[i] % page;
        char *fresh = mmap((char *)blocks[i] - offset, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(fresh != MAP_FAILED);
        CHECK_EQUAL(ist_space_of(fresh + offset).kind, IST_MEMORY_HOST);
    }
}

static void a_forked_childs_new_memory_is_never_taken_for_the_parents_blocks(void) {
    set_up();
    CHECK_EQUAL(status_of_child(map_at_the_parents_blocks, _exit), 0);
}

static void exit_is_clean_with_objects_alive_and_work_queued(void) {
    set_up();
    scramble(word, 1, 1000000, stream);
    CHECK(!isti_device_is_gone(device));
}

static void use_the_gpu_while_exiting(void) {
    check_all_is_refused(IST_UNAVAILABLE, "begun to exit");
    release_all();
}

/* A handler from before the driver started runs after the driver's own, as a static destructor would. */
static void an_exit_handler_may_release_objects(void) {
    CHECK_EQUAL(atexit(use_the_gpu_while_exiting), 0);
    set_up();
}

static void a_kernels_fault_is_reported_from_then_on(void) {
    set_up();
    scramble(NULL, 1, 1, stream);
    CHECK_FAILS(ist_stream_wait(stream), IST_DEVICE_ERROR, "illegal memory access");
    check_all_is_refused(IST_DEVICE_ERROR, "unusable until the process restarts");
    ist_device *chosen = NULL;
    unsetenv("ISTHMUS_DEVICE");
    CHECK_OK(ist_device_get("auto", &chosen));
    CHECK(chosen != device);
    release_all();
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device_name = argv[1];
    RUN_ALONE(a_forked_child_is_refused_and_the_parent_goes_on);
    RUN_ALONE(a_forked_childs_new_memory_is_never_taken_for_the_parents_blocks);
    RUN_ALONE(exit_is_clean_with_objects_alive_and_work_queued);
    RUN_ALONE(an_exit_handler_may_release_objects);
    if (strncmp(device_name, "cuda", strlen("cuda")) == 0) {
        RUN_ALONE(the_callers_context_is_left_as_it_was);
        RUN_ALONE(memory_from_another_library_is_recognized_and_usable);
        RUN_ALONE(a_block_of_the_drivers_pool_is_known_without_the_driver);
        RUN_ALONE(a_kernels_fault_is_reported_from_then_on);
    }
    return 0;
}
