/* One segment's search, whatever walks the tree. A walk offers it, in any order, every triangle that may have
 * a contact between its fractions `from` and `to`.
 *
 * It keeps the nearest few distinct contacts in order. To count more than it can keep, it asks for another
 * round, which looks only beyond the last one kept. */
#ifndef ISTI_SEARCH_SEARCH_H
#define ISTI_SEARCH_SEARCH_H

#include "contact.h"

enum {
    MOST_KEPT = STAGE == EXACT_STAGE ? 32 : 8
};

typedef struct search {
    probe query;
    float from, to;
    int32_t kept_count;
    int32_t passed_count; /* of the earlier rounds */
    bool is_undecided;
    contact passed; /* the last of them */
    contact *kept;  /* room for MOST_KEPT; apart, so that a GPU can hold the other fields in registers */
} search;

IST_FN search begin_search(probe query, contact *kept) {
    search state = {query, 0, 1, 0, 0, false, {0, 0, 0, 0}, kept};
    return state;
}

IST_FN int32_t contacts_found(const search *state) {
    return state->passed_count + state->kept_count;
}

/* Bounds on t as floats. A positive `high` is a normal float, and the walk allows for an underflow. */
IST_FN float float_below(real low) {
    return low > 0 ? (float)(low * (1 - 0x1p-22f)) : 0;
}

IST_FN float float_above(real high) {
    return high < 1 ? (float)(high * (1 + 0x1p-22f)) : 1;
}

/* Returns false if the order is undecided. */
IST_FN bool keep_contact(search *state, int32_t capacity, contact found) {
    int32_t place = state->kept_count;
    for (; place > 0; place--) {
        int32_t order = order_contacts(&state->query, found, state->kept[place - 1]);
        if (order == AFTER)
            break;
        if (order == BEFORE)
            continue;
        if (order == SAME_POINT && found.triangle < state->kept[place - 1].triangle)
            state->kept[place - 1] = found;
        return order == SAME_POINT;
    }
    if (place == capacity)
        return true;
    if (state->kept_count < capacity)
        state->kept_count++;
    for (int32_t later = state->kept_count - 1; capacity > 1 && later > place; later--)
        state->kept[later] = state->kept[later - 1];
    state->kept[place] = found;
    if (state->kept_count == capacity)
        state->to = float_above(state->kept[capacity - 1].high);
    return true;
}

/* Each offer returns whether the round goes on. */
IST_FN bool offer_contact(search *state, int32_t mode, contact found) {
    if (mode == ISTI_MODE_ANY) {
        state->kept_count = 1;
        return false;
    }
    int32_t order = state->passed_count ? order_contacts(&state->query, found, state->passed) : AFTER;
    if (order == AFTER ? keep_contact(state, mode == ISTI_MODE_FIRST ? 1 : MOST_KEPT, found)
                       : order != UNDECIDED_ORDER)
        return true;
    state->is_undecided = true;
    return false;
}

IST_FN bool offer_triangle(search *state, int32_t mode, int32_t triangle) {
    contact found;
    int32_t verdict = find_contact(&state->query, triangle, mode != ISTI_MODE_ANY, &found);
    if (verdict == NO_CONTACT)
        return true;
    if (verdict == CONTACT)
        return offer_contact(state, mode, found);
    state->is_undecided = true;
    return false;
}

/* After a round, prepares another if one is needed. */
IST_FN bool begin_next_round(search *state, int32_t mode) {
    if (mode != ISTI_MODE_COUNT || state->is_undecided || state->kept_count < MOST_KEPT)
        return false;
    state->passed = state->kept[MOST_KEPT - 1];
    state->passed_count += MOST_KEPT;
    state->kept_count = 0;
    state->from = float_below(state->passed.low);
    state->to = 1;
    return true;
}

#endif
