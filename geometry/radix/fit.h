/* Gives each child of a linked tree its box, from the leaves up. An axis has threads of its own, since its
 * two planes fit in the word that they exchange. */
#ifndef ISTI_RADIX_FIT_H
#define ISTI_RADIX_FIT_H

#include "corners.h"

typedef struct plane_pair {
    float low, high;
} plane_pair;

IST_FN plane_pair planes_of_triangle(const isti_radix_job *job, uint32_t triangle, uint32_t axis) {
    double a = isti_coordinate(job, triangle, 0, axis);
    double b = isti_coordinate(job, triangle, 1, axis);
    double c = isti_coordinate(job, triangle, 2, axis);
    double origin = job->survey->frame.origin[axis], scale = job->survey->frame.scale;
    plane_pair planes = {isti_plane_of(origin, scale, ist_min(ist_min(a, b), c), -1),
                         isti_plane_of(origin, scale, ist_max(ist_max(a, b), c), 1)};
    return planes;
}

IST_FN plane_pair planes_around(plane_pair a, plane_pair b) {
    plane_pair both = {ist_minf(a.low, b.low), ist_maxf(a.high, b.high)};
    return both;
}

IST_FN void set_child(const isti_radix_job *job, uint32_t slot, uint32_t axis, plane_pair planes,
                      int32_t link) {
    IST_GLOBAL isti_child *child = &job->children[slot];
    child->low[axis] = planes.low;
    child->high[axis] = planes.high;
    if (axis == 0) {
        child->link = link;
        child->padding = 0;
    }
}

/* Returns whether the planes of the node's other child were there, and then widens these to both. */
IST_FN bool meet_sibling(const isti_radix_job *job, uint32_t node, uint32_t axis, plane_pair *planes) {
    uint64_t word =
        ist_atomic_exchange_u64(&job->box_meetings[3 * (uint64_t)node + axis],
                                (uint64_t)ist_float_bits(planes->high) << 32 | ist_float_bits(planes->low));
    if (word == ISTI_NOBODY)
        return false;
    plane_pair other = {ist_float_from_bits((uint32_t)word), ist_float_from_bits((uint32_t)(word >> 32))};
    *planes = planes_around(*planes, other);
    return true;
}

/* An item is an axis of a node. It begins with the node's leaves, if there are any. */
IST_KERNEL(fit_boxes, isti_radix_job, job, item) {
    uint32_t node = (uint32_t)(item / 3), axis = (uint32_t)(item % 3), leaves = 0;
    plane_pair planes = {ist_infinityf(), -ist_infinityf()};
    for (uint32_t side = 0; side < 2; side++) {
        int32_t link = job.links[2 * node + side];
        if (link >= 0)
            continue;
        plane_pair leaf = planes_of_triangle(&job, (uint32_t)~link, axis);
        set_child(&job, 2 * node + side, axis, leaf, link);
        planes = planes_around(planes, leaf);
        leaves++;
    }
    if (leaves == 0 || (leaves == 1 && !meet_sibling(&job, node, axis, &planes)))
        return;
    for (uint32_t slot = job.slots[node]; slot != ISTI_NO_SLOT;) {
        set_child(&job, slot, axis, planes, (int32_t)node);
        node = slot / 2;
        slot = job.slots[node];
        if (!meet_sibling(&job, node, axis, &planes))
            return;
    }
}

#endif
