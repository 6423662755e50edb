/* Whether a segment meets a triangle, and which of two contacts comes first. */
#ifndef ISTI_SEARCH_CONTACT_H
#define ISTI_SEARCH_CONTACT_H

#include <isthmus/internal/search/load.h>
#include <isthmus/internal/search/signs.h>

/* A segment, with what is needed to test it against any triangle. */
typedef struct isti_probe {
    isti_segment line;
    isti_triangle_view triangles;
    IST_GLOBAL uint32_t *scratch; /* for the exact stage */
    uint32_t open_ends;           /* ISTI_END_BITS if contacts there do not count, else 0 */
} isti_probe;

/* What a contact's traits tell, besides which determinants are zero. */
enum {
    ISTI_RUNS_ALONG = 1 << ISTI_DETERMINANTS, /* the normal of a triangle that has this contact */
    ISTI_RUNS_AGAINST = ISTI_RUNS_ALONG << 1,
    ISTI_CROSSES = ISTI_RUNS_AGAINST << 1 /* set only by a search for solids */
};

typedef struct isti_contact {
    isti_real low, high; /* its t lies between these */
    int32_t triangle;
    uint32_t traits; /* every stage that finds the contact knows them */
} isti_contact;

enum {
    ISTI_NO_CONTACT,
    ISTI_NO_CONTACT_IN_PLANE, /* the segment may lie in the triangle's plane */
    ISTI_CONTACT,
    ISTI_UNDECIDED_CONTACT
};
enum {
    ISTI_BEFORE = -1,
    ISTI_SAME_POINT = 0,
    ISTI_AFTER = 1,
    ISTI_UNDECIDED_ORDER = 2
};

/* Exceeds any underflow in a fraction. */
#define ISTI_LEAST_RADIUS 0x1p-100f

/* Let the estimates be T' and D', with errors eT and eD, and let t' = T' / D'. Then
 *
 *     |t' - t| = |T' - t D'| / |D'| <= (eT + t eD) / |D'| <= (eT + (|t'| + |t' - t|) eD) / |D'|,
 *
 * so with eD at most half of |D'|, |t' - t| <= 2 (eT + |t'| eD) / |D'|. As eD / |D'| is about ten roundings
 * or more, the slack in the bounds covers the rounding here. Returns false if the estimate tells nothing. */
IST_FN bool isti_bound_fraction(const isti_real_estimate *estimate, isti_contact *found) {
    isti_real inverse = 1 / estimate->denominator;
    isti_real t = estimate->value[ISTI_DET_T] * inverse;
    isti_real relative_error = estimate->denominator_error * isti_real_abs(inverse);
    isti_real radius =
        2 * (estimate->error[ISTI_DET_T] * isti_real_abs(inverse) + isti_real_abs(t) * relative_error) +
        ISTI_LEAST_RADIUS;
    bool is_bounded = relative_error < 0.5f && radius < 1;
    found->low = is_bounded ? t - radius : 0;
    found->high = is_bounded ? t + radius : 1;
    return is_bounded;
}

#if ISTI_STAGE == ISTI_EXACT_STAGE
IST_COLD_VOID isti_bound_fraction_exactly(isti_points_double points, IST_GLOBAL uint32_t *scratch,
                                          isti_contact *found) {
    double shares[ISTI_DETERMINANTS];
    isti_exact_shares(&points, ISTI_DET_T, ISTI_DET_R, scratch, shares);
    double radius = shares[ISTI_DET_T] * 0x1p-44 + ISTI_LEAST_RADIUS;
    found->low = shares[ISTI_DET_T] - radius;
    found->high = shares[ISTI_DET_T] + radius;
}
#endif

