/* Whether a segment meets a triangle, and which of two contacts comes first. */
#ifndef ISTI_SEARCH_CONTACT_H
#define ISTI_SEARCH_CONTACT_H

#include "load.h"
#include "signs.h"

/* A segment, with what is needed to test it against any triangle. */
typedef struct probe {
    segment line;
    isti_triangle_view triangles;
    IST_GLOBAL uint32_t *scratch; /* for the exact stage */
    uint32_t open_ends;           /* END_BITS if contacts there do not count, else 0 */
} probe;

/* What a contact's traits tell, besides which determinants are zero. */
enum {
    RUNS_ALONG = 1 << DETERMINANTS, /* the normal of a triangle that has this contact */
    RUNS_AGAINST = RUNS_ALONG << 1,
    CROSSES = RUNS_AGAINST << 1 /* set only by a search for solids */
};

typedef struct contact {
    real low, high; /* its t lies between these */
    int32_t triangle;
    uint32_t traits; /* every stage that finds the contact knows them */
} contact;

enum {
    NO_CONTACT,
    NO_CONTACT_IN_PLANE, /* the segment may lie in the triangle's plane */
    CONTACT,
    UNDECIDED_CONTACT
};
enum {
    BEFORE = -1,
    SAME_POINT = 0,
    AFTER = 1,
    UNDECIDED_ORDER = 2
};

/* Exceeds any underflow in a fraction. */
#define LEAST_RADIUS 0x1p-100f

/* Let the estimates be T' and D', with errors eT and eD, and let t' = T' / D'. Then
 *
 *     |t' - t| = |T' - t D'| / |D'| <= (eT + t eD) / |D'| <= (eT + (|t'| + |t' - t|) eD) / |D'|,
 *
 * so with eD at most half of |D'|, |t' - t| <= 2 (eT + |t'| eD) / |D'|. As eD / |D'| is about ten roundings
 * or more, the slack in the bounds covers the rounding here. Returns false if the estimate tells nothing. */
IST_FN bool bound_fraction(const real_estimate *estimate, contact *found) {
    real inverse = 1 / estimate->denominator;
    real t = estimate->value[DET_T] * inverse;
    real relative_error = estimate->denominator_error * real_abs(inverse);
    real radius =
        2 * (estimate->error[DET_T] * real_abs(inverse) + real_abs(t) * relative_error) + LEAST_RADIUS;
    bool is_bounded = relative_error < 0.5f && radius < 1;
    found->low = is_bounded ? t - radius : 0;
    found->high = is_bounded ? t + radius : 1;
    return is_bounded;
}

#if STAGE == EXACT_STAGE
IST_COLD_VOID bound_fraction_exactly(points_double points, IST_GLOBAL uint32_t *scratch, contact *found) {
    double shares[DETERMINANTS];
    exact_shares(&points, DET_T, DET_R, scratch, shares);
    double radius = shares[DET_T] * 0x1p-44 + LEAST_RADIUS;
    found->low = shares[DET_T] - radius;
    found->high = shares[DET_T] + radius;
}
#endif

/* `found` is set only for a CONTACT, and its bounds on t only if `needs_bounds`. */
IST_FN int32_t find_contact(const probe *query, int32_t triangle, bool needs_bounds, contact *found) {
    real_points points = load_points(query->triangles, &query->line, triangle);
    real_estimate estimate = estimate_determinants(&points, query->line.along);
    signs known = signs_of_estimate(&estimate);
    if (rules_out_contact(known))
        return NO_CONTACT;
    if (undecided_bits(known)) {
#if STAGE != FLOAT_STAGE
        signs settled = known; /* a copy, so that `known` can stay in registers */
        settle_signs(points, query->scratch, &settled);
        known = settled;
#endif
        if (known.zero & query->open_ends)
            return NO_CONTACT;
        if (rules_out_contact(known))
            return known.positive && known.negative ? NO_CONTACT : NO_CONTACT_IN_PLANE;
        if (undecided_bits(known))
            return UNDECIDED_CONTACT;
    }
    found->triangle = triangle;
    found->traits = known.zero | (known.negative ? RUNS_ALONG : RUNS_AGAINST);
    if (needs_bounds && !bound_fraction(&estimate, found)) {
#if STAGE == EXACT_STAGE
        bound_fraction_exactly(points, query->scratch, found);
#endif
    }
    return CONTACT;
}

#if STAGE != FLOAT_STAGE

/* Whether each corner that has weight in a contact is also a corner of the other triangle. The contact's
 * point then lies in that triangle too, and a triangle has at most one contact. */
IST_FN bool lies_on_shared_corners(const points_double *own, uint32_t zeros, const points_double *other) {
    bool are_shared = true;
    for (int32_t corner = 0; corner < 3; corner++) {
        const double *at = own->at[POINT_A + corner];
        are_shared &= (zeros >> (DET_W + corner) & 1) || !differing_axes(at, other->at[POINT_A]) ||
                      !differing_axes(at, other->at[POINT_B]) || !differing_axes(at, other->at[POINT_C]);
    }
    return are_shared;
}

IST_COLD_VOID settle_order(probe query, contact one, contact two, int32_t *order) {
    *order = SAME_POINT;
    if (one.traits & two.traits & END_BITS)
        return;
    points_double points_one = load_points(query.triangles, &query.line, one.triangle);
    points_double points_two = load_points(query.triangles, &query.line, two.triangle);
    if (!lies_on_shared_corners(&points_one, one.traits, &points_two))
        *order =
            STAGE == EXACT_STAGE ? exact_order(&points_one, &points_two, query.scratch) : UNDECIDED_ORDER;
}

#endif

/* Where `one` lies along the segment, seen from `two`. */
IST_FN int32_t order_contacts(const probe *query, contact one, contact two) {
    if (one.high < two.low)
        return BEFORE;
    if (one.low > two.high)
        return AFTER;
    if (one.triangle == two.triangle)
        return SAME_POINT;
#if STAGE == FLOAT_STAGE
    (void)query;
    return UNDECIDED_ORDER;
#else
    int32_t order;
    settle_order(*query, one, two, &order);
    return order;
#endif
}

#endif
