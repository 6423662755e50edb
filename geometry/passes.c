#include "passes.h"

#include "base/checked.h"

#include <isthmus/copy.h>
#include <isthmus/instruments.h>

#include <stdio.h>

/* Walks differ in length, and a block holds its registers until its longest has ended. */
#define BLOCK_SIZE 128

/* Below this, an underflow in a ray's halved direction stays within the box tests' least margin. */
#define MOST_FLOAT_SCALE 0x1p120

IST_DECLARE_PROGRAM(isti_float_pass);
IST_DECLARE_PROGRAM(isti_bare_double_pass);
IST_DECLARE_PROGRAM(isti_double_pass);
IST_DECLARE_PROGRAM(isti_exact_pass);

enum {
    FLOAT_PASS,
    BARE_DOUBLE_PASS,
    DOUBLE_PASS,
    EXACT_PASS
};

enum {
    MOST_LIST_WORKERS =
        1 << 18, /* enough to fill any GPU, and few enough to cost little if the list is empty */
    LEAST_EXACT_WORKERS = 1024,
    SEGMENTS_PER_EXACT_WORKER = 128,
    MOST_SCRATCH_WORDS = 1 << 24
};

enum {
    /* A smaller batch is over before a relay gains anything, unless others fill the GPU meanwhile. */
    LEAST_SURVEYED = 1 << 19,
    LEAST_SURVEYED_SHARE = 16,
    LEAST_UNEVENNESS = 24,
    /* Each lane of a relay should have many segments, but the lanes must still fill the GPU. */
    MOST_RELAY_TURNS = 16,
    LEAST_RELAY_TURNS = 4,
    FILLING_WORKERS = 1 << 17,
    SURVEYED_PLAIN_TURNS = 2 /* halves the cost of asking what the survey has found */
};

static ist_status find_relay(ist_module *module, const char *name, ist_kernel **out) {
    char relay[64];
    snprintf(relay, sizeof relay, "%s_in_relay", name);
    return ist_module_find(module, relay, out);
}

ist_status isti_passes_load(ist_device *device, isti_passes *passes) {
    const ist_program *programs[ISTI_STAGES] = {isti_float_pass(), isti_bare_double_pass(),
                                                isti_double_pass(), isti_exact_pass()};
    const char *names[ISTI_MODES] = {
        [ISTI_MODE_FIRST] = "find_first", [ISTI_MODE_ANY] = "find_any",
        [ISTI_MODE_COUNT] = "find_count", [ISTI_MODE_ALL] = "find_all",
        [ISTI_MODE_LOCATE] = "locate",    [ISTI_MODE_INTERVALS] = "find_intervals"};
    for (int stage = 0; stage < ISTI_STAGES; stage++) {
        IST_TRY(ist_module_load(device, programs[stage], &passes->modules[stage]));
        for (int mode = 0; mode < ISTI_MODES; mode++)
            IST_TRY(ist_module_find(passes->modules[stage], names[mode], &passes->kernels[stage][mode]));
    }
    passes->least_surveyed = LEAST_SURVEYED;
    passes->least_unevenness = LEAST_UNEVENNESS;
    for (int stage = 0; stage < ISTI_FIRST_STAGES; stage++) {
        IST_TRY(ist_module_find(passes->modules[stage], "survey", &passes->surveys[stage]));
        for (int mode = 0; mode < ISTI_MODES; mode++)
            IST_TRY(find_relay(passes->modules[stage], names[mode], &passes->relays[stage][mode]));
    }
    return IST_OK;
}

void isti_passes_release(isti_passes *passes) {
    for (int stage = 0; stage < ISTI_STAGES; stage++)
        ist_module_release(passes->modules[stage]);
}

static bool is_all_floats(const isti_batch *batch) {
    return !batch->triangles.is_double && !batch->is_double[ISTI_STARTS] && !batch->is_double[ISTI_ENDS];
}

bool isti_passes_begin_in_floats(const isti_frame *frame, const isti_batch *batch) {
    return is_all_floats(batch) && frame->scale > 0x1p-126 && frame->scale < MOST_FLOAT_SCALE;
}

/* The CPU gives each of its threads a batch of its own, so there one worker is enough. */
static uint32_t count_exact_workers(uint32_t segments, uint32_t scratch_words, const ist_device *device) {
    if (device == ist_device_cpu())
        return 1;
    uint64_t wanted = isti_max(segments / SEGMENTS_PER_EXACT_WORKER, LEAST_EXACT_WORKERS);
    return (uint32_t)isti_min(isti_min(wanted, segments), MOST_SCRATCH_WORDS / scratch_words);
}

