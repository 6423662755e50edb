/* A segment as a line in time, with the time at which it meets each plane of a grid.
 *
 * Time is distance along the axis on which the segment moves most. It counts from a point of the line that is
 * near the grid, so that a far end costs no accuracy. The grid is within the limits below. */
#ifndef ISTI_VOXELS_LINE_H
#define ISTI_VOXELS_LINE_H

#include <isthmus/prelude.h>

#define ISTI_LARGEST_DOUBLE 0x1.fffffffffffffp1023

/* Within these, no product in a walk overflows or underflows, and rounding moves a plane by at most 2^-13 of
 * a voxel. */
#define ISTI_LEAST_SPACING 1e-100
#define ISTI_MOST_SPACING 1e100
#define ISTI_MOST_VOXELS_FROM_ZERO 0x1p40

/* A point is near if it is within this many of the grid's extents from the origin. */
#define ISTI_NEAR_EXTENTS 64

/* Unrolled, a rare loop would take a GPU's registers from every thread. */
#ifdef ISTI_ON_GPU
#define ISTI_KEEP_LOOP _Pragma("unroll 1")
#else
#define ISTI_KEEP_LOOP
#endif

typedef struct isti_line {
    double base[3], shift[3]; /* at time 0 the line is at base + shift */
    double velocity[3];       /* from -1 to 1 */
    double pace[3];    /* its inverse; infinite only where the segment does not move, and then positive */
    double speed;      /* length over time */
    double begin, end; /* the segment's times, as far as they matter; they may be infinite */
} isti_line;

/* Whether the grid is within the limits. Near 2^63 voxels it errs towards no. */
IST_FN bool isti_can_trace(const ist_voxel_grid *grid) {
    bool can = true;
    double voxels = 1;
    for (int32_t axis = 0; axis < 3; axis++) {
        double spacing = grid->spacing[axis];
        can = can && grid->size[axis] - 1 < IST_IMAGE_MAX_SIZE && spacing >= ISTI_LEAST_SPACING &&
              spacing <= ISTI_MOST_SPACING &&
              ist_abs(grid->origin[axis]) <= ISTI_MOST_VOXELS_FROM_ZERO * spacing;
        voxels *= (int32_t)grid->size[axis];
    }
    return can && voxels < 0x1p63;
}

/* A product that stays rounded even in a user's build that contracts operations. */
IST_FN double isti_rounded_product(double a, double b) {
    double product = a * b;
#if defined(__CUDA_ARCH__)
    asm("mul.rn.f64 %0, %1, %2;" : "=d"(product) : "d"(a), "d"(b));
#elif defined(__x86_64__) && !defined(ISTI_IN_DRIVER)
    __asm__("" : "+x"(product));
#elif !defined(ISTI_IN_DRIVER)
    __asm__("" : "+m"(product));
#endif
    return product;
}

IST_FN double isti_plane(const ist_voxel_grid *grid, int32_t axis, int32_t plane) {
    return grid->origin[axis] + isti_rounded_product(plane, grid->spacing[axis]);
}

IST_FN bool isti_line_moves(const isti_line *line, int32_t axis) {
    return line->pace[axis] < ist_infinity();
}

/* The result has the relative error of a few roundings, even at a graze, since a shift is from the nearest
 * plane. A line that lies in the plane has passed it long ago, which makes voxels half-open. */
IST_FN double isti_line_meets(const isti_line *line, const ist_voxel_grid *grid, int32_t axis,
                              int32_t plane) {
    double distance = (isti_plane(grid, axis, plane) - line->base[axis]) - line->shift[axis];
    return distance == 0 && !isti_line_moves(line, axis) ? -ist_infinity() : distance * line->pace[axis];
}

/* The time between two planes. */
IST_FN double isti_line_gap(const isti_line *line, const ist_voxel_grid *grid, int32_t axis) {
    return grid->spacing[axis] * ist_abs(line->pace[axis]);
}

/* About how many voxels the line is from the origin. */
IST_FN double isti_line_place(const isti_line *line, const ist_voxel_grid *grid, int32_t axis, double time) {
    double at_first = line->base[axis] - grid->origin[axis] + line->shift[axis];
    return (at_first + time * line->velocity[axis]) / grid->spacing[axis];
}

/* Adds `term` exactly to a sum that is kept as `count` doubles which share no bits, smallest first. */
IST_FN void isti_add_exactly(double term, int32_t count, double *sum) {
    ISTI_KEEP_LOOP
    for (int32_t k = 0; k < count; k++) {
        double total = term + sum[k], share = total - term;
        sum[k] = (term - (total - share)) + (sum[k] - share);
        term = total;
    }
    sum[count] = term;
}

/* The first 26 bits, so that products of halves are exact. */
IST_FN double isti_upper_half(double x) {
    double wide = isti_rounded_product(x, 0x1.0000002p27);
    return wide - (wide - x);
}

