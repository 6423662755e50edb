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
 * Here t |d| is at most |d|, and also at most |p| + |bias| + |x - bias|, which matters for rays and very long
 * segments. A plane's own padding outweighs that last term's five roundings. So moving the start by 8
 * roundings of |p| + min(|d|, |p|) + |bias| outweighs the rest. ISTI_LEAST_MARGIN outweighs raising |d| to
 * ISTI_LEAST_STEP, and a few underflows of t, each 2^-150 times at most ISTI_MOST_STEP. It has enough to
 * spare that the right side is positive, and not a zero of either sign. With finite planes
 * below 2^57 nothing overflows. An axis beyond these limits tells nothing, and is ignored. */
#ifndef ISTI_SEARCH_SLAB_H
#define ISTI_SEARCH_SLAB_H

#include <isthmus/internal/search/segment.h>

#define ISTI_LEAST_MARGIN 0x1p-26f
#define ISTI_LEAST_STEP 0x1p-28f
#define ISTI_MOST_STEP 0x1p120f
#define ISTI_MOST_START 0x1p90f

typedef struct isti_box_slab {
    float inverse; /* where it is negative, the high plane is the near one */
    float near_offset;
    float far_offset;
} isti_box_slab;

/* 1 / x, where both are normal numbers. On NVIDIA's GPUs it is the usual division without its tests of range.
 */
IST_FN float isti_invert(float x) {
#ifdef __CUDA_ARCH__
    float rough;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
    return ist_madf(rough, ist_madf(-x, rough, 1), rough);
#else
    return 1 / x;
#endif
}

IST_FN isti_box_slab isti_box_slab_of(const isti_frame *frame, const isti_segment *line, int32_t axis) {
    isti_real scale = (isti_real)frame->scale;
    isti_real start = (line->start[axis] - (isti_real)frame->origin[axis]) * scale + frame->bias[axis];
    isti_real along = line->along[axis] * scale;
    const isti_box_slab ignored = {1, -ist_infinityf(), ist_infinityf()};
    bool is_in_range = isti_real_abs(start) < ISTI_MOST_START && isti_real_abs(along) < ISTI_MOST_STEP;
    isti_box_slab result;
    float p = (float)start;
    float stride = ist_maxf(ist_absf((float)along), ISTI_LEAST_STEP);
    float reach = ist_minf(stride, ist_absf(p));
    float margin = ist_madf(ist_absf(p) + reach + frame->bias[axis], 0x1p-21f, ISTI_LEAST_MARGIN);
    uint32_t sign_bit = ist_float_bits((float)along) & 0x80000000u;
    float ahead = ist_float_from_bits(ist_float_bits(margin) | sign_bit);
    result.inverse = ist_float_from_bits(ist_float_bits(isti_invert(stride)) | sign_bit);
    result.near_offset = -(p + ahead) * result.inverse;
    result.far_offset = -(p - ahead) * result.inverse;
    return is_in_range ? result : ignored;
}

#endif
