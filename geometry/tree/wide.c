/* Collapses the binary tree into wide nodes, as collapse.h has chosen. Each is followed by those below it,
 * and their numbers are known, so any thread can find and write any range of them. */
#include "tree/wide.h"

#include "base/checked.h"
#include "base/large.h"
#include "base/threads.h"
#include "tree/collapse.h"
#include "tree/vectors.h"

#include <stdlib.h>

enum {
    NODES_PER_TASK = 512,
    NODES_PER_PREFETCH = 48
};

typedef uint32_t four_words __attribute__((vector_size(16)));

typedef struct widening {
    const isti_tree *tree;
    const isti_collapse *choices;
    isti_wide_node *wide;
} widening;

/* The opening of a member: its left child took its place, and its right child became the last member. */
typedef struct opening {
    const isti_child *pair;
    uint32_t place;
    uint32_t sizes[2]; /* how many members came of each child in the end */
} opening;

/* The children of one wide node. It begins as one member, and each opening adds one. */
typedef struct family {
    opening openings[ISTI_WIDTH];          /* by the place that each added, so the first is not used */
    uint32_t slots[ISTI_WIDTH];            /* by place */
    const isti_child *members[ISTI_WIDTH]; /* by slot: from left to right */
    uint32_t count;
} family;

static const isti_child no_child = {{NAN, NAN, NAN}, ISTI_NO_LINK, {NAN, NAN, NAN}};

/* A leaf reads the root's entry and drops it, which is cheaper than a branch. */
static isti_collapse choice_of(const widening *job, int32_t link) {
    uint32_t if_node = link < 0 ? 0 : ~0u;
    isti_collapse choice = job->choices[(uint32_t)link & if_node];
    return (isti_collapse){choice.left_slots & if_node, choice.wide_nodes & if_node};
}

static void seat_members(const isti_child *const *by_place, family *group) {
    uint32_t sizes[ISTI_WIDTH];
    for (uint32_t place = 0; place < ISTI_WIDTH; place++) {
        sizes[place] = 1;
        group->slots[place] = place;
        group->members[place] = &no_child;
    }
    for (uint32_t added = group->count - 1; added > 0; added--) {
        opening *one = &group->openings[added];
        one->sizes[0] = sizes[one->place];
        one->sizes[1] = sizes[added];
        sizes[one->place] += sizes[added];
    }
    group->members[0] = by_place[0];
    for (uint32_t added = 1; added < group->count; added++) {
        const opening *one = &group->openings[added];
        group->slots[added] = group->slots[one->place] + one->sizes[0];
        group->members[group->slots[added]] = by_place[added];
    }
}

/* A recursion would branch on each member, and guess wrong too often. */
static void gather(const widening *job, const isti_child *self, family *group) {
    const isti_child *by_place[ISTI_WIDTH] = {self};
    uint32_t room[ISTI_WIDTH] = {ISTI_WIDTH};
    uint32_t left_room[ISTI_WIDTH] = {isti_left_slots(job->choices[self->link], ISTI_WIDTH)};
    uint32_t count = 1;
    for (uint32_t to_open = 1; to_open; count++) {
        uint32_t places[2] = {(uint32_t)__builtin_ctz(to_open), count};
        uint32_t shares[2] = {left_room[places[0]], room[places[0]] - left_room[places[0]]};
        const isti_child *pair = job->tree->nodes[by_place[places[0]]->link].children;
        group->openings[count] = (opening){pair, places[0]};
        to_open &= to_open - 1;
        for (int side = 0; side < 2; side++) {
            uint32_t place = places[side];
            by_place[place] = &pair[side];
            room[place] = shares[side];
            left_room[place] = isti_left_slots(choice_of(job, pair[side].link), shares[side]);
            to_open |= (uint32_t)(left_room[place] != 0) << place;
        }
    }
    group->count = count;
    seat_members(by_place, group);
}

/* Two siblings are ordered along the axis that best separates their centres. This gives a bit for each octant
 * in which the left one is the farther. */
static uint32_t octants_with_left_far(const isti_child *pair) {
    static const uint8_t falling[3] = {0xaa, 0xcc, 0xf0};
    isti_floats rises = isti_box_centre(isti_box_of(&pair[1])) - isti_box_centre(isti_box_of(&pair[0]));
    isti_floats gaps = isti_floats_max(rises, -rises);
    int axis = isti_least_of_three(-gaps);
    return falling[axis] ^ (rises[axis] > 0 ? 0 : 0xffu);
}

