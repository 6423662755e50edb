/* Modules and launches. The argument names the device. */
#include "base/internal.h"
#include "cancelling.h"
#include "device/fixtures.h"
#include "launch_kernels.h"

#include <pthread.h>

#define WORD_COUNT 70000
#define THREAD_COUNT 16

IST_DECLARE_PROGRAM(launch_test_program);
IST_DECLARE_PROGRAM(second_test_program);

static ist_device *device;
static ist_stream *stream; /* the default one */
static uint32_t *words;    /* in device memory */
static uint32_t found[WORD_COUNT];

static void clear(void) {
    CHECK_OK(isti_raw_fill(0, sizeof found, stream, words));
}

static void download(void) {
    CHECK_OK(isti_raw_copy(words, sizeof found, stream, found));
}

static void check_marked(uint64_t count, uint32_t mark) {
    download();
    for (uint64_t i = 0; i < WORD_COUNT; i++)
        CHECK_EQUAL(found[i], i < count ? mark : 0);
}

static ist_status launch_mark(const ist_program *program, uint64_t count, uint64_t first_marked,
                              ist_launch_options options) {
    mark_arguments arguments = {3, words, first_marked};
    return ist_launch(get_kernel(device, program, "mark"), count, IST_TYPED(mark_arguments, &arguments),
                      &options, NULL);
}

static void *load_and_mark(void *unused) {
    CHECK_OK(launch_mark(launch_test_program(), 100, 0, (ist_launch_options){0}));
    return unused;
}

static void threads_may_race_to_load_and_launch(void) {
    pthread_t threads[THREAD_COUNT];
    clear();
    for (size_t i = 0; i < THREAD_COUNT; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, load_and_mark, NULL), 0);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    check_marked(100, 3 * THREAD_COUNT);
}

static void every_item_runs_once_and_no_other(void) {
    static const uint64_t counts[] = {0, 1, 127, 128, 129, 65537};
    const ist_launch_options options[] = {{0},
                                          {.block_size = 1, .threads = 1},
                                          {.block_size = 33, .threads = 3},
                                          {.block_size = is_of_backend(device, "opencl") ? 256 : 1024}};
    for (size_t c = 0; c < ISTI_LENGTH(counts); c++)
        for (size_t o = 0; o < ISTI_LENGTH(options); o++) {
            clear();
            CHECK_OK(launch_mark(launch_test_program(), counts[c], 0, options[o]));
            check_marked(counts[c], 3);
        }
}

static void items_count_past_32_bits(void) {
    if (strncmp(ist_device_name(device), "cuda", 4) != 0) {
        puts("  skipped: four billion items take too long on the host");
        return;
    }
    const uint64_t first_marked = ((uint64_t)1 << 32) - 500;
    clear();
    CHECK_OK(launch_mark(launch_test_program(), first_marked + 1001, first_marked, (ist_launch_options){0}));
    check_marked(1001, 3);
}

static void the_largest_arguments_are_copied_before_the_launch_returns(void) {
    static table_arguments arguments;
    CHECK_EQUAL(sizeof arguments, IST_ARGUMENTS_MAX_BYTES);
    arguments.words = words;
    for (uint32_t i = 0; i < TABLE_LENGTH; i++)
        arguments.table[i] = 7 * i;
    ist_kernel *kernel = get_kernel(device, launch_test_program(), "copy_table");
    CHECK_OK(ist_launch(kernel, TABLE_LENGTH, IST_TYPED(table_arguments, &arguments), NULL, NULL));
    memset(&arguments, 0, sizeof arguments);
    download();
    for (uint32_t i = 0; i < TABLE_LENGTH; i++)
        CHECK_EQUAL(found[i], 7 * i);
}

static void two_programs_may_have_kernels_of_one_name(void) {
    clear();
    CHECK_OK(launch_mark(second_test_program(), 10, 0, (ist_launch_options){0}));
    CHECK_OK(launch_mark(launch_test_program(), 10, 0, (ist_launch_options){0}));
    check_marked(10, 3003);
}

