/* Where a contact lies. Everything here depends only on the five points and on which determinants are zero,
 * so every stage and every device gives the same bits. */
#ifndef ISTI_SEARCH_POSITION_H
#define ISTI_SEARCH_POSITION_H

#include "exact.h"
#include "stage.h"

typedef struct fractions {
    double t, u, v;
} fractions;

/* It never returns a negative zero. */
IST_FN double clamped(double value, double least, double most) {
    return ist_min(ist_max(value, least), most) + 0.0;
}

/* A quotient is off by at most the two errors over the denominator, since the true one is at most 1. The
 * thresholds leave that, with a rounding, under 1e-9 for t and 1e-6 for u and v. */
IST_FN bool estimate_fractions(const points_double *points, fractions *where) {
    estimate_double estimate = estimate_determinants_double(points);
    double size = ist_abs(estimate.denominator);
    where->t = estimate.value[DET_T] / estimate.denominator;
    where->u = estimate.value[DET_U] / estimate.denominator;
    where->v = estimate.value[DET_V] / estimate.denominator;
    return estimate.error[DET_T] + estimate.denominator_error < size * 0x1p-31 &&
           estimate.error[DET_U] + estimate.denominator_error < size * 0x1p-22;
}

IST_COLD_VOID exact_fractions(points_double points, IST_GLOBAL uint32_t *scratch, fractions *where) {
    double shares[DETERMINANTS];
    exact_shares(&points, DET_W, DET_V, scratch, shares);
    exact_shares(&points, DET_T, DET_R, scratch, shares);
    where->t = shares[DET_T];
    where->u = shares[DET_U];
    where->v = shares[DET_V];
}

/* A contact at an end, on an edge or on a corner says so exactly. Returns false if this stage cannot reach
 * the promised accuracy, as at a graze. */
IST_FN bool find_fractions(const points_double *points, uint32_t zeros, IST_GLOBAL uint32_t *scratch,
                           fractions *where) {
    if (!estimate_fractions(points, where)) {
        if (STAGE != EXACT_STAGE)
            return false;
        exact_fractions(*points, scratch, where);
    }
    bool on_bc = zeros >> DET_W & 1;
    bool on_ca = zeros >> DET_U & 1;
    bool on_ab = zeros >> DET_V & 1;
    where->t = zeros >> DET_T & 1 ? 0 : zeros >> DET_R & 1 ? 1 : clamped(where->t, 0, 1);
    where->u = on_ca ? 0 : on_ab && on_bc ? 1 : clamped(where->u, 0, 1);
    where->v = on_ab ? 0 : on_bc ? 1 - where->u : clamped(where->v, 0, 1 - where->u);
    return true;
}

/* The true coordinate lies within the ranges of both the triangle and the segment. Holding the result there
 * makes it exact where either is level, as x and y are along a plumb line. */
IST_FN double contact_coordinate(const points_double *points, fractions where, int32_t axis) {
    double p = points->at[POINT_P][axis];
    double q = points->at[POINT_Q][axis];
    double a = points->at[POINT_A][axis];
    double b = points->at[POINT_B][axis];
    double c = points->at[POINT_C][axis];
    return clamped((1 - where.u - where.v) * a + where.u * b + where.v * c,
                   ist_max(ist_min(p, q), ist_min(ist_min(a, b), c)),
                   ist_min(ist_max(p, q), ist_max(ist_max(a, b), c)));
}

/* Very long and very short segments are scaled by a power of two, so that the squares stay in range. */
IST_FN double contact_distance(const points_double *points, double t) {
    double along[3];
    subtract_double(points->at[POINT_Q], points->at[POINT_P], along);
    double longest = max_norm_double(along);
    double shrink = longest > 0x1p500 ? 0x1p-600 : 1;
    double grow = longest < 0x1p-500 ? 0x1p600 : 1;
    double restore = longest > 0x1p500 ? 0x1p600 : longest < 0x1p-500 ? 0x1p-600 : 1;
    for (int32_t axis = 0; axis < 3; axis++)
        along[axis] = (points->at[POINT_Q][axis] * shrink - points->at[POINT_P][axis] * shrink) * grow;
    return t * ist_sqrt(dot_double(along, along)) * restore;
}

#endif
