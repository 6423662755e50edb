/* A mesh's triangles and surfaces, which it shares with the meshes that are refitted from it. */
#ifndef ISTI_GEOMETRY_FACES_H
#define ISTI_GEOMETRY_FACES_H

#include <isthmus/mesh.h>
#include <isthmus/vector.h>

#include "base/process.h"

#include <stdatomic.h>

/* Numbers that never change. Unless there are none, the host or a device has them. Copies are only added. */
typedef struct isti_indices {
    uint64_t count;
    uint32_t *on_host; /* or null; it is released with free() */
    ist_vector **on_devices;
    size_t device_count;
} isti_indices;

typedef struct isti_faces {
    atomic_size_t extra_owners;
    char **names;
    uint32_t surface_count;
    isti_mutex lock;         /* guards the copies; no other lock is taken under it */
    isti_indices corners;    /* three for each triangle */
    isti_indices surface_of; /* one for each triangle, or none if there is one surface */
} isti_faces;

/* Copies only the names. The caller fills in the indices before it shares the faces. */
ist_status isti_faces_create(ist_surfaces surfaces, uint64_t triangle_count, isti_faces **out);

static inline isti_faces *isti_faces_retain(isti_faces *faces) {
    atomic_fetch_add(&faces->extra_owners, 1);
    return faces;
}

/* Null is ignored. */
void isti_faces_release(isti_faces *faces);

/* Adds a device's copy. It takes the vector, even if it fails. */
ist_status isti_indices_add_copy(isti_indices *indices, ist_vector *copy);

/* Gives one of the faces' two arrays in a device's memory, or in the host's for the CPU, or null if it is
 * empty. Any stream may use it. A copy that must be uploaded is kept with the faces, unless `passing` is
 * given: then it goes there, for the caller to release. */
ist_status isti_faces_find(isti_faces *faces, isti_indices *indices, ist_device *device, ist_vector **passing,
                           uint32_t **out);

/* A vector in the device's default resource that any stream may use at once. Traces label it "mesh". */
ist_status isti_mesh_upload(ist_device *device, const ist_type *item, const void *items, size_t count,
                            ist_vector **out);

#endif
