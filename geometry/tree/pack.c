#include "tree/pack.h"

#include <float.h>
#include <string.h>

/* The part of the compact planes' range, 2^15 to 2^17, that a mesh fills. They lie 1 or 2 apart. */
#define GRID_START (0x1p15 + 8)
#define GRID_END (0x1p17 - 8)

/* A box shorter than this on the grid grows noticeably when it is rounded outward. */
#define LEAST_SHARP_LENGTH 8

static float longest_side(const isti_child *box) {
    return ist_maxf(ist_maxf(box->high[0] - box->low[0], box->high[1] - box->low[1]),
                    box->high[2] - box->low[2]);
}

/* The grid is too coarse for a mesh whose parts lie far apart, or that has a stray vertex. */
static bool grid_resolves_most_leaves(const isti_tree *tree, float zoom) {
    uint32_t blurred = 0;
    for (uint32_t i = 0; i < tree->node_count; i++)
        for (int k = 0; k < 2; k++) {
            const isti_child *child = &tree->nodes[i].children[k];
            blurred += child->link < 0 && longest_side(child) * zoom < LEAST_SHARP_LENGTH;
        }
    return blurred <= tree->node_count / 8;
}

isti_tree_view isti_nodes_plan(const isti_tree *tree) {
    isti_tree_view plan = {.frame = tree->frame, .root = tree->root.link};
    if (tree->node_count == 0)
        return plan;
    isti_child whole = isti_child_opened(tree->root);
    float zoom = (float)((GRID_END - GRID_START) / longest_side(&whole));
    if (!isnormal(tree->frame.scale * zoom) || !grid_resolves_most_leaves(tree, zoom))
        return plan;
    plan.is_compact = true;
    plan.frame.scale *= zoom;
    /* The origin lies within the root's box, so the bias is positive and the float is within 2^-7 of it. */
    for (int axis = 0; axis < 3; axis++)
        plan.frame.bias[axis] = (float)(GRID_START - (double)tree->root.low[axis] * zoom);
    return plan;
}

size_t isti_nodes_quads(const isti_tree *tree, const isti_tree_view *plan) {
    return (size_t)tree->node_count * (plan->is_compact ? 2 : 4);
}

/* The slack exceeds the roundings before the one to the grid, which is outward. */
static uint32_t compact_planes(const isti_child *child, int axis, double zoom, double bias) {
    const double slack = 0x1p-6;
    uint32_t low = ist_float_bits((float)(child->low[axis] * zoom + bias - slack)) >> 8;
    uint32_t high = (ist_float_bits((float)(child->high[axis] * zoom + bias + slack)) + 0xff) >> 8;
    return (low & 0xffff) | high << 16;
}

void isti_nodes_pack(const isti_tree *tree, const isti_tree_view *plan, ist_quad *quads) {
    double zoom = plan->frame.scale / tree->frame.scale;
    const float *bias = plan->frame.bias;
    for (size_t i = 0; i < 2 * (size_t)tree->node_count; i++) {
        isti_child child = isti_child_opened(tree->nodes[i / 2].children[i % 2]);
        if (plan->is_compact)
            quads[i] =
                (ist_quad){compact_planes(&child, 0, zoom, bias[0]), compact_planes(&child, 1, zoom, bias[1]),
                           compact_planes(&child, 2, zoom, bias[2]), (uint32_t)child.link};
        else
            memcpy(&quads[2 * i], &child, sizeof child);
    }
}

isti_triangle_view isti_triangles_plan(const ist_mesh *mesh) {
    isti_triangle_view plan = {.has_surfaces = mesh->surface_of != NULL};
    double largest = DBL_MIN;
    for (uint64_t i = 0; i < 3 * (uint64_t)mesh->triangle_count; i++)
        for (int axis = 0; axis < 3; axis++) {
            double coordinate = mesh->vertices[mesh->triangles[i / 3][i % 3]][axis];
            plan.is_double |= fabs(coordinate) > FLT_MAX || (float)coordinate != coordinate;
            largest = ist_max(largest, fabs(coordinate));
        }
    plan.exponent = ilogb(largest);
    return plan;
}

static size_t quads_per_triangle(isti_triangle_view plan) {
    return plan.is_double ? ISTI_DOUBLE_TRIANGLE_QUADS : ISTI_FLOAT_TRIANGLE_QUADS;
}

size_t isti_triangles_quads(const ist_mesh *mesh, isti_triangle_view plan) {
    return mesh->triangle_count * quads_per_triangle(plan);
}

void isti_triangles_pack(const ist_mesh *mesh, isti_triangle_view plan, ist_quad *quads) {
    size_t stride = quads_per_triangle(plan);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        union {
            float floats[4 * ISTI_FLOAT_TRIANGLE_QUADS];
            double doubles[2 * ISTI_DOUBLE_TRIANGLE_QUADS];
        } record = {.doubles = {0}};
        for (int k = 0; k < 9; k++) {
            double coordinate = mesh->vertices[mesh->triangles[i][k / 3]][k % 3];
            if (plan.is_double)
                record.doubles[k] = coordinate;
            else
                record.floats[k] = (float)coordinate;
        }
        memcpy(&quads[i * stride], &record, stride * sizeof *quads);
        quads[(i + 1) * stride - 1].w = mesh->surface_of ? mesh->surface_of[i] : 0;
    }
}
