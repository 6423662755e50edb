/* A segment as the box tests see it. They never lose a contact: if one at the fraction t lies in a box, then
 * on each axis, in float arithmetic, fused or not,
 *
 *     near plane * inverse + near_offset  <=  t  <=  far plane * inverse + far_offset.
 *
 * In the tree's frame, let the contact's coordinate be x = P + t D, and let p and d be P and D as computed.
 * Take d > 0; the other case is its mirror image. Rounding is monotonic, so the worst near plane is x itself.
 * Measured as lengths, in roundings of 2^-24:
 *
 *     p, from three operations           3 of |p| and 2 of |bias|
 *     t d, from two                      2 of t |d|
 *     the offset, from two               2 of |p|
 *     x * inverse                        1 of |p| and 1 of t |d|
 *     the inverse and the final sum      2 of t |d|
 *
 * Here t |d| is at most |d|, and as x lies in the mesh also at most |p| + radius, which matters for very long
 * segments. So moving the start by 8 roundings of |p| + t |d| + |bias| outweighs them all. LEAST_MARGIN
 * outweighs raising |d| to LEAST_STEP, and a few underflows of t, each 2^-150 times at most MOST_STEP. With
 * finite planes below 2^57 nothing overflows. An axis beyond these limits tells nothing, and is ignored. */
#ifndef ISTI_SEARCH_SLAB_H
#define ISTI_SEARCH_SLAB_H

#include "segment.h"

#define LEAST_MARGIN 0x1p-26f
#define LEAST_STEP 0x1p-28f
#define MOST_STEP 0x1p120f
#define MOST_START 0x1p90f

typedef struct slab {
    float inverse; /* where it is negative, the high plane is the near one */
    float near_offset;
    float far_offset;
} slab;

IST_FN slab slab_of(const isti_frame *frame, const segment *line, int32_t axis) {
    real scale = (real)frame->scale;
    real start = (line->start[axis] - (real)frame->origin[axis]) * scale + frame->bias[axis];
    real along = line->along[axis] * scale;
    slab result = {1, -ist_infinityf(), ist_infinityf()};
    if (!(real_abs(start) < MOST_START && real_abs(along) < MOST_STEP))
        return result;
    float p = (float)start;
    float stride = ist_maxf(ist_absf((float)along), LEAST_STEP);
    float reach = ist_minf(stride, ist_absf(p) + frame->radius);
    float margin = ist_madf(ist_absf(p) + reach + frame->bias[axis], 0x1p-21f, LEAST_MARGIN);
    uint32_t sign_bit = ist_float_bits((float)along) & 0x80000000u;
    float ahead = ist_float_from_bits(ist_float_bits(margin) | sign_bit);
    result.inverse = ist_float_from_bits(ist_float_bits(1 / stride) | sign_bit);
    result.near_offset = -(p + ahead) * result.inverse;
    result.far_offset = -(p - ahead) * result.inverse;
    return result;
}

#endif
