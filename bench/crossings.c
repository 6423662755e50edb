/* Times the queries beyond any, first and count on a GPU and on the CPU, with the arrays in each one's own
 * memory, and checks that the two give the same answers. */
#include "base/clock.h"
#include "crossings_kernel.h"
#include "workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

IST_DECLARE_PROGRAM(crossings_program);

/* A workload on a device. A query leaves its answer in `rows`, or else in `items`. */
typedef struct placed {
    ist_mesh *mesh;
    ist_intersect_options options;
    ist_vector *starts, *ends, *items;
    ist_jagged *rows;
} placed;

static ist_triples triples_in(const ist_vector *numbers) {
    return (ist_triples){ist_vector_data(numbers), IST_FLOAT32, ist_vector_count(numbers) / 3};
}

static ist_status find_all(placed *on) {
    return ist_mesh_intersect_all(on->mesh, triples_in(on->starts), triples_in(on->ends), NULL, NULL,
                                  &on->options, &on->rows, NULL);
}

static ist_status find_intervals(placed *on) {
    return ist_mesh_intervals(on->mesh, triples_in(on->starts), triples_in(on->ends), NULL, &on->options,
                              &on->rows, NULL);
}

static ist_status locate_starts(placed *on) {
    ist_locate_outputs outputs = {.surface = {ist_vector_data(on->items)}};
    return ist_mesh_locate(on->mesh, triples_in(on->starts), &on->options, &outputs, NULL);
}

static ist_status find_first_in_kernel(placed *on) {
    ist_kernel *kernel = NULL;
    first_arguments arguments = {.starts = ist_vector_ref(on->starts),
                                 .ends = ist_vector_ref(on->ends),
                                 .triangles = ist_vector_ref(on->items)};
    IST_TRY(ist_mesh_ref(on->mesh, on->options.device, &arguments.mesh));
    IST_TRY(ist_kernel_load(on->options.device, crossings_program(), "first_in_kernel", &kernel));
    IST_TRY(ist_launch(kernel, ist_vector_count(on->items), IST_TYPED(first_arguments, &arguments),
                       &(ist_launch_options){.block_size = 128}, NULL));
    return ist_stream_wait(ist_stream_default(on->options.device));
}

typedef struct outcome {
    double milliseconds;
    size_t bytes;
    void *answer;
} outcome;

static outcome time_on(const workload *load, ist_device *device, int runs, ist_status (*query)(placed *)) {
    uint64_t count = load->starts.count;
    const float *starts = load->starts.data, *ends = load->ends.data;
    placed on = {load->mesh, {.device = device}};
    require(ist_vector_upload(device, IST_TYPED(float, starts), 3 * count, NULL, &on.starts));
    require(ist_vector_upload(device, IST_TYPED(float, ends), 3 * count, NULL, &on.ends));
    require(ist_vector_create(IST_TYPE(int32_t), ist_vector_resource(on.starts), &on.items));
    require(ist_vector_resize(on.items, count, NULL, NULL));
    outcome best = {INFINITY};
    for (int run = 0; run < runs; run++) {
        ist_jagged_release(on.rows);
        double start = isti_seconds();
        require(query(&on));
        best.milliseconds = fmin(best.milliseconds, 1e3 * (isti_seconds() - start));
    }
    best.bytes =
        on.rows ? ist_jagged_capacity(on.rows) * ist_jagged_type(on.rows)->bytes : count * sizeof(int32_t);
    best.answer = touched_memory(best.bytes);
    require(ist_copy(on.rows ? ist_jagged_data(on.rows) : ist_vector_data(on.items), best.bytes, NULL,
                     best.answer));
    ist_jagged_release(on.rows);
    ist_vector_release(on.starts);
    ist_vector_release(on.ends);
    ist_vector_release(on.items);
    return best;
}

static void compare(const workload *load, ist_device *gpu, const char *name, ist_status (*query)(placed *)) {
    outcome fast = time_on(load, gpu, 10, query), slow = time_on(load, ist_device_cpu(), 2, query);
    if (fast.bytes != slow.bytes || memcmp(fast.answer, slow.answer, fast.bytes) != 0)
        require(
            ist_fail(IST_DEVICE_ERROR, "%s, %s: the GPU's answers differ from the CPU's", load->name, name));
    printf("  %-8s %-18s GPU %7.3f ms   CPU %5.0f ms", load->name, name, fast.milliseconds,
           slow.milliseconds);
    size_t undecided = 0;
    for (size_t i = 0; query == find_first_in_kernel && i < load->starts.count; i++)
        undecided += ((const int32_t *)fast.answer)[i] == UNDECIDED_TRIANGLE;
    if (query == find_first_in_kernel)
        printf("   %zu undecided", undecided);
    printf("\n");
    free(fast.answer);
    free(slow.answer);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s WORKLOADS_FOLDER\n", argv[0]);
        return 2;
    }
    ist_device *gpu = NULL;
    ist_device_info info;
    require(ist_device_get("cuda", &gpu));
    require(ist_device_describe(gpu, &info));
    printf("%s; the bunny is capped for the last two\n", info.model);
    workload terrain = read_workload(argv[1], "terrain"), bunny = read_workload(argv[1], "bunny");
    compare(&terrain, gpu, "all", find_all);
    compare(&terrain, gpu, "first, in a kernel", find_first_in_kernel);
    compare(&bunny, gpu, "all", find_all);
    compare(&bunny, gpu, "first, in a kernel", find_first_in_kernel);
    ist_mesh *open = bunny.mesh;
    require(ist_mesh_close_gaps(open, &bunny.mesh, NULL));
    ist_mesh_release(open);
    compare(&bunny, gpu, "locate", locate_starts);
    compare(&bunny, gpu, "intervals", find_intervals);
    release_workload(&terrain);
    release_workload(&bunny);
    return 0;
}
