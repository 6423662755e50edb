#include "readback/reasons.h"

#include "base/failure.h"
#include "base/float_mode.h"

/* Half the surface of what two boxes share. An open plane counts as one at the limit. */
static double shared_area(const isti_slot *one, const isti_slot *two) {
    double sides[3];
    if (!isti_has_box(one) || !isti_has_box(two))
        return 0;
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = (double)ist_minf(ist_minf(one->high[axis], two->high[axis]), ISTI_PLANE_LIMIT) -
                      ist_maxf(ist_maxf(one->low[axis], two->low[axis]), -ISTI_PLANE_LIMIT);
        if (sides[axis] < 0)
            return 0;
    }
    return sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0];
}

static double area_of(const isti_slot *slot) {
    return shared_area(slot, slot);
}

static void measure_areas(const ist_mesh_tree *tree, ist_mesh_tree_info *info) {
    double root = area_of(&tree->root), nodes = root, leaves = 0, shared = 0;
    for (uint32_t node = 0; node < tree->node_count; node++) {
        const isti_slot *slots = isti_slots_of(tree, node);
        for (uint32_t k = 0; k < tree->width && tree->nodes[node].is_reached; k++) {
            if (slots[k].is_followed)
                *(slots[k].holds == ISTI_HOLDS_NODE ? &nodes : &leaves) += area_of(&slots[k]);
            for (uint32_t earlier = 0; earlier < k; earlier++)
                shared += shared_area(&slots[earlier], &slots[k]);
        }
    }
    if (tree->root.holds == ISTI_HOLDS_TRIANGLE) {
        info->sah_leaves = 1;
    } else if (root > 0) {
        info->sah_nodes = nodes / root;
        info->sah_leaves = leaves / root;
        info->sibling_overlap = shared / nodes;
    }
    info->sah_cost = info->sah_nodes + info->sah_leaves;
}

static void measure_depths(const ist_mesh_tree *tree, ist_mesh_tree_info *info) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < tree->leaf_count; i++) {
        uint32_t depth = isti_depth_of_leaf(tree, tree->leaves[i]);
        info->min_depth = i == 0 || depth < info->min_depth ? depth : info->min_depth;
        info->max_depth = depth > info->max_depth ? depth : info->max_depth;
        sum += depth;
        squares += (double)depth * depth;
    }
    if (tree->leaf_count == 0)
        return;
    info->mean_depth = sum / (double)tree->leaf_count;
    double variance = squares / (double)tree->leaf_count - info->mean_depth * info->mean_depth;
    info->depth_deviation = sqrt(ist_max(variance, 0));
}

ist_status ist_mesh_tree_describe(const ist_mesh_tree *tree, ist_mesh_tree_info *out) {
    ISTI_REQUIRE(tree);
    ISTI_REQUIRE(out);
    const ist_mesh *mesh = tree->mesh;
    *out = (ist_mesh_tree_info){.device = tree->placement->device,
                                .form = tree->form,
                                .triangles = mesh->triangle_count,
                                .nodes = tree->node_count,
                                .leaves = tree->leaf_count,
                                .node_bytes = tree->node_bytes,
                                .triangle_bytes = tree->triangle_bytes,
                                .faults = tree->fault_count,
                                .suggests_narrowed_ids = tree->suggests_narrowed_ids,
                                .suggests_stopped_build = tree->suggests_stopped_build,
                                .suggests_stray_write = tree->suggests_stray_write,
                                .is_refitted = tree->placement->is_refitted,
                                .builder = tree->placement->builder};
    isti_float_mode previous = isti_float_mode_reset();
    for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++)
        out->zero_area_triangles += isti_has_zero_area(mesh, triangle);
    measure_depths(tree, out);
    measure_areas(tree, out);
    isti_float_mode_restore(previous);
    return IST_OK;
}
