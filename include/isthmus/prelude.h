/* What kernel source includes, and all that it includes. A kernel is written once, in the common subset of
 * C11, C++17 and OpenCL C 1.2:
 *
 *     IST_ARGUMENTS(scale_arguments, (IST_SPAN(float), values), (float, factor));
 *
 *     IST_KERNEL(scale, scale_arguments, arguments, item) {
 *         ist_item(arguments.values, item) *= arguments.factor;
 *     }
 *
 * Contraction is off, and + - * / and square roots round correctly, so results are bit-identical on every
 * device. Host code may include this header to share structs and functions with kernels.
 *
 *     IST_FN         a function that is inlined into its callers, on any device
 *     IST_COLD_VOID  a large or rarely used one, which is not inlined and returns nothing
 *     IST_GLOBAL     marks every pointer to device data
 *     IST_SHARED     marks every pointer to a block's shared memory
 *     IST_CONSTANT   declares a table at file scope
 *
 * A cold function gives its results through pointers, because NVIDIA's assembler (12.4 to 13.1 at least) can
 * overwrite part of what such a function returned with the result of its next call.
 *
 * Each file below has the contracts of its part. Beside them, span.h has ist_item, id.h has ist_at, and
 * appender.h has ist_append. */
#ifndef ISTHMUS_PRELUDE_H
#define ISTHMUS_PRELUDE_H

#include <isthmus/prelude/arguments.h>
#include <isthmus/prelude/arithmetic.h>
#include <isthmus/prelude/atomic.h>
#include <isthmus/prelude/block.h>
#include <isthmus/prelude/kernel.h>
#include <isthmus/prelude/layout.h>
#include <isthmus/prelude/math.h>
#include <isthmus/prelude/params.h>
#include <isthmus/prelude/random.h>
#include <isthmus/prelude/record.h>
#include <isthmus/prelude/small_vector.h>
#include <isthmus/prelude/state.h>
#include <isthmus/prelude/table.h>
#include <isthmus/prelude/voxel_grid.h>

#endif
