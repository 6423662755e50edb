/* Cooperative kernels and ist_launch_grid.  Usage: test_block DEVICE */
#include <isthmus/isthmus.h>

#include "base/checked.h"
#include "base/random.h"
#include "cancelling.h"
#include "device/fixtures.h"
#include "kernel/block_kernels.h"

#define WORDS 32768
#define POISON 0x7ffda5a5

IST_DECLARE_PROGRAM(block_test_program);
IST_DECLARE_PROGRAM(block_mistakes_program);

static uint32_t most_threads; /* many OpenCL drivers allow 256 */
static const uint32_t block_sizes[] = {1, 2, 31, 33, 256, 777, 1024};

static ist_device *device;
static uint32_t in[WORDS], out[WORDS];
static ist_vector *in_vector, *out_vector;
static word_arguments words;

static ist_kernel *good(const char *name) {
    return get_kernel(device, block_test_program(), name);
}

static ist_kernel *mistaken(const char *name) {
    return get_kernel(device, block_mistakes_program(), name);
}

static ist_grid row(uint64_t blocks, uint64_t threads, uint64_t shared_bytes) {
    return (ist_grid){{blocks, 1, 1}, {threads, 1, 1}, shared_bytes};
}

static void clear_out(ist_stream *stream) {
    CHECK_OK(ist_vector_fill(out_vector, IST_TYPED(uint32_t, &(uint32_t){0}), stream));
}

static ist_status read_out(ist_stream *stream) {
    return ist_vector_read(out_vector, 0, WORDS, stream, IST_TYPED(uint32_t, out));
}

/* Runs a kernel on a cleared `out`. A failure may come from the launch or from the wait. */
static ist_status run_with(ist_kernel *kernel, ist_grid grid, word_arguments arguments, uint32_t threads) {
    ist_launch_options options = {.threads = threads};
    clear_out(NULL);
    IST_TRY(ist_launch_grid(kernel, &grid, IST_TYPED(word_arguments, &arguments), &options, NULL));
    return read_out(NULL);
}

static ist_status run(ist_kernel *kernel, ist_grid grid) {
    return run_with(kernel, grid, words, 0);
}

static void check_index(const uint32_t index[3], const uint32_t seen_sizes[3], const uint64_t sizes[3],
                        uint64_t rank) {
    for (int axis = 0; axis < 3; rank /= sizes[axis++])
        CHECK(index[axis] == rank % sizes[axis] && seen_sizes[axis] == sizes[axis]);
}

static void every_thread_of_a_3d_grid_knows_its_place(void) {
    static const ist_grid grids[] = {{{3, 4, 5}, {7, 2, 3}, 13}, {{1, 1, 2}, {2, 8, 64}},
                                     {{2, 1, 1}, {1, 1024, 1}},  {{1, 65535, 1}, {1, 1, 1}},
                                     {{1, 1, 65535}, {1, 1, 1}}, {{70000, 1, 1}, {1, 1, 1}}};
    static place places[70000];
    for (const ist_grid *grid = grids; grid < grids + ISTI_LENGTH(grids); grid++) {
        uint64_t threads = grid->block_size[0] * grid->block_size[1] * grid->block_size[2];
        if (threads > most_threads)
            continue;
        uint64_t count = threads * grid->blocks[0] * grid->blocks[1] * grid->blocks[2];
        ist_vector *vector = NULL;
        memset(places, 0, count * sizeof(place));
        CHECK_OK(ist_vector_upload(device, IST_TYPED(place, places), count, NULL, &vector));
        place_arguments arguments = {ist_vector_ref(vector)};
        CHECK_OK(ist_launch_grid(good("locate"), grid, IST_TYPED(place_arguments, &arguments), NULL, NULL));
        CHECK_OK(ist_vector_read(vector, 0, count, NULL, IST_TYPED(place, places)));
        ist_vector_release(vector);
        for (uint64_t i = 0; i < count; i++) {
            check_index(places[i].thread, places[i].size, grid->block_size, i % threads);
            check_index(places[i].block, places[i].grid_size, grid->blocks, i / threads);
            CHECK_EQUAL(places[i].shared_bytes, grid->shared_bytes);
        }
    }
}

static void check_sums_subtracted(uint32_t size) {
    for (uint32_t first = 0; first + size <= WORDS; first += size) {
        uint32_t sum = 0;
        for (uint32_t i = first; i < first + size; i++)
            sum += in[i];
        for (uint32_t i = first; i < first + size; i++)
            CHECK_EQUAL(out[i], in[i] - sum);
    }
}

