/* What the CUDA back end makes of drivers that are absent, broken or unusual. Each test has a process of its
 * own, and loads a libcuda.so.1 there first, which the library then finds by that name. */
#include <isthmus/isthmus.h>
#include <isthmus/program.h>

#include "device/backends/cuda_driver.h"
#include "device/capture.h"
#include "device/range.h"
#include "fake_cuda.h"
#include "scramble.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#define LISTING_BYTES 2048

static void *load_driver(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library != NULL);
    return library;
}

static fake_cuda_controls *load_fake(void) {
    return dlsym(load_driver(FAKE_DRIVER), "fake_cuda");
}

/* The fake never reads an image, so these tests also run in a build without a compiler for GPUs. */
static const ist_program *program_with_image(const char *image) {
    static ist_program program;
    program = *device_test_program();
    program.cuda_image = image;
    return &program;
}

static void add_to_listing(void *context, const char *name, ist_device *device, const char *reason) {
    char *listing = context;
    size_t length = strlen(listing);
    snprintf(listing + length, LISTING_BYTES - length, "%s=%s;", name, device ? "present" : reason);
}

static const char *listing(void) {
    static char text[LISTING_BYTES];
    text[0] = '\0';
    ist_device_enumerate(add_to_listing, text);
    return text;
}

static const char *expected_reason;

static void ask_for_cuda(void) {
    ist_device *device = NULL;
    CHECK_FAILS(ist_device_get("cuda", &device), IST_UNAVAILABLE, expected_reason);
}

static void check_cuda_is_unavailable(const char *reason) {
    expected_reason = reason;
    ask_for_cuda();
    CHECK_EQUAL(status_of_child(ask_for_cuda, _exit), 0);
    CHECK(get_device("auto") == ist_device_cpu());
    CHECK(strstr(listing(), "cpu=present;emu:0=present;cuda="));
    CHECK(strstr(listing(), reason));
    CHECK_EQUAL(ist_space_of(&reason).kind, IST_MEMORY_HOST);
}

static void no_driver_is_a_reason(void) {
    if (dlopen("libcuda.so.1", RTLD_NOW))
        puts("  skipped: this machine has a driver");
    else
        check_cuda_is_unavailable("no NVIDIA driver was found");
}

static void the_toolkits_stub_has_every_symbol_and_is_a_reason(void) {
#ifdef STUB_DRIVER
    load_driver(STUB_DRIVER);
    check_cuda_is_unavailable("the toolkit's stub");
    for (size_t feature = 0; feature < ISTI_CUDA_FEATURE_COUNT; feature++)
        CHECK(isti_cuda_missing[feature] == NULL);
#else
    puts("  skipped: the CUDA toolkit's stub was not found");
#endif
}

static void a_missing_function_is_a_reason(void) {
    load_driver(EMPTY_DRIVER);
    check_cuda_is_unavailable("lacks cuInit; update the NVIDIA driver");
}

static void no_device_is_a_reason(void) {
    load_fake()->init_result = ISTI_CUDA_ERROR_NO_DEVICE;
    check_cuda_is_unavailable("finds no GPU");
}

static void a_count_of_zero_is_the_same_reason(void) {
    load_fake()->device_count = 0;
    check_cuda_is_unavailable("finds no GPU");
}

static void a_fork_after_another_library_used_cuda_is_a_reason(void) {
    load_fake()->init_result = ISTI_CUDA_ERROR_NOT_INITIALIZED;
    check_cuda_is_unavailable("forked child");
}

static void an_error_without_words_gives_its_number(void) {
    load_fake()->init_result = 12345;
    check_cuda_is_unavailable("the driver failed (CUDA error 12345)");
}

static void looking_up_an_address_does_not_start_the_driver(void) {
    fake_cuda_controls *fake = load_fake();
    CHECK_EQUAL(ist_space_of(fake).kind, IST_MEMORY_HOST);
    fake->device_count = 2;
    CHECK(strcmp(ist_device_name(get_device("cuda:1")), "cuda:1") == 0);
}

