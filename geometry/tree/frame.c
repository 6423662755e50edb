#include "tree/frame.h"

#include <stdlib.h>

enum {
    MOST_SAMPLES = 1023
};

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

void isti_sort_doubles(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}

static double median(double *values, uint32_t count) {
    isti_sort_doubles(values, count);
    return values[count / 2];
}

static const double *sampled_corner(const ist_mesh *mesh, uint32_t sample, uint32_t samples) {
    uint64_t triangle = isti_sampled_triangle(mesh->triangle_count, sample, samples);
    return mesh->vertices[mesh->triangles[triangle][sample % 3]];
}

isti_frame isti_frame_choose(const ist_mesh *mesh) {
    isti_frame frame = {.scale = 1};
    uint32_t samples = isti_count_samples(mesh->triangle_count, MOST_SAMPLES);
    double values[MOST_SAMPLES];
    for (int axis = 0; samples && axis < 3; axis++) {
        for (uint32_t k = 0; k < samples; k++)
            values[k] = sampled_corner(mesh, k, samples)[axis];
        frame.origin[axis] = median(values, samples);
    }
    uint32_t distances = 0;
    for (uint32_t k = 0; k < samples; k++) {
        double distance = 0;
        for (int axis = 0; axis < 3; axis++)
            distance = ist_max(distance, fabs(sampled_corner(mesh, k, samples)[axis] - frame.origin[axis]));
        if (distance > 0)
            values[distances++] = distance;
    }
    if (distances)
        frame.scale = isti_scale_for(median(values, distances));
    return frame;
}

isti_child isti_frame_leaf(const isti_frame *frame, const ist_mesh *mesh, uint32_t triangle) {
    const uint32_t *corners = mesh->triangles[triangle];
    return isti_leaf_of(frame, mesh->vertices[corners[0]], mesh->vertices[corners[1]],
                        mesh->vertices[corners[2]], triangle);
}
