/* What a mesh holds. */
#ifndef ISTI_GEOMETRY_MESH_H
#define ISTI_GEOMETRY_MESH_H

#include <isthmus/mesh.h>

#include <pthread.h>

struct ist_mesh {
    double (*vertices)[3];
    uint32_t (*triangles)[3];
    uint64_t vertex_count;
    uint32_t triangle_count;
    pthread_mutex_t lock; /* guards the fields below */
    struct isti_tree *tree;
    struct isti_placement *placements;
    ist_location home; /* with no device until the mesh has a preference */
};

/* Refuses an array whose numbers of `size` bytes are not all aligned. */
ist_status isti_check_alignment(const char *name, const void *data, ptrdiff_t stride, size_t size);

/* Refuses rows that cannot be read as `rows` says, and replaces a stride of 0 by the true one. */
ist_status isti_triples_check(const char *name, bool are_points, ist_triples *rows);

#endif
