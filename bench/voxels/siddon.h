/* What the benchmark tells its peer. */
#ifndef BENCH_VOXELS_SIDDON_H
#define BENCH_VOXELS_SIDDON_H

#include <isthmus/prelude.h>

IST_RECORD(ray, (float, start, 3), (float, end, 3));
IST_RECORD(float_grid, (int32_t, size, 3), (float, spacing, 3), (float, origin, 3));

IST_ARGUMENTS(gather_arguments, (float_grid, grid), (IST_CONST_SPAN(ray), rays),
              (IST_CONST_SPAN(float), image), (IST_SPAN(float), values));

IST_ARGUMENTS(scatter_arguments, (float_grid, grid), (IST_CONST_SPAN(ray), rays),
              (IST_CONST_SPAN(float), values), (IST_SPAN(float), image));

#endif
