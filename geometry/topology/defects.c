/* Lists a mesh's defective edges. */
#include <isthmus/defects.h>

#include "base/failure.h"
#include "base/float_mode.h"
#include "mesh.h"
#include "topology/edges.h"

#include <string.h>

enum {
    KINDS = IST_EDGE_WRONGLY_WOUND + 1
};

/* A counting sort by kind. */
typedef struct listing {
    const ist_mesh *mesh;
    ist_defect *defects; /* null in the pass that counts */
    uint64_t next[KINDS];
} listing;

static void add_defect(listing *list, ist_defect_kind kind, const isti_edge *edge) {
    uint64_t index = list->next[kind]++;
    if (!list->defects)
        return;
    ist_defect *defect = &list->defects[index];
    memcpy(defect->start, list->mesh->vertices[edge->ends[0]], sizeof defect->start);
    memcpy(defect->end, list->mesh->vertices[edge->ends[1]], sizeof defect->end);
    defect->kind = (int32_t)kind;
    defect->uses = (int32_t)edge->uses;
    defect->triangle = (int32_t)edge->triangle;
    defect->surface = (int32_t)isti_mesh_surface_of(list->mesh, edge->triangle);
}

static void add_defects(void *list, const isti_edge *edge) {
    if (isti_edge_is_open(edge))
        add_defect(list, IST_EDGE_OPEN, edge);
    if (isti_edge_is_non_manifold(edge))
        add_defect(list, IST_EDGE_NON_MANIFOLD, edge);
    if (isti_edge_is_wrongly_wound(edge))
        add_defect(list, IST_EDGE_WRONGLY_WOUND, edge);
}

static ist_status list_defects(const ist_mesh *mesh, isti_edges *edges, ist_vector *defects) {
    listing counted = {mesh}, list = {mesh};
    isti_edges_visit(edges, add_defects, &counted);
    uint64_t total = 0;
    for (int kind = 0; kind < KINDS; total += counted.next[kind++])
        list.next[kind] = total;
    if (total == 0)
        return IST_OK;
    IST_TRY(ist_vector_resize(defects, total, &(ist_resize_options){.leaves_unset = true}, NULL));
    list.defects = ist_vector_data(defects);
    isti_edges_visit(edges, add_defects, &list);
    return IST_OK;
}

ist_status ist_mesh_defects(const ist_mesh *mesh, ist_vector **out) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    ist_vector *defects = NULL;
    IST_TRY(ist_vector_upload(ist_device_cpu(), IST_TYPE(ist_defect), NULL, 0, NULL, &defects));
    isti_float_mode previous = isti_float_mode_reset();
    isti_edges *edges = NULL;
    ist_status status = isti_edges_create(mesh, &edges);
    if (status == IST_OK)
        status = list_defects(mesh, edges, defects);
    isti_edges_release(edges);
    isti_float_mode_restore(previous);
    if (status == IST_OK)
        *out = defects;
    else
        ist_vector_release(defects);
    return status;
}
