/* Reconstructs a phantom from simulated tracks by iterated projection (SIRT), and draws its middle slice.
 * The data and the algorithms prefer one device, so nothing crosses the bus in the loop.
 * Usage: phantom [DEVICE [VOXELS_PER_SIDE [PICTURE]]] */
#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include "phantom_kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACKS_PER_VOXEL 3
#define ITERATIONS 40

IST_DECLARE_PROGRAM(phantom_program);

static const ball balls[BALLS] = {{{0, 0, 0}, 0.9, 2},        {{0, 0, 0}, 0.75, -1},
                                  {{-0.3, 0.25, 0}, 0.22, 2}, {{0.35, 0.2, 0}, 0.25, -1},
                                  {{0, -0.4, 0}, 0.15, 1},    {{0.35, -0.3, 0}, 0.08, 2}};

static ist_array *tracks;
static ist_image *image;

static ist_part column(const char *name) {
    return ist_array_part(tracks, name);
}

static ist_part channel(const char *name) {
    return ist_image_part(image, name);
}

static ist_status project(const char *from, const char *to) {
    return ist_voxels_project(channel(from), column("start"), column("end"), NULL, column(to), NULL);
}

static ist_status back_project(const char *from, const char *to) {
    IST_TRY(ist_part_fill(0, NULL, channel(to)));
    return ist_voxels_back_project(column(from), column("start"), column("end"), NULL, channel(to), NULL);
}

static ist_status simulate(ist_device *device, uint64_t side) {
    double spacing = 2.0 / (double)side;
    ist_voxel_grid grid = {{side, side, side}, {spacing, spacing, spacing}, {-1, -1, -1}};
    ist_array_options options = {.preferred_device = ist_device_name(device)};
    IST_TRY(ist_image_create(IST_TYPE(voxel), &grid, &options, NULL, &image));
    uint64_t voxels = ist_array_count(ist_image_array(image)), count = TRACKS_PER_VOXEL * voxels;
    IST_TRY(ist_array_create_table(IST_TYPE(track), count, &options, NULL, &tracks));

    simulate_arguments simulation = {.tracks = ist_array_ref(tracks)};
    sample_arguments sampling = {.grid = grid,
                                 .truth = ist_array_column_ref(ist_image_array(image), "truth")};
    memcpy(simulation.balls, balls, sizeof balls);
    memcpy(sampling.balls, balls, sizeof balls);
    ist_kernel *kernel = NULL;
    IST_TRY(ist_kernel_load(device, phantom_program(), "simulate", &kernel));
    IST_TRY(ist_launch(kernel, count, IST_TYPED(simulate_arguments, &simulation), NULL, NULL));
    IST_TRY(ist_kernel_load(device, phantom_program(), "sample", &kernel));
    return ist_launch(kernel, voxels, IST_TYPED(sample_arguments, &sampling), NULL, NULL);
}

/* Each track spreads what is still unexplained along its length, and each voxel takes the mean. */
static ist_status reconstruct(void) {
    ist_part residual = column("residual"), correction = channel("correction"), density = channel("density");
    IST_TRY(ist_part_fill(1, NULL, correction));
    IST_TRY(project("correction", "length"));
    IST_TRY(ist_part_fill(1, NULL, residual));
    IST_TRY(back_project("residual", "coverage"));
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        IST_TRY(project("density", "residual"));
        IST_TRY(ist_part_combine(column("measured"), IST_COMBINE_SUBTRACT, residual, NULL, residual));
        IST_TRY(ist_part_combine(residual, IST_COMBINE_DIVIDE_OR_ZERO, column("length"), NULL, residual));
        IST_TRY(back_project("residual", "correction"));
        IST_TRY(
            ist_part_combine(correction, IST_COMBINE_DIVIDE_OR_ZERO, channel("coverage"), NULL, correction));
        IST_TRY(ist_part_add_weighted(1, density, 1.9, correction, NULL, density)); /* converges below 2 */
        IST_TRY(ist_part_clamp(density, 0, 1e9, NULL, density));
    }
    return IST_OK;
}

/* The mean absolute error, as a fraction of the mean density. */
static ist_status measure_error(double *out) {
    ist_part error = channel("correction");
    double mass = 0;
    IST_TRY(ist_part_combine(channel("density"), IST_COMBINE_SUBTRACT, channel("truth"), NULL, error));
    IST_TRY(ist_part_magnitude(error, NULL, error));
    IST_TRY(ist_part_sum(error, NULL, out));
    IST_TRY(ist_part_sum(channel("truth"), NULL, &mass));
    *out /= mass;
    return IST_OK;
}

static ist_status run(const char *preferred, uint64_t side, const char *picture, bool *is_right) {
    ist_location location;
    ist_device_counters before, after;
    double error = 0;
    IST_TRY(ist_device_choose(preferred, phantom_program(), &location));
    IST_TRY(simulate(location.device, side));
    IST_TRY(ist_device_read_counters(location.device, &before));
    IST_TRY(reconstruct());
    IST_TRY(ist_device_read_counters(location.device, &after));
    IST_TRY(measure_error(&error));
    ist_picture_save_options options = {.zoom = (uint32_t)(side < 512 ? 512 / side : 1)};
    IST_TRY(ist_picture_save(picture, channel("density"), IST_AXIS_Z, side / 2, &options, NULL));
    unsigned long long transfers = after.uploads + after.downloads - before.uploads - before.downloads;
    printf("%s: %d iterations made %llu transfers, and left an error of %.1f%%; see %s\n", location.text,
           ITERATIONS, transfers, 100 * error, picture);
    *is_right = location.is_preferred && transfers == 0 && error < 0.25;
    return IST_OK;
}

int main(int argc, char **argv) {
    bool is_right = false;
    if (run(argc > 1 ? argv[1] : "auto", argc > 2 ? strtoull(argv[2], NULL, 10) : 40,
            argc > 3 ? argv[3] : "phantom.png", &is_right) != IST_OK)
        fprintf(stderr, "phantom: %s\n", ist_last_error());
    ist_array_release(tracks);
    ist_image_release(image);
    return !is_right;
}