static void a_launch_outlives_the_release_of_its_module(void) {
    ist_module *module = NULL;
    ist_kernel *kernel = NULL;
    mark_arguments arguments = {5, words, 0};
    clear();
    CHECK_OK(ist_module_load(device, launch_test_program(), &module));
    CHECK_OK(ist_module_find(module, "mark", &kernel));
    CHECK_OK(ist_launch(kernel, 10, IST_TYPED(mark_arguments, &arguments), NULL, NULL));
    ist_module_release(module);
    check_marked(10, 5);
}

static void an_unknown_kernel_is_refused_with_the_choices(void) {
    ist_module *module = NULL;
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_module_load(device, second_test_program(), &module));
    CHECK_FAILS(ist_module_find(module, "copy_table", &kernel), IST_INVALID_ARGUMENT,
                "program 'second_test_program' has no kernel 'copy_table'; it has mark");
    ist_module_release(module);
}

static void a_malformed_launch_is_refused_and_runs_nothing(void) {
    ist_kernel *kernel = get_kernel(device, launch_test_program(), "mark");
    mark_arguments arguments = {1, words, 0};
    ist_stream *foreign = ist_stream_default(get_device("emu:1"));
    clear();
    CHECK_FAILS(ist_launch(kernel, 1, IST_TYPE(table_arguments), &arguments, NULL, NULL),
                IST_INVALID_ARGUMENT, "expected mark_arguments, not table_arguments");
    CHECK_FAILS(ist_launch(kernel, 1, IST_TYPE(mark_arguments), NULL, NULL, NULL), IST_INVALID_ARGUMENT,
                "is null");
    CHECK_FAILS(ist_launch(kernel, 1, IST_TYPED(mark_arguments, &arguments), NULL, foreign),
                IST_INVALID_ARGUMENT, "belongs to emu:1");
    CHECK_FAILS(launch_mark(launch_test_program(), 1, 0, (ist_launch_options){.block_size = 1025}),
                IST_INVALID_ARGUMENT,
                is_of_backend(device, "opencl") ? "items on opencl" : "at most 1024 items");
    CHECK_FAILS(launch_mark(launch_test_program(), 1, 0, (ist_launch_options){.reserved = {1}}),
                IST_INVALID_ARGUMENT, "reserved word 0");
    check_marked(0, 0);
}

static ist_status mark_watched(canceller *c) {
    clear();
    ist_status status =
        launch_mark(launch_test_program(), 1000, 0, (ist_launch_options){0, 1, cancel_on_cue, c});
    if (status == IST_OK || c->done < 999) /* the count stays below the total until the end */
        check_marked(status == IST_OK ? 1000 : c->done, 3);
    return status;
}

static void only_the_cpu_reports_progress_and_it_stops_when_told(void) {
    if (device == ist_device_cpu()) {
        CHECK_EQUAL(cancel_at_each_call(mark_watched), 1000);
        return;
    }
    canceller c = {pthread_self(), 1};
    CHECK_OK(mark_watched(&c));
    CHECK_EQUAL(c.calls, 0);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    stream = ist_stream_default(device);
    words = new_block(device, IST_MEMORY_DEVICE, sizeof found);
    RUN(threads_may_race_to_load_and_launch);
    RUN(every_item_runs_once_and_no_other);
    RUN(only_the_cpu_reports_progress_and_it_stops_when_told);
    RUN(items_count_past_32_bits);
    RUN(the_largest_arguments_are_copied_before_the_launch_returns);
    RUN(two_programs_may_have_kernels_of_one_name);
    RUN(a_launch_outlives_the_release_of_its_module);
    RUN(an_unknown_kernel_is_refused_with_the_choices);
    RUN(a_malformed_launch_is_refused_and_runs_nothing);
    free_block(words, sizeof found);
    return 0;
}