static void a_reduction_reaches_every_thread_at_any_block_size(void) {
    for (size_t k = 0; k < ISTI_LENGTH(block_sizes) && block_sizes[k] <= most_threads; k++) {
        uint32_t size = block_sizes[k];
        CHECK_OK(run(good("subtract_sum"), row(WORDS / size, size, size * sizeof(uint32_t))));
        check_sums_subtracted(size);
    }
}

static void threads_keep_their_own_values_through_a_scan(void) {
    for (size_t k = 0; k < ISTI_LENGTH(block_sizes) && block_sizes[k] <= most_threads; k++) {
        uint32_t length = 2 * block_sizes[k], blocks = WORDS / length;
        CHECK_OK(run(good("scan"), row(blocks, block_sizes[k], 0)));
        for (uint32_t i = 0; i < blocks * length; i++)
            CHECK_EQUAL(out[i], in[i] + (i % length ? out[i - 1] : 0));
    }
}

static void break_and_continue_end_one_threads_part_of_a_transpose(void) {
    uint64_t random = 1;
    for (int trial = 0; trial < 20; trial++) {
        word_arguments arguments = words;
        uint32_t width = arguments.width = (uint32_t)(1 + isti_random(&random) % 150);
        uint32_t height = arguments.height = (uint32_t)(1 + isti_random(&random) % 150);
        ist_grid grid = {{isti_divide_up(width, TILE), isti_divide_up(height, TILE), 1}, {TILE, TILE, 1}};
        CHECK_OK(run_with(good("transpose"), grid, arguments, 0));
        for (uint32_t i = 0; i < WORDS; i++)
            CHECK_EQUAL(out[i], i < width * height ? in[i % height * width + i / height] : 0);
    }
}

static void shared_atomics_lose_no_update(void) {
    uint32_t expected[BINS + 3] = {[BINS] = WORDS, WORDS};
    for (uint32_t i = 0; i < WORDS; i++) {
        expected[in[i] % BINS]++;
        expected[BINS + 2] = (uint32_t)isti_max(expected[BINS + 2], in[i]);
    }
    for (uint32_t host_threads = 1; host_threads <= 4; host_threads += 3) {
        CHECK_OK(run_with(good("histogram"), row(9, 200, 0), words, host_threads));
        CHECK(memcmp(out, expected, sizeof expected) == 0);
    }
}

static void shared_memory_may_end_a_loop_and_a_whole_block_may_return(void) {
    for (uint32_t size = 1; size <= most_threads; size *= 32) {
        word_arguments arguments = words;
        arguments.out = ist_vector_slice_ref(out_vector, 0, 30);
        CHECK_OK(run_with(good("halve"), row(40, size, 0), arguments, 0));
        for (uint32_t block = 0; block < 30; block++) {
            uint32_t bits = 1;
            for (uint32_t i = 0; i < size; i++)
                bits |= in[block * size + i];
            CHECK_EQUAL(out[block], 32 - __builtin_clz(bits));
        }
    }
}

static ist_kernel_info describe(ist_kernel *kernel) {
    ist_kernel_info info;
    CHECK_OK(ist_kernel_describe(kernel, &info));
    return info;
}

static void a_launch_may_divide_all_the_shared_memory_that_the_kernel_allows(void) {
    const uint64_t most = describe(good("divide")).max_shared_bytes, sizes[] = {3, 15, 16, 1001, 49000, most};
    printf("    %" PRIu64 " bytes\n", most);
    for (size_t k = 0; k < ISTI_LENGTH(sizes); k++) {
        CHECK_OK(run(good("divide"), row(1, 100, sizes[k])));
        uint64_t count = sizes[k] < 8 ? 0 : sizes[k] / 8 - 1;
        CHECK_EQUAL(out[0], count);
        CHECK_EQUAL(out[1], 53);
        for (uint64_t i = 0; i < count; i++)
            CHECK_EQUAL(out[2 + i], count - 1 - i);
    }
    CHECK_FAILS(run(good("divide"), row(1, 100, most + 1)), IST_INVALID_ARGUMENT,
                "bytes of shared memory on ");
}

static void a_kernel_tells_its_form_and_limits(void) {
    ist_kernel_info scan = describe(good("scan")), copy = describe(good("copy"));
    CHECK(scan.takes_grid && scan.max_block_size == 1024 && scan.static_shared_bytes == 4096);
    CHECK(scan.max_shared_bytes + 4096 >= 48 << 10);
    CHECK_EQUAL(describe(good("locate")).max_shared_bytes, scan.max_shared_bytes + 4096);
    CHECK(!copy.takes_grid && copy.max_block_size > 0 && copy.max_shared_bytes == 0);
}

