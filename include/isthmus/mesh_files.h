/* How a job from files to a file names its mesh. */
#ifndef ISTHMUS_MESH_FILES_H
#define ISTHMUS_MESH_FILES_H

#include <isthmus/defects.h>

/* The files make one mesh, as in ist_mesh_load_many. */
typedef struct ist_mesh_files {
    const char *const *paths;
    size_t count;
    ist_surfaces_by surfaces_by;
    bool closes_gaps; /* as ist_mesh_close_gaps does; the job's summary tells what was capped */
    uint64_t reserved[13];
} ist_mesh_files;

#endif
