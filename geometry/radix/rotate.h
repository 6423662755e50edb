/* Improves a fitted tree by rotations, each of which exchanges two subtrees just below a node so that the
 * boxes between shrink. In a sweep, every node claims the nodes that its best rotation would rewrite, and
 * then those that won all their claims rotate. The greatest gain wins, so the order of the threads does not
 * matter.
 *
 * The heights serve as ceilings: a node's is above those of its children, and a rotation must keep it so.
 * The root's never changes, so it bounds the depth. */
#ifndef ISTI_RADIX_ROTATE_H
#define ISTI_RADIX_ROTATE_H

#include "arguments.h"

/* Spreads the heights over all the depth that is allowed, which leaves room between them. */
IST_KERNEL(raise_ceilings, isti_radix_job, job, node) {
    job.heights[node] = (uint8_t)(job.heights[node] * (uint32_t)ISTI_MAX_DEPTH / job.survey->height);
}

/* A move below CROSSING exchanges grandchild `move` with its parent's sibling. The others exchange grandchild
 * 1 with grandchild 2 or 3. */
enum {
    CROSSING = 4,
    MOVES = 6
};

IST_FN isti_child child_around(isti_child a, isti_child b, int32_t link) {
    for (int32_t axis = 0; axis < 3; axis++) {
        a.low[axis] = ist_minf(a.low[axis], b.low[axis]);
        a.high[axis] = ist_maxf(a.high[axis], b.high[axis]);
    }
    a.link = link;
    return a;
}

IST_FN uint32_t ceiling_of(const isti_radix_job *job, int32_t link) {
    return link < 0 ? 0 : job->heights[link];
}

IST_FN float area_of(isti_child box) {
    return (float)isti_child_area(&box);
}

typedef struct rotation {
    float gain;
    uint32_t move;
} rotation;

IST_FN void consider(rotation *best, uint32_t move, float old_area, float new_area) {
    const float least_share = 0x1p-10f; /* a smaller gain is not worth a claim that blocks others */
    float gain = old_area - new_area;
    if (gain > best->gain && gain > old_area * least_share) {
        best->gain = gain;
        best->move = move;
    }
}

IST_FN rotation best_rotation(const isti_radix_job *job, uint64_t node, const isti_child *children) {
    rotation best = {0, MOVES};
    isti_child below[4] = {children[0], children[0], children[1], children[1]};
    for (uint32_t side = 0; side < 2; side++) {
        if (children[side].link < 0)
            continue;
        for (uint32_t k = 0; k < 2; k++)
            below[2 * side + k] = job->children[2 * (uint64_t)children[side].link + k];
        if (ceiling_of(job, children[1 - side].link) + 2 > job->heights[node])
            continue;
        for (uint32_t k = 0; k < 2; k++)
            consider(&best, 2 * side + k, area_of(children[side]),
                     area_of(child_around(children[1 - side], below[2 * side + 1 - k], 0)));
    }
    for (uint32_t k = 0; k < 2 && children[0].link >= 0 && children[1].link >= 0; k++)
        consider(&best, CROSSING + k, area_of(children[0]) + area_of(children[1]),
                 area_of(child_around(below[0], below[2 + k], 0)) +
                     area_of(child_around(below[1], below[3 - k], 0)));
    return best;
}

IST_FN bool rewrites(uint32_t move, uint32_t side) {
    return move >= CROSSING || move / 2 == side;
}

/* The least claim wins: that of the latest sweep, and then that of the greatest gain. From the highest bit
 * down, it has the inverse of 5 bits of the sweep, 24 of the gain, 3 of the move and 32 of the node. */
IST_FN uint64_t claim_of(uint32_t sweep, rotation wanted, uint64_t node) {
    return ~((uint64_t)((sweep + 1) << 27 | ist_float_bits(wanted.gain) >> 7 << 3 | wanted.move) << 32 |
             node);
}

IST_KERNEL(claim_rotations, isti_radix_job, job, node) {
    isti_child children[2] = {job.children[2 * node], job.children[2 * node + 1]};
    rotation best = best_rotation(&job, node, children);
    if (best.move == MOVES)
        return;
    uint64_t claim = claim_of(job.sweep, best, node);
    ist_atomic_min_u64(&job.claims[node], claim);
    for (uint32_t side = 0; side < 2; side++)
        if (rewrites(best.move, side))
            ist_atomic_min_u64(&job.claims[children[side].link], claim);
}

/* By way of their fields, which clang keeps in registers, as it does not a whole copy. */
IST_FN void exchange(IST_GLOBAL isti_child *one, IST_GLOBAL isti_child *other) {
    isti_child a = *one, b = *other;
    *one = child_around(b, b, b.link);
    *other = child_around(a, a, a.link);
}

/* Gives a rewritten node its box, and a ceiling midway between its children's and its parent's. Only a
 * rotation that holds a node's parent sets its ceiling, so no other changes those that are read here. */
IST_FN isti_child renewed_child(const isti_radix_job *job, int32_t link, uint32_t parents_ceiling) {
    isti_child a = job->children[2 * (uint64_t)link], b = job->children[2 * (uint64_t)link + 1];
    uint32_t of_a = ceiling_of(job, a.link), of_b = ceiling_of(job, b.link);
    job->heights[link] = (uint8_t)(((of_a > of_b ? of_a : of_b) + parents_ceiling) / 2);
    return child_around(a, b, link);
}

IST_KERNEL(rotate_winners, isti_radix_job, job, node) {
    uint64_t claim = job.claims[node];
    if ((uint32_t)~claim != node || ~claim >> 59 != job.sweep + 1)
        return;
    uint32_t move = (uint32_t)(~claim >> 32) & 7;
    IST_GLOBAL isti_child *own = &job.children[2 * node];
    for (uint32_t side = 0; side < 2; side++)
        if (rewrites(move, side) && job.claims[own[side].link] != claim)
            return;
    uint32_t grandchild = move < CROSSING ? move : move - 2;
    IST_GLOBAL isti_child *one = &job.children[2 * (uint64_t)own[grandchild / 2].link + grandchild % 2];
    IST_GLOBAL isti_child *other =
        move < CROSSING ? &own[1 - move / 2] : &job.children[2 * (uint64_t)own[0].link + 1];
    exchange(one, other);
    for (uint32_t side = 0; side < 2; side++)
        if (rewrites(move, side))
            own[side] = renewed_child(&job, own[side].link, job.heights[node]);
}

#endif
