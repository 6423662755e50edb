/* The planes of boxes, from a mesh's coordinates to a stored node. The host's builder and the device's share
 * this arithmetic, so it is in the language of kernels. */
#ifndef ISTI_TREE_PLANES_H
#define ISTI_TREE_PLANES_H

#include <isthmus/internal/search/layout.h>

/* A box, and the node or triangle inside it. Its layout is that of a child in isti_tree_view. */
typedef struct __attribute__((aligned(16))) isti_child {
    float low[3];
    int32_t link;
    float high[3];
    uint32_t padding;
} isti_child;

/* Planes are held within this, so that areas stay finite. One at the limit may stand for any beyond it. */
#define ISTI_PLANE_LIMIT 0x1p56f

/* The frame. Its origin is the median of a sample of corners, and its scale comes from their median distance
 * from there. So a few stray vertices do not cost the rest their precision, and the origin of a mesh of
 * floats is a float, as the float stage needs. */

enum {
    ISTI_TYPICAL_EXPONENT = 16,     /* of a corner's distance from the origin, in the frame */
    ISTI_MOST_SCALE_EXPONENT = 1010 /* keeps the scale a normal number */
};

IST_FN uint32_t isti_count_samples(uint32_t triangle_count, uint32_t most) {
    return 3 * (uint64_t)triangle_count < most ? 3 * triangle_count : most;
}

/* The sample is that triangle's corner `sample` % 3. */
IST_FN uint64_t isti_sampled_triangle(uint32_t triangle_count, uint32_t sample, uint32_t samples) {
    return (uint64_t)sample * triangle_count / samples;
}

/* The binary exponent of a magnitude, or that of the least normal double if it is below that. */
IST_FN int32_t isti_normal_exponent(double magnitude) {
    return (int32_t)(ist_double_bits(ist_max(magnitude, 0x1p-1022)) >> 52) - 1023;
}

/* The median leaves out distances of 0, and is 0 if there are no others. */
IST_FN double isti_scale_for(double median_distance) {
    int32_t exponent =
        median_distance > 0 ? ISTI_TYPICAL_EXPONENT - isti_normal_exponent(median_distance) : 0;
    return isti_power_of_two(exponent < ISTI_MOST_SCALE_EXPONENT ? exponent : ISTI_MOST_SCALE_EXPONENT);
}

/* Boxes */

/* `outward` is -1 for a low plane and 1 for a high one. The step outward is the padding of layout.h, and as
 * much again for the roundings here. */
IST_FN float isti_plane_of(double origin, double scale, double coordinate, double outward) {
    double offset = coordinate - origin;
    double plane = offset * scale;
    if (!ist_is_finite(offset))
        plane = (coordinate / 2 - origin / 2) * (2 * scale);
    plane = ist_min(ist_max(plane, -2 * ISTI_PLANE_LIMIT), 2 * ISTI_PLANE_LIMIT);
    plane += outward * (ist_abs(plane) * 0x1p-20 + 0x1p-40);
    return (float)ist_min(ist_max(plane, -ISTI_PLANE_LIMIT), ISTI_PLANE_LIMIT);
}

/* A leaf whose box, once opened, contains the triangle exactly. */
IST_FN isti_child isti_leaf_of(const isti_frame *frame, const double *a, const double *b, const double *c,
                               uint32_t triangle) {
    isti_child leaf;
    for (int32_t axis = 0; axis < 3; axis++) {
        leaf.low[axis] =
            isti_plane_of(frame->origin[axis], frame->scale, ist_min(ist_min(a[axis], b[axis]), c[axis]), -1);
        leaf.high[axis] =
            isti_plane_of(frame->origin[axis], frame->scale, ist_max(ist_max(a[axis], b[axis]), c[axis]), 1);
    }
    leaf.link = ~(int32_t)triangle;
    leaf.padding = 0;
    return leaf;
}

/* The box as a walk must see it: open wherever it reaches the limit. */
IST_FN isti_child isti_child_opened(isti_child child) {
    for (int32_t axis = 0; axis < 3; axis++) {
        if (child.low[axis] <= -ISTI_PLANE_LIMIT)
            child.low[axis] = -ist_infinityf();
        if (child.high[axis] >= ISTI_PLANE_LIMIT)
            child.high[axis] = ist_infinityf();
    }
    return child;
}

