/* What the lanes of a GPU's warp do together. Elsewhere a thread is alone. */
#ifndef ISTI_VOXELS_WARP_H
#define ISTI_VOXELS_WARP_H

#include <isthmus/prelude.h>

#ifdef __CUDA_ARCH__

IST_FN bool isti_holds_in_warp(bool holds) {
    uint32_t all;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.all.pred p, p, %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(all)
                 : "r"((uint32_t)holds), "r"(isti_active_lanes()));
    return all;
}

/* A lane's partner is the one whose number differs in the last bit. */
IST_FN uint32_t isti_partners_word(uint32_t lanes, uint32_t word) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, %1;" : "+r"(word) : "r"(lanes));
    return word;
}

IST_FN uint32_t isti_lane(void) {
    uint32_t lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

IST_FN bool isti_partner_shares(uint32_t lanes, uint64_t address) {
    uint64_t low = isti_partners_word(lanes, (uint32_t)address);
    uint64_t high = isti_partners_word(lanes, (uint32_t)(address >> 32));
    return (lanes >> (isti_lane() ^ 1) & 1) && (high << 32 | low) == address;
}

IST_FN bool isti_is_crowded(const float *voxel) {
    uint32_t lanes = isti_active_lanes();
    return isti_lane_count(isti_lanes_where(lanes, isti_partner_shares(lanes, (uint64_t)voxel))) >= 16;
}

/* A compiler loses track of a voxel's address space, and its atomic would then allow for shared memory and
 * wait for the old value. */
IST_FN void isti_add_to_voxel(float *voxel, float term) {
    asm volatile("{ .reg .u64 at; cvta.to.global.u64 at, %0; red.global.add.f32 [at], %1; }" ::"l"(voxel),
                 "f"(term));
}

/* Atomics on one address queue up, so partners that share a voxel add once. Larger groups cost more in
 * exchanges than they save. */
IST_FN void isti_add_in_pairs(bool counts, float *voxel, float term) {
    uint32_t lanes = isti_active_lanes();
    float partners = ist_float_from_bits(isti_partners_word(lanes, ist_float_bits(term)));
    bool is_shared = isti_partner_shares(lanes, counts ? (uint64_t)voxel : 0);
    if (counts && !(is_shared && isti_lane() % 2))
        isti_add_to_voxel(voxel, is_shared ? term + partners : term);
}

#else

IST_FN bool isti_is_crowded(IST_GLOBAL const float *voxel) {
    (void)voxel;
    return false;
}

IST_FN void isti_add_to_voxel(IST_GLOBAL float *voxel, float term) {
    ist_atomic_add_f32(voxel, term);
}

IST_FN void isti_add_in_pairs(bool counts, IST_GLOBAL float *voxel, float term) {
    if (counts)
        isti_add_to_voxel(voxel, term);
}

#endif

#endif
