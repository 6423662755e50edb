/* Makes one mesh of what several files hold, and gives its surfaces distinct names. */
#ifndef ISTI_GEOMETRY_FORMATS_JOIN_H
#define ISTI_GEOMETRY_FORMATS_JOIN_H

#include "formats/builder.h"

/* `files` are finished builders, one for each path, that together are within a mesh's limits. Their arrays
 * move into the mesh; they are still to be released. */
ist_status isti_join_files(isti_mesh_builder *files, const char *const *paths, size_t count, ist_mesh **out);

#endif
