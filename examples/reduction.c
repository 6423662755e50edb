/* A tiled reduction, whose floating sum has the same bits on every device.  Usage: reduction [DEVICE] */
#include <isthmus/isthmus.h>

#include "reduction_kernel.h"

#include <stdio.h>

#define COUNT 1000000
#define BLOCKS 512

IST_DECLARE_PROGRAM(reduction_program);

static double terms[COUNT];

static ist_status launch(ist_kernel *sum, uint64_t blocks, ist_ref from, ist_ref to) {
    ist_grid grid = {.blocks = {blocks, 1, 1}, .block_size = {TILE, 1, 1}};
    sum_arguments arguments = {.terms = from, .sums = to};
    return ist_launch_grid(sum, &grid, IST_TYPED(sum_arguments, &arguments), NULL, NULL);
}

/* Many blocks each leave a sum, and then one block adds those. The total goes after them. */
static bool add_up(ist_device *device, double *total) {
    ist_kernel *sum = NULL;
    ist_vector *on_device = NULL, *sums = NULL;
    bool failed =
        ist_kernel_load(device, reduction_program(), "sum", &sum) ||
        ist_vector_upload(device, IST_TYPED(double, terms), COUNT, NULL, &on_device) ||
        ist_vector_create(IST_TYPE(double), ist_vector_resource(on_device), &sums) ||
        ist_vector_resize(sums, BLOCKS + 1, NULL, NULL) ||
        launch(sum, BLOCKS, ist_vector_ref(on_device), ist_vector_ref(sums)) ||
        launch(sum, 1, ist_vector_slice_ref(sums, 0, BLOCKS), ist_vector_slice_ref(sums, BLOCKS, 1)) ||
        ist_vector_read(sums, BLOCKS, 1, NULL, IST_TYPED(double, total));
    ist_vector_release(on_device);
    ist_vector_release(sums);
    return !failed;
}

int main(int argc, char **argv) {
    /* 1/(1 2) + 1/(2 3) + ... + 1/(n (n + 1)) = n/(n + 1) */
    for (int i = 0; i < COUNT; i++)
        terms[i] = 1 / ((i + 1.0) * (i + 2.0));
    ist_device *device = NULL;
    double total = 0, on_cpu = 0;
    if (ist_device_get(argc > 1 ? argv[1] : "auto", &device) != IST_OK || !add_up(device, &total) ||
        !add_up(ist_device_cpu(), &on_cpu)) {
        fprintf(stderr, "reduction: %s\n", ist_last_error());
        return 1;
    }
    printf("%s: the sum is %.17g, and on the CPU %.17g\n", ist_device_name(device), total, on_cpu);
    bool is_right = total == on_cpu && ist_abs(total - COUNT / (COUNT + 1.0)) < 1e-14;
    return !is_right;
}
