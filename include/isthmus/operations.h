/* Arithmetic on each number of a part: of an image, a channel, a column, a field or your own memory.
 *
 * - Parts hold any number type or bool. They have the same count and components, and two parts of images have
 *   the same shape. `out` may be one of the sources, or overlap them in any way.
 * - A call is queued on `stream`, and runs on its device. A null stream is the default one of `out`'s device,
 *   which gives way to the CPU if it cannot take a part or load the kernels.
 * - Memory that the call's device does not own, such as pageable memory for a GPU, may pass through a
 *   temporary copy. When the call returns, it has been read or written.
 * - Arithmetic is in float64, and exact where 64-bit integers need that. An integer result is rounded to
 *   nearest, ties to even, and held to its type's range; NaN gives 0. Every device gives the same bits.
 *
 * docs/operations.md has the details. */
#ifndef ISTHMUS_OPERATIONS_H
#define ISTHMUS_OPERATIONS_H

#include <isthmus/part.h>

IST_API ist_status ist_part_fill(double value, ist_stream *stream, ist_part out);

/* The same for a number of any type in host memory, such as an int64 that no double equals:
 * ist_part_fill_typed(IST_TYPED(int64_t, &time), stream, out). */
IST_API ist_status ist_part_fill_typed(const ist_type *type, const void *value, ist_stream *stream,
                                       ist_part out);

/* Converts between number types. Parts of one type, which may also be a record or an id, keep every bit. */
IST_API ist_status ist_part_copy(ist_part source, ist_stream *stream, ist_part out);

/* factor * source + offset */
IST_API ist_status ist_part_scale(ist_part source, double factor, double offset, ist_stream *stream,
                                  ist_part out);

typedef enum ist_combination {
    IST_COMBINE_ADD = 1,
    IST_COMBINE_SUBTRACT = 2,
    IST_COMBINE_MULTIPLY = 3,
    IST_COMBINE_DIVIDE = 4,         /* by zero gives an infinity, or NaN for 0 / 0 */
    IST_COMBINE_DIVIDE_OR_ZERO = 5, /* by zero gives 0, as for a voxel that no track crosses */
    IST_COMBINE_MINIMUM = 6,        /* NaN if either is; -0 is below +0 */
    IST_COMBINE_MAXIMUM = 7
} ist_combination;

IST_API ist_status ist_part_combine(ist_part a, ist_combination how, ist_part b, ist_stream *stream,
                                    ist_part out);

/* a_weight * a + b_weight * b */
IST_API ist_status ist_part_add_weighted(double a_weight, ist_part a, double b_weight, ist_part b,
                                         ist_stream *stream, ist_part out);

/* In the next three, the range includes `low` and `high`, which may be infinite. They must be in order. */

/* Keeps the numbers in the range, and gives `outside` for the rest, NaN among them. */
IST_API ist_status ist_part_threshold(ist_part source, double low, double high, double outside,
                                      ist_stream *stream, ist_part out);

/* Makes a mask: 1 for the numbers in the range, and 0 for the rest. */
IST_API ist_status ist_part_in_range(ist_part source, double low, double high, ist_stream *stream,
                                     ist_part out);

/* Gives the nearest number in the range. NaN stays. */
IST_API ist_status ist_part_clamp(ist_part source, double low, double high, ist_stream *stream, ist_part out);

/* Keeps the numbers where `mask` is not 0, and gives `outside` for the rest. A mask of one component serves
 * all of the source's. */
IST_API ist_status ist_part_mask(ist_part source, ist_part mask, double outside, ist_stream *stream,
                                 ist_part out);

/* The Euclidean length of each entry's components, into a part of one component. */
IST_API ist_status ist_part_magnitude(ist_part source, ist_stream *stream, ist_part out);

#endif
