/* Reads the mesh's arrays. */
#ifndef ISTI_RADIX_CORNERS_H
#define ISTI_RADIX_CORNERS_H

#include "arguments.h"

IST_FN double isti_coordinate(const isti_radix_job *job, uint64_t triangle, uint32_t corner, uint32_t axis) {
    uint64_t index = 3 * (uint64_t)job->triangles[3 * triangle + corner] + axis;
    if (job->has_double_vertices)
        return ((IST_GLOBAL const double *)job->vertices)[index];
    return ((IST_GLOBAL const float *)job->vertices)[index];
}

typedef struct isti_corners {
    double at[3][3];
} isti_corners;

IST_FN isti_corners isti_corners_of(const isti_radix_job *job, uint64_t triangle) {
    isti_corners corners;
    for (uint32_t corner = 0; corner < 3; corner++)
        for (uint32_t axis = 0; axis < 3; axis++)
            corners.at[corner][axis] = isti_coordinate(job, triangle, corner, axis);
    return corners;
}

IST_FN isti_child isti_boxed_triangle(const isti_radix_job *job, const isti_frame *frame, uint64_t triangle) {
    isti_corners corners = isti_corners_of(job, triangle);
    return isti_leaf_of(frame, corners.at[0], corners.at[1], corners.at[2], (uint32_t)triangle);
}

#endif
