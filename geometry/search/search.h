/* One segment's search, whatever walks the tree. In a round, a walk offers it, in any order, every triangle
 * that may have a contact between its fractions `from` and `to`.
 *
 * It keeps the nearest few distinct contacts in order. To find more than it can keep, it takes another round,
 * which looks only beyond the last one kept. A sounding round keeps none, but counts crossings. */
#ifndef ISTI_SEARCH_SEARCH_H
#define ISTI_SEARCH_SEARCH_H

#include "arguments.h"
#include "nudge.h"
#include "solids.h"
#include <isthmus/internal/search/walk.h>

enum {
    MOST_KEPT = ISTI_STAGE == ISTI_EXACT_STAGE ? 32 : 8
};

/* How far a search for intervals has come. */
typedef struct trail {
    uint64_t pending; /* solids that the start is in, and whose intervals are yet to be opened */
    double latest;    /* no later t may be less, whatever its rounding */
    int32_t count;
} trail;

typedef struct search {
    isti_probe query;
    float from, to;
    int32_t kept_count;
    int32_t passed_count; /* of the earlier rounds */
    bool is_undecided;
    bool is_sounding;
    isti_contact passed; /* the last of them */
    isti_contact *kept;  /* room for MOST_KEPT; apart, so that a GPU can hold the other fields in registers */
    IST_GLOBAL const uint32_t *solid_of;
    window solids;
    trail intervals;
} search;

IST_FN bool is_about_solids(int32_t mode) {
    return mode == ISTI_MODE_LOCATE || mode == ISTI_MODE_INTERVALS;
}

IST_FN bool is_sounding(const search *state, int32_t mode) {
    return mode == ISTI_MODE_LOCATE || (mode == ISTI_MODE_INTERVALS && state->is_sounding);
}

IST_FN bool needs_order(const search *state, int32_t mode) {
    return mode != ISTI_MODE_ANY && !is_sounding(state, mode);
}

IST_FN int32_t contacts_found(const search *state) {
    return state->passed_count + state->kept_count;
}

/* Contacts are distinct for each group, which is a surface or a solid. */
IST_FN int32_t group_of(const search *state, int32_t mode, int32_t triangle) {
    int32_t surface = isti_surface_of(state->query.triangles, triangle);
    return is_about_solids(mode) && state->solid_of ? (int32_t)state->solid_of[surface] : surface;
}

IST_FN int32_t order_in_groups(const search *state, int32_t mode, isti_contact one, isti_contact two) {
    int32_t order = isti_order_contacts(&state->query, one, two);
    if (ISTI_IS_FIRST_STAGE || mode == ISTI_MODE_FIRST || order != ISTI_SAME_POINT)
        return order;
    int32_t ahead = group_of(state, mode, one.triangle) - group_of(state, mode, two.triangle);
    return ahead < 0 ? ISTI_BEFORE : ahead > 0 ? ISTI_AFTER : ISTI_SAME_POINT;
}

/* Two triangles' contacts at one point. */
IST_FN isti_contact merge_contacts(isti_contact one, isti_contact two) {
    isti_contact merged = one.triangle < two.triangle ? one : two;
    merged.traits = (merged.traits & ISTI_ALL_BITS) |
                    ((one.traits | two.traits) & (ISTI_RUNS_ALONG | ISTI_RUNS_AGAINST)) |
                    ((one.traits ^ two.traits) & ISTI_CROSSES);
    return merged;
}

/* This and the next return false if the order is undecided. With no index, a GPU keeps the contact in
 * registers. */
IST_FN bool keep_nearest(search *state, isti_contact found) {
    int32_t order = state->kept_count ? isti_order_contacts(&state->query, found, *state->kept) : ISTI_BEFORE;
    if (!ISTI_IS_FIRST_STAGE && order == ISTI_SAME_POINT)
        *state->kept = merge_contacts(found, *state->kept);
    if (order == ISTI_BEFORE) {
        *state->kept = found;
        state->kept_count = 1;
        state->to = isti_float_above(found.high);
    }
    return order != ISTI_UNDECIDED_ORDER;
}

IST_FN bool keep_contact(search *state, int32_t mode, isti_contact found) {
    if (mode == ISTI_MODE_FIRST)
        return keep_nearest(state, found);
    int32_t place = state->kept_count;
    for (; place > 0; place--) {
        int32_t order = order_in_groups(state, mode, found, state->kept[place - 1]);
        if (order == ISTI_AFTER)
            break;
        if (order == ISTI_BEFORE)
            continue;
        if (!ISTI_IS_FIRST_STAGE && order == ISTI_SAME_POINT)
            state->kept[place - 1] = merge_contacts(found, state->kept[place - 1]);
        return order == ISTI_SAME_POINT;
    }
    if (place == MOST_KEPT)
        return true;
    if (state->kept_count < MOST_KEPT)
        state->kept_count++;
    for (int32_t later = state->kept_count - 1; later > place; later--)
        state->kept[later] = state->kept[later - 1];
    state->kept[place] = found;
    if (state->kept_count == MOST_KEPT)
        state->to = isti_float_above(state->kept[MOST_KEPT - 1].high);
    return true;
}

IST_FN bool give_up(search *state) {
    state->is_undecided = true;
    return false;
}

/* Each offer returns whether the round goes on. */
IST_FN bool offer_contact(search *state, int32_t mode, isti_contact found) {
    if (mode == ISTI_MODE_ANY) {
        state->kept_count = 1;
        return false;
    }
    if (is_about_solids(mode)) {
        uint64_t solid = meet_solid(&state->solids, group_of(state, mode, found.triangle));
        if (!solid)
            return true;
        if (mode == ISTI_MODE_LOCATE && found.traits >> ISTI_DET_T & 1) {
            state->solids.touched |= solid;
            return true;
        }
        if (!find_crossing(&state->query, &found))
            return give_up(state);
        if (is_sounding(state, mode)) {
            state->solids.inside ^= found.traits & ISTI_CROSSES ? solid : 0;
            return true;
        }
    }
    int32_t order = state->passed_count ? order_in_groups(state, mode, found, state->passed) : ISTI_AFTER;
    return (order == ISTI_AFTER ? keep_contact(state, mode, found) : order != ISTI_UNDECIDED_ORDER) ||
           give_up(state);
}

IST_FN bool offer_triangle(search *state, int32_t mode, int32_t triangle) {
    isti_contact found = {0, 0, 0, 0};
    int32_t verdict = isti_find_contact(&state->query, triangle, needs_order(state, mode), &found);
#if !ISTI_IS_FIRST_STAGE
    if (mode == ISTI_MODE_LOCATE && verdict == ISTI_NO_CONTACT_IN_PLANE) {
        int32_t touch;
        settle_touch(state->query, triangle, &touch);
        verdict = touch;
        found.triangle = triangle;
        found.traits = 1 << ISTI_DET_T;
    }
#endif
    if (verdict == ISTI_CONTACT)
        return offer_contact(state, mode, found);
    return verdict != ISTI_UNDECIDED_CONTACT || give_up(state);
}

#endif
