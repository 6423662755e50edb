/* Parity at edges, corners and ends, and points that lie on a triangle.
 *
 * For parity, the whole segment is moved by (e, e^2, e^3), for an e so small that no determinant changes its
 * sign, unless it was zero. The moved segment meets no edge, and has no end on a triangle. It crosses only
 * triangles that the segment itself has a contact with: one in whose plane that lies is now parallel to it.
 */
#ifndef ISTI_SEARCH_NUDGE_H
#define ISTI_SEARCH_NUDGE_H

#include <isthmus/internal/search/contact.h>
#include <isthmus/internal/search/normal.h>

#if !ISTI_IS_FIRST_STAGE

enum {
    UNDECIDED_SIGN = 2
};

/* An arrow to a ray's end starts at P, so the direction stands for it. */
IST_FN void arrow_vector(const isti_points_double *points, isti_arrow way, double *vector) {
    for (int32_t axis = 0; axis < 3; axis++)
        vector[axis] =
            points->at[way.to][axis] - (isti_is_end_of_ray(points, way.to) ? 0 : points->at[way.from][axis]);
}

IST_FN int32_t cross_sign(const isti_points_double *points, isti_arrow one, isti_arrow two, int32_t axis,
                          IST_GLOBAL uint32_t *scratch) {
    double u[3], v[3], error;
    arrow_vector(points, one, u);
    arrow_vector(points, two, v);
    int32_t j = (axis + 1) % 3;
    int32_t k = (axis + 2) % 3;
    if ((u[j] == 0 || v[k] == 0) && (u[k] == 0 || v[j] == 0))
        return 0;
    double value = isti_estimate_cross(u, v, axis, &error);
    if (ist_abs(value) > error)
        return value > 0 ? 1 : -1;
    if (ISTI_STAGE != ISTI_EXACT_STAGE)
        return UNDECIDED_SIGN;
    isti_lattice grid;
    isti_find_lattice(points, &grid);
    IST_GLOBAL uint32_t *exact = scratch + ISTI_WORKING_INTEGERS * grid.width;
    isti_exact_cross(points, grid, one, two, axis, scratch, exact);
    return isti_integer_sign(exact, grid.width);
}

/* The move adds its dot product with a gradient to [O; X Y Z]: (Q - P) x (Z - Y) for a weight, and
 * (Z - X) x (Y - X) for an end. At a contact neither is zero, so its first component that is not decides. */
IST_FN int32_t nudged_sign(const isti_points_double *points, int32_t determinant,
                           IST_GLOBAL uint32_t *scratch) {
    int32_t x = isti_determinant_point(determinant, 1);
    int32_t y = isti_determinant_point(determinant, 2);
    int32_t z = isti_determinant_point(determinant, 3);
    bool is_weight = determinant < ISTI_DET_T;
    isti_arrow one = is_weight ? isti_arrow_between(ISTI_POINT_P, ISTI_POINT_Q) : isti_arrow_between(x, z);
    isti_arrow two = is_weight ? isti_arrow_between(y, z) : isti_arrow_between(x, y);
    int32_t sign = 0;
    for (int32_t axis = 0; axis < 3 && sign == 0; axis++)
        sign = cross_sign(points, one, two, axis, scratch);
    return sign;
}

/* Gives ISTI_CONTACT if the moved segment still has it. */
IST_COLD_VOID settle_crossing(isti_probe query, isti_contact found, int32_t *verdict) {
    isti_points_double points = isti_load_points(query.triangles, &query.line, found.triangle);
    int32_t wanted = found.traits & ISTI_RUNS_ALONG ? -1 : 1;
    *verdict = ISTI_CONTACT;
    for (int32_t k = 0; k < ISTI_DETERMINANTS && *verdict != ISTI_NO_CONTACT; k++) {
        int32_t sign = found.traits >> k & 1 ? nudged_sign(&points, k, query.scratch) : wanted;
        if (sign != wanted)
            *verdict = sign == UNDECIDED_SIGN ? ISTI_UNDECIDED_CONTACT : ISTI_NO_CONTACT;
    }
}

/* Gives ISTI_CONTACT if the start lies on the triangle. Some axis is not in its plane, if it has an area. */
IST_COLD_VOID settle_touch(isti_probe query, int32_t triangle, int32_t *verdict) {
    *verdict = ISTI_NO_CONTACT_IN_PLANE;
    for (int32_t way = 0; way < 3 && *verdict == ISTI_NO_CONTACT_IN_PLANE; way++) {
        for (int32_t axis = 0; axis < 3; axis++)
            query.line.end[axis] = axis == way;
        isti_aim_segment(true, query.triangles.exponent, &query.line);
        isti_contact found;
        *verdict = isti_find_contact(&query, triangle, false, &found);
        if (*verdict == ISTI_CONTACT && !(found.traits >> ISTI_DET_T & 1))
            *verdict = ISTI_NO_CONTACT;
    }
}

#endif

/* Sets the contact's trait ISTI_CROSSES if it is due. Returns false if that is undecided. */
IST_FN bool find_crossing(const isti_probe *query, isti_contact *found) {
    int32_t verdict = ISTI_CONTACT;
#if ISTI_IS_FIRST_STAGE
    (void)query;
#else
    if (found->traits & ISTI_ALL_BITS)
        settle_crossing(*query, *found, &verdict);
#endif
    found->traits |= verdict == ISTI_CONTACT ? ISTI_CROSSES : 0;
    return verdict != ISTI_UNDECIDED_CONTACT;
}

#endif
