/* What only the opencl back end does, on a real driver. Each test has a process of its own. */
#include <isthmus/isthmus.h>

#include "device/backends/opencl.h"
#include "scramble.h"

#define WORD sizeof(uint32_t)
#define CHECK_CL(call) CHECK_EQUAL(call, ISTI_CL_SUCCESS)

static const char *name;

/* A caller's own objects, on the same hardware. */
static ocl_device id;
static ocl_context context;

static ocl_queue new_queue(uint64_t properties) {
    ocl_result result = ISTI_CL_SUCCESS;
    ocl_queue queue = isti_opencl.clCreateCommandQueue(context, id, properties, &result);
    CHECK_CL(result);
    return queue;
}

static void create_context(void) {
    ocl_result result = ISTI_CL_SUCCESS;
    id = isti_opencl_device_of(get_device(name))->id;
    context = isti_opencl.clCreateContext(NULL, 1, &id, NULL, NULL, &result);
    CHECK_CL(result);
}

static ist_device *adopt(ocl_queue queue) {
    ist_device *device = NULL;
    CHECK_OK(ist_opencl_adopt(context, id, queue, &device));
    return device;
}

static void an_adopted_context_is_a_device_whose_default_stream_is_the_callers_queue(void) {
    create_context();
    ocl_queue queue = new_queue(0);
    ist_device *device = adopt(queue);
    CHECK(device != get_device(name) && device == get_device(ist_device_name(device)));
    CHECK(adopt(queue) == device && adopt(NULL) == device);
    CHECK(ist_stream_handle(ist_stream_default(device)) == queue);
    CHECK_CL(isti_opencl.clReleaseContext(context));

    ist_resource *pool = NULL;
    void *word = NULL;
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &pool));
    CHECK_OK(ist_allocate(pool, WORD, 0, NULL, &word));
    const isti_opencl_device *inside = isti_opencl_device_of(device);
    uint8_t pattern = 1;
    CHECK_CL((inside->model == ISTI_OPENCL_USM
                  ? inside->usm.clEnqueueMemFillINTEL
                  : isti_opencl.clEnqueueSVMMemFill)(queue, word, &pattern, 1, WORD, 0, NULL, NULL));
    CHECK_CL(isti_opencl.clReleaseCommandQueue(queue));
    scramble(word, 1, 5, ist_stream_default(device));
    CHECK_EQUAL(read_word(word, ist_stream_default(device)), scrambled(0x01010101, 5));
    ist_deallocate(pool, word, WORD, NULL);
    ist_resource_release(pool);
}

static void a_queue_that_cannot_be_a_stream_is_refused(void) {
    create_context();
    ist_device *device = NULL;
    ist_stream *stream = NULL;
    ocl_queue unordered = new_queue(ISTI_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), plain = new_queue(0);
    uint32_t before = 0, after = 0;
    CHECK_OK(isti_opencl_count(&before));
    CHECK_FAILS(ist_opencl_adopt(context, id, unordered, &device), IST_INVALID_ARGUMENT, "in_order");
    CHECK_FAILS(ist_opencl_adopt(context, &id, NULL, &device), IST_INVALID_ARGUMENT,
                "not one of the context's");
    CHECK_FAILS(ist_opencl_adopt(NULL, id, NULL, &device), IST_INVALID_ARGUMENT, "'context' is null");
    CHECK_OK(isti_opencl_count(&after));
    CHECK_EQUAL(after, before);
    device = adopt(NULL);
    CHECK_FAILS(ist_opencl_adopt(context, id, plain, &device), IST_INVALID_ARGUMENT, "borrow this one");
    CHECK_FAILS(ist_stream_borrow(device, unordered, NULL, &stream), IST_INVALID_ARGUMENT, "out of order");
    CHECK_FAILS(ist_stream_borrow(get_device(name), plain, NULL, &stream), IST_INVALID_ARGUMENT,
                "another context");
    CHECK_OK(ist_stream_borrow(device, plain, NULL, &stream));
    ist_stream_release(stream);
}

static void the_callers_usm_is_recognized_and_usable(void) {
    create_context();
    ist_device *device = adopt(NULL);
    const isti_opencl_device *inside = isti_opencl_device_of(device);
    if (inside->model != ISTI_OPENCL_USM) {
        puts("  skipped: the device has no USM");
        return;
    }
    uint32_t *blocks[] = {
        [IST_MEMORY_DEVICE] = inside->usm.clDeviceMemAllocINTEL(context, id, NULL, 2 * WORD, 0, NULL),
        [IST_MEMORY_PINNED] = inside->usm.clHostMemAllocINTEL(context, NULL, 2 * WORD, 0, NULL),
        [IST_MEMORY_MANAGED] = inside->usm.clSharedMemAllocINTEL(context, id, NULL, 2 * WORD, 0, NULL)};
    ist_stream *stream = ist_stream_default(device);
    check_foreign_blocks(blocks, stream);
    CHECK_EQUAL(ist_space_of(&stream).kind, IST_MEMORY_HOST);
}

