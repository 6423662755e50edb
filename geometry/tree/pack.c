#include "tree/pack.h"

#include <float.h>
#include <string.h>

isti_tree_view isti_nodes_plan(const isti_tree *tree) {
    float zoom = tree->node_count ? isti_grid_zoom(tree->root) : 0;
    uint32_t blurred = 0;
    for (uint32_t i = 0; i < tree->node_count; i++)
        for (int k = 0; k < 2; k++) {
            const isti_child *child = &tree->nodes[i].children[k];
            blurred += child->link < 0 && isti_grid_blurs(child, zoom);
        }
    return isti_nodes_choose(tree->frame, tree->root, tree->node_count, blurred);
}

size_t isti_nodes_quads(const isti_tree *tree, const isti_tree_view *plan) {
    return (size_t)tree->node_count * (plan->is_compact ? 2 : 4);
}

void isti_nodes_pack(const isti_tree *tree, const isti_tree_view *plan, ist_quad *quads) {
    double zoom = plan->frame.scale / tree->frame.scale;
    for (size_t i = 0; i < 2 * (size_t)tree->node_count; i++)
        isti_store_child(plan, zoom, tree->nodes[i / 2].children[i % 2], i, quads);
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
