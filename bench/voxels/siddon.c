/* The peer: Siddon's algorithm with Jacobs's incremental steps, in float32, with a thread for each segment.
 */
#include "siddon.h"

typedef struct siddon {
    float now, end, length;
    float next[3], gap[3];
    int32_t voxel, stride[3];
} siddon;

/* It ends a little early, because its sums drift and might otherwise step out of the grid. */
IST_FN siddon begin(float_grid grid, ray r) {
    siddon s;
    float step[3], inverse[3], squares = 0;
    s.now = 0;
    s.end = 1;
    for (int32_t axis = 0; axis < 3; axis++) {
        step[axis] = r.end[axis] - r.start[axis];
        inverse[axis] = 1 / (step[axis] == 0 ? 1e-20f : step[axis]);
        float lower = (grid.origin[axis] - r.start[axis]) * inverse[axis];
        float upper = lower + (float)grid.size[axis] * grid.spacing[axis] * inverse[axis];
        s.now = ist_maxf(s.now, ist_minf(lower, upper));
        s.end = ist_minf(s.end, ist_maxf(lower, upper) - 1e-5f);
        squares += step[axis] * step[axis];
    }
    s.length = ist_sqrtf(squares);
    s.voxel = 0;
    for (int32_t axis = 0, stride = 1; axis < 3; stride *= grid.size[axis++]) {
        float place = (r.start[axis] + s.now * step[axis] - grid.origin[axis]) / grid.spacing[axis];
        int32_t index = (int32_t)ist_minf(ist_maxf(place, 0), (float)(grid.size[axis] - 1));
        bool rises = inverse[axis] > 0;
        float plane = grid.origin[axis] + (float)(index + rises) * grid.spacing[axis];
        s.next[axis] = (plane - r.start[axis]) * inverse[axis];
        s.gap[axis] = grid.spacing[axis] * ist_absf(inverse[axis]);
        s.stride[axis] = rises ? stride : -stride;
        s.voxel += index * stride;
    }
    return s;
}

/* Gives the fraction of the segment that lay in the voxel. It has no branch. */
IST_FN float advance(siddon *s) {
    float before = s->now, soonest = ist_minf(ist_minf(s->next[0], s->next[1]), s->next[2]);
    for (int32_t axis = 0; axis < 3; axis++) {
        bool crosses = s->next[axis] == soonest;
        s->voxel += crosses ? s->stride[axis] : 0;
        s->next[axis] = crosses ? soonest + s->gap[axis] : s->next[axis];
    }
    s->now = ist_minf(soonest, s->end);
    return s->now - before;
}

IST_KERNEL(gather, gather_arguments, a, item) {
    siddon s = begin(a.grid, ist_item(a.rays, item));
    float sum = 0;
    while (s.now < s.end) {
        float voxel = ist_load_item(a.image, s.voxel);
        sum = ist_madf(voxel, advance(&s), sum);
    }
    ist_item(a.values, item) = sum * s.length;
}

IST_KERNEL(scatter, scatter_arguments, a, item) {
    siddon s = begin(a.grid, ist_item(a.rays, item));
    float value = ist_item(a.values, item) * s.length;
    while (s.now < s.end) {
        IST_GLOBAL float *voxel = &ist_item(a.image, s.voxel);
        ist_atomic_add_f32(voxel, value * advance(&s));
    }
}