static void a_grid_past_a_gpus_limits_is_refused(void) {
    static const struct {
        ist_grid grid;
        const char *words;
    } cases[] = {
        {{{1u << 31, 1, 1}, {1, 1, 1}}, "kernel 'scan' takes 0 to 2147483647 blocks along x, not 2147483648"},
        {{{(1ull << 32) + 1, 1, 1}, {1, 1, 1}}, "along x, not 4294967297"},
        {{{1, 65536, 1}, {1, 1, 1}}, "1 to 65535 blocks along y, not 65536"},
        {{{1, 1, 65536}, {1, 1, 1}}, "1 to 65535 blocks along z, not 65536"},
        {{{5}, {1, 1, 1}}, "blocks along y, not 0; give 1 for an axis that is not used"},
        {{{1, 1, 1}, {0, 1, 1}}, "1 to 1024 threads along x, not 0"},
        {{{1, 1, 1}, {1, 1025, 1}}, "1 to 1024 threads along y, not 1025"},
        {{{1, 1, 1}, {1, 1, 65}}, "1 to 64 threads along z, not 65"},
        {{{0, 1, 1}, {32, 11, 3}}, "at most 1024 threads on "},
        {{{1, 1, 1}, {1, 1, 1}, 1ull << 32}, "beside its own 4096, not 4294967296"},
        {{{1, 1, 1}, {1, 1, 1}, .reserved[4] = 1}, "ist_grid"},
    };
    for (size_t k = 0; k < ISTI_LENGTH(cases); k++)
        CHECK_FAILS(run(good("scan"), cases[k].grid), IST_INVALID_ARGUMENT, cases[k].words);
    CHECK_OK(run(good("scan"), row(0, 32, 0)));
    CHECK_EQUAL(out[0], 0);
}

static void the_wrong_form_or_arguments_are_refused(void) {
    ist_kernel *scan = good("scan");
    ist_grid grid = row(1, 1, 0);
    CHECK_FAILS(run(good("copy"), grid), IST_INVALID_ARGUMENT, "not a grid; use ist_launch");
    CHECK_FAILS(ist_launch(scan, 1, IST_TYPED(word_arguments, &words), NULL, NULL), IST_INVALID_ARGUMENT,
                "use ist_launch_grid");
    CHECK_FAILS(ist_launch_grid(scan, NULL, IST_TYPED(word_arguments, &words), NULL, NULL),
                IST_INVALID_ARGUMENT, "'grid' is null");
    CHECK_FAILS(ist_launch_grid(scan, &grid, IST_TYPED(word_arguments, &words),
                                &(ist_launch_options){.block_size = 1}, NULL),
                IST_INVALID_ARGUMENT, "block_size must be 0");
    CHECK_FAILS(run(good("locate"), grid), IST_INVALID_ARGUMENT, "kernel 'locate' takes other arguments");
    CHECK_FAILS(run_with(scan, grid, (word_arguments){0}, 0), IST_INVALID_ARGUMENT, "argument 'in'");
}

static void a_graph_keeps_the_grid_and_the_arguments(void) {
    ist_kernel *kernel = good("subtract_sum");
    ist_stream *stream = new_stream(device);
    ist_graph *graph = NULL;
    ist_grid grid = row(WORDS / 64, 64, 256);
    word_arguments arguments = words;
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_OK(ist_launch_grid(kernel, &grid, IST_TYPED(word_arguments, &arguments), NULL, stream));
    memset(&grid, 0, sizeof grid);
    memset(&arguments, 0, sizeof arguments);
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    for (int launch = 0; launch < 2; launch++) {
        clear_out(stream);
        CHECK_OK(ist_graph_launch(graph, stream));
        CHECK_OK(read_out(stream));
        check_sums_subtracted(64);
    }
    ist_graph_release(graph);
    ist_stream_release(stream);
}

static void a_phase_that_is_left_or_nested_fails_the_launch(void) {
    word_arguments arguments = words;
    arguments.width = 7;
    arguments.height = 2;
    CHECK_FAILS(run_with(mistaken("leave"), (ist_grid){{1, 5, 1}, {8, 1, 1}}, arguments, 0), IST_DEVICE_ERROR,
                "kernel 'leave', block (0, 2, 0): a phase was left unfinished");
    CHECK_FAILS(run(mistaken("nest"), row(1, 8, 0)), IST_DEVICE_ERROR, "began before another had ended");
    CHECK_OK(run_with(mistaken("leave"), (ist_grid){{1, 2, 1}, {8, 1, 1}}, arguments, 0));
}

