/* Copies and checks a mesh's arrays, a row of each for an item. */
#include "arguments.h"

IST_FN uint64_t bits_at(isti_intake_array array, uint64_t row, uint64_t column) {
    IST_GLOBAL const char *number = array.rows + (int64_t)row * array.stride + column * array.number_bytes;
    return array.number_bytes == 8   ? *(IST_GLOBAL const uint64_t *)number
           : array.number_bytes == 4 ? *(IST_GLOBAL const uint32_t *)number
           : array.number_bytes == 2 ? *(IST_GLOBAL const uint16_t *)number
                                     : *(IST_GLOBAL const uint8_t *)number;
}

/* Each of these returns whether the row is sound. Its loads precede its stores, so that they overlap. */

IST_FN bool copy_indices(isti_intake_array array, uint64_t row, uint32_t width) {
    const uint64_t sign = (uint64_t)array.is_signed << (8 * array.number_bytes - 1);
    uint64_t indices[3] = {0, 0, 0};
    bool is_sound = true;
    for (uint32_t k = 0; k < width; k++)
        indices[k] = bits_at(array, row, k);
    for (uint32_t k = 0; k < width; k++) {
        ((IST_GLOBAL uint32_t *)array.copy)[width * row + k] = (uint32_t)indices[k];
        is_sound = is_sound && !(indices[k] & sign) && indices[k] < array.bound;
    }
    return is_sound;
}

IST_FN bool copy_vertex(isti_intake_array array, uint64_t row) {
    const uint64_t bits[3] = {bits_at(array, row, 0), bits_at(array, row, 1), bits_at(array, row, 2)};
    bool is_sound = true;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (array.number_bytes == sizeof(float)) {
            ((IST_GLOBAL uint32_t *)array.copy)[3 * row + axis] = (uint32_t)bits[axis];
            is_sound = is_sound && ist_is_finitef(ist_float_from_bits((uint32_t)bits[axis]));
        } else {
            ((IST_GLOBAL uint64_t *)array.copy)[3 * row + axis] = bits[axis];
            is_sound = is_sound && ist_is_finite(ist_double_from_bits(bits[axis]));
        }
    return is_sound;
}

IST_KERNEL(take_in, isti_intake, intake, row) {
    if (row < intake.surfaces.count && !copy_indices(intake.surfaces, row, 1))
        ist_atomic_min_u32(intake.first_bad_rows + ISTI_ROWS_OF_SURFACES, (uint32_t)row);
    if (row < intake.vertices.count && !copy_vertex(intake.vertices, row))
        ist_atomic_min_u32(intake.first_bad_rows + ISTI_ROWS_OF_VERTICES, (uint32_t)row);
    if (row < intake.triangles.count && !copy_indices(intake.triangles, row, 3))
        ist_atomic_min_u32(intake.first_bad_rows + ISTI_ROWS_OF_TRIANGLES, (uint32_t)row);
}
