/* Votes among all the lanes of a GPU's warp, of which none may have returned. Elsewhere a thread is alone. */
#ifndef ISTI_SEARCH_LANES_H
#define ISTI_SEARCH_LANES_H

#include <isthmus/prelude.h>

#ifdef __CUDA_ARCH__

#define WARP_LANES 32u

IST_FN uint32_t lanes_where(bool holds) {
    return isti_lanes_where(~0u, holds);
}

IST_FN uint32_t count_lanes(uint32_t lanes) {
    return isti_lane_count(lanes);
}

IST_FN uint32_t count_lower_lanes(uint32_t lanes) {
    return isti_lane_count(lanes & isti_lower_lanes());
}

/* Each lane then sees what the others have written. */
IST_FN void await_lanes(void) {
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

#else

#define WARP_LANES 1u

IST_FN uint32_t lanes_where(bool holds) {
    return holds;
}

IST_FN uint32_t count_lanes(uint32_t lanes) {
    return lanes;
}

IST_FN uint32_t count_lower_lanes(uint32_t lanes) {
    (void)lanes;
    return 0;
}

IST_FN void await_lanes(void) {
}

#endif

#endif