static void two_contexts_share_only_through_copies_and_events(void) {
    create_context();
    ist_device *ours = get_device(name), *theirs = adopt(NULL);
    uint32_t *here = new_block(ours, IST_MEMORY_DEVICE, WORD),
             *there = new_block(theirs, IST_MEMORY_DEVICE, WORD);
    uint32_t *pinned = new_block(ours, IST_MEMORY_PINNED, WORD);
    ist_stream *first = ist_stream_default(ours), *second = ist_stream_default(theirs);
    ist_event *event = new_event(ours, false);
    void *address = NULL;
    CHECK_FAILS(ist_device_address(theirs, pinned, &address), IST_INVALID_ARGUMENT, "cannot reach");
    write_word(here, 3, first);
    scramble(here, 1, 1000000, first);
    CHECK_OK(ist_copy(here, WORD, first, pinned));
    CHECK_OK(ist_event_record(event, first));
    CHECK_OK(ist_stream_wait_event(second, event));
    CHECK_OK(ist_copy(pinned, WORD, second, there));
    CHECK_EQUAL(read_word(there, second), scrambled(3, 1000000));
    write_word(here, 4, first);
    CHECK_OK(ist_copy(here, WORD, second, there));
    CHECK_EQUAL(read_word(there, second), 4);
    ist_event_release(event);
}

static uint64_t free_bytes_of(ist_device *device) {
    ist_device_info info;
    CHECK_OK(ist_device_describe(device, &info));
    return info.free_bytes;
}

static void more_than_the_device_has_is_refused_before_the_driver_agrees(void) {
    ist_device *device = get_device(name);
    isti_opencl_device_of(device)->memory_bytes = 3000;
    void *block = new_block(device, IST_MEMORY_DEVICE, 2000), *refused = NULL;
    CHECK_EQUAL(free_bytes_of(device), 1000);
    CHECK_FAILS(isti_raw_allocate((ist_space){device, IST_MEMORY_DEVICE}, 1001, &refused), IST_OUT_OF_MEMORY,
                "with 2000 of 3000 held");
    free_block(block, 2000);
    CHECK_EQUAL(free_bytes_of(device), 3000);
}

static void coarse_svm_copies_through_pinned_memory_and_says_what_it_lacks(void) {
    setenv("ISTHMUS_OPENCL_MEMORY", "coarse", 1);
    ist_device *device = get_device(name);
    ist_stream *stream = ist_stream_default(device);
    uint32_t *word = new_block(device, IST_MEMORY_DEVICE, WORD),
             *pinned = new_block(device, IST_MEMORY_PINNED, WORD);
    *pinned = 9;
    CHECK_OK(ist_copy(pinned, WORD, stream, word));
    scramble(word, 1, 1, stream);
    CHECK_OK(ist_copy(word, WORD, stream, pinned));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_EQUAL(*pinned, scrambled(9, 1));
    CHECK_OK(ist_fill(2, WORD, stream, pinned));
    CHECK_EQUAL(read_word(pinned, stream), 0x02020202);
    void *refused = NULL;
    CHECK(!has_kind(device, IST_MEMORY_PINNED) && !has_kind(device, IST_MEMORY_MANAGED));
    CHECK_FAILS(ist_device_address(device, pinned, &refused), IST_UNAVAILABLE, "only coarse-grained SVM");
    CHECK_FAILS(isti_raw_allocate((ist_space){device, IST_MEMORY_MANAGED}, WORD, &refused), IST_UNAVAILABLE,
                "has no managed memory");
    free_block(pinned, WORD);
}

static void a_device_with_fine_svm_has_every_kind(void) {
    unsetenv("ISTHMUS_OPENCL_MEMORY");
    ist_device *device = get_device(name);
    bool is_fine = isti_opencl_number(isti_opencl_device_of(device)->id, ISTI_CL_DEVICE_SVM_CAPABILITIES) &
                   ISTI_CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    CHECK(!is_fine || (has_kind(device, IST_MEMORY_PINNED) && has_kind(device, IST_MEMORY_MANAGED)));
}

static void a_kernel_may_have_the_name_of_a_built_in_function(void) {
    ist_module *module = NULL;
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_module_compile(
        get_device(name), "IST_ARGUMENTS(one, (int32_t, x)); IST_KERNEL(step, one, a, i) {}", NULL, &module));
    CHECK_OK(ist_module_find(module, "step", &kernel));
}