/* `found` is set only for ISTI_CONTACT, and its bounds on t only if `needs_bounds`. */
IST_FN int32_t isti_find_contact(const isti_probe *query, int32_t triangle, bool needs_bounds,
                                 isti_contact *found) {
    isti_real_points points = isti_load_points(query->triangles, &query->line, triangle);
    isti_real_estimate estimate = isti_estimate_determinants(&points, query->line.along);
    isti_signs known = isti_signs_of_estimate(&estimate);
    if (isti_rules_out_contact(known))
        return ISTI_NO_CONTACT;
    if (isti_undecided_bits(known)) {
#if ISTI_STAGE != ISTI_FLOAT_STAGE
        known.zero = isti_plain_zeros(points);
        if (ISTI_STAGE == ISTI_EXACT_STAGE && isti_undecided_bits(known) && !isti_rules_out_contact(known) &&
            !(known.zero & query->open_ends)) {
            isti_signs settled = known; /* a copy, so that `known` can stay in registers */
            isti_exact_signs(points, query->scratch, &settled);
            known = settled;
        }
#endif
        if (known.zero & query->open_ends)
            return ISTI_NO_CONTACT;
        if (isti_rules_out_contact(known))
            return known.positive && known.negative ? ISTI_NO_CONTACT : ISTI_NO_CONTACT_IN_PLANE;
        if (isti_undecided_bits(known))
            return ISTI_UNDECIDED_CONTACT;
    }
    found->triangle = triangle;
    found->traits = known.zero | (known.negative ? ISTI_RUNS_ALONG : ISTI_RUNS_AGAINST);
    if (needs_bounds && !isti_bound_fraction(&estimate, found)) {
#if ISTI_STAGE == ISTI_EXACT_STAGE
        isti_bound_fraction_exactly(points, query->scratch, found);
#endif
    }
    return ISTI_CONTACT;
}

#if ISTI_STAGE != ISTI_FLOAT_STAGE

/* Whether each corner that has weight in a contact is also a corner of the other triangle. The contact's
 * point then lies in that triangle too, and a triangle has at most one contact. */
IST_COLD_VOID isti_compare_corners(isti_triangle_view triangles, int32_t own, uint32_t zeros, int32_t other,
                                   bool *are_shared) {
    double mine[12], theirs[12];
    isti_load_corners(triangles, own, mine);
    isti_load_corners(triangles, other, theirs);
    bool so_far = true;
    for (int32_t corner = 0; corner < 3; corner++) {
        const double *at = mine + 3 * corner;
        so_far &= (zeros >> (ISTI_DET_W + corner) & 1) || !isti_differing_axes(at, theirs) ||
                  !isti_differing_axes(at, theirs + 3) || !isti_differing_axes(at, theirs + 6);
    }
    *are_shared = so_far;
}

IST_COLD_VOID isti_order_exactly(isti_probe query, int32_t one, int32_t two, int32_t *order) {
    isti_points_double points_one = isti_load_points(query.triangles, &query.line, one);
    isti_points_double points_two = isti_load_points(query.triangles, &query.line, two);
    *order = isti_exact_order(&points_one, &points_two, query.scratch);
}

#endif

/* Where `one` lies along the segment, seen from `two`. */
IST_FN int32_t isti_order_contacts(const isti_probe *query, isti_contact one, isti_contact two) {
    if (one.high < two.low)
        return ISTI_BEFORE;
    if (one.low > two.high)
        return ISTI_AFTER;
    if (one.triangle == two.triangle)
        return ISTI_SAME_POINT;
#if ISTI_STAGE == ISTI_FLOAT_STAGE
    (void)query;
    return ISTI_UNDECIDED_ORDER;
#else
    bool is_same_point = one.traits & two.traits & ISTI_END_BITS;
    if (!is_same_point)
        isti_compare_corners(query->triangles, one.triangle, one.traits, two.triangle, &is_same_point);
    if (is_same_point)
        return ISTI_SAME_POINT;
    int32_t order = ISTI_UNDECIDED_ORDER;
    if (ISTI_STAGE == ISTI_EXACT_STAGE)
        isti_order_exactly(*query, one.triangle, two.triangle, &order);
    return order;
#endif
}

#endif