static void auto_passes_over_a_gpu_that_does_not_open(void) {
    fake_cuda_controls *fake = load_fake();
    fake->device_count = 2;
    fake->context_results[0] = ISTI_CUDA_ERROR_DEVICE_UNAVAILABLE;
    ist_device *device = NULL;
    CHECK_FAILS(ist_device_get("cuda:0", &device), IST_UNAVAILABLE, "reserved by another process");
    CHECK_FAILS(ist_device_get("cuda:2", &device), IST_UNAVAILABLE, "the last such device is cuda:1");
    CHECK(get_device("auto") == get_device("cuda:1"));
    CHECK(strstr(listing(), "(CUDA error 46);cuda:1=present;"));
    fake->context_results[0] = ISTI_CUDA_SUCCESS;
    CHECK(get_device("auto") == get_device("cuda:0"));
}

static void a_reset_of_the_device_is_named(void) {
    ist_device *device = NULL;
    load_fake()->context_results[0] = ISTI_CUDA_ERROR_CONTEXT_IS_DESTROYED;
    CHECK_FAILS(ist_device_get("cuda", &device), IST_UNAVAILABLE, "cudaDeviceReset");
}

static void the_description_is_the_drivers(void) {
    load_fake()->device_count = 2;
    load_fake()->architecture = 86;
    ist_device_info info;
    CHECK_OK(ist_device_describe(get_device("cuda:1"), &info));
    CHECK(strcmp(info.model, "fake 1") == 0);
    CHECK_EQUAL(info.memory_bytes, FAKE_MEMORY_BYTES);
    CHECK_EQUAL(info.compute_units, ISTI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    CHECK_EQUAL(info.architecture, 86);
}

static void managed_memory_past_what_is_free_never_reaches_the_driver(void) {
    fake_cuda_controls *fake = load_fake();
    ist_space space = {get_device("cuda"), IST_MEMORY_MANAGED};
    const size_t quarter = FAKE_MEMORY_BYTES / 4;
    void *used = new_block(space.device, IST_MEMORY_DEVICE, quarter), *refused = NULL;
    void *held = new_block(space.device, space.kind, 2 * quarter);
    CHECK_FAILS(isti_raw_allocate(space, quarter + 1, &refused), IST_OUT_OF_MEMORY,
                "33554432 held and 50331648 free");
    CHECK_EQUAL(fake->managed_allocations, 1);
    free_block(held, 2 * quarter);
    free_block(new_block(space.device, space.kind, 3 * quarter), 3 * quarter);
    free_block(used, quarter);
}

static void a_build_without_gpu_kernels_says_what_to_install(void) {
    load_fake();
    ist_module *module = NULL;
    CHECK_FAILS(ist_module_load(get_device("cuda"), program_with_image(NULL), &module), IST_UNAVAILABLE,
                "install clang");
}

static void a_failed_load_gives_its_reason_and_a_good_one_is_kept(void) {
    fake_cuda_controls *fake = load_fake();
    ist_device *gpu = get_device("cuda");
    const ist_program *program = program_with_image("");
    ist_module *module = NULL;
    fake->load_result = ISTI_CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    CHECK_FAILS(ist_module_load(gpu, program, &module), IST_UNAVAILABLE,
                "line 5; fatal: the driver is older");
    fake->load_result = ISTI_CUDA_SUCCESS;
    fake->find_result = ISTI_CUDA_ERROR_NOT_FOUND;
    CHECK_FAILS(ist_module_load(gpu, program, &module), IST_DEVICE_ERROR, "kernel 'scramble'");
    CHECK_EQUAL(fake->unloads, 1);
    fake->find_result = ISTI_CUDA_SUCCESS;
    for (int i = 0; i < 5; i++) {
        CHECK_OK(ist_module_load(gpu, program, &module));
        ist_module_release(module);
    }
    CHECK_EQUAL(fake->loads, 3);
}

static void a_launch_is_split_only_when_its_count_needs_it(void) {
    fake_cuda_controls *fake = load_fake();
    fake->skips_kernels = true;
    ist_device *gpu = get_device("cuda");
    ist_kernel *kernel = get_kernel(gpu, program_with_image(""), "scramble");
    scramble_arguments arguments = {new_block(gpu, IST_MEMORY_DEVICE, 1), 0};
    const uint64_t ordinary = 1000000001, huge = ((uint64_t)1 << 36) + 5;
    CHECK_OK(ist_launch(kernel, ordinary, IST_TYPED(scramble_arguments, &arguments), NULL, NULL));
    CHECK_EQUAL(fake->launches, 1);
    CHECK_EQUAL(fake->block_size, 256);
    ist_launch_options options = {.block_size = 1};
    CHECK_OK(ist_launch(kernel, huge, IST_TYPED(scramble_arguments, &arguments), &options, NULL));
    CHECK_EQUAL(fake->launched_items, ordinary + huge);
    CHECK_EQUAL(fake->launched_end, huge);
    options.block_size = FAKE_MAX_BLOCK_SIZE + 1;
    CHECK_FAILS(ist_launch(kernel, 1, IST_TYPED(scramble_arguments, &arguments), &options, NULL),
                IST_INVALID_ARGUMENT, "at most 256 items");
}

static void a_grid_gets_the_shared_memory_that_the_card_allows(void) {
    static const ist_program_entry entry = {
        .name = "tiles", .arguments = IST_TYPE(scramble_arguments), .takes_grid = true};
    static ist_module *modules;
    static const ist_program program = {"tiled", &entry, "", &modules};
    /* An old card has nothing to opt in to. */
    static const int card_bytes[] = {0, 99 << 10}, most_bytes[] = {(48 << 10) - 1008, (99 << 10) - 1008};
    fake_cuda_controls *fake = load_fake();
    fake->device_count = 2;
    for (int card = 0; card < 2; card++) {
        fake->block_shared_bytes = card_bytes[card];
        ist_kernel *kernel = get_kernel(get_device(card ? "cuda:1" : "cuda:0"), &program, "tiles");
        scramble_arguments arguments = {0};
        ist_grid grid = {{INT32_MAX, 65535, 2}, {16, 4, 3}, (uint64_t)most_bytes[card]};
        CHECK_OK(ist_launch_grid(kernel, &grid, IST_TYPED(scramble_arguments, &arguments), NULL, NULL));
        const int expected[] = {INT32_MAX, 65535, 2, 16, 4, 3, most_bytes[card]};
        CHECK(memcmp(fake->grid, expected, sizeof expected) == 0);
        grid.shared_bytes++;
        CHECK_FAILS(ist_launch_grid(kernel, &grid, IST_TYPED(scramble_arguments, &arguments), NULL, NULL),
                    IST_INVALID_ARGUMENT, "beside its own 1000");
        grid.block_size[2] = 5;
        CHECK_FAILS(ist_launch_grid(kernel, &grid, IST_TYPED(scramble_arguments, &arguments), NULL, NULL),
                    IST_INVALID_ARGUMENT, "at most 256 threads");
    }
}

IST_ARGUMENTS(separate_arguments, (char, first), (uint32_t, shared_bytes));

/* The fake insists that the second parameter of ist_entry_tiles is the launch's shared size. */
static void cuda_cpp_is_compiled_for_the_card_and_the_driver_and_gets_separate_parameters(void) {
    const char *source = "static_assert(__CUDA_ARCH__ == 860);\n"
                         "extern \"C\" __global__ void ist_entry_tiles(char, unsigned) {}";
    const char *kernels[] = {"::ist_entry_tiles"};
    ist_compile_options options = {.language = IST_LANGUAGE_CUDA, .kernels = kernels, .kernel_count = 1};
    setenv("ISTHMUS_CACHE", "off", 1);
    fake_cuda_controls *fake = load_fake();
    fake->architecture = 86;
    fake->driver_version = 11080;
    ist_device *device = get_device("cuda");
    ist_module *module = NULL;
    CHECK_FAILS(ist_module_compile(device, source, &options, &module), IST_UNAVAILABLE, "driver's CUDA 11");
    fake->driver_version = 15000;
    if (ist_module_precompile(86, source, &options) == IST_UNAVAILABLE) {
        puts("  skipped: there is no NVRTC");
        return;
    }
    CHECK_OK(ist_module_compile(device, source, &options, &module));
    CHECK_OK(ist_module_compile(device, source, &options, &module));
    CHECK_EQUAL(fake->loads, 1);
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_module_find(module, kernels[0], &kernel));
    separate_arguments arguments = {'a', 4096};
    ist_grid grid = {{5, 1, 1}, {32, 1, 1}, 4096};
    CHECK_OK(ist_launch_grid(kernel, &grid, IST_TYPED(separate_arguments, &arguments), NULL, NULL));
    CHECK_EQUAL(fake->grid[0], 5);
    CHECK_FAILS(ist_launch(kernel, 1, IST_TYPED(separate_arguments, &arguments), NULL, NULL),
                IST_INVALID_ARGUMENT, "use ist_launch_grid");
}

