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

/* The fractions between which the segment may be inside a child's box; there are none if entry > exit. */
typedef struct isti_passage {
    float entry, exit;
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

IST_FN void isti_clip_passage(isti_box_slab across, uint32_t near_bits, uint32_t far_bits,
                              isti_passage *inside) {
    inside->entry =
        ist_maxf(inside->entry, ist_madf(ist_float_from_bits(near_bits), across.inverse, across.near_offset));
    inside->exit =
        ist_minf(inside->exit, ist_madf(ist_float_from_bits(far_bits), across.inverse, across.far_offset));
}

IST_FN isti_passage isti_pass_compact_child(IST_GLOBAL const ist_quad *child, const isti_course *way,
                                            float from, float to) {
    ist_quad quad = ist_load_quad(child);
    uint32_t planes[3] = {quad.x, quad.y, quad.z};
    isti_passage inside = {from, to, (int32_t)quad.w};
    for (int32_t axis = 0; axis < 3; axis++) {
        uint32_t near_selector = way->near_selector[axis];
        uint32_t far_selector = near_selector ^ ISTI_SELECT_LOW_PLANE ^ ISTI_SELECT_HIGH_PLANE;
        isti_clip_passage(way->slabs[axis],
                          ist_permute_bytes(planes[axis], ISTI_COMPACT_TOP_BYTE, near_selector),
                          ist_permute_bytes(planes[axis], ISTI_COMPACT_TOP_BYTE, far_selector), &inside);
    }
    return inside;
}

IST_FN isti_passage isti_pass_full_child(IST_GLOBAL const ist_quad *child, const isti_course *way, float from,
                                         float to) {
    ist_quad first = ist_load_quad(child);
    ist_quad second = ist_load_quad(child + 1);
    uint32_t low[3] = {first.x, first.y, first.z};
    uint32_t high[3] = {second.x, second.y, second.z};
    isti_passage inside = {from, to, (int32_t)first.w};
    for (int32_t axis = 0; axis < 3; axis++) {
        bool rises = way->near_selector[axis] == ISTI_SELECT_LOW_PLANE;
        isti_clip_passage(way->slabs[axis], rises ? low[axis] : high[axis], rises ? high[axis] : low[axis],
                          &inside);
    }
    return inside;
}

IST_FN isti_passage isti_pass_child(IST_GLOBAL const ist_quad *nodes, bool is_compact, int32_t node,
                                    int32_t child, const isti_course *way, float from, float to) {
    uint64_t index = (uint32_t)node;
    return is_compact ? isti_pass_compact_child(nodes + 2 * index + child, way, from, to)
                      : isti_pass_full_child(nodes + 4 * index + 2 * child, way, from, to);
}

enum {
    ISTI_STACK_HEIGHT = ISTI_MAX_DEPTH + 1
};

/* Goes from `link` to the next leaf whose box the segment may meet between two fractions, and returns the
 * link to it, or ISTI_NO_LINK. That lies at the bottom of the stack, under the links that are left for later.
 * All threads of a GPU's warp descend to a leaf before any tests a triangle. */
IST_FN int32_t isti_descend(IST_GLOBAL const ist_quad *nodes, bool is_compact, const isti_course *way,
                            float from, float to, int32_t link, int32_t *stack, int32_t *height) {
    while (link >= 0) {
        isti_passage left = isti_pass_child(nodes, is_compact, link, 0, way, from, to);
        isti_passage right = isti_pass_child(nodes, is_compact, link, 1, way, from, to);
        bool meets_left = left.entry <= left.exit;
        bool meets_right = right.entry <= right.exit;
        bool goes_right = meets_right & (!meets_left | (right.entry < left.entry));
        link = goes_right ? right.link : left.link;
        if (meets_left & meets_right)
            stack[(*height)++] = goes_right ? left.link : right.link;
        if (!(meets_left | meets_right))
            link = stack[--*height];
    }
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