static void emu_poisons_each_blocks_memory(void) {
    CHECK_OK(run(mistaken("read_unset"), row(1000, 50, 100)));
    for (int i = 0; i < 3000; i++)
        CHECK_EQUAL(out[i], POISON);
}

static void emu_shows_a_race_that_ordered_threads_would_hide(void) {
    CHECK_OK(run(mistaken("race"), row(1, 32, 0)));
    CHECK(out[32] != 32);
}

static void list_order(uint64_t seed) {
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
    CHECK_OK(run_with(good("queue_up"), row(30, 16, 0), words, 1));
    CHECK_EQUAL(out[0], 30 * 32);
}

static void emus_seed_sets_the_order_of_blocks_and_of_each_phase(void) {
    uint32_t first[30 * 32], blocks = 0, blocks_in_place = 0;
    list_order(1);
    memcpy(first, out + 1, sizeof first);
    for (size_t turn = 0; turn < 30; turn++) {
        const uint32_t *phases = first + 32 * turn;
        blocks |= 1u << phases[0] / 16;
        blocks_in_place += phases[0] / 16 == turn;
        CHECK(memcmp(phases, phases + 16, 16 * sizeof *phases) != 0);
    }
    CHECK(blocks == (1u << 30) - 1 && blocks_in_place < 30);
    list_order(1);
    CHECK(memcmp(first, out + 1, sizeof first) == 0);
    list_order(2);
    CHECK(memcmp(first, out + 1, sizeof first) != 0);
}

static ist_status count_watched(canceller *c) {
    ist_grid grid = row(9, 32, 0);
    clear_out(NULL);
    IST_TRY(ist_launch_grid(good("histogram"), &grid, IST_TYPED(word_arguments, &words),
                            &(ist_launch_options){0, 2, cancel_on_cue, c}, NULL));
    CHECK_OK(read_out(NULL));
    CHECK_EQUAL(out[BINS], WORDS);
    return IST_OK;
}

static void the_cpu_counts_blocks_and_stops_when_told(void) {
    CHECK_EQUAL(cancel_at_each_call(count_watched), 9);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    uint64_t random = 0;
    for (int i = 0; i < WORDS; i++)
        in[i] = (uint32_t)isti_random(&random) >> i / 1024;
    CHECK_OK(ist_vector_upload(device, IST_TYPED(uint32_t, in), WORDS, NULL, &in_vector));
    CHECK_OK(ist_vector_upload(device, IST_TYPED(uint32_t, out), WORDS, NULL, &out_vector));
    words = (word_arguments){ist_vector_ref(in_vector), ist_vector_ref(out_vector)};
    ist_kernel_info info;
    CHECK_OK(ist_kernel_describe(good("scan"), &info));
    most_threads = is_of_backend(device, "opencl") ? info.max_block_size : 1024;
    RUN(every_thread_of_a_3d_grid_knows_its_place);
    RUN(a_reduction_reaches_every_thread_at_any_block_size);
    RUN(threads_keep_their_own_values_through_a_scan);
    RUN(break_and_continue_end_one_threads_part_of_a_transpose);
    RUN(shared_atomics_lose_no_update);
    RUN(shared_memory_may_end_a_loop_and_a_whole_block_may_return);
    RUN(a_launch_may_divide_all_the_shared_memory_that_the_kernel_allows);
    RUN_IF(most_threads == 1024, a_kernel_tells_its_form_and_limits);
    RUN_IF(most_threads == 1024, a_grid_past_a_gpus_limits_is_refused);
    RUN(the_wrong_form_or_arguments_are_refused);
    bool is_cpu = device == ist_device_cpu(), is_emu = strncmp(argv[1], "emu", 3) == 0;
    if (is_cpu)
        RUN(the_cpu_counts_blocks_and_stops_when_told);
    else
        RUN_IF(has_graphs(device), a_graph_keeps_the_grid_and_the_arguments);
    if (is_cpu || is_emu)
        RUN(a_phase_that_is_left_or_nested_fails_the_launch);
    if (is_emu) {
        RUN(emu_poisons_each_blocks_memory);
        RUN(emu_shows_a_race_that_ordered_threads_would_hide);
        RUN(emus_seed_sets_the_order_of_blocks_and_of_each_phase);
    }
    ist_vector_release(in_vector);
    ist_vector_release(out_vector);
    return 0;
}
