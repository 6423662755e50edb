#include "tree/twigs.h"

#include "base/checked.h"
#include "tree/vectors.h"

/* A tree of four leaves joins the first two of an order, and then either the last two, or the third. */
enum {
    BALANCED_ORDERS = 3,
    ORDERS = 15
};

static const uint8_t orders[ORDERS][4] = {{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2}, {0, 1, 2, 3},
                                          {0, 2, 1, 3}, {1, 2, 0, 3}, {0, 1, 3, 2}, {0, 3, 1, 2},
                                          {1, 3, 0, 2}, {0, 2, 3, 1}, {0, 3, 2, 1}, {2, 3, 0, 1},
                                          {1, 2, 3, 0}, {1, 3, 2, 0}, {2, 3, 1, 0}};

/* The least of these has the least cost, and of equal costs the first choice. It takes no branch to find. */
static uint64_t ranked(float cost, uint32_t choice) {
    return (uint64_t)ist_float_bits(cost) << 32 | choice;
}

static inline isti_floats sides_around(isti_box a, isti_box b) {
    return isti_box_sides(isti_box_join(a, b));
}

static uint32_t best_of_three(const isti_box *boxes) {
    isti_floats last = sides_around(boxes[1], boxes[2]);
    isti_floats areas =
        isti_areas_of(sides_around(boxes[0], boxes[1]), sides_around(boxes[0], boxes[2]), last, last);
    uint64_t best = UINT64_MAX;
    for (uint32_t k = 0; k < 3; k++)
        best = isti_min(best, ranked(areas[k], BALANCED_ORDERS + k));
    return (uint32_t)best;
}

static uint32_t best_of_four(const isti_box *boxes, bool must_balance) {
    isti_box front = isti_box_join(boxes[0], boxes[1]), back = isti_box_join(boxes[2], boxes[3]);
    isti_floats without = isti_areas_of(sides_around(back, boxes[1]), sides_around(back, boxes[0]),
                                        sides_around(front, boxes[3]), sides_around(front, boxes[2]));
    isti_floats with_first =
        isti_areas_of(isti_box_sides(front), isti_box_sides(front), sides_around(boxes[0], boxes[2]),
                      sides_around(boxes[0], boxes[3]));
    isti_floats others = isti_areas_of(isti_box_sides(back), isti_box_sides(back),
                                       sides_around(boxes[1], boxes[3]), sides_around(boxes[1], boxes[2]));
    uint64_t balanced = UINT64_MAX;
    for (uint32_t k = 0; k < BALANCED_ORDERS; k++)
        balanced = isti_min(balanced, ranked(with_first[k + 1] + others[k + 1], k));
    uint64_t best = balanced;
#pragma GCC unroll 12
    for (uint32_t k = BALANCED_ORDERS; k < ORDERS; k++) {
        /* The exclusive or of two leaves' numbers is that of the other two. */
        int lane = orders[k][0] ^ orders[k][1];
        float pair = orders[k][0] == 0 ? with_first[lane] : others[lane];
        best = isti_min(best, ranked(pair + without[orders[k][3]], k));
    }
    return (uint32_t)(must_balance ? balanced : best);
}

static inline void set_leaf(isti_box leaf, isti_child *child) {
    memcpy(child, &leaf, sizeof leaf);
}

static inline isti_box set_pair(isti_box left, isti_box right, isti_node *nodes, int32_t node,
                                isti_child *top) {
    set_leaf(left, &nodes[node].children[0]);
    set_leaf(right, &nodes[node].children[1]);
    isti_enclose_node(nodes, node, top);
    return isti_box_of(top);
}

static inline void set_three(const isti_box *boxes, const uint8_t *order, isti_node *nodes, int32_t first,
                             isti_child *top) {
    set_pair(boxes[order[0]], boxes[order[1]], nodes, first + 1, &nodes[first].children[0]);
    set_leaf(boxes[order[2]], &nodes[first].children[1]);
    isti_enclose_node(nodes, first, top);
}

static void set_four(const isti_box *boxes, uint32_t choice, isti_node *nodes, int32_t first,
                     isti_child *top) {
    const uint8_t *order = orders[choice];
    isti_child *children = nodes[first].children;
    if (choice < BALANCED_ORDERS) {
        set_pair(boxes[order[0]], boxes[order[1]], nodes, first + 1, &children[0]);
        set_pair(boxes[order[2]], boxes[order[3]], nodes, first + 2, &children[1]);
    } else {
        set_three(boxes, order, nodes, first + 1, &children[0]);
        set_leaf(boxes[order[3]], &children[1]);
    }
    isti_enclose_node(nodes, first, top);
}

void isti_twig_build(const isti_child *leaves, uint32_t count, uint32_t levels, isti_node *nodes,
                     int32_t first, isti_child *top) {
    isti_box boxes[ISTI_TWIG_LEAVES];
    for (uint32_t k = 0; k < ISTI_TWIG_LEAVES; k++)
        boxes[k] = isti_box_of(&leaves[isti_min(k, count - 1)]);
    if (count == 4)
        set_four(boxes, best_of_four(boxes, levels < 3), nodes, first, top);
    else if (count == 3)
        set_three(boxes, orders[best_of_three(boxes)], nodes, first, top);
    else if (count == 2)
        set_pair(boxes[0], boxes[1], nodes, first, top);
    else
        set_leaf(boxes[0], top);
}
