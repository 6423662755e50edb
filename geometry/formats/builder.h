/* Gathers the vertices and faces that a reader finds. Its arrays grow with what is read, so no header can
 * make it allocate. Failures name the input's place. */
#ifndef ISTI_GEOMETRY_FORMATS_BUILDER_H
#define ISTI_GEOMETRY_FORMATS_BUILDER_H

#include <isthmus/mesh.h>

#include "io/input.h"

typedef struct isti_list {
    void *items;
    uint64_t count, capacity;
} isti_list;

/* Starts as all zeros but for the input. */
typedef struct isti_mesh_builder {
    const isti_input *input;
    isti_list vertices, triangles;
    isti_list polygons;   /* the faces of more than three corners */
    uint64_t corners;     /* so far, of the face being read */
    uint32_t first, last; /* of those corners */
} isti_mesh_builder;

/* Makes room for one more item at the end of the list, and returns it; null if there is no memory. */
void *isti_list_append(isti_list *list, size_t item_bytes);

ist_status isti_builder_add_vertex(isti_mesh_builder *builder, const double point[3]);

/* Adds a corner to the face being read, if `index` is a whole number from 0 to below `vertex_count`.
 * The vertex itself may come later, but must before the builder finishes. */
ist_status isti_builder_add_corner(isti_mesh_builder *builder, double index, uint64_t vertex_count);

/* A face of fewer than three corners gives no triangle. */
ist_status isti_builder_end_face(isti_mesh_builder *builder);

ist_status isti_builder_finish(isti_mesh_builder *builder, ist_mesh **out);
void isti_builder_release(isti_mesh_builder *builder);

#endif
