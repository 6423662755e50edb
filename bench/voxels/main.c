/* Projection and back projection of a 256^3 image, beside a plain Siddon kernel.  Usage: bench_voxels [cpu]
 */
#include "base/clock.h"
#include "beams.h"
#include "race.h"
#include "report.h"

#include <isthmus/geometry.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VOXELS ((uint64_t)SIZE * SIZE * SIZE)
#define ORIGIN (-0.5f * SIZE)
#define GPU_RAYS (1 << 22)
#define CPU_RAYS (1 << 18)
#define RAYS_PER_TRAVERSAL (1 << 16)

/* The peer's sums drift, so it agrees no better than this. */
#define MOST_DIFFERENCE 1e-2

IST_DECLARE_PROGRAM(siddon_program);

enum {
    OURS,
    PEER,
    RUNNERS
};

static const ist_voxel_grid grid = {{SIZE, SIZE, SIZE}, {1, 1, 1}, {ORIGIN, ORIGIN, ORIGIN}};
static const float_grid peers_grid = {{SIZE, SIZE, SIZE}, {1, 1, 1}, {ORIGIN, ORIGIN, ORIGIN}};

typedef struct scene {
    uint64_t count;
    ist_array *rays, *weights, *values[RUNNERS];
    ist_image *image, *sums[RUNNERS];
    bool is_back;
} scene;

static void run_ours(const scene *s) {
    ist_part starts = ist_array_part(s->rays, "start"), ends = ist_array_part(s->rays, "end");
    ist_voxels_options options = {.stream = stream};
    if (s->is_back)
        require(ist_voxels_back_project(ist_array_part(s->weights, NULL), starts, ends, &options,
                                        ist_image_part(s->sums[OURS], NULL), NULL));
    else
        require(ist_voxels_project(ist_image_part(s->image, NULL), starts, ends, &options,
                                   ist_array_part(s->values[OURS], NULL), NULL));
}

static void run_peer(const scene *s) {
    ist_kernel *kernel = NULL;
    ist_ref rays = ist_array_ref(s->rays);
    gather_arguments gather = {peers_grid, rays, ist_array_ref(ist_image_array(s->image)),
                               ist_array_ref(s->values[PEER])};
    scatter_arguments scatter = {peers_grid, rays, ist_array_ref(s->weights),
                                 ist_array_ref(ist_image_array(s->sums[PEER]))};
    require(ist_kernel_load(device, siddon_program(), s->is_back ? "scatter" : "gather", &kernel));
    require(s->is_back ? ist_launch(kernel, s->count, IST_TYPED(scatter_arguments, &scatter), NULL, stream)
                       : ist_launch(kernel, s->count, IST_TYPED(gather_arguments, &gather), NULL, stream));
}

static double lap(void *context, int runner) {
    bool is_on_gpu = device != ist_device_cpu();
    double started = isti_seconds();
    if (is_on_gpu)
        start_gpu_clock();
    (runner == OURS ? run_ours : run_peer)(context);
    return is_on_gpu ? stop_gpu_clock() : isti_seconds() - started;
}

static void fill_at_random(ist_array *array) {
    uint64_t count = ist_array_count(array);
    float *numbers = touched_memory(count * sizeof *numbers);
    ist_random random = ist_random_start(2, count);
    for (uint64_t i = 0; i < count; i++)
        numbers[i] = ist_random_uniformf(&random);
    require(ist_array_write(array, 0, IST_TYPED(float, numbers), count, stream));
    free(numbers);
}

/* The norm of the difference, over that of ours. */
static double compare(ist_array *ours, ist_array *peers) {
    uint64_t count = ist_array_count(ours);
    float *a = touched_memory(2 * count * sizeof *a), *b = a + count;
    double differences = 0, squares = 0;
    require(ist_array_read(ours, 0, count, stream, IST_TYPED(float, a)));
    require(ist_array_read(peers, 0, count, stream, IST_TYPED(float, b)));
    for (uint64_t i = 0; i < count; i++) {
        differences += (double)(a[i] - b[i]) * (a[i] - b[i]);
        squares += (double)a[i] * a[i];
    }
    free(a);
    return sqrt(differences / squares);
}

