/* All of libisthmus_geometry. Link isthmus::geometry in CMake, or else -listhmus_geometry -listhmus -lm. */
#ifndef ISTHMUS_GEOMETRY_H
#define ISTHMUS_GEOMETRY_H

#include <isthmus/defects.h>
#include <isthmus/holes.h>
#include <isthmus/inside.h>
#include <isthmus/intersect.h>
#include <isthmus/intersect_files.h>
#include <isthmus/kernel.h>
#include <isthmus/mesh.h>
#include <isthmus/mesh_files.h>
#include <isthmus/mesh_tree.h>
#include <isthmus/rsi.h>
#include <isthmus/voxel_walk.h>
#include <isthmus/voxels.h>

/* These queries are compiled with the caller's flags. */
#ifndef __FAST_MATH__
#include <isthmus/mesh_view.h>
#endif

/* The programs built into libisthmus_geometry, as ist_builtin_program gives those of libisthmus. */
IST_API const ist_program *ist_geometry_program(size_t index);

#endif
