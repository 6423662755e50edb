/* Walks the binary tree for one segment, nearer child first. */
#ifndef ISTI_SEARCH_WALK_H
#define ISTI_SEARCH_WALK_H

#include <isthmus/internal/search/slab.h>

/* Selectors that expand a compact child's low or high plane to a float. */
#define ISTI_SELECT_LOW_PLANE 0x7104u
#define ISTI_SELECT_HIGH_PLANE 0x7324u

typedef struct isti_course {
    isti_box_slab slabs[3];
    uint32_t near_selector[3];
} isti_course;

/* The fractions between which the segment's line may be inside a child's box, as the bits of floats. None is
 * a NaN. As integers they keep their order, except among the negative ones, whose order does not matter. Some
 * GPUs take the extreme of three integers in one instruction. */
typedef struct isti_passage {
    int32_t entry, exit;
    int32_t link;
} isti_passage;

IST_FN isti_course isti_course_of(const isti_frame *frame, const isti_segment *line) {
    isti_course way;
    for (int32_t axis = 0; axis < 3; axis++) {
        way.slabs[axis] = isti_box_slab_of(frame, line, axis);
        way.near_selector[axis] =
            way.slabs[axis].inverse < 0 ? ISTI_SELECT_HIGH_PLANE : ISTI_SELECT_LOW_PLANE;
    }
    return way;
}

IST_FN int32_t isti_later(int32_t one, int32_t two) {
    return one > two ? one : two;
}

IST_FN int32_t isti_earlier(int32_t one, int32_t two) {
    return one < two ? one : two;
}

IST_FN isti_passage isti_pass_planes(const isti_course *way, const uint32_t *near_planes,
                                     const uint32_t *far_planes, uint32_t link) {
    int32_t entries[3], exits[3];
    for (int32_t axis = 0; axis < 3; axis++) {
        isti_box_slab across = way->slabs[axis];
        entries[axis] = (int32_t)ist_float_bits(
            ist_madf(ist_float_from_bits(near_planes[axis]), across.inverse, across.near_offset));
        exits[axis] = (int32_t)ist_float_bits(
            ist_madf(ist_float_from_bits(far_planes[axis]), across.inverse, across.far_offset));
    }
    isti_passage inside = {isti_later(isti_later(entries[0], entries[1]), entries[2]),
                           isti_earlier(isti_earlier(exits[0], exits[1]), exits[2]), (int32_t)link};
    return inside;
}

IST_FN isti_passage isti_pass_compact_child(IST_GLOBAL const ist_quad *child, const isti_course *way) {
    ist_quad quad = ist_load_quad(child);
    uint32_t planes[3] = {quad.x, quad.y, quad.z}, near_planes[3], far_planes[3];
    for (int32_t axis = 0; axis < 3; axis++) {
        uint32_t near_selector = way->near_selector[axis];
        uint32_t far_selector = near_selector ^ ISTI_SELECT_LOW_PLANE ^ ISTI_SELECT_HIGH_PLANE;
        near_planes[axis] = ist_permute_bytes(planes[axis], ISTI_COMPACT_TOP_BYTE, near_selector);
        far_planes[axis] = ist_permute_bytes(planes[axis], ISTI_COMPACT_TOP_BYTE, far_selector);
    }
    return isti_pass_planes(way, near_planes, far_planes, quad.w);
}

IST_FN isti_passage isti_pass_full_child(IST_GLOBAL const ist_quad *child, const isti_course *way) {
    ist_quad first = ist_load_quad(child);
    ist_quad second = ist_load_quad(child + 1);
    uint32_t low[3] = {first.x, first.y, first.z}, high[3] = {second.x, second.y, second.z};
    uint32_t near_planes[3], far_planes[3];
    for (int32_t axis = 0; axis < 3; axis++) {
        bool rises = way->near_selector[axis] == ISTI_SELECT_LOW_PLANE;
        near_planes[axis] = rises ? low[axis] : high[axis];
        far_planes[axis] = rises ? high[axis] : low[axis];
    }
    return isti_pass_planes(way, near_planes, far_planes, first.w);
}

IST_FN isti_passage isti_pass_child(IST_GLOBAL const ist_quad *nodes, bool is_compact, int32_t node,
                                    int32_t child, const isti_course *way) {
    uint64_t index = (uint32_t)node;
    return is_compact ? isti_pass_compact_child(nodes + 2 * index + child, way)
                      : isti_pass_full_child(nodes + 4 * index + 2 * child, way);
}

enum {
    ISTI_STACK_HEIGHT = ISTI_MAX_DEPTH + 1
};

/* Gives the next link of a walk between two fractions, of which neither has a sign bit. The stack holds the
 * links that are left for later, and ISTI_NO_LINK under them. `top` is past the last. */
IST_FN int32_t isti_visit_node(IST_GLOBAL const ist_quad *nodes, bool is_compact, const isti_course *way,
                               float from, float to, int32_t node, int32_t **top) {
    isti_passage left = isti_pass_child(nodes, is_compact, node, 0, way);
    isti_passage right = isti_pass_child(nodes, is_compact, node, 1, way);
    int32_t first = (int32_t)ist_float_bits(from), last = (int32_t)ist_float_bits(to);
    left.entry = isti_later(left.entry, first);
    right.entry = isti_later(right.entry, first);
    bool meets_left = left.entry <= isti_earlier(left.exit, last);
    bool meets_right = right.entry <= isti_earlier(right.exit, last);
    bool goes_right = meets_right & (!meets_left | (right.entry < left.entry));
    int32_t link = goes_right ? right.link : left.link;
    if (meets_left & meets_right)
        *(*top)++ = goes_right ? left.link : right.link;
    if (!(meets_left | meets_right))
        link = *--*top;
    return link;
}

/* Goes from `link` to the next leaf whose box the segment may meet, and returns the link to it, or
 * ISTI_NO_LINK. All threads of a GPU's warp descend to a leaf before any tests a triangle. */
IST_FN int32_t isti_descend(IST_GLOBAL const ist_quad *nodes, bool is_compact, const isti_course *way,
                            float from, float to, int32_t link, int32_t **top) {
    if (is_compact)
        while (link >= 0)
            link = isti_visit_node(nodes, true, way, from, to, link, top);
    else
        while (link >= 0)
            link = isti_visit_node(nodes, false, way, from, to, link, top);
    return link;
}

/* Bounds on t as floats. A positive `high` is a normal float, and the walk allows for an underflow. */
IST_FN float isti_float_below(isti_real low) {
    return low > 0 ? (float)(low * (1 - 0x1p-22f)) : 0;
}

IST_FN float isti_float_above(isti_real high) {
    return high < 1 ? (float)(high * (1 + 0x1p-22f)) : 1;
}

#endif
