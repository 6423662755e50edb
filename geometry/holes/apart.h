/* Notices holes and a mesh that are in different grids. */
#ifndef ISTI_GEOMETRY_HOLES_APART_H
#define ISTI_GEOMETRY_HOLES_APART_H

#include <isthmus/holes.h>

/* Gives a warning with both bounds if every hole lies far outside the mesh's. */
ist_status isti_holes_warn_if_apart(const ist_holes *holes, const ist_mesh *mesh,
                                    const ist_holes_options *options);

#endif
