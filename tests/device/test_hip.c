/* What the hip back end does that cuda's does not, over the stand-in for HIP. Each test has a process of its
 * own. */
#include <isthmus/graph.h>
#include <isthmus/properties.h>
#include <isthmus/resource.h>

#include "device/backends/hip_runtime.h"
#include "device/backends/symbols.h"
#include "fake_cuda.h"
#include "hip_over_cuda.h"
#include "io/scratch.h"
#include "scramble.h"

#define WORD sizeof(uint32_t)
#define CHECK_HIP(call) CHECK_EQUAL(call, ISTI_CUDA_SUCCESS)

static void a_missing_or_wrong_runtime_is_a_reason(void) {
    ist_device *device = NULL;
    setenv("ISTHMUS_HIP", "libm.so.6", 1);
    CHECK_FAILS(ist_device_get("hip", &device), IST_UNAVAILABLE, "the HIP runtime lacks hipInit");
}

static void an_unknown_release_is_a_reason(void) {
    ist_device *device = NULL;
    setenv("HIP_OVER_CUDA_MAJOR", "8", 1);
    CHECK_FAILS(ist_device_get("hip", &device), IST_UNAVAILABLE,
                "is of HIP 8, and this library knows 5 to 7");
}

/* A small installation of ROCm has only such folders. Another runtime may be on the library path. */
static void the_newest_runtime_is_found_in_a_folder_of_its_release(void) {
    char home[PATH_MAX], wanted[PATH_MAX];
    CHECK(realpath(getenv("ISTHMUS_HIP"), wanted));
    unsetenv("ISTHMUS_HIP");
    enter_scratch_folder();
    CHECK(system("mkdir -p core-7.9/lib core-10.0/lib") == 0 && getcwd(home, sizeof home));
    CHECK(symlink(wanted, "core-10.0/lib/libamdhip64.so.7") == 0);
    CHECK(symlink(FAKE_DRIVER, "core-7.9/lib/libamdhip64.so.7") == 0);
    setenv("ROCM_PATH", home, 1);
    CHECK_OK(isti_hip_open());
    CHECK(strcmp(isti_hip.path, wanted) == 0);
    CHECK(system("rm -r core-7.9 core-10.0") == 0);
    leave_scratch_folder();
}

static void memory_from_another_library_is_recognized(void) {
    ist_device *device = get_device("hip");
    void *blocks[IST_MEMORY_MANAGED + 1] = {&device};
    CHECK_HIP(isti_hip.hipMalloc(&blocks[IST_MEMORY_DEVICE], 2 * WORD));
    CHECK_HIP(isti_hip.hipHostMalloc(&blocks[IST_MEMORY_PINNED], 2 * WORD, 0));
    CHECK_HIP(isti_hip.hipMallocManaged(&blocks[IST_MEMORY_MANAGED], 2 * WORD, ISTI_CU_MEM_ATTACH_GLOBAL));
    for (ist_memory_kind kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++) {
        ist_space space = ist_space_of((char *)blocks[kind] + WORD);
        CHECK(space.device == (kind == IST_MEMORY_HOST ? ist_device_cpu() : device));
        CHECK_EQUAL(space.kind, kind);
    }
    ist_device_properties properties;
    CHECK_OK(ist_device_read_properties(device, &properties));
    CHECK(properties.driver_version[0] == *getenv("HIP_OVER_CUDA_MAJOR") &&
          strcmp(properties.driver_version + 1, ".2") == 0);
}

static void the_callers_last_error_stays_clear(void) {
    ist_device *device = get_device("hip");
    ist_stream *stream = new_stream(device);
    ist_event *event = new_event(device, false);
    uint32_t *word = new_block(device, IST_MEMORY_DEVICE, WORD);
    void *refused = NULL;
    ist_device_info info;
    CHECK_OK(ist_device_describe(device, &info));
    CHECK_FAILS(isti_raw_allocate((ist_space){device, IST_MEMORY_DEVICE}, info.memory_bytes, &refused),
                IST_OUT_OF_MEMORY, "(HIP error 2)");
    write_word(word, 1, stream);
    scramble(word, 1, 1000000, stream);
    CHECK_OK(ist_event_record(event, stream));
    for (bool finished = false; !finished;)
        CHECK_OK(ist_event_query(event, &finished));
    CHECK_HIP(isti_hip.hipGetLastError());
    ist_event_release(event);
    ist_stream_release(stream);
}

static void the_callers_current_device_is_left_as_it_was(void) {
    ist_device *second = NULL;
    fake_cuda_controls *fake = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_cuda");
    if (fake)
        fake->device_count = 2;
    if (ist_device_get("hip:1", &second) != IST_OK) {
        puts("  skipped: there is one GPU");
        return;
    }
    ist_stream *stream = new_stream(second), *refused = NULL;
    int current = -1;
    CHECK_HIP(isti_hip.hipGetDevice(&current));
    CHECK_EQUAL(current, 0);
    CHECK_EQUAL(isti_hip.hipGetStreamDeviceId(ist_stream_handle(stream)), 1);
    CHECK_FAILS(ist_stream_borrow(get_device("hip:0"), ist_stream_handle(stream), NULL, &refused),
                IST_INVALID_ARGUMENT, "belongs to hip:1");
    ist_stream_release(stream);
}

