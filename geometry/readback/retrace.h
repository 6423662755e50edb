/* One stage of the search, as the function RETRACE. It is one more walk for search/rounds.h, and every
 * decision is made by the code that the devices run. It goes a node at a time, notes each step, and takes no
 * link that the check did not. */
#ifndef ISTI_READBACK_RETRACE_H
#define ISTI_READBACK_RETRACE_H

#include "readback/explanation.h"
#include "search/rounds.h"
#include "wide/walk.h"

#include <string.h>

/* The slots whose boxes are met, in the order of their visits. A binary node is handed to the kernels'
 * descent in the full form, which holds a compact one's planes exactly, and with its slots' numbers for
 * triangles. */
static uint32_t order_children(const ist_mesh_tree *tree, uint32_t node, const isti_segment *line, float from,
                               float to, uint8_t *order) {
#if defined(ISTI_HAS_AVX2) && ISTI_STAGE == ISTI_EXACT_STAGE
    if (tree->wide)
        return isti_wide_visit(&tree->wide[node], &tree->frame, line, from, to, order);
#endif
    ist_quad quads[4];
    for (int32_t k = 0; k < 2; k++) {
        const isti_slot *slot = &isti_slots_of(tree, node)[k];
        isti_child child = {.link = ~k};
        memcpy(child.low, slot->low, sizeof child.low);
        memcpy(child.high, slot->high, sizeof child.high);
        memcpy(&quads[2 * k], &child, sizeof child);
    }
    isti_course way = isti_course_of(&tree->frame, line);
    int32_t stack[2] = {ISTI_NO_LINK, ISTI_NO_LINK}, *top = stack + 1;
    order[0] = (uint8_t)~isti_descend(quads, false, &way, from, to, 0, &top);
    order[1] = (uint8_t)~stack[1];
    return (uint32_t)(top - stack);
}

/* The exact stage needs finite corners, and surfaces are subtracted. */
static bool is_safe_to_enter(const ist_mesh_tree *tree, const isti_slot *slot) {
    if (!slot->is_followed)
        return false;
    if (slot->holds == ISTI_HOLDS_NODE)
        return tree->nodes[slot->link].depth < ISTI_MAX_DEPTH;
    isti_real corners[12];
    isti_load_corners(tree->triangles, ~slot->link, corners);
    for (int k = 0; k < 9; k++)
        if (!isfinite(corners[k]))
            return false;
    return isti_surface_of(tree->triangles, ~slot->link) >= 0;
}

static isti_step visit_node(const ist_mesh_tree *tree, uint32_t node, const search *state) {
    isti_step step = {ISTI_STEP_NODE, .node = node};
    const isti_slot *slots = isti_slots_of(tree, node);
    for (uint32_t k = 0; k < tree->width; k++)
        step.marks[k] = slots[k].holds == ISTI_HOLDS_NOTHING ? ISTI_UNTESTED : ISTI_MISSED;
    uint32_t anywhere = order_children(tree, node, &state->query.line, 0, 1, step.order);
    for (uint32_t k = 0; k < anywhere; k++)
        step.marks[step.order[k]] = ISTI_PRUNED;
    uint8_t order[ISTI_WIDTH] = {0};
    uint32_t met = order_children(tree, node, &state->query.line, state->from, state->to, order);
    for (uint32_t k = 0; k < met; k++) {
        if (step.marks[order[k]] >= ISTI_UNSAFE) /* a damaged order may name a slot twice */
            continue;
        step.marks[order[k]] = is_safe_to_enter(tree, &slots[order[k]]) ? ISTI_HIT_BOX : ISTI_UNSAFE;
        step.order[step.met++] = order[k];
    }
    return step;
}

/* How far isti_find_contact must go. */
static isti_arithmetic arithmetic_for(const isti_probe *query, int32_t triangle) {
#if ISTI_STAGE == ISTI_FLOAT_STAGE
    (void)query;
    (void)triangle;
    return ISTI_IN_FLOATS;
#else
    isti_real_points points = isti_load_points(query->triangles, &query->line, triangle);
    isti_real_estimate estimate = isti_estimate_determinants(&points, query->line.along);
    isti_signs known = isti_signs_of_estimate(&estimate);
    if (isti_rules_out_contact(known) || !isti_undecided_bits(known))
        return ISTI_IN_DOUBLES;
    known.zero = isti_plain_zeros(&points);
    if (isti_rules_out_contact(known) || !isti_undecided_bits(known) || known.zero & query->open_ends)
        return ISTI_BY_COMPARISONS;
    return ISTI_STAGE == ISTI_EXACT_STAGE ? ISTI_IN_INTEGERS : ISTI_IN_DOUBLES;
#endif
}

