#include "rig.h"

ist_device *device;
uint64_t seed = 1;
int effort = 1;
ist_tree_builder builder = IST_TREE_BUILDER_SAH;
bool is_refitted;
double corners[MOST_TRIANGLES][3][3];

uint32_t below(size_t count) {
    return (uint32_t)(isti_random(&seed) % count);
}

ist_mesh *mesh_of_corners(uint32_t count) {
    static const char *const names[] = {"even", "odd"};
    static uint32_t indices[3 * MOST_TRIANGLES], surfaces[MOST_TRIANGLES];
    for (uint32_t i = 0; i < 3 * count; i++) {
        indices[i] = i;
        surfaces[i / 3] = i / 3 % 2;
    }
    ist_mesh *mesh = NULL;
    ist_triples vertices = {corners, IST_FLOAT64, 3 * count};
    ist_mesh_options options = {&(ist_surfaces){names, 2, surfaces}, .builder = builder};
    CHECK_OK(ist_mesh_create(vertices, (ist_triples){indices, IST_UINT32, count}, &options, &mesh));
    if (!is_refitted)
        return mesh;
    ist_mesh *moved = NULL;
    CHECK_OK(ist_mesh_prepare(mesh, device, NULL));
    CHECK_OK(ist_mesh_create_refitted(mesh, vertices, NULL, &moved));
    ist_mesh_release(mesh);
    return moved;
}

void scatter(uint32_t count, double unit, double offset) {
    for (uint32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++) {
            uint32_t centre = below(12);
            for (int corner = 0; corner < 3; corner++)
                corners[i][corner][axis] = offset + unit * (centre + below(4));
        }
}

ist_mesh *create_scene(uint32_t count, bool has_stray) {
    scatter(count, 1, 0);
    if (has_stray)
        corners[0][0][0] = 0x1p30;
    return mesh_of_corners(count);
}

ist_mesh_tree *read_tree(ist_mesh *mesh) {
    ist_mesh_tree *tree = NULL;
    CHECK_OK(ist_mesh_tree_read(mesh, device, NULL, &tree));
    return tree;
}

ist_mesh_tree_info info_of(ist_mesh *mesh) {
    ist_mesh_tree *tree = read_tree(mesh);
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    ist_mesh_tree_release(tree);
    return info;
}

ist_mesh_tree_query random_query(uint32_t triangles, double unit) {
    ist_mesh_tree_query query = {
        .mode = (ist_intersect_mode)below(4), below(2), below(4) == 0, below(4) == 0};
    query.lift = below(4) ? 0 : unit;
    query.trim = below(4) ? 0 : unit;
    double(*triangle)[3] = corners[below(triangles)];
    uint32_t one = below(3), two = below(3), reach = below(3);
    bool is_aimed = below(4);
    for (int axis = 0; axis < 3; axis++) {
        double step = unit * (is_aimed ? (double)below(9) - 4 : 20 * isti_random_unit(&seed) - 10);
        double target = triangle[one][axis] / 2 + triangle[two][axis] / 2 + (is_aimed ? 0 : step * step / 99);
        query.start[axis] = target - step;
        query.end[axis] = query.is_ray ? step : target + reach * step;
    }
    return query;
}

bool view_has(const ist_mesh_tree *tree, ist_mesh_tree_write_options options, const char *words) {
    char *text = NULL;
    CHECK_OK(ist_mesh_tree_write_to_string(tree, &options, &text));
    bool has = strstr(text, words);
    free(text);
    return has;
}

void show_in_every_way(const ist_mesh_tree *tree, const ist_mesh_tree_query *query) {
    for (int view = IST_MESH_TREE_STATISTICS; view <= IST_MESH_TREE_SVG; view++) {
        bool shows_nodes = view >= IST_MESH_TREE_DUMP;
        ist_mesh_tree_write_options options = {(ist_mesh_tree_view)view, !shows_nodes && below(2),
                                               .query =
                                                   view == IST_MESH_TREE_STEPS || below(2) ? query : NULL};
        options.has_node = shows_nodes && tree->node_count && below(3) == 0;
        options.node = options.has_node ? below(tree->node_count) : 0;
        options.depth = shows_nodes && below(3) == 0 ? 1u << below(8) : 0;
        CHECK(view_has(tree, options, ist_device_name(device)));
    }
}
