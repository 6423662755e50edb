/* Gives the tree its links: those of a radix tree over the sorted keys, or those of another tree.
 *
 * A leaf's name is the first `code_bits` of its code, and then the 31 bits of its place in the order. Names
 * differ and ascend, whatever the codes. A node holds all leaves whose names share some prefix, and parts
 * them by the next bit. So the prefixes grow on the way down, and no leaf has more than code_bits + 31 nodes
 * above it. */
#ifndef ISTI_RADIX_LINK_H
#define ISTI_RADIX_LINK_H

#include "arguments.h"

/* One end of a subtree's range of leaves. Its bond is 1 more than the bits that the leaf there shares with
 * its neighbour outside, or 0 if it has none. */
typedef struct range_end {
    uint32_t leaf, bond;
} range_end;

IST_FN uint32_t bond_before(const isti_radix_job *job, uint32_t leaf) {
    if (leaf == 0 || leaf == job->triangle_count)
        return 0;
    isti_key a = job->keys[leaf - 1], b = job->keys[leaf];
    uint32_t shared_bits = (uint32_t)(a.high != b.high ? ist_leading_zeros(a.high ^ b.high)
                                                       : 64 + ist_leading_zeros(a.low ^ b.low));
    if (shared_bits >= job->code_bits)
        shared_bits = job->code_bits + (uint32_t)ist_leading_zeros((leaf - 1) ^ leaf) - 33;
    return shared_bits + 1;
}

/* A child that is a node has the index of its leaf beside the parent's gap. So siblings are neighbours, and
 * a subtree's nodes lie together. */
IST_FN void link_child(const isti_radix_job *job, uint32_t slot, uint32_t index, bool is_leaf) {
    job->links[slot] = is_leaf ? ~(int32_t)(uint32_t)job->keys[index].low : (int32_t)index;
    if (!is_leaf)
        job->slots[index] = slot;
}

/* A subtree's sibling lies across its stronger bond. The two meet at the gap between them. */
IST_KERNEL(link_sorted, isti_radix_job, job, leaf) {
    range_end first = {(uint32_t)leaf, bond_before(&job, (uint32_t)leaf)};
    range_end last = {(uint32_t)leaf, bond_before(&job, (uint32_t)leaf + 1)};
    uint32_t height = 0;
    while (first.bond | last.bond) {
        bool is_left = last.bond > first.bond;
        uint32_t gap = is_left ? last.leaf : first.leaf - 1;
        range_end outer = is_left ? first : last;
        uint64_t sibling = ist_atomic_exchange_u64(&job.range_meetings[gap],
                                                   (uint64_t)outer.leaf << 32 | outer.bond << 8 | height);
        if (sibling == ISTI_NOBODY)
            return;
        range_end other = {(uint32_t)(sibling >> 32), (uint32_t)sibling >> 8};
        first = is_left ? outer : other;
        last = is_left ? other : outer;
        height = 1 + (height > (sibling & 0xff) ? height : (uint32_t)(sibling & 0xff));
        uint32_t node = last.bond > first.bond ? last.leaf : first.leaf;
        link_child(&job, 2 * node, gap, first.leaf == gap);
        link_child(&job, 2 * node + 1, gap + 1, last.leaf == gap + 1);
        job.heights[node] = (uint8_t)height;
    }
    job.slots[0] = ISTI_NO_SLOT;
    job.survey->height = height;
}

IST_KERNEL(link_as_source, isti_radix_job, job, slot) {
    int32_t link = (int32_t)job.source.nodes[job.source.is_compact ? slot : 2 * slot].w;
    job.links[slot] = link;
    if (link >= 0)
        job.slots[link] = (uint32_t)slot;
    if (slot == 0)
        job.slots[job.source.root] = ISTI_NO_SLOT;
}

#endif
