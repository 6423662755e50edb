/* Sums, minima and maxima of a part: of all its entries, or of each slice of an image.
 *
 * The rules of operations.h hold, but a null stream is that of the source's device. Each component is reduced
 * apart, and `out` has as many as the source. */
#ifndef ISTHMUS_REDUCTIONS_H
#define ISTHMUS_REDUCTIONS_H

#include <isthmus/part.h>

/* A NaN among the numbers makes the result NaN. */
typedef enum ist_reduction {
    /* Floats add in float64, in an order that only the shape decides. Integers add exactly. None give 0. */
    IST_REDUCE_SUM = 1,
    IST_REDUCE_MINIMUM = 2, /* -0 is below +0; no numbers give +infinity */
    IST_REDUCE_MAXIMUM = 3  /* no numbers give -infinity */
} ist_reduction;

typedef enum ist_axis {
    IST_AXIS_X = 0,
    IST_AXIS_Y = 1,
    IST_AXIS_Z = 2
} ist_axis;

/* `out` has one entry. */
IST_API ist_status ist_part_reduce(ist_part source, ist_reduction how, ist_stream *stream, ist_part out);

/* `out` has an entry for each place along the axis. With IST_AXIS_Z, entry k covers the voxels whose z is k.
 */
IST_API ist_status ist_part_reduce_slices(ist_part source, ist_reduction how, ist_axis axis,
                                          ist_stream *stream, ist_part out);

/* These block, and give the host the result for a part of one component. For an exact 64-bit integer, give
 * ist_part_reduce an ist_strided_part of your variable. */
IST_API ist_status ist_part_sum(ist_part source, ist_stream *stream, double *out);
IST_API ist_status ist_part_minimum(ist_part source, ist_stream *stream, double *out);
IST_API ist_status ist_part_maximum(ist_part source, ist_stream *stream, double *out);

#endif
