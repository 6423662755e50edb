/* How kernels take places in a container of fixed capacity.
 *
 * Each request adds its length to one counter, which nothing takes back. So the requests that fit come before
 * all that do not, and the first of those marks where the items end. A request is granted whole or not at
 * all, and one for no items is always granted. */
#ifndef ISTHMUS_PRELUDE_TALLY_H
#define ISTHMUS_PRELUDE_TALLY_H

#include <isthmus/prelude/atomic.h>

/* The state of a fixed vector, a stack or a resizable row. All zeros is an empty one. */
typedef struct ist_tally {
    uint64_t needed; /* the capacity that would have granted every request, modulo 2^64 */
    uint64_t cut;    /* 0, or after an overflow the count with all bits inverted */
} ist_tally;

/* Whether a request was refused. Every later one then is too. */
IST_FN bool ist_tally_overflowed(ist_tally tally) {
    return tally.cut != 0;
}

/* The items that were granted. */
IST_FN uint64_t ist_tally_count(ist_tally tally) {
    return tally.cut ? ~tally.cut : tally.needed;
}

#ifdef __CUDA_ARCH__

/* A warp's lanes that reach a request together all run each exchange below, so none waits for another. */
IST_FN uint32_t isti_active_lanes(void) {
    uint32_t lanes;
    asm volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

IST_FN uint32_t isti_lower_lanes(void) {
    uint32_t lanes;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes));
    return lanes;
}

IST_FN uint32_t isti_lane_count(uint32_t lanes) {
    asm("popc.b32 %0, %0;" : "+r"(lanes));
    return lanes;
}

IST_FN uint32_t isti_lanes_where(uint32_t lanes, bool holds) {
    uint32_t found;
    asm volatile("{ .reg .pred holds; setp.ne.u32 holds, %1, 0; vote.sync.ballot.b32 %0, holds, %2; }"
                 : "=r"(found)
                 : "r"((uint32_t)holds), "r"(lanes));
    return found;
}

/* What `value` is in the highest lane of `among`. */
IST_FN uint64_t isti_leaders_value(uint32_t lanes, uint32_t among, uint64_t value) {
    asm volatile("{ .reg .b32 lane, low, high; bfind.u32 lane, %1; mov.b64 {low, high}, %0;"
                 " shfl.sync.idx.b32 low, low, lane, 31, %2; shfl.sync.idx.b32 high, high, lane, 31, %2;"
                 " mov.b64 %0, {low, high}; }"
                 : "+l"(value)
                 : "r"(among), "r"(lanes));
    return value;
}

/* The lanes with this one's key, in a round for each distinct key. `match` would need sm_70. */
IST_FN uint32_t isti_peers(uint32_t lanes, uint64_t key) {
    uint32_t peers = 0, rest = lanes;
    do {
        bool is_same = isti_leaders_value(lanes, rest, key) == key;
        uint32_t group = isti_lanes_where(lanes, is_same);
        peers = is_same ? group : peers;
        rest ^= group;
    } while (rest);
    return peers;
}

/* The highest peer adds for all. They sum a bit at a time, which unlike a scan suits any set of lanes. */
IST_FN uint64_t isti_count_many(uint64_t *counter, uint64_t count) {
    uint32_t lanes = isti_active_lanes(), peers = isti_peers(lanes, (uint64_t)counter);
    uint32_t lower = isti_lower_lanes();
    uint64_t total = 0, before = 0, first = 0;
    for (uint64_t weight = 1; isti_lanes_where(lanes, count != 0); weight <<= 1, count >>= 1) {
        uint32_t ones = isti_lanes_where(lanes, count & 1) & peers;
        total += weight * isti_lane_count(ones);
        before += weight * isti_lane_count(ones & lower);
    }
    if (peers >> 1 <= lower && total)
        first = ist_atomic_add_u64(counter, total);
    return isti_leaders_value(lanes, peers, first) + before;
}

/* NVIDIA's assembler itself merges a warp's increments of a global address that it knows to be the same in
 * every lane, as a shuffled one is. Merging them here too would only add to its instructions. */
IST_FN uint64_t isti_count_one(uint64_t *counter) {
    uint32_t lanes = isti_active_lanes();
    uint64_t own, first;
    asm("cvta.to.global.u64 %0, %1;" : "=l"(own) : "l"(counter));
    uint64_t common = isti_leaders_value(lanes, lanes, own);
    if (__builtin_expect(isti_lanes_where(lanes, own != common) != 0, 0))
        return isti_count_many(counter, 1);
    asm volatile("atom.global.add.u64 %0, [%1], 1;" : "=l"(first) : "l"(common) : "memory");
    return first;
}

#else

IST_FN uint64_t isti_count_one(IST_GLOBAL uint64_t *counter) {
    return ist_atomic_add_u64(counter, 1);
}

IST_FN uint64_t isti_count_many(IST_GLOBAL uint64_t *counter, uint64_t count) {
    return count ? ist_atomic_add_u64(counter, count) : 0;
}

#endif

/* Places from `first` on. A refusal has none, and `first` is then ISTI_REFUSED. */
typedef struct isti_grant {
    uint64_t first, count;
} isti_grant;

#define ISTI_REFUSED UINT64_MAX

/* One refused request begins within the capacity. If the counter wraps there are more, and the lowest holds.
 */
IST_FN isti_grant isti_judge(IST_GLOBAL ist_tally *tally, uint64_t capacity, uint64_t first, uint64_t count) {
    isti_grant grant = {first, count}, refusal = {ISTI_REFUSED, 0};
    if (__builtin_expect(first < capacity && count - 1 < capacity - first, 1))
        return grant;
    if (first <= capacity)
        ist_atomic_max_u64(&tally->cut, ~first);
    return refusal;
}

/* Requests one place, or `count` adjacent ones. On NVIDIA's GPUs the lanes of a warp that arrive together
 * share one atomic operation for each tally. */
IST_FN isti_grant isti_claim_one(IST_GLOBAL ist_tally *tally, uint64_t capacity) {
    return isti_judge(tally, capacity, isti_count_one(&tally->needed), 1);
}

IST_FN isti_grant isti_claim(IST_GLOBAL ist_tally *tally, uint64_t capacity, uint64_t count) {
    isti_grant nothing = {0, 0};
    /* A negative number would wind the counter back, and later requests would get places that are taken. */
    count = count > INT64_MAX ? capacity + 1 : count;
    uint64_t first = isti_count_many(&tally->needed, count);
    return count ? isti_judge(tally, capacity, first, count) : nothing;
}

#endif
