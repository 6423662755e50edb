/* Reads a batch's segments. */
#ifndef ISTI_SEARCH_BATCH_H
#define ISTI_SEARCH_BATCH_H

#include "arguments.h"
#include <isthmus/internal/search/segment.h>

IST_FN IST_GLOBAL char *cell_of(isti_column column, int64_t item) {
    return column.data + item * column.stride;
}

IST_FN void load_point(const isti_batch *batch, int32_t column, uint32_t item, isti_real *point) {
    IST_GLOBAL const char *cell = cell_of(batch->columns[column], item);
    if (ISTI_STAGE != ISTI_FLOAT_STAGE && batch->is_double[column])
        for (int32_t axis = 0; axis < 3; axis++)
            point[axis] = (isti_real)((IST_GLOBAL const double *)cell)[axis];
    else
        for (int32_t axis = 0; axis < 3; axis++)
            point[axis] = ((IST_GLOBAL const float *)cell)[axis];
}

IST_FN isti_segment load_segment(const isti_batch *batch, uint32_t item) {
    isti_segment line;
    load_point(batch, ISTI_STARTS, item, line.start);
    load_point(batch, ISTI_ENDS, item, line.end);
    isti_aim_segment(batch->are_rays, batch->triangles.exponent, &line);
    return line;
}

/* The ray whose crossings tell where a start lies. Any direction gives the same answer. This one is near an
 * axis, so it meets few boxes, and yet misses the edges and diagonals of a mesh on a grid. */
IST_FN isti_segment load_sounding_ray(const isti_batch *batch, uint32_t item) {
    isti_segment line;
    load_point(batch, ISTI_STARTS, item, line.start);
    line.end[0] = 0x1.9e377ap-6f;
    line.end[1] = 0x1.6a09e6p-6f;
    line.end[2] = 1;
    isti_aim_segment(true, batch->triangles.exponent, &line);
    return line;
}

#endif