/* What the search will do with a contact, if it can order it. */
static isti_verdict foresee(const search *state, int32_t mode, isti_contact found, int32_t *other) {
    for (int32_t k = state->passed_count ? -1 : 0; needs_order(state, mode) && k < state->kept_count; k++) {
        isti_contact known = k < 0 ? state->passed : state->kept[k];
        int32_t order = order_in_groups(state, mode, found, known);
        *other = known.triangle;
        if (order != ISTI_AFTER)
            return k < 0                      ? ISTI_CONTACT_PASSED
                   : order == ISTI_SAME_POINT ? ISTI_CONTACT_MERGED
                                              : ISTI_CONTACT_KEPT;
    }
    bool is_full = state->kept_count == (mode == ISTI_MODE_FIRST ? 1 : MOST_KEPT);
    return is_full ? ISTI_CONTACT_TOO_FAR : ISTI_CONTACT_KEPT;
}

/* Returns whether the round goes on. */
static bool test_leaf(isti_explanation *story, int32_t mode, const isti_slot *leaf, search *state) {
    int32_t triangle = ~leaf->link;
    isti_step step = {ISTI_STEP_TRIANGLE, arithmetic_for(&state->query, triangle), .leaf = leaf};
    isti_contact found = {0};
    if (isti_find_contact(&state->query, triangle, needs_order(state, mode), &found) == ISTI_CONTACT)
        step.verdict = foresee(state, mode, found, &step.other);
    bool goes_on = offer_triangle(state, mode, triangle);
    if (state->is_undecided)
        step.verdict =
            step.verdict == ISTI_NO_CONTACT_THERE ? ISTI_CONTACT_UNDECIDED : ISTI_CONTACT_UNORDERED;
    isti_add_step(story, step);
    story->answer.triangles_tested++;
    return goes_on;
}

static void walk_round(isti_explanation *story, int32_t mode, search *state) {
    const ist_mesh_tree *tree = story->tree;
    const isti_slot *stack[1 + (ISTI_WIDTH - 1) * ISTI_MAX_DEPTH] = {&tree->root};
    for (int height = is_safe_to_enter(tree, &tree->root); height > 0;) {
        const isti_slot *slot = stack[--height];
        if (slot->holds == ISTI_HOLDS_TRIANGLE) {
            if (!test_leaf(story, mode, slot, state))
                return;
            continue;
        }
        isti_step step = visit_node(tree, (uint32_t)slot->link, state);
        for (int k = step.met - 1; k >= 0; k--)
            if (step.marks[step.order[k]] == ISTI_HIT_BOX)
                stack[height++] = &isti_slots_of(tree, step.node)[step.order[k]];
        isti_add_step(story, step);
        story->answer.nodes_visited++;
    }
}

bool RETRACE(isti_explanation *story) {
    const isti_batch *batch = &story->batch;
    const int32_t mode = (int32_t)story->query.mode & ISTI_MODE_ALL; /* no code for solids is compiled */
    isti_contact kept[MOST_KEPT];
    search state = {0};
    bool has_decided = true;
    isti_add_step(story, (isti_step){ISTI_STEP_PASS, ISTI_STAGE == ISTI_FLOAT_STAGE    ? ISTI_IN_FLOATS
                                                     : ISTI_STAGE == ISTI_DOUBLE_STAGE ? ISTI_IN_DOUBLES
                                                                                       : ISTI_IN_INTEGERS});
    for (bool goes_on = begin_search(batch, mode, 0, story->scratch, kept, &state); goes_on;
         goes_on = end_round(batch, mode, 0, &state)) {
        if (state.passed_count)
            isti_add_step(story, (isti_step){ISTI_STEP_ROUND});
        walk_round(story, mode, &state);
        has_decided = !state.is_undecided;
    }
    story->answer.contacts = (uint64_t)contacts_found(&state);
    bool is_answered = report_answer(batch, mode, 0, &state);
    if (has_decided && !is_answered)
        isti_add_step(story, (isti_step){ISTI_STEP_UNPLACED});
    return is_answered;
}

#endif
