#include "harness.h"

#include <isthmus/mesh_view.h>
#include <isthmus/voxel_walk.h>

IST_RECORD(particle, (double, position, 3), (double, target, 3), (int32_t, last_triangle), (int32_t, spare));
IST_ARGUMENTS(depth_arguments, (ist_voxel_grid, grid), (IST_CONST_SPAN(double), density),
              (IST_POINTER(double), out));

/* page: * */

#ifdef KERNELS
IST_KERNEL(measure, depth_arguments, arguments, i) {
    double start[] = {-1, 0.5, 0.5}, end[] = {3, 0.5, 0.5}, depth = 0;
    /* page: Voxels */
    *arguments.out = depth;
}
#else
static ist_status run_page(void) {
    particle one = {{1, 1, -1}, {1, 1, 1}, -1, 0}, *on_device = uploaded(&one, sizeof one);
    ist_fixed_vector *undecided = NULL;
    IST_TRY(ist_fixed_vector_create(IST_TYPE(uint64_t), 1, resource, stream, &undecided));
    step_arguments arguments = {.particles = ist_span_ref(IST_TYPED(particle, on_device), 1),
                                .undecided = ist_fixed_vector_ref(undecided)};
    IST_TRY(ist_mesh_ref(sample_mesh("ore.stl"), device, &arguments.walls));
    IST_TRY(ist_launch(page_kernel("step"), 1, IST_TYPED(step_arguments, &arguments), NULL, stream));
    IST_TRY(ist_copy(on_device, sizeof one, stream, &one));
    CHECK_EQUAL(one.last_triangle, 0);

    double values[] = {2, 3, 0}, *cells = uploaded(values, sizeof values);
    depth_arguments ray = {{{2, 1, 1}, {1, 1, 1}},
                           ist_span_ref(IST_TYPED(double, cells), 2),
                           ist_span_ref(IST_TYPED(double, cells + 2), 1)};
    IST_TRY(ist_launch(page_kernel("measure"), 1, IST_TYPED(depth_arguments, &ray), NULL, stream));
    IST_TRY(ist_copy(cells, sizeof values, stream, values));
    CHECK(values[2] == 5);
    return IST_OK;
}
#endif
