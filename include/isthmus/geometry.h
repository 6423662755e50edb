/* All of libisthmus_geometry. */
#ifndef ISTHMUS_GEOMETRY_H
#define ISTHMUS_GEOMETRY_H

#include <isthmus/defects.h>
#include <isthmus/holes.h>
#include <isthmus/inside.h>
#include <isthmus/intersect.h>
#include <isthmus/intersect_files.h>
#include <isthmus/mesh.h>
#include <isthmus/mesh_files.h>
#include <isthmus/mesh_view.h>
#include <isthmus/rsi.h>
#include <isthmus/voxels.h>

#endif
