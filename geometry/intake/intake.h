/* Copies a caller's arrays into a new mesh, and checks them, wherever they lie. */
#ifndef ISTI_INTAKE_INTAKE_H
#define ISTI_INTAKE_INTAKE_H

#include "mesh.h"

/* The types are checked, and the strides are the true ones. With no triangles, the faces are left alone. */
typedef struct isti_mesh_source {
    ist_triples vertices, triangles;
    const uint32_t *surface_of; /* or null */
    ist_stream *stream;         /* as in ist_mesh_options */
} isti_mesh_source;

/* The mesh has its counts, its faces and its threads. A device whose own memory has the vertices becomes its
 * holder, and copies each array that lies there. The host copies the rest, and all if the device cannot run
 * kernels. It blocks. */
ist_status isti_mesh_take_in(const isti_mesh_source *source, ist_mesh *mesh);

#endif
