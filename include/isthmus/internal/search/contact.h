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

/* Goes on where the estimate leaves a sign open. It sets `known`, and gives the verdict. */
IST_FN int32_t isti_settle_signs(const isti_probe *query, const isti_real_points *points,
                                 const isti_real_estimate *estimate, isti_signs *known) {
    *known = isti_signs_of_estimate(estimate);
#if ISTI_IS_FIRST_STAGE
    (void)query;
    (void)points;
    return ISTI_UNDECIDED_CONTACT;
#else
    known->zero = isti_plain_zeros(points);
    if (ISTI_STAGE == ISTI_EXACT_STAGE && isti_undecided_bits(*known) && !isti_rules_out_contact(*known) &&
        !(known->zero & query->open_ends)) {
        isti_signs settled = *known; /* a copy, so that `known` can stay in registers */
        isti_exact_signs(*points, query->scratch, &settled);
        *known = settled;
    }
    if (known->zero & query->open_ends)
        return ISTI_NO_CONTACT;
    if (isti_rules_out_contact(*known))
        return known->positive && known->negative ? ISTI_NO_CONTACT : ISTI_NO_CONTACT_IN_PLANE;
    return isti_undecided_bits(*known) ? ISTI_UNDECIDED_CONTACT : ISTI_CONTACT;
#endif
}

/* `found` is set only for ISTI_CONTACT, and its bounds on t only if `needs_bounds`. */
IST_FN int32_t isti_find_contact(const isti_probe *query, int32_t triangle, bool needs_bounds,
                                 isti_contact *found) {
    isti_real_points points = isti_load_points(query->triangles, &query->line, triangle);
    isti_real_estimate estimate = isti_estimate_determinants(&points, query->line.along);
    bool has_positive = false, has_negative = false, are_certain = true;
    for (int32_t k = 0; k < ISTI_DETERMINANTS; k++) {
        has_positive |= estimate.value[k] > estimate.error[k];
        has_negative |= estimate.value[k] < -estimate.error[k];
        are_certain &= isti_real_abs(estimate.value[k]) > estimate.error[k];
    }
    if (has_positive & has_negative)
        return ISTI_NO_CONTACT;
    isti_signs known = {has_positive, has_negative, 0};
    int32_t verdict = are_certain ? ISTI_CONTACT : isti_settle_signs(query, &points, &estimate, &known);
    if (verdict != ISTI_CONTACT)
        return verdict;
    found->triangle = triangle;
    found->traits = known.zero | (known.negative ? ISTI_RUNS_ALONG : ISTI_RUNS_AGAINST);
    if (needs_bounds && !isti_bound_fraction(&estimate, found)) {
#if ISTI_STAGE == ISTI_EXACT_STAGE
        isti_bound_fraction_exactly(points, query->scratch, found);
#endif
    }
    return ISTI_CONTACT;
}

#if !ISTI_IS_FIRST_STAGE

/* A bit for each corner that has weight in a contact. */
IST_FN uint32_t isti_weighted_corners(isti_contact found) {
    return (~found.traits & ISTI_WEIGHT_BITS) >> ISTI_DET_W;
}

IST_FN int32_t isti_lowest_corner(uint32_t corners) {
    return corners & 1 ? 0 : corners & 2 ? 1 : 2;
}

/* Whether each corner that has weight in one contact is among those of the other. Its point then lies in the
 * other's triangle too, and a triangle has at most one contact. */
IST_FN bool isti_share_corners(isti_triangle_view triangles, isti_contact one, isti_contact two) {
    for (uint32_t own = isti_weighted_corners(one); own; own &= own - 1) {
        uint32_t others = isti_weighted_corners(two);
        while (others && !isti_is_same_corner(triangles, one.triangle, isti_lowest_corner(own), two.triangle,
                                              isti_lowest_corner(others)))
            others &= others - 1;
        if (!others)
            return false;
    }
    return true;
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
#if ISTI_IS_FIRST_STAGE
    (void)query;
    return ISTI_UNDECIDED_ORDER;
#else
    if (one.traits & two.traits & ISTI_END_BITS || isti_share_corners(query->triangles, one, two))
        return ISTI_SAME_POINT;
    int32_t order = ISTI_UNDECIDED_ORDER;
    if (ISTI_STAGE == ISTI_EXACT_STAGE)
        isti_order_exactly(*query, one.triangle, two.triangle, &order);
    return order;
#endif
}

#endif