static ist_status launch(ist_kernel *kernel, uint64_t workers, isti_pass pass, ist_stream *stream) {
    pass.workers = (uint32_t)workers;
    ist_launch_options options = {.block_size = BLOCK_SIZE, .threads = 1};
    return ist_launch(kernel, workers, IST_TYPED(isti_pass, &pass), &options, stream);
}

static uint64_t in_whole_warps(uint64_t workers) {
    return isti_align_up(isti_max(workers, 1), ISTI_MOST_LANES);
}

/* The host never learns what the survey finds, so both walks are launched, and one returns at once. */
static ist_status launch_surveyed(const isti_passes *passes, int stage, int mode, const isti_pass *pass,
                                  ist_stream *stream) {
    uint32_t count = pass->batch.count;
    uint64_t runners =
        isti_max(count / MOST_RELAY_TURNS, isti_min(count / LEAST_RELAY_TURNS, FILLING_WORKERS));
    ist_grid grid = {.blocks = {1, 1, 1}, .block_size = {ISTI_SURVEY_THREADS, 1, 1}};
    IST_TRY(ist_launch_grid(passes->surveys[stage], &grid, IST_TYPED(isti_pass, pass), NULL, stream));
    IST_TRY(launch(passes->relays[stage][mode], in_whole_warps(runners), *pass, stream));
    uint64_t walkers = isti_divide_up(count, SURVEYED_PLAIN_TURNS);
    return launch(passes->kernels[stage][mode], in_whole_warps(walkers), *pass, stream);
}

/* The two lists and the exact stage's scratch follow the counters. Each stage takes over the list that the
 * one before it left. */
static ist_status launch_all(const isti_passes *passes, int mode, uint32_t exact_workers,
                             isti_counters *counters, isti_pass pass, ist_stream *stream) {
    uint32_t count = pass.batch.count, *lists = (uint32_t *)(counters + 1);
    pass.undecided = (isti_segment_list){&counters->lengths[0], lists};
    pass.nearest = (int32_t *)lists + count;
    pass.scratch = lists + 2 * (size_t)count;
    int stage = isti_passes_begin_in_floats(&pass.tree.frame, &pass.batch) ? FLOAT_PASS : BARE_DOUBLE_PASS;
    if (pass.counters) {
        IST_TRY(launch_surveyed(passes, stage, mode, &pass, stream));
    } else {
        IST_TRY(ist_fill(0, sizeof *counters, stream, counters));
        IST_TRY(launch(passes->kernels[stage][mode], count, pass, stream));
    }
    pass.to_do = pass.undecided;
    pass.undecided = (isti_segment_list){&counters->lengths[1], lists + count};
    IST_TRY(launch(passes->kernels[DOUBLE_PASS][mode], isti_min(count, MOST_LIST_WORKERS), pass, stream));
    pass.to_do = pass.undecided;
    return launch(passes->kernels[EXACT_PASS][mode], exact_workers, pass, stream);
}

ist_status isti_passes_run(const isti_passes *passes, int mode, const isti_batch *batch, bool has_company,
                           ist_resource *resource, ist_stream *stream) {
    isti_pass pass = {.batch = *batch, .tree = passes->tree, .least_unevenness = passes->least_unevenness};
    pass.scratch_words = is_all_floats(batch) ? ISTI_FLOAT_SCRATCH_WORDS : ISTI_DOUBLE_SCRATCH_WORDS;
    uint32_t exact_workers = count_exact_workers(batch->count, pass.scratch_words, ist_stream_device(stream));
    size_t bytes = sizeof(isti_counters) +
                   (2 * (size_t)batch->count + (size_t)exact_workers * pass.scratch_words) * sizeof(uint32_t);
    void *words = NULL;
    ist_label outer = ist_label_suggest("mesh queries");
    ist_status status = ist_allocate(resource, bytes, 0, stream, &words);
    ist_label_set(outer.text);
    IST_TRY(status);
    if (batch->count >= passes->least_surveyed / (has_company ? LEAST_SURVEYED_SHARE : 1) &&
        ist_stream_device(stream) != ist_device_cpu())
        pass.counters = words;
    status = launch_all(passes, mode, exact_workers, words, pass, stream);
    ist_deallocate(resource, words, bytes, stream);
    return status;
}
