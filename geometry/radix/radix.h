/* Builds and refits a mesh's binary tree wholly on a device. Only the header visits the host. */
#ifndef ISTI_RADIX_RADIX_H
#define ISTI_RADIX_RADIX_H

#include <isthmus/internal/search/layout.h>
#include <isthmus/vector.h>

/* Adjacent rows of three in a device's memory. The vertices are finite, and the indices in range. */
typedef struct isti_mesh_arrays {
    const void *vertices;
    const uint32_t *triangles;
    const uint32_t *surface_of; /* for each triangle; null if there is one surface */
    uint32_t triangle_count;
    bool has_double_vertices; /* else they are stored as floats */
} isti_mesh_arrays;

/* The blocks of layout.h, and their header with the device's addresses. */
typedef struct isti_device_tree {
    ist_vector *blocks;
    isti_mesh_header header;
} isti_device_tree;

/* Works on the stream's device, with its default resource, after the work queued there. It blocks, so any
 * stream may use the tree afterwards. The same arrays give the same bytes on every device. */
ist_status isti_radix_build(const isti_mesh_arrays *mesh, ist_stream *stream, isti_device_tree *out);

/* The same, with the links of `source`: a binary tree on that device, from either builder, of a mesh with the
 * same triangles. The frame, the kind of node and the boxes are chosen afresh. */
ist_status isti_radix_refit(const isti_mesh_arrays *mesh, const isti_mesh_header *source, ist_stream *stream,
                            isti_device_tree *out);

#endif
