#ifndef PHANTOM_KERNEL_H
#define PHANTOM_KERNEL_H

#include <isthmus/prelude.h>

/* The phantom is a sum of balls within the unit sphere. */
IST_RECORD(ball, (double, centre, 3), (double, radius), (double, density));

IST_RECORD(track, (float, start, 3), (float, end, 3), (float, measured), (float, length), (float, residual));
IST_RECORD(voxel, (float, truth), (float, density), (float, coverage), (float, correction));

#define BALLS 6

IST_ARGUMENTS(simulate_arguments, (ball, balls, BALLS), (IST_COLUMNS(track), tracks));
IST_ARGUMENTS(sample_arguments, (ball, balls, BALLS), (ist_voxel_grid, grid), (IST_SPAN(float), truth));

#endif
