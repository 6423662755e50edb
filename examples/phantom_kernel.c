#include "phantom_kernel.h"

#define DETECTOR_RADIUS 1.5

IST_FN double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

IST_FN void draw_point_on_detector(ist_random *random, double *point) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = ist_random_normal(random);
    double scale = DETECTOR_RADIUS / ist_sqrt(dot(point, point));
    for (int axis = 0; axis < 3; axis++)
        point[axis] *= scale;
}

/* What is measured comes from the balls themselves, and owes nothing to the voxels. */
IST_KERNEL(simulate, simulate_arguments, a, i) {
    ist_random random = ist_random_start(1, i);
    double start[3], end[3], along[3], to_centre[3], measured = 0;
    draw_point_on_detector(&random, start);
    draw_point_on_detector(&random, end);
    for (int axis = 0; axis < 3; axis++) {
        ist_item(a.tracks.start, i)[axis] = (float)start[axis];
        ist_item(a.tracks.end, i)[axis] = (float)end[axis];
        along[axis] = end[axis] - start[axis];
    }
    for (int k = 0; k < BALLS; k++) {
        for (int axis = 0; axis < 3; axis++)
            to_centre[axis] = a.balls[k].centre[axis] - start[axis];
        double ahead = dot(to_centre, along), radius = a.balls[k].radius;
        double half_chord_squared =
            radius * radius - dot(to_centre, to_centre) + ahead * ahead / dot(along, along);
        if (half_chord_squared > 0)
            measured += a.balls[k].density * 2 * ist_sqrt(half_chord_squared);
    }
    ist_item(a.tracks.measured, i) = (float)measured;
}

/* The density at each voxel's centre. */
IST_KERNEL(sample, sample_arguments, a, i) {
    double point[3], offset[3], density = 0;
    uint64_t rest = i;
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = a.grid.origin[axis] + ((double)(rest % a.grid.size[axis]) + 0.5) * a.grid.spacing[axis];
        rest /= a.grid.size[axis];
    }
    for (int k = 0; k < BALLS; k++) {
        for (int axis = 0; axis < 3; axis++)
            offset[axis] = point[axis] - a.balls[k].centre[axis];
        if (dot(offset, offset) < a.balls[k].radius * a.balls[k].radius)
            density += a.balls[k].density;
    }
    ist_item(a.truth, i) = (float)density;
}