/* Half the surface of the box, to which the chance that a line meets it is proportional. */
IST_FN double isti_child_area(const isti_child *child) {
    float x = child->high[0] - child->low[0];
    float y = child->high[1] - child->low[1];
    float z = child->high[2] - child->low[2];
    return x * y + y * z + z * x;
}

IST_FN float isti_longest_side(const isti_child *box) {
    return ist_maxf(ist_maxf(box->high[0] - box->low[0], box->high[1] - box->low[1]),
                    box->high[2] - box->low[2]);
}

/* Compact nodes */

/* The part of the compact planes' range, 2^15 to 2^17, that a mesh fills. They lie 1 or 2 apart. */
#define ISTI_GRID_START (0x1p15 + 8)
#define ISTI_GRID_END (0x1p17 - 8)

/* A box shorter than this on the grid grows noticeably when it is rounded outward. */
#define ISTI_LEAST_SHARP_LENGTH 8

/* The factor from the frame of the boxes to the grid, or 0 if the root's box is open. */
IST_FN float isti_grid_zoom(isti_child root) {
    isti_child whole = isti_child_opened(root);
    return (float)((ISTI_GRID_END - ISTI_GRID_START) / isti_longest_side(&whole));
}

IST_FN bool isti_grid_blurs(const isti_child *leaf, float zoom) {
    return isti_longest_side(leaf) * zoom < ISTI_LEAST_SHARP_LENGTH;
}

/* Chooses the kind of node and its frame, given how many leaves the grid blurs. It is too coarse for a mesh
 * whose parts lie far apart, or that has a stray vertex. The view has no nodes yet. */
IST_FN isti_tree_view isti_nodes_choose(isti_frame frame, isti_child root, uint32_t node_count,
                                        uint32_t blurred) {
    isti_tree_view plan = {0, frame, root.link, 0};
    if (node_count == 0 || blurred > node_count / 8)
        return plan;
    float zoom = isti_grid_zoom(root);
    double scale = frame.scale * zoom;
    if (scale < 0x1p-1022 || !ist_is_finite(scale))
        return plan;
    plan.is_compact = 1;
    plan.frame.scale = scale;
    /* The origin lies within the root's box, so the bias is positive and the float is within 2^-7 of it. */
    for (int32_t axis = 0; axis < 3; axis++)
        plan.frame.bias[axis] = (float)(ISTI_GRID_START - (double)root.low[axis] * zoom);
    return plan;
}

/* The slack exceeds the roundings before the one to the grid, which is outward. */
IST_FN uint32_t isti_compact_planes(const isti_child *child, int32_t axis, double zoom, double bias) {
    const double slack = 0x1p-6;
    uint32_t low = ist_float_bits((float)(child->low[axis] * zoom + bias - slack)) >> 8;
    uint32_t high = (ist_float_bits((float)(child->high[axis] * zoom + bias + slack)) + 0xff) >> 8;
    return (low & 0xffff) | high << 16;
}

/* Stores child `index` of the tree, where a node has two. `zoom` is the plan's scale over that of the box. */
IST_FN void isti_store_child(const isti_tree_view *plan, double zoom, isti_child child, uint64_t index,
                             IST_GLOBAL ist_quad *nodes) {
    if (plan->is_compact) {
        const float *bias = plan->frame.bias;
        ist_quad quad = {isti_compact_planes(&child, 0, zoom, bias[0]),
                         isti_compact_planes(&child, 1, zoom, bias[1]),
                         isti_compact_planes(&child, 2, zoom, bias[2]), (uint32_t)child.link};
        nodes[index] = quad;
        return;
    }
    child = isti_child_opened(child);
    ist_quad low = {ist_float_bits(child.low[0]), ist_float_bits(child.low[1]), ist_float_bits(child.low[2]),
                    (uint32_t)child.link};
    ist_quad high = {ist_float_bits(child.high[0]), ist_float_bits(child.high[1]),
                     ist_float_bits(child.high[2]), 0};
    nodes[2 * index] = low;
    nodes[2 * index + 1] = high;
}

#endif
