/* Gathers the vertices, faces and surfaces that a reader finds in one file. Its arrays grow with what is
 * read, so no header can make it allocate. Failures name the input's place. */
#ifndef ISTI_GEOMETRY_FORMATS_BUILDER_H
#define ISTI_GEOMETRY_FORMATS_BUILDER_H

#include <isthmus/mesh.h>

#include "base/names.h"
#include "base/text.h"
#include "formats/list.h"
#include "io/input.h"

/* Consecutive triangles of one surface. It ends where the next one begins. */
typedef struct isti_surface_run {
    uint32_t first_triangle, surface;
} isti_surface_run;

/* Starts as all zeros but for the input and the options. */
typedef struct isti_mesh_builder {
    const isti_input *input;
    const ist_mesh_load_options *options;
    isti_list vertices, triangles;
    isti_list polygons;   /* the faces of more than three corners */
    uint64_t corners;     /* so far, of the face being read */
    uint32_t first, last; /* of those corners */
    isti_names surfaces;  /* those that have triangles, in UTF-8 */
    isti_list runs;
    isti_text name; /* of the triangles to come, as the file has it */
    bool is_in_run; /* the latest run has that name */
    uint64_t negated_vertices;
} isti_mesh_builder;

/* For names that are numbered from 0 as they first come. */
static inline uint32_t isti_name_count(const isti_names *names) {
    return (uint32_t)names->by_name.count;
}

/* Gives such a name's number, and adds the name if it is new. */
ist_status isti_number_name(isti_names *names, const char *name, uint32_t *number);

/* What follows the last slash, with or without its extension. */
isti_span isti_base_name(const char *path, bool has_extension);

/* Names the surface of the faces that follow. An empty name stands for the file's. */
ist_status isti_builder_name_surface(isti_mesh_builder *builder, isti_span name);

ist_status isti_builder_add_vertex(isti_mesh_builder *builder, const double point[3]);

/* Adds a corner to the face being read, if `index` is a whole number from 0 to below `vertex_count`.
 * The vertex itself may come later, but must before the builder finishes. */
ist_status isti_builder_add_corner(isti_mesh_builder *builder, double index, uint64_t vertex_count);

/* Fails with the message for a vertex index that is out of range. */
ist_status isti_builder_refuse_index(const isti_mesh_builder *builder, double index, uint64_t vertex_count);

/* Adds a corner with a vertex of its own. */
ist_status isti_builder_add_corner_at(isti_mesh_builder *builder, const double point[3]);

/* A face of fewer than three corners gives no triangle. */
ist_status isti_builder_end_face(isti_mesh_builder *builder);

/* Splits the polygons so far into their final triangles. */
ist_status isti_builder_finish(isti_mesh_builder *builder);

/* Leaves it all zeros. */
void isti_builder_release(isti_mesh_builder *builder);

#endif