static void a_mapping_grants_access_once_and_a_failed_one_leaves_nothing(void) {
    fake_cuda_controls *fake = load_fake();
    isti_range range = {.space = {get_device("cuda"), IST_MEMORY_DEVICE}, .bytes = FAKE_MEMORY_BYTES};
    const size_t eighth = FAKE_MEMORY_BYTES / 8;
    void *used = new_block(range.space.device, IST_MEMORY_DEVICE, eighth);
    CHECK_OK(isti_range_reserve(&range));
    CHECK_OK(isti_range_map(&range, range.start, 2 * eighth, eighth));
    CHECK_EQUAL(fake->access_grants, 1);
    char *rest = range.start + 2 * eighth;
    CHECK_FAILS(isti_range_map(&range, rest, 6 * eighth, eighth), IST_OUT_OF_MEMORY,
                "41943040 of 67108864 free");
    fake->access_result = ISTI_CUDA_ERROR_OUT_OF_MEMORY;
    CHECK_FAILS(isti_range_map(&range, rest, 3 * eighth, 2 * eighth), IST_OUT_OF_MEMORY, "cannot allocate");
    CHECK_EQUAL(fake->device_bytes, 3 * eighth);
    CHECK_EQUAL(fake->open_allocations, 0);
    free_block(used, eighth);
    fake->lacking_attribute = ISTI_CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;
    CHECK_EQUAL(isti_range_granule(range.space, false), 0);
}

