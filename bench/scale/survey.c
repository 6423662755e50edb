/* A segment lies on a steep line through a point well inside one triangle. The line moves at most 1/2 along x
 * and y for each unit of height, so it gains on the terrain by at least 3/4 of that unit, and meets it
 * nowhere else. Rounding to floats moves the line by less than 2^-13, and the point is at least 1/16 from the
 * triangle's edges. */
#include "survey.h"

typedef struct aim {
    int32_t triangle; /* or -1 if both ends lie on one side of it */
    float point[3], lean[2], heights[2];
} aim;

IST_FN float fraction_of(uint32_t word) {
    return (float)(word & 0xffff) / 65536;
}

IST_FN aim aim_of(uint64_t segment) {
    ist_quad counter = {(uint32_t)segment, (uint32_t)(segment >> 32), 0, 0}, random = ist_philox(counter, 2);
    uint32_t x = random.x % SURVEY_CELLS, y = random.x / SURVEY_CELLS % SURVEY_CELLS,
             is_upper = random.x >> 31;
    /* From the corner with the right angle, along the two short edges. */
    float u = (1 + 6 * fraction_of(random.y)) / 16, v = (1 + 6 * fraction_of(random.y >> 16)) / 16;
    float corner = survey_height(x + is_upper, y + is_upper);
    float along_x = survey_height(x + 1 - is_upper, y + is_upper),
          along_y = survey_height(x + is_upper, y + 1 - is_upper);
    bool hits = random.x >> 30 & 1;
    float sense = random.x >> 29 & 1 ? 1.0f : -1.0f, near = 0.125f + fraction_of(random.w);
    aim made = {hits ? (int32_t)(2 * (y * SURVEY_CELLS + x) + is_upper) : -1,
                {(float)x + (is_upper ? 1 - u : u), (float)y + (is_upper ? 1 - v : v),
                 corner + u * (along_x - corner) + v * (along_y - corner)},
                {fraction_of(random.z) - 0.5f, fraction_of(random.z >> 16) - 0.5f},
                {sense * (hits ? -near : near), sense * (1.25f + fraction_of(random.w >> 16))}};
    return made;
}

IST_KERNEL(aim_segments, aim_arguments, arguments, item) {
    aim made = aim_of(arguments.first + item);
    for (uint64_t end = 0; end < 2; end++)
        for (uint64_t axis = 0; axis < 3; axis++)
            ist_item(arguments.rows, 6 * item + 3 * end + axis) =
                made.point[axis] + made.heights[end] * (axis < 2 ? made.lean[axis % 2] : 1);
}

IST_KERNEL(check_answers, check_arguments, arguments, item) {
    int32_t found = ist_item(arguments.triangles, item);
    if (found == aim_of(arguments.first + item).triangle)
        ist_atomic_add_u64(&ist_item(arguments.right_and_hit, 0), 1);
    if (found >= 0)
        ist_atomic_add_u64(&ist_item(arguments.right_and_hit, 1), 1);
}