static double count_crossings(const ray *rays, uint64_t count) {
    uint64_t crossings = 0;
    for (const ray *first = rays; first < rays + count; first += RAYS_PER_TRAVERSAL) {
        ist_jagged *rows = NULL;
        ist_part starts =
            ist_strided_part(IST_TYPED(float, first->start), RAYS_PER_TRAVERSAL, 3, sizeof *rays);
        ist_part ends = ist_strided_part(IST_TYPED(float, first->end), RAYS_PER_TRAVERSAL, 3, sizeof *rays);
        require(ist_voxels_traverse(&grid, starts, ends, NULL, &(ist_voxels_options){.stream = stream}, &rows,
                                    NULL));
        crossings += ist_jagged_capacity(rows);
        ist_jagged_release(rows);
    }
    return (double)crossings;
}

static scene make_scene(const ray *rays, uint64_t count) {
    scene s = {count};
    ist_array_options options = {ist_device_name(device)};
    require(ist_array_create(IST_TYPE(ray), count, &options, stream, &s.rays));
    require(ist_array_write(s.rays, 0, IST_TYPED(ray, rays), count, stream));
    require(ist_array_create(IST_TYPE(float), count, &options, stream, &s.weights));
    require(ist_image_create(IST_TYPE(float), &grid, &options, stream, &s.image));
    fill_at_random(s.weights);
    fill_at_random(ist_image_array(s.image));
    for (int runner = 0; runner < RUNNERS; runner++) {
        require(ist_array_create(IST_TYPE(float), count, &options, stream, &s.values[runner]));
        require(ist_image_create(IST_TYPE(float), &grid, &options, stream, &s.sums[runner]));
    }
    return s;
}

static void release_scene(scene *s) {
    ist_array_release(s->rays);
    ist_array_release(s->weights);
    ist_image_release(s->image);
    for (int runner = 0; runner < RUNNERS; runner++) {
        ist_array_release(s->values[runner]);
        ist_image_release(s->sums[runner]);
    }
}

static bool race_direction(scene *s, double crossings, bool has_target) {
    double seconds[RUNNERS];
    race(lap, s, RUNNERS, device == ist_device_cpu() ? 3 : 11, seconds);
    double difference = s->is_back ? compare(ist_image_array(s->sums[OURS]), ist_image_array(s->sums[PEER]))
                                   : compare(s->values[OURS], s->values[PEER]);
    double speedup = seconds[PEER] / seconds[OURS];
    printf("  %s: ours %.3f ms, %.2f G voxels/s; Siddon %.3f ms, %.2f G voxels/s; ratio %.2f; they differ by "
           "%.1e\n",
           s->is_back ? "back projection" : "projection", 1e3 * seconds[OURS],
           1e-9 * crossings / seconds[OURS], 1e3 * seconds[PEER], 1e-9 * crossings / seconds[PEER], speedup,
           difference);
    if (!(difference <= MOST_DIFFERENCE))
        require(ist_fail(IST_BAD_DATA, "the results differ by more than %g", MOST_DIFFERENCE));
    return !has_target || report_target("our speed over Siddon's (the goal is 2)", speedup, false, 1);
}

static bool race_beam(const char *name, beam_function *make, uint64_t count, bool has_target) {
    ray *rays = touched_memory(count * sizeof *rays);
    make(rays, count);
    double crossings = count_crossings(rays, count);
    scene s = make_scene(rays, count);
    free(rays);
    printf("\n%s: %ju segments, %.0f voxels each\n", name, (uintmax_t)count, crossings / (double)count);
    bool met = race_direction(&s, crossings, has_target);
    s.is_back = true;
    met &= race_direction(&s, crossings, has_target);
    release_scene(&s);
    return met;
}

static bool race_beams(uint64_t count, bool have_targets) {
    bool met = race_beam("Random chords", make_chords, count, have_targets);
    met &= race_beam("Cone-beam scan", make_cone_scan, count, have_targets);
    race_beam("One parallel view", make_parallel_view, count, false);
    return met;
}

int main(int argc, char **argv) {
    bool has_missed = false;
    if (argc < 2 || strcmp(argv[1], "cpu") != 0) {
        bool targets_apply = start_races();
        has_missed = !race_beams(GPU_RAYS, true) && targets_apply;
    }
    ist_device_info info;
    device = ist_device_cpu();
    stream = ist_stream_default(device);
    require(ist_device_describe(device, &info));
    printf("\n%s, %u threads\n", info.model, info.compute_units);
    race_beams(CPU_RAYS, false);
    return has_missed;
}
