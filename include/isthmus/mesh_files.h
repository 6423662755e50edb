/* How a job from files to a file names its mesh. */
#ifndef ISTHMUS_MESH_FILES_H
#define ISTHMUS_MESH_FILES_H

#include <isthmus/defects.h>

/* The files make one mesh, as in ist_mesh_load_many. */
typedef struct ist_mesh_files {
    const char *const *paths;
    size_t count;
    ist_surfaces_by surfaces_by;
    bool closes_gaps;  /* as ist_mesh_close_gaps does */
    bool keeps_depths; /* as in ist_mesh_load_options */
    ist_tree_builder builder;
    uint64_t reserved[12];
} ist_mesh_files;

/* What a job did to its mesh, or found in it, that its user should hear of. */
typedef struct ist_mesh_notes {
    ist_gaps gaps;             /* that were closed */
    uint64_t negated_vertices; /* as in ist_mesh_info */
    uint64_t cancelled_solids; /* each of their triangles is there twice, so by parity nothing is inside */
    uint64_t reserved[8];
} ist_mesh_notes;

#endif
