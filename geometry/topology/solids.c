/* Sorts a closed mesh's surfaces into solids. */
#include "mesh.h"

#include "base/checked.h"
#include "base/float_mode.h"
#include "base/number.h"
#include "base/random.h"
#include "topology/edges.h"
#include "topology/weld.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct opening {
    uint64_t edges;
    isti_edge first;
} opening;

static void count_open(void *context, const isti_edge *edge) {
    opening *found = context;
    if (isti_edge_is_open(edge) && found->edges++ == 0)
        found->first = *edge;
}

static ist_status check_closed(const ist_mesh *mesh, isti_edges *edges) {
    opening found = {0};
    isti_edges_visit(edges, count_open, &found);
    if (found.edges == 0)
        return IST_OK;
    char at[6][ISTI_NUMBER_BYTES];
    for (int i = 0; i < 6; i++)
        isti_print_double(mesh->vertices[found.first.ends[i / 3]][i % 3], at[i]);
    return ist_fail(IST_BAD_DATA,
                    "the mesh is not closed: it has %" PRIu64
                    " open edges, such as that of triangle %u from (%s, %s, %s) to (%s, %s, %s)",
                    found.edges, found.first.triangle, at[0], at[1], at[2], at[3], at[4], at[5]);
}

static ist_status name_solids(ist_mesh *mesh, const isti_edges *edges) {
    uint32_t *solid_of = isti_new(mesh->surface_count, sizeof *solid_of, "a mesh's solids");
    if (!solid_of)
        return IST_OUT_OF_MEMORY;
    for (uint32_t k = 0; k < mesh->surface_count; k++)
        solid_of[k] = isti_edges_shell_of(edges, k);
    mesh->solid_of = solid_of;
    return IST_OK;
}

static ist_status find_solids(ist_mesh *mesh) {
    if (mesh->triangle_count == 0)
        return ist_fail(IST_BAD_DATA, "the mesh is not closed: it has no triangles");
    isti_float_mode previous = isti_float_mode_reset();
    isti_edges *edges = NULL;
    ist_status status = isti_edges_create(mesh, &edges);
    if (status == IST_OK)
        status = check_closed(mesh, edges);
    if (status == IST_OK)
        status = name_solids(mesh, edges);
    isti_edges_release(edges);
    isti_float_mode_restore(previous);
    return status;
}

ist_status isti_mesh_solids(ist_mesh *mesh, const uint32_t **solid_of) {
    isti_mutex_lock(&mesh->lock);
    ist_status status = mesh->solid_of ? IST_OK : find_solids(mesh);
    *solid_of = mesh->solid_of;
    isti_mutex_unlock(&mesh->lock);
    return status;
}

ist_status isti_count_cancelled_solids(const ist_mesh *mesh, const uint32_t *solid_of, uint64_t *count) {
    struct {
        uint64_t hash;
        bool has_triangles;
    } *solids = isti_new(mesh->surface_count, sizeof *solids, "a mesh's solids");
    if (!solids)
        return IST_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        uint64_t corners = 0;
        for (int k = 0; k < 3; k++)
            corners += isti_hash_point(mesh->vertices[mesh->triangles[i][k]]);
        uint32_t solid = solid_of[isti_mesh_surface_of(mesh, i)];
        solids[solid].hash ^= isti_random(&corners);
        solids[solid].has_triangles = true;
    }
    *count = 0;
    for (uint32_t k = 0; k < mesh->surface_count; k++)
        *count += solids[k].has_triangles && solids[k].hash == 0;
    free(solids);
    return IST_OK;
}
