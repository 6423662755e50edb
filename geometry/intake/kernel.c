/* Copies and checks a mesh's arrays, a row of each for an item. */
#include "arguments.h"

/* A negative index becomes one above any bound. */
IST_FN uint64_t index_at(IST_GLOBAL const char *number, uint32_t bytes, bool is_signed) {
    uint64_t bits = bytes == 8   ? *(IST_GLOBAL const uint64_t *)number
                    : bytes == 4 ? *(IST_GLOBAL const uint32_t *)number
                    : bytes == 2 ? *(IST_GLOBAL const uint16_t *)number
                                 : *(IST_GLOBAL const uint8_t *)number;
    return is_signed && bits >> (8 * bytes - 1) ? UINT64_MAX : bits;
}

/* Each of these returns whether the row is sound. All loads precede the stores, so that they overlap. */

IST_FN bool copy_indices(isti_intake_array array, uint64_t row, uint32_t width) {
    IST_GLOBAL const char *given = array.rows + (int64_t)row * array.stride;
    uint64_t indices[3] = {0, 0, 0};
    for (uint32_t k = 0; k < width; k++)
        indices[k] = index_at(given + (size_t)k * array.number_bytes, array.number_bytes, array.is_signed);
    for (uint32_t k = 0; k < width; k++)
        ((IST_GLOBAL uint32_t *)array.copy)[width * row + k] = (uint32_t)indices[k];
    return indices[0] < array.bound && indices[1] < array.bound && indices[2] < array.bound;
}

IST_FN bool copy_floats(isti_intake_array array, uint64_t row) {
    IST_GLOBAL const float *given = (IST_GLOBAL const float *)(array.rows + (int64_t)row * array.stride);
    IST_GLOBAL float *copy = (IST_GLOBAL float *)array.copy + 3 * row;
    const float x = given[0], y = given[1], z = given[2];
    copy[0] = x;
    copy[1] = y;
    copy[2] = z;
    return ist_is_finitef(x) && ist_is_finitef(y) && ist_is_finitef(z);
}

IST_FN bool copy_doubles(isti_intake_array array, uint64_t row) {
    IST_GLOBAL const double *given = (IST_GLOBAL const double *)(array.rows + (int64_t)row * array.stride);
    IST_GLOBAL double *copy = (IST_GLOBAL double *)array.copy + 3 * row;
    const double x = given[0], y = given[1], z = given[2];
    copy[0] = x;
    copy[1] = y;
    copy[2] = z;
    return ist_is_finite(x) && ist_is_finite(y) && ist_is_finite(z);
}

IST_FN bool copy_vertex(isti_intake_array array, uint64_t row) {
    return array.number_bytes == sizeof(float) ? copy_floats(array, row) : copy_doubles(array, row);
}

IST_KERNEL(take_in, isti_intake, intake, row) {
    if (row < intake.surfaces.count && !copy_indices(intake.surfaces, row, 1))
        ist_atomic_min_u32(intake.first_bad_rows + ISTI_ROWS_OF_SURFACES, (uint32_t)row);
    if (row < intake.vertices.count && !copy_vertex(intake.vertices, row))
        ist_atomic_min_u32(intake.first_bad_rows + ISTI_ROWS_OF_VERTICES, (uint32_t)row);
    if (row < intake.triangles.count && !copy_indices(intake.triangles, row, 3))
        ist_atomic_min_u32(intake.first_bad_rows + ISTI_ROWS_OF_TRIANGLES, (uint32_t)row);
}