/* Undoes the openings, the last first. Each place then holds the order of the members that came from it. */
static void set_orders(const family *group, isti_wide_node *node) {
    four_words digits[ISTI_WIDTH][2];
    for (uint32_t place = 0; place < ISTI_WIDTH; place++)
        digits[place][0] = digits[place][1] = (four_words){0} + group->slots[place];
    for (uint32_t added = group->count - 1; added > 0; added--) {
        const opening *one = &group->openings[added];
        uint32_t octants = octants_with_left_far(one->pair);
        for (int half = 0; half < 2; half++) {
            four_words left_is_near = (four_words)(((four_words){1, 2, 4, 8} << 4 * half & octants) == 0);
            four_words left = digits[one->place][half], right = digits[added][half];
            digits[one->place][half] = ((left | right << 4 * one->sizes[0]) & ~left_is_near) |
                                       ((right | left << 4 * one->sizes[1]) & left_is_near);
        }
    }
    uint32_t unused = 0x76543210u & (uint32_t)(UINT64_MAX << 4 * group->count);
    for (int half = 0; half < 2; half++)
        digits[0][half] |= unused;
    memcpy(node->orders, digits[0], sizeof node->orders);
}

/* The boxes are opened, as by isti_child_opened. */
static void set_planes(const family *group, isti_wide_node *node) {
    for (int first = 0; first < ISTI_WIDTH; first += 4) {
        isti_box boxes[4];
        for (int k = 0; k < 4; k++)
            boxes[k] = isti_box_of(group->members[first + k]);
        isti_floats lows[3], highs[3];
        isti_floats_by_axis(boxes[0].low, boxes[1].low, boxes[2].low, boxes[3].low, lows);
        isti_floats_by_axis(boxes[0].high, boxes[1].high, boxes[2].high, boxes[3].high, highs);
        for (int axis = 0; axis < 3; axis++) {
            isti_floats low =
                isti_floats_where(lows[axis] <= -ISTI_PLANE_LIMIT, isti_floats_of(-INFINITY), lows[axis]);
            isti_floats high =
                isti_floats_where(highs[axis] >= ISTI_PLANE_LIMIT, isti_floats_of(INFINITY), highs[axis]);
            memcpy(&node->planes[axis][0][first], &low, sizeof low);
            memcpy(&node->planes[axis][1][first], &high, sizeof high);
        }
    }
}

/* The binary nodes of a subtree lie together, but are met in an order that no processor foresees. */
IST_FN void prefetch_subtree(const widening *job, int32_t link) {
    uint32_t most = (ISTI_WIDTH - 1) * job->choices[link].wide_nodes;
    uint64_t end = isti_min((uint64_t)link + most, job->tree->node_count);
    for (uint64_t node = (uint64_t)link; node < end; node++) {
        __builtin_prefetch(&job->tree->nodes[node]);
        __builtin_prefetch(&job->choices[node]);
    }
}

/* `self` becomes the wide node `index`. Of it and those below, this writes the ones from `begin` to `end`. */
static void write_nodes(const widening *job, const isti_child *self, uint32_t index, uint64_t begin,
                        uint64_t end) {
    family group;
    gather(job, self, &group);
    int32_t links[ISTI_WIDTH];
    uint32_t next = index + 1, to_visit = 0;
    for (int slot = 0; slot < ISTI_WIDTH; slot++) {
        int32_t link = group.members[slot]->link;
        uint32_t first = next;
        next += choice_of(job, link).wide_nodes;
        links[slot] = link < 0 ? link : (int32_t)first;
        to_visit |= (uint32_t)((link >= 0) & (first < end) & (next > begin)) << slot;
    }
    if (index >= begin) {
        set_planes(&group, &job->wide[index]);
        memcpy(job->wide[index].links, links, sizeof links);
        set_orders(&group, &job->wide[index]);
    }
    for (; to_visit; to_visit &= to_visit - 1) {
        int slot = __builtin_ctz(to_visit);
        int32_t link = group.members[slot]->link;
        if (next - index > NODES_PER_PREFETCH && job->choices[link].wide_nodes <= NODES_PER_PREFETCH)
            prefetch_subtree(job, link);
        write_nodes(job, group.members[slot], (uint32_t)links[slot], begin, end);
    }
}

static void write_range(void *context, uint64_t begin, uint64_t end) {
    const widening *job = context;
    write_nodes(job, &job->tree->root, 0, begin, end);
}

ist_status isti_wide_tree_build(const isti_tree *tree, uint32_t threads, isti_progress *progress,
                                isti_wide_tree *out) {
    isti_collapse *choices = NULL;
    IST_TRY(isti_collapse_choose(tree, threads, progress, &choices));
    uint32_t count = tree->node_count ? choices[0].wide_nodes : 0;
    widening job = {tree, choices,
                    isti_new_large(count, sizeof *job.wide, "a mesh's wide tree", threads, progress)};
    ist_status status =
        job.wide ? isti_cancellable_for(count, NODES_PER_TASK, threads, write_range, &job, progress)
                 : IST_OUT_OF_MEMORY;
    free(choices);
    if (status == IST_OK)
        *out = (isti_wide_tree){job.wide, tree->frame, tree->root.link, count};
    else
        free(job.wide);
    return status;
}
