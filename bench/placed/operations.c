/* Reductions and elementwise operations on a 512^3 image, beside a copy within the device. */
#include "base/random.h"
#include "races.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#define SIDE 512
#define VOXELS ((uint64_t)SIDE * SIDE * SIDE)
#define IMAGE_BYTES (VOXELS * sizeof(float))
#define ROUNDS 31

/* The first three are the axes. */
enum {
    WHOLE_SUM = IST_AXIS_Z + 1,
    SCALE,
    COMBINE,
    COPY,
    RUNNERS
};

/* How many times each reads or writes an image. */
static const struct {
    const char *name;
    size_t passes;
} runners[RUNNERS] = {{"sums along x", 1}, {"sums along y", 1}, {"sums along z", 1}, {"whole sum", 1},
                      {"scale", 2},        {"combine", 3},      {"copy", 2}};

typedef struct operands {
    ist_part a, b, out, slices, total;
    char *plain; /* room for two images */
} operands;

static ist_status queue(const operands *o, int runner) {
    switch (runner) {
    case WHOLE_SUM:
        return ist_part_reduce(o->a, IST_REDUCE_SUM, stream, o->total);
    case SCALE:
        return ist_part_scale(o->a, 0.3, 1, stream, o->out);
    case COMBINE:
        return ist_part_combine(o->a, IST_COMBINE_DIVIDE_OR_ZERO, o->b, stream, o->out);
    case COPY:
        return ist_copy(o->plain, IMAGE_BYTES, stream, o->plain + IMAGE_BYTES);
    default:
        return ist_part_reduce_slices(o->a, IST_REDUCE_SUM, (ist_axis)runner, stream, o->slices);
    }
}

static double lap(void *context, int runner) {
    start_gpu_clock();
    require(queue(context, runner));
    return stop_gpu_clock();
}

/* The voxels are multiples of 2^-24, so their sums are exact in any order. */
static void check_sums(const operands *o, const float *voxels) {
    static double expected[3][SIDE], seen[SIDE];
    for (uint64_t k = 0; k < VOXELS; k++) {
        expected[IST_AXIS_X][k % SIDE] += voxels[k];
        expected[IST_AXIS_Y][k / SIDE % SIDE] += voxels[k];
        expected[IST_AXIS_Z][k / SIDE / SIDE] += voxels[k];
    }
    for (int axis = IST_AXIS_X; axis <= IST_AXIS_Z; axis++) {
        require(queue(o, axis));
        require(ist_part_copy(o->slices, stream, ist_strided_part(IST_TYPED(double, seen), SIDE, 1, 0)));
        for (int k = 0; k < SIDE; k++)
            if (seen[k] != expected[axis][k])
                require(ist_fail(IST_BAD_DATA, "%s: slice %d is wrong", runners[axis].name, k));
    }
}

static bool report(const double *seconds) {
    double rates[RUNNERS];
    for (int k = 0; k < RUNNERS; k++)
        rates[k] = (double)(runners[k].passes * IMAGE_BYTES) / seconds[k];
    printf("\nA float32 image of 512^3 voxels; the rates count bytes read and written\n");
    for (int k = 0; k < RUNNERS; k++)
        printf("%-14s %6.3f ms %6.0f GB/s %5.2f of the copy's\n", runners[k].name, 1e3 * seconds[k],
               1e-9 * rates[k], rates[k] / rates[COPY]);
    bool met = true;
    for (int axis = IST_AXIS_X; axis <= IST_AXIS_Z; axis++)
        met &= report_target(runners[axis].name, rates[axis] / rates[COPY], false, 0.7);
    return met;
}

bool race_operations(void) {
    uint64_t seed = 1;
    float *voxels = touched_memory(IMAGE_BYTES);
    for (uint64_t k = 0; k < VOXELS; k++)
        voxels[k] = (float)(isti_random(&seed) >> 40) * 0x1p-24f;
    ist_array_options options = {ist_device_name(device)};
    ist_voxel_grid grid = {{SIDE, SIDE, SIDE}, {1, 1, 1}};
    ist_image *images[3];
    ist_array *slices = NULL, *total = NULL;
    for (int k = 0; k < 3; k++)
        require(ist_image_create(IST_TYPE(float), &grid, &options, stream, &images[k]));
    require(ist_array_create(IST_TYPE(double), SIDE, &options, stream, &slices));
    require(ist_array_create(IST_TYPE(double), 1, &options, stream, &total));
    operands o = {ist_image_part(images[0], NULL), ist_image_part(images[1], NULL),
                  ist_image_part(images[2], NULL), ist_array_part(slices, NULL), ist_array_part(total, NULL)};
    require(ist_allocate(memory, 2 * IMAGE_BYTES, 0, stream, (void **)&o.plain));
    require(ist_copy(voxels, IMAGE_BYTES, stream, o.plain));
    require(ist_part_copy(ist_strided_part(IST_TYPED(float, voxels), VOXELS, 1, 0), stream, o.a));
    require(ist_part_scale(o.a, -0.7, 1, stream, o.b));
    check_sums(&o, voxels);
    free(voxels);

    double seconds[RUNNERS];
    race(lap, &o, RUNNERS, ROUNDS, seconds);
    ist_deallocate(memory, o.plain, 2 * IMAGE_BYTES, stream);
    for (int k = 0; k < 3; k++)
        ist_image_release(images[k]);
    ist_array_release(slices);
    ist_array_release(total);
    return report(seconds);
}