static void what_only_the_driver_rejects_is_bad_data_at_the_users_line(void) {
    ist_module *module = NULL;
    const char *source = "IST_ARGUMENTS(one, (IST_SPAN(float), x));\nIST_KERNEL(run, one, a, i) {\n"
                         "    float *unmarked = a.x.data;\n    *unmarked = 1;\n}\n";
    CHECK_FAILS(ist_module_compile(get_device(name), source, &(ist_compile_options){"mine.c"}, &module),
                IST_BAD_DATA, isti_opencl_is_nvidias(get_device(name)) ? "error" : "mine.c:3");
    CHECK(strstr(ist_compile_log(), "address space"));
}

static const char *wanted_reason;
static int reasons_seen;

static void look_for_reason(void *unused, const char *listed, ist_device *device, const char *reason) {
    (void)unused;
    reasons_seen += strcmp(listed, "opencl:0") == 0 && !device && strstr(reason, wanted_reason);
}

static void the_device_is_listed_with_the_reason(void) {
    ist_device *device = NULL;
    CHECK_FAILS(ist_device_get("opencl", &device), IST_UNAVAILABLE, wanted_reason);
    ist_device_enumerate(look_for_reason, NULL);
    CHECK_EQUAL(reasons_seen, 1);
}

static void check_lack(const char *extension, uint32_t property, const char *reason) {
    char number[16];
    snprintf(number, sizeof number, "%u", property);
    setenv("LACKING_OPENCL", extension ? extension : number, 1);
    wanted_reason = reason;
    RUN_ALONE(the_device_is_listed_with_the_reason);
}

static void a_driver_without_variadic_macros_gets_them_expanded(void) {
    setenv("LACKING_OPENCL", "variadics", 1);
    CHECK_OK(ist_device_probe(get_device(name)));
}

static void no_loader_is_a_reason(void) {
    ist_device *device = NULL;
    setenv("ISTHMUS_OPENCL", "libnothing.so", 1);
    CHECK_FAILS(ist_device_get("opencl", &device), IST_UNAVAILABLE, "no OpenCL loader was found");
}

static void no_driver_is_a_reason(void) {
    ist_device *device = NULL;
    setenv("OCL_ICD_VENDORS", "/dev/null", 1);
    unsetenv("OCL_ICD_FILENAMES");
    CHECK_FAILS(ist_device_get("opencl", &device), IST_UNAVAILABLE, "finds no driver");
}

static void auto_never_means_a_cpu_behind_opencl(void) {
    unsetenv("ISTHMUS_DEVICE");
    ist_device *device = get_device(name);
    bool is_gpu =
        isti_opencl_number(isti_opencl_device_of(device)->id, ISTI_CL_DEVICE_TYPE) & ISTI_CL_DEVICE_TYPE_GPU;
    CHECK(is_gpu || get_device("auto") != device);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    name = argv[1];
    setenv("ISTHMUS_CACHE", "off", 1);
    RUN_ALONE(an_adopted_context_is_a_device_whose_default_stream_is_the_callers_queue);
    RUN_ALONE(a_queue_that_cannot_be_a_stream_is_refused);
    RUN_ALONE(the_callers_usm_is_recognized_and_usable);
    RUN_ALONE(two_contexts_share_only_through_copies_and_events);
    RUN_ALONE(more_than_the_device_has_is_refused_before_the_driver_agrees);
    RUN_ALONE(coarse_svm_copies_through_pinned_memory_and_says_what_it_lacks);
    RUN_ALONE(a_device_with_fine_svm_has_every_kind);
    RUN_ALONE(a_kernel_may_have_the_name_of_a_built_in_function);
    RUN_ALONE(what_only_the_driver_rejects_is_bad_data_at_the_users_line);
    RUN_ALONE(no_loader_is_a_reason);
    RUN_ALONE(no_driver_is_a_reason);
    RUN_ALONE(auto_never_means_a_cpu_behind_opencl);
#ifdef LACKING_LOADER
    setenv("ISTHMUS_OPENCL", LACKING_LOADER, 1);
    RUN_ALONE(a_driver_without_variadic_macros_gets_them_expanded);
    check_lack("cl_khr_fp64", 0, "lacks float64");
    check_lack("cl_khr_int64_extended_atomics", 0, "lacks 64-bit atomics");
    check_lack(NULL, ISTI_CL_DEVICE_SINGLE_FP_CONFIG, "lacks subnormal float32");
    check_lack(NULL, ISTI_CL_DEVICE_COMPILER_AVAILABLE, "lacks a working driver with a compiler");
    setenv("ISTHMUS_OPENCL_MEMORY", "coarse", 1);
    check_lack(NULL, ISTI_CL_DEVICE_SVM_CAPABILITIES, "lacks the memory 'coarse'");
#else
    (void)check_lack, (void)a_driver_without_variadic_macros_gets_them_expanded;
    puts("skipped: the tests of missing features, since the build found no loader to wrap");
#endif
    return 0;
}
