/* Kernels through views, beside the same on raw pointers to the same memory. */
#include "base/random.h"
#include "kernels.h"
#include "races.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#define COUNT ((uint64_t)1 << 26)
#define ROUNDS 51
#define ELEMENTS 100
#define MATERIALS 200
#define MOST_PARTS 6

enum {
    RAW,
    VIEWS,
    RUNNERS
};

typedef struct job {
    const char *kernel;
    const ist_type *type;
    const void *arguments;
} job;

static double lap(void *context, int runner) {
    const job *j = (const job *)context + runner;
    ist_kernel *kernel = find_kernel(j->kernel);
    start_gpu_clock();
    require(ist_launch(kernel, COUNT, j->type, j->arguments, NULL, stream));
    return stop_gpu_clock();
}

static bool race_jobs(const char *what, job *jobs) {
    double seconds[RUNNERS];
    race(lap, jobs, RUNNERS, ROUNDS, seconds);
    printf("\n%s, 2^26 items, in ms: views %.3f, raw pointers %.3f\n", what, 1e3 * seconds[VIEWS],
           1e3 * seconds[RAW]);
    return report_target("views over raw pointers", seconds[VIEWS] / seconds[RAW], true, 1.03);
}

static bool race_spans(void) {
    ist_vector *both = NULL;
    require(ist_vector_create(IST_TYPE(float), memory, &both));
    require(ist_vector_resize(both, 2 * COUNT, NULL, stream));
    saxpy_arguments views = {3, ist_vector_slice_ref(both, 0, COUNT),
                             ist_vector_slice_ref(both, COUNT, COUNT)};
    raw_saxpy_arguments raw = {3, views.x, views.y};
    job jobs[] = {{"raw_saxpy", IST_TYPED(raw_saxpy_arguments, &raw)},
                  {"saxpy", IST_TYPED(saxpy_arguments, &views)}};
    bool met = race_jobs("saxpy on spans", jobs);
    ist_vector_release(both);
    return met;
}

static ist_params *new_matter(uint64_t *seed) {
    matter_builder b;
    require(ist_params_begin(matter, &b));
    for (int32_t z = 1; z <= ELEMENTS; z++)
        ist_params_push(b.elements, (element){2.0 * z, z, z});
    for (int k = 0; k < MATERIALS; k++) {
        part parts[MOST_PARTS];
        uint64_t count = 1 + isti_random(seed) % MOST_PARTS;
        for (uint64_t p = 0; p < count; p++)
            parts[p] = (part){ist_id_cast(element_id, isti_random(seed) % ELEMENTS), 1.0f / (float)count};
        ist_params_push(b.materials, (material){1, ist_params_append(b.parts, parts, count)});
    }
    ist_params *params = NULL;
    require(ist_params_finish(&b, memory, stream, &params));
    return params;
}

static bool race_params_and_state(void) {
    uint64_t seed = 1;
    ist_params *params = new_matter(&seed);
    ist_state *state = NULL;
    material_id *inside = touched_memory(COUNT * sizeof *inside);
    for (uint64_t i = 0; i < COUNT; i++)
        inside[i] = ist_id_cast(material_id, isti_random(&seed) % MATERIALS);
    require(ist_state_create(IST_TYPE(tracks_view), COUNT, memory, NULL, stream, &state));
    require(ist_state_write_column(state, "inside", 0, IST_TYPED(material_id, inside), COUNT, stream));
    free(inside);
    slow_arguments views = {ist_params_ref(params), ist_state_ref(state)};
    raw_slow_arguments raw = {ist_params_member_ref(params, "elements"),
                              ist_params_member_ref(params, "parts"),
                              ist_params_member_ref(params, "materials"),
                              ist_state_column_ref(state, "energy"), ist_state_column_ref(state, "inside")};
    job jobs[] = {{"raw_slow", IST_TYPED(raw_slow_arguments, &raw)},
                  {"slow", IST_TYPED(slow_arguments, &views)}};
    bool met = race_jobs("Energy loss on params and state", jobs);
    ist_state_release(state);
    ist_params_release(params);
    return met;
}

bool race_views(void) {
    bool met = race_spans();
    return race_params_and_state() && met;
}
