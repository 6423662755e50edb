#ifndef TESTS_GEOMETRY_MESH_VIEW_KERNELS_H
#define TESTS_GEOMETRY_MESH_VIEW_KERNELS_H

#include <isthmus/mesh_view.h>
#include <isthmus/voxel_walk.h>

enum {
    MOST_CROSSINGS = 16
};

IST_RECORD(question, (double, start, 3), (double, end, 3));
IST_RECORD(position, (double, t), (double, distance), (double, point, 3), (double, u), (double, v),
           (int32_t, triangle), (int32_t, surface));
IST_RECORD(reply, (position, first), (double, normal, 3), (int32_t, any_verdict), (int32_t, first_verdict),
           (int32_t, has_normal), (int32_t, next_triangle));
IST_RECORD(route, (ist_voxel_crossing, crossings, MOST_CROSSINGS), (int32_t, count), (int32_t, verdict));

IST_ARGUMENTS(ask_arguments, (IST_MESH_VIEW, mesh), (IST_CONST_SPAN(question), questions),
              (IST_SPAN(reply), replies), (uint32_t, are_rays), (uint32_t, has_open_ends));
IST_ARGUMENTS(step_arguments, (ist_voxel_grid, grid), (IST_CONST_SPAN(question), questions),
              (IST_SPAN(route), routes));

#endif
