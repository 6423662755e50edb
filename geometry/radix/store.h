/* Writes the blocks of layout.h. */
#ifndef ISTI_RADIX_STORE_H
#define ISTI_RADIX_STORE_H

#include "corners.h"

enum {
    HEADER_QUADS = sizeof(isti_mesh_block) / sizeof(ist_quad)
};

IST_KERNEL(store_nodes, isti_radix_job, job, slot) {
    isti_store_child(&job.header.tree, job.zoom, job.children[slot], slot, job.stored + HEADER_QUADS);
}

/* Zero for the padding after the ninth. */
IST_FN double stored_coordinate(const isti_radix_job *job, uint64_t triangle, uint32_t k) {
    return k < 9 ? isti_coordinate(job, triangle, k / 3, k % 3) : 0;
}

IST_FN ist_quad quad_of_doubles(const isti_radix_job *job, uint64_t triangle, uint32_t part) {
    uint64_t a = ist_double_bits(stored_coordinate(job, triangle, 2 * part));
    uint64_t b = ist_double_bits(stored_coordinate(job, triangle, 2 * part + 1));
    ist_quad quad = {(uint32_t)a, (uint32_t)(a >> 32), (uint32_t)b, (uint32_t)(b >> 32)};
    return quad;
}

IST_FN ist_quad quad_of_floats(const isti_radix_job *job, uint64_t triangle, uint32_t part) {
    uint32_t words[4];
    for (uint32_t k = 0; k < 4; k++)
        words[k] = ist_float_bits((float)stored_coordinate(job, triangle, 4 * part + k));
    ist_quad quad = {words[0], words[1], words[2], words[3]};
    return quad;
}

/* Zeros past the last triangle. */
IST_FN ist_quad triangle_quad(const isti_radix_job *job, uint64_t index) {
    bool is_double = job->header.triangles.is_double;
    uint32_t parts = is_double ? ISTI_DOUBLE_TRIANGLE_QUADS : ISTI_FLOAT_TRIANGLE_QUADS;
    uint64_t triangle = is_double ? index / ISTI_DOUBLE_TRIANGLE_QUADS : index / ISTI_FLOAT_TRIANGLE_QUADS;
    uint32_t part = (uint32_t)(index - triangle * parts);
    ist_quad quad = {0, 0, 0, 0};
    if (triangle >= job->triangle_count)
        return quad;
    quad = is_double ? quad_of_doubles(job, triangle, part) : quad_of_floats(job, triangle, part);
    if (part == parts - 1 && job->surface_of)
        quad.w = job->surface_of[triangle];
    return quad;
}

/* An item is any quad but those of the nodes. */
IST_KERNEL(store_triangles, isti_radix_job, job, item) {
    if (item >= HEADER_QUADS)
        job.stored[job.header.node_quads + item] = triangle_quad(&job, item - HEADER_QUADS);
    if (item == 0)
        *(IST_GLOBAL isti_mesh_block *)job.stored = job.header_block;
}

#endif