static void an_old_driver_works_and_says_what_it_lacks(void) {
    load_driver(OLD_DRIVER);
    ist_device *gpu = get_device("cuda");
    ist_stream *stream = new_stream(gpu);
    CHECK_EQUAL(isti_range_granule((ist_space){gpu, IST_MEMORY_DEVICE}, false), 0);
    CHECK_FAILS(ist_stream_begin_capture(stream), IST_UNAVAILABLE, "lacks cuGraphLaunch; update");
    ist_resource *pool = NULL;
    CHECK_FAILS(ist_driver_pool_create(gpu, NULL, &pool), IST_UNAVAILABLE, "lacks cuMemPoolTrimTo; update");
    CHECK_OK(ist_stream_wait(stream));
    ist_stream_release(stream);
}

static void a_stream_of_another_gpu_cannot_be_borrowed(void) {
    load_fake()->device_count = 2;
    ist_stream *owner = new_stream(get_device("cuda:1")), *borrowed = NULL;
    CHECK_FAILS(ist_stream_borrow(get_device("cuda:0"), ist_stream_handle(owner), NULL, &borrowed),
                IST_INVALID_ARGUMENT, "belongs to cuda:1");
    ist_stream_release(owner);
}

static void work_on_an_own_stream_pays_nothing_for_captures(void) {
    fake_cuda_controls *fake = load_fake();
    ist_device *gpu = get_device("cuda");
    ist_kernel *kernel = get_kernel(gpu, program_with_image(""), "scramble");
    ist_stream *stream = new_stream(gpu);
    ist_event *event = new_event(gpu, false);
    scramble_arguments arguments = {new_block(gpu, IST_MEMORY_DEVICE, 8), 0};
    uint64_t exchanges = fake->mode_exchanges;
    CHECK_OK(isti_raw_fill(0, 8, stream, arguments.values));
    CHECK_OK(ist_launch(kernel, 1, IST_TYPED(scramble_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(arguments.values, 4, stream, arguments.values + 1));
    CHECK_OK(ist_event_record(event, stream));
    CHECK_OK(ist_stream_wait_event(stream, event));
    CHECK(isti_stream_can_record(stream));
    CHECK_EQUAL(fake->mode_exchanges, exchanges);
    CHECK_EQUAL(fake->capture_queries, 0);
    ist_event_release(event);
    ist_stream_release(stream);
}

static void must_not_run(void *context, bool may_call_driver) {
    CHECK(context && may_call_driver);
}

static void a_callback_that_could_not_be_attached_never_runs(void) {
    load_fake()->retain_result = ISTI_CUDA_ERROR_OUT_OF_MEMORY;
    ist_stream *owner = new_stream(get_device("cuda")), *borrowed = NULL;
    cu_context context = NULL;
    cu_graph graph = NULL;
    CHECK_OK(ist_stream_borrow(owner->device, owner->handle, NULL, &borrowed));
    isti_cuda.cuDevicePrimaryCtxRetain(&context, 0);
    isti_cuda.cuCtxPushCurrent_v2(context);
    isti_cuda.cuStreamBeginCapture_v2(owner->handle, ISTI_CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_FAILS(isti_capture_on_release(borrowed, must_not_run, NULL), IST_OUT_OF_MEMORY,
                "attach a callback");
    isti_cuda.cuStreamEndCapture(owner->handle, &graph);
    isti_cuda.cuGraphDestroy(graph);
    ist_stream_release(borrowed);
    ist_stream_release(owner);
}

static void a_gpu_without_pools_or_migration_says_so(void) {
    fake_cuda_controls *fake = load_fake();
    ist_resource *resource = NULL;
    fake->lacking_attribute = ISTI_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
    CHECK_FAILS(ist_resource_parse("driver_pool(cuda)", &resource), IST_UNAVAILABLE, "use pool(cuda:0)");
    fake->lacking_attribute = ISTI_CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
    CHECK_FAILS(ist_resource_parse("managed(cuda, prefetch=host)", &resource), IST_UNAVAILABLE, "on demand");
    CHECK_OK(ist_resource_parse("managed(cuda)", &resource));
    ist_resource_release(resource);
}

static void the_device_address_of_pinned_memory_is_the_drivers(void) {
    load_fake()->device_address_offset = 64;
    ist_device *gpu = get_device("cuda");
    char *pinned = new_block(gpu, IST_MEMORY_PINNED, 128);
    void *address = NULL;
    CHECK_OK(ist_device_address(gpu, pinned + 1, &address));
    CHECK(address == pinned + 65);
    CHECK_OK(ist_fill(7, 1, NULL, pinned));
    CHECK_EQUAL(pinned[64], 7);
}

static void a_block_freed_in_a_ruined_capture_is_not_reused(void) {
    fake_cuda_controls *fake = load_fake();
    static ist_resource *pool;
    void *block = NULL, *next = NULL;
    ist_graph *graph = NULL;
    ist_stream *owner = new_stream(get_device("cuda"));
    ist_stream *borrowed = borrow_stream(owner->device, owner->handle, false);
    CHECK_OK(ist_resource_parse("pool(cuda)", &pool));
    CHECK_OK(ist_allocate(pool, 1, 0, borrowed, &block));
    CHECK_OK(ist_stream_begin_capture(owner));
    fake->captures_are_ruined = true;
    CHECK_FAILS(ist_allocate(pool, 1, 0, borrowed, &next), IST_INVALID_ARGUMENT, "ruined by an earlier call");
    ist_deallocate(pool, block, 1, borrowed);
    CHECK_OK(ist_stream_end_capture(owner, &graph));
    ist_graph_release(graph);
    CHECK_OK(ist_allocate(pool, 1, 0, borrowed, &next));
    CHECK(next != block);
    ist_stream_release(borrowed);
    ist_stream_release(owner);
}

static atomic_bool is_in_a_wait;

static void dawdle_in_the_driver(void) {
    is_in_a_wait = true;
    usleep(100000);
}

static void *wait_until_refused(void *stream) {
    ist_status status = IST_OK;
    while (status == IST_OK)
        status = ist_stream_wait(stream);
    CHECK_FAILS(status, IST_UNAVAILABLE, "begun to exit");
    return NULL;
}

static pthread_t waiter;

static void join_the_waiter(void) {
    CHECK_EQUAL(pthread_join(waiter, NULL), 0);
}

/* The fake ends the process if a call goes on after its exit handler. */
static void the_exit_waits_for_a_call_that_is_in_the_driver(void) {
    CHECK_EQUAL(atexit(join_the_waiter), 0);
    load_fake()->in_a_wait = dawdle_in_the_driver;
    CHECK_EQUAL(pthread_create(&waiter, NULL, wait_until_refused, ist_stream_default(get_device("cuda"))), 0);
    while (!is_in_a_wait)
        usleep(100);
}

int main(void) {
    unsetenv("ISTHMUS_DEVICE");
    RUN_ALONE(no_driver_is_a_reason);
    RUN_ALONE(the_toolkits_stub_has_every_symbol_and_is_a_reason);
    RUN_ALONE(a_missing_function_is_a_reason);
    RUN_ALONE(no_device_is_a_reason);
    RUN_ALONE(a_count_of_zero_is_the_same_reason);
    RUN_ALONE(a_fork_after_another_library_used_cuda_is_a_reason);
    RUN_ALONE(an_error_without_words_gives_its_number);
    RUN_ALONE(looking_up_an_address_does_not_start_the_driver);
    RUN_ALONE(auto_passes_over_a_gpu_that_does_not_open);
    RUN_ALONE(a_reset_of_the_device_is_named);
    RUN_ALONE(the_description_is_the_drivers);
    RUN_ALONE(managed_memory_past_what_is_free_never_reaches_the_driver);
    RUN_ALONE(a_build_without_gpu_kernels_says_what_to_install);
    RUN_ALONE(a_failed_load_gives_its_reason_and_a_good_one_is_kept);
    RUN_ALONE(a_launch_is_split_only_when_its_count_needs_it);
    RUN_ALONE(a_grid_gets_the_shared_memory_that_the_card_allows);
    RUN_ALONE(cuda_cpp_is_compiled_for_the_card_and_the_driver_and_gets_separate_parameters);
    RUN_ALONE(a_mapping_grants_access_once_and_a_failed_one_leaves_nothing);
    RUN_ALONE(an_old_driver_works_and_says_what_it_lacks);
    RUN_ALONE(a_stream_of_another_gpu_cannot_be_borrowed);
    RUN_ALONE(work_on_an_own_stream_pays_nothing_for_captures);
    RUN_ALONE(a_callback_that_could_not_be_attached_never_runs);
    RUN_ALONE(a_gpu_without_pools_or_migration_says_so);
    RUN_ALONE(the_device_address_of_pinned_memory_is_the_drivers);
    RUN_ALONE(a_block_freed_in_a_ruined_capture_is_not_reused);
    RUN_ALONE(the_exit_waits_for_a_call_that_is_in_the_driver);
    return 0;
}
