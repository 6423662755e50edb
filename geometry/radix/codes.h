/* A leaf's Morton code, from its highest bits down:
 *
 * - Its shell. The core, shell 0, holds all of a usual mesh, and each further shell reaches four times as far
 *   from the frame's origin. Each has a grid of its own, so a stray vertex or a distant part takes no
 *   resolution from the rest.
 * - Thirteen steps down that grid. A step is a bit that tells whether the leaf is at least twice as long as
 *   its cell so far, and then two bits of each coordinate. The first keeps a large triangle from swelling
 *   every box on the way down to the small ones at its centre.
 *
 * Cells are cubes, so a flat mesh is not cut along its thin axis until the pieces are as narrow. */
#ifndef ISTI_RADIX_CODES_H
#define ISTI_RADIX_CODES_H

#include "corners.h"

enum {
    ISTI_CORE_EXPONENT = ISTI_TYPICAL_EXPONENT + 6, /* of the distance at which the core ends */
    ISTI_SHELL_BITS = 5,
    ISTI_CODE_STEPS = 13,
    ISTI_STEP_BITS = 7,
    ISTI_CELLS = 1 << 2 * ISTI_CODE_STEPS /* along a grid's side */
};

ISTI_ASSERT(ISTI_SHELL_BITS + ISTI_CODE_STEPS * ISTI_STEP_BITS == ISTI_CODE_BITS, "a code fills its bits");

IST_FN float isti_centre_of(const isti_child *leaf, int32_t axis) {
    return (leaf->low[axis] + leaf->high[axis]) / 2;
}

/* At most 18, by ISTI_PLANE_LIMIT. */
IST_FN int32_t isti_shell_of(const isti_child *leaf) {
    float distance = 0;
    for (int32_t axis = 0; axis < 3; axis++)
        distance = ist_maxf(distance, ist_absf(isti_centre_of(leaf, axis)));
    int32_t excess = isti_normal_exponent(distance) - ISTI_CORE_EXPONENT;
    return excess < 0 ? 0 : excess / 2 + 1;
}

typedef struct isti_cube {
    double low[3];
    double cells_per_length;
} isti_cube;

IST_FN isti_cube isti_cube_around(isti_child box) {
    isti_cube cube = {{box.low[0], box.low[1], box.low[2]},
                      ISTI_CELLS / ist_max(isti_longest_side(&box), 0x1p-40)};
    return cube;
}

/* The origin lies a third of the way along. That is well inside a cell of every size, so a flat mesh through
 * the origin is not cut into two layers. */
IST_FN isti_cube isti_cube_of_shell(int32_t shell) {
    int32_t side_exponent = ISTI_CORE_EXPONENT + 2 * shell + 2;
    double low = isti_power_of_two(side_exponent) * (-1.0 / 3);
    isti_cube cube = {{low, low, low}, ISTI_CELLS * isti_power_of_two(-side_exponent)};
    return cube;
}

IST_FN void isti_append_bits(isti_key *key, uint32_t bits, int32_t count) {
    key->high = key->high << count | key->low >> (64 - count);
    key->low = key->low << count | bits;
}

IST_FN isti_key isti_key_of(const isti_child *leaf, isti_cube core) {
    int32_t shell = isti_shell_of(leaf);
    isti_cube cube = shell ? isti_cube_of_shell(shell) : core;
    uint32_t cell[3];
    for (int32_t axis = 0; axis < 3; axis++)
        cell[axis] = (uint32_t)ist_min((isti_centre_of(leaf, axis) - cube.low[axis]) * cube.cells_per_length,
                                       ISTI_CELLS - 1);
    uint32_t length = (uint32_t)ist_min(isti_longest_side(leaf) * cube.cells_per_length, 4 * ISTI_CELLS);
    isti_key key = {(uint64_t)shell, 0};
    for (int32_t shift = 2 * ISTI_CODE_STEPS - 2; shift >= 0; shift -= 2) {
        uint32_t step = length >> shift >= 8;
        for (int32_t bit = shift + 1; bit >= shift; bit--)
            step = step << 3 | (cell[0] >> bit & 1) << 2 | (cell[1] >> bit & 1) << 1 | (cell[2] >> bit & 1);
        isti_append_bits(&key, step, ISTI_STEP_BITS);
    }
    isti_append_bits(&key, (uint32_t)~leaf->link, 32);
    return key;
}

#endif