static void a_released_stream_serves_the_next(void) {
    ist_stream *first = new_stream(get_device("hip"));
    void *handle = ist_stream_handle(first);
    ist_stream_release(first);
    ist_stream *second = new_stream(get_device("hip")), *third = new_stream(get_device("hip"));
    CHECK(ist_stream_handle(second) == handle && ist_stream_handle(third) != handle);
    ist_stream_release(second);
    ist_stream_release(third);
}

static void a_borrowed_streams_events_come_from_a_stream_that_never_dies(void) {
    ist_device *device = get_device("hip");
    ist_stream *owner = new_stream(device), *wrapper = borrow_stream(device, ist_stream_handle(owner), false);
    ist_event *event = new_event(device, false);
    uint32_t *word = new_block(device, IST_MEMORY_PINNED, WORD);
    void *relay = wrapper->relay;
    CHECK(relay && relay != ist_stream_handle(owner));
    *word = 1;
    scramble(word, 1, 1000000, wrapper);
    CHECK_OK(ist_event_record(event, wrapper));
    ist_stream_release(wrapper);
    CHECK_OK(ist_event_wait(event));
    CHECK_EQUAL(*word, scrambled(1, 1000000));
    ist_stream *next = new_stream(device);
    CHECK(ist_stream_handle(next) == relay);
    ist_event_release(event);
    ist_stream_release(next);
    ist_stream_release(owner);
}

static void graphs_are_refused_and_so_is_allocating_in_the_callers_capture(void) {
    ist_device *device = get_device("hip");
    __typeof__(hipStreamBeginCapture) *begin = NULL;
    __typeof__(hipStreamEndCapture) *end = NULL;
    __typeof__(hipGraphDestroy) *destroy = NULL;
    isti_symbol symbols[] = {
        {"hipStreamBeginCapture", &begin}, {"hipStreamEndCapture", &end}, {"hipGraphDestroy", &destroy}};
    CHECK(!isti_find_symbols(isti_hip.library, symbols, 3));
    ist_stream *owner = new_stream(device), *wrapper = borrow_stream(device, ist_stream_handle(owner), true);
    CHECK_FAILS(ist_stream_begin_capture(owner), IST_UNAVAILABLE, "hip:0 cannot capture graphs");
    ist_resource *pool = NULL;
    void *block = NULL;
    cu_graph graph = NULL;
    CHECK_OK(ist_resource_parse("pool(hip)", &pool));
    CHECK_HIP(begin(ist_stream_handle(owner), ISTI_CU_STREAM_CAPTURE_MODE_RELAXED));
    CHECK_FAILS(ist_allocate(pool, WORD, 0, wrapper, &block), IST_INVALID_ARGUMENT, "supports no graphs");
    CHECK_HIP(end(ist_stream_handle(owner), &graph));
    CHECK_HIP(destroy(graph));
    CHECK_OK(ist_allocate(pool, WORD, 0, wrapper, &block));
    ist_deallocate(pool, block, WORD, wrapper);
    ist_resource_release(pool);
    ist_stream_release(wrapper);
    ist_stream_release(owner);
}

static int compilations_to_probe(void) {
    CHECK_OK(ist_device_probe(get_device("hip")));
    return *(_Atomic int *)dlsym(isti_hip.library, "hiprtc_compilations");
}

static void the_first_process_compiles(void) {
    CHECK_EQUAL(compilations_to_probe(), 1);
}

static void the_next_finds_the_code_in_the_cache(void) {
    CHECK_EQUAL(compilations_to_probe(), 0);
}

int main(void) {
    char cache[] = "hip-cache-XXXXXX", command[64];
    CHECK(mkdtemp(cache));
    setenv("ISTHMUS_CACHE", cache, 1);
    RUN_ALONE(the_first_process_compiles);
    RUN_ALONE(the_next_finds_the_code_in_the_cache);
    RUN_ALONE(a_missing_or_wrong_runtime_is_a_reason);
    RUN_ALONE(an_unknown_release_is_a_reason);
    RUN_ALONE(the_newest_runtime_is_found_in_a_folder_of_its_release);
    for (char major[] = "5"; *major <= '7'; ++*major) {
        setenv("HIP_OVER_CUDA_MAJOR", major, 1);
        RUN_ALONE(memory_from_another_library_is_recognized);
        RUN_ALONE(the_callers_last_error_stays_clear);
    }
    RUN_ALONE(the_callers_current_device_is_left_as_it_was);
    RUN_ALONE(a_released_stream_serves_the_next);
    RUN_ALONE(a_borrowed_streams_events_come_from_a_stream_that_never_dies);
    RUN_ALONE(graphs_are_refused_and_so_is_allocating_in_the_callers_capture);
    snprintf(command, sizeof command, "rm -r %s", cache);
    return system(command);
}