/* Each array holds one coordinate of a start, an end and a third point. Gives how far above that point the
 * line passes where `along` is the same. The determinant is exact, since its terms cancel to any depth; the
 * scales keep them finite. */
IST_COLD_VOID isti_find_intercept(const double *along, const double *above, double *intercept) {
    const double huge = 0x1p480, shrink = 0x1p-520;
    double along_scale = ist_max(ist_abs(along[0]), ist_abs(along[1])) > huge ? shrink : 1;
    double above_scale = ist_max(ist_abs(above[0]), ist_abs(above[1])) > huge ? shrink : 1;
    double sum[12], determinant = 0;
    ISTI_KEEP_LOOP
    for (int32_t k = 0; k < 6; k++) {
        double a = above[k / 2] * above_scale;
        double b = along[(k / 2 + 1 + k % 2) % 3] * (k % 2 ? -along_scale : along_scale);
        double a_upper = isti_upper_half(a), a_lower = a - a_upper;
        double b_upper = isti_upper_half(b), b_lower = b - b_upper;
        double product = isti_rounded_product(a, b);
        double rest = a_upper * b_upper - product + a_upper * b_lower + a_lower * b_upper + a_lower * b_lower;
        isti_add_exactly(rest, 2 * k, sum);
        isti_add_exactly(product, 2 * k + 1, sum);
    }
    for (int32_t k = 0; k < 12; k++)
        determinant += sum[k];
    *intercept = determinant / (along[1] * along_scale - along[0] * along_scale) / above_scale;
}

/* The third point is the origin. Moves it along `above` to the plane that is nearest the line, and gives the
 * intercept from there. The distance to every plane then has a small relative error, even at a graze. */
IST_COLD_VOID isti_find_anchor(const double *along, double *above, double spacing, int32_t size,
                               double *intercept) {
    isti_find_intercept(along, above, intercept);
    above[2] += isti_rounded_product((int32_t)ist_min(ist_max(*intercept / spacing + 0.5, 0), size), spacing);
    isti_find_intercept(along, above, intercept);
}

/* Sets the velocity and what follows from it, and gives the segment's duration, which may be infinite. */
IST_FN double isti_line_aim(const double *start, const double *end, isti_line *line) {
    double duration = 0, longest = 0, squares = 0, step[3];
    for (int32_t axis = 0; axis < 3; axis++)
        duration = ist_max(duration, ist_abs(end[axis] - start[axis]));
    double scale = ist_is_finite(duration) ? 1 : 0.5;
    for (int32_t axis = 0; axis < 3; axis++) {
        step[axis] = end[axis] * scale - start[axis] * scale;
        longest = ist_max(longest, ist_abs(step[axis]));
    }
    for (int32_t axis = 0; axis < 3; axis++) {
        double velocity = line->velocity[axis] = step[axis] / longest;
        double pace = ist_max(ist_min(1 / velocity, ISTI_LARGEST_DOUBLE), -ISTI_LARGEST_DOUBLE);
        line->pace[axis] = step[axis] == 0 ? ist_infinity() : pace;
        squares += velocity * velocity;
    }
    line->speed = ist_sqrt(squares);
    return duration;
}

/* The ends must be finite. Returns false for some segments that cross nothing, and for all of zero length.
 *
 * Nearness is judged on the axis whose extent the line passes soonest. No time within the grid then exceeds
 * 65 times the longest that this direction could spend there. */
IST_FN bool isti_line_through(const ist_voxel_grid *grid, const double *start, const double *end,
                              isti_line *line) {
    double duration = isti_line_aim(start, end, line);
    if (duration == 0)
        return false;
    double soonest = ist_infinity(), reach = 0, from = 0, to = 0, origin = 0;
    for (int32_t axis = 0; axis < 3; axis++) {
        double extent = (int32_t)grid->size[axis] * grid->spacing[axis];
        double passage = extent * ist_abs(line->pace[axis]);
        if (passage < soonest) {
            soonest = passage;
            reach = ISTI_NEAR_EXTENTS * extent;
            from = start[axis];
            to = end[axis];
            origin = grid->origin[axis];
        }
    }
    bool start_is_near = ist_abs(from - origin) <= reach;
    for (int32_t axis = 0; axis < 3; axis++) {
        line->base[axis] = start_is_near ? start[axis] : end[axis];
        line->shift[axis] = 0;
    }
    line->begin = start_is_near ? 0 : -duration;
    line->end = start_is_near ? duration : 0;
    if (start_is_near || ist_abs(to - origin) <= reach)
        return true;
    if ((from < origin) == (to < origin))
        return false;
    for (int32_t axis = 0; axis < 3; axis++)
        if (isti_line_moves(line, axis)) {
            double along[3] = {from, to, origin}, above[3] = {start[axis], end[axis], grid->origin[axis]};
            double intercept = 0;
            isti_find_anchor(along, above, grid->spacing[axis], (int32_t)grid->size[axis], &intercept);
            line->base[axis] = above[2];
            line->shift[axis] = intercept;
        }
    line->end = duration;
    return true;
}

#endif
