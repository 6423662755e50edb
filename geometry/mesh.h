/* What a mesh holds. */
#ifndef ISTI_GEOMETRY_MESH_H
#define ISTI_GEOMETRY_MESH_H

#include "faces.h"

struct ist_mesh {
    /* The host's arrays. Of a mesh that a device holds, they may be read only after ist_mesh_fetch. */
    double (*vertices)[3];
    uint32_t (*triangles)[3]; /* the faces' */
    uint32_t *surface_of;     /* the faces': for each triangle; null if there is one surface */
    atomic_bool is_fetched;
    isti_mutex fetching; /* taken after the other two */

    uint64_t vertex_count;
    uint64_t negated_vertices; /* whose z was a depth in their file */
    uint32_t triangle_count;
    uint32_t surface_count;
    isti_faces *faces;
    ist_device *holder;        /* whose own memory has the vertices, or null */
    ist_vector *held_vertices; /* adjacent floats or doubles, as they were given */
    ist_tree_builder builder;
    uint32_t threads; /* as in ist_mesh_options */
    atomic_size_t extra_owners;

    /* Trees of earlier meshes, whose links this one reuses. Each is as first built, so they form no chain. */
    struct isti_placement **inherited; /* at most one for each device */
    size_t inherited_count;

    isti_mutex making;      /* held while the tree or a placement is made; taken before `lock` */
    struct isti_tree *tree; /* the host's, if one was needed; it never changes once a placement has it */
    isti_mutex lock;        /* guards the fields below, and is never held around a progress function */
    struct isti_first_tree *first_tree; /* `tree` itself, or an earlier mesh's, from which it is refitted */
    struct isti_placement *placements;
    uint32_t *solid_of; /* for each surface; null until the mesh is known to be closed */
    ist_location home;  /* with no device until the mesh has a preference */
};

/* Gives new arrays to a mesh that was created empty, and is not yet shared. It will free() them. */
void isti_mesh_adopt(ist_mesh *mesh, double (*vertices)[3], uint64_t vertex_count, uint32_t (*triangles)[3],
                     uint32_t triangle_count, uint32_t *surface_of);

/* Refuses a number that is no ist_tree_builder. */
ist_status isti_check_builder(ist_tree_builder builder);

/* The mesh then needs one more ist_mesh_release. */
static inline ist_mesh *isti_mesh_retain(ist_mesh *mesh) {
    atomic_fetch_add(&mesh->extra_owners, 1);
    return mesh;
}

static inline uint32_t isti_mesh_surface_of(const ist_mesh *mesh, uint32_t triangle) {
    return mesh->surface_of ? mesh->surface_of[triangle] : 0;
}

/* Each shell of topology/edges.h is a solid. This gives, for each surface,
 * the lowest surface of its solid; the array is the mesh's. A mesh that is not closed gives IST_BAD_DATA. */
ist_status isti_mesh_solids(ist_mesh *mesh, const uint32_t **solid_of);

/* Counts the solids whose triangles all cancel in pairs, so that nothing is inside them. It compares hashes,
 * and serves only for a warning. */
ist_status isti_count_cancelled_solids(const ist_mesh *mesh, const uint32_t *solid_of, uint64_t *count);

/* Refuses an array whose numbers of `size` bytes are not all aligned. */
ist_status isti_check_alignment(const char *name, const void *data, ptrdiff_t stride, size_t size);

/* Refuses rows that cannot be read as `rows` says, and replaces a stride of 0 by the true one. */
ist_status isti_triples_check(const char *name, bool are_points, ist_triples *rows);

#endif
