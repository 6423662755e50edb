/* A mesh's area, bounds and closedness. */
#include "mesh.h"

#include "base/failure.h"
#include "base/float_mode.h"
#include "topology/edges.h"
#include "topology/normal.h"

/* Adding zero turns -0 into 0. */
static void find_bounds(const ist_mesh *mesh, double bounds[2][3]) {
    for (uint64_t i = 0; i < 3 * (uint64_t)mesh->triangle_count; i++)
        for (int axis = 0; axis < 3; axis++) {
            double coordinate = mesh->vertices[mesh->triangles[i / 3][i % 3]][axis] + 0.0;
            if (i == 0 || coordinate < bounds[0][axis])
                bounds[0][axis] = coordinate;
            if (i == 0 || coordinate > bounds[1][axis])
                bounds[1][axis] = coordinate;
        }
}

static void count_defects(void *context, const isti_edge *edge) {
    ist_mesh_info *info = context;
    info->open_edges += isti_edge_is_open(edge);
    info->non_manifold_edges += isti_edge_is_non_manifold(edge);
    info->wrongly_wound_edges += isti_edge_is_wrongly_wound(edge);
}

static void describe_surfaces(const ist_mesh *mesh, const isti_edges *edges, ist_surface_info *surfaces) {
    for (uint32_t k = 0; k < mesh->surface_count; k++)
        surfaces[k] = (ist_surface_info){0};
    for (uint32_t i = 0; i < mesh->triangle_count; i++)
        surfaces[isti_mesh_surface_of(mesh, i)].triangles++;
    for (uint32_t k = 0; k < mesh->surface_count; k++)
        surfaces[k].is_closed = surfaces[k].triangles > 0 && !isti_edges_leave_open(edges, k);
}

/* `surfaces` may be null. */
static ist_status describe(const ist_mesh *mesh, ist_mesh_info *out, ist_surface_info *surfaces) {
    isti_float_mode previous = isti_float_mode_reset();
    isti_edges *edges = NULL;
    ist_status status = isti_edges_create(mesh, &edges);
    if (status == IST_OK) {
        *out = (ist_mesh_info){.triangles = mesh->triangle_count,
                               .vertices = mesh->vertex_count,
                               .negated_vertices = mesh->negated_vertices};
        out->area = isti_area_of(mesh, (const uint32_t *)mesh->triangles, mesh->triangle_count);
        find_bounds(mesh, out->bounds);
        isti_edges_visit(edges, count_defects, out);
        out->is_closed = mesh->triangle_count > 0 && out->open_edges == 0;
        if (surfaces)
            describe_surfaces(mesh, edges, surfaces);
    }
    isti_edges_release(edges);
    isti_float_mode_restore(previous);
    return status;
}

ist_status ist_mesh_describe(const ist_mesh *mesh, ist_mesh_info *out) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    return describe(mesh, out, NULL);
}

ist_status ist_mesh_describe_surfaces(const ist_mesh *mesh, ist_mesh_info *out, ist_surface_info *surfaces) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    ISTI_REQUIRE(surfaces);
    return describe(mesh, out, surfaces);
}
