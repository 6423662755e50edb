/* Four numbers at once, in the compiler's own vectors, and boxes made of them. */
#ifndef ISTI_TREE_VECTORS_H
#define ISTI_TREE_VECTORS_H

#include "tree/tree.h"

#include <string.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

typedef float isti_floats __attribute__((vector_size(16)));
typedef int32_t isti_ints __attribute__((vector_size(16)));

/* Four of the eight lanes of two vectors. */
#ifdef __clang__
#define ISTI_SHUFFLE __builtin_shufflevector
#else
#define ISTI_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (isti_ints){__VA_ARGS__})
#endif

static inline isti_floats isti_floats_of(float value) {
    return (isti_floats){value, value, value, value};
}

/* `mask` comes from a comparison. */
static inline isti_floats isti_floats_where(isti_ints mask, isti_floats chosen, isti_floats other) {
    return (isti_floats)((mask & (isti_ints)chosen) | (~mask & (isti_ints)other));
}

/* Given a NaN, these two return their second argument. */
static inline isti_floats isti_floats_min(isti_floats a, isti_floats b) {
#ifdef __SSE2__
    return _mm_min_ps(a, b);
#else
    return isti_floats_where(a < b, a, b);
#endif
}

static inline isti_floats isti_floats_max(isti_floats a, isti_floats b) {
#ifdef __SSE2__
    return _mm_max_ps(a, b);
#else
    return isti_floats_where(a > b, a, b);
#endif
}

/* The first of the lanes 0 to 2 that is least. */
static inline int isti_least_of_three(isti_floats values) {
    int lane = values[1] < values[0];
    return lane + (2 - lane) * (values[2] < ist_minf(values[0], values[1]));
}

/* Turns four points into their x, their y and their z. */
static inline void isti_floats_by_axis(isti_floats a, isti_floats b, isti_floats c, isti_floats d,
                                       isti_floats *axes) {
    isti_floats ab = ISTI_SHUFFLE(a, b, 0, 4, 1, 5), cd = ISTI_SHUFFLE(c, d, 0, 4, 1, 5);
    axes[0] = ISTI_SHUFFLE(ab, cd, 0, 1, 4, 5);
    axes[1] = ISTI_SHUFFLE(ab, cd, 2, 3, 6, 7);
    axes[2] = ISTI_SHUFFLE(ISTI_SHUFFLE(a, b, 2, 6, 3, 7), ISTI_SHUFFLE(c, d, 2, 6, 3, 7), 0, 1, 4, 5);
}

/* The fourth lanes mean nothing, and may be NaNs. */
typedef struct isti_box {
    isti_floats low, high;
} isti_box;

_Static_assert(sizeof(isti_box) == sizeof(isti_child) &&
                   offsetof(isti_box, high) == offsetof(isti_child, high),
               "a child can be read as a box");

static inline isti_box isti_box_empty(void) {
    return (isti_box){isti_floats_of(INFINITY), isti_floats_of(-INFINITY)};
}

static inline isti_box isti_box_of(const isti_child *child) {
    isti_box box;
    memcpy(&box.low, child, sizeof box.low);
    memcpy(&box.high, (const char *)child + sizeof box.low, sizeof box.high);
    return box;
}

static inline isti_box isti_box_join(isti_box a, isti_box b) {
    return (isti_box){isti_floats_min(a.low, b.low), isti_floats_max(a.high, b.high)};
}

/* Twice the centre, which orders boxes just as well. */
static inline isti_floats isti_box_centre(isti_box box) {
    return box.low + box.high;
}

/* The areas of four boxes, as isti_child_area gives them, from the lengths of their sides. */
static inline isti_floats isti_areas_of(isti_floats a, isti_floats b, isti_floats c, isti_floats d) {
    isti_floats sides[3];
    isti_floats_by_axis(a, b, c, d, sides);
    return sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0];
}

static inline isti_floats isti_box_sides(isti_box box) {
    return box.high - box.low;
}

/* Writes whole vectors, since a load that spans several recent stores must wait for them. */
static inline void isti_box_store(isti_box box, int32_t link, isti_child *child) {
    const isti_ints planes = {-1, -1, -1, 0};
    isti_ints low = ((isti_ints)box.low & planes) | (isti_ints){0, 0, 0, link};
    isti_ints high = (isti_ints)box.high & planes;
    memcpy(child, &low, sizeof low);
    memcpy((char *)child + sizeof low, &high, sizeof high);
}

/* Makes `parent` the box around a node's children, linked to the node. */
static inline void isti_enclose_node(const isti_node *nodes, int32_t node, isti_child *parent) {
    const isti_child *children = nodes[node].children;
    isti_box_store(isti_box_join(isti_box_of(&children[0]), isti_box_of(&children[1])), node, parent);
}

#endif
