/* The benchmark's segments, for a cube of unit voxels that is centred on zero. */
#ifndef BENCH_VOXELS_BEAMS_H
#define BENCH_VOXELS_BEAMS_H

#include "siddon.h"

#define SIZE 256

/* Each makes `count` rays, a power of two from 2^18 on. */
typedef void beam_function(ray *rays, uint64_t count);

/* Lines of every direction and position that meet the cube, in random order. */
beam_function make_chords;

/* A scan on a circle round z, view by view and row by row. A view has 256 x 256 pixels, each as wide as a
 * voxel at the centre. */
beam_function make_cone_scan;

/* One view of parallel rays, nearly along z, in rows along x. The peer's accesses are then at their best. */
beam_function make_parallel_view;

#endif
