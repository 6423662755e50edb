/* Declarations of every kind, which the host's tests and the kernels share. */
#ifndef TESTS_RECORD_RECORDS_H
#define TESTS_RECORD_RECORDS_H

#include <isthmus/prelude.h>

IST_RECORD(element, (double, mass), (int32_t, z), (int32_t, n));
IST_RECORD(part, (element_id, of), (float, fraction), );
IST_RECORD(material, (double, density), (part_range, parts), (float, color, 4), (part, main_parts, 2));
IST_RECORD(node, (node_id, children, 2), (int16_t, grid, 2, 3, 4), (bool, is_leaf), (char, tag, 3));
IST_ALIGNED_RECORD(ball, 16, (float, center, 3), (float, radius));
IST_RECORD(color, (uint8_t, red), (uint8_t, green), (uint8_t, blue));
IST_ID(track);
IST_ID64(hit);
IST_ID_MAP(parts_by_track, track, part);
IST_FIXED_ARRAY(triple, double, 3);

typedef struct padded { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    int8_t small;
    double large;
    hit_id cause;
    uint16_t tail[3];
} padded;
IST_DESCRIBE(padded, (int8_t, small), (double, large), (hit_id, cause), (uint16_t, tail, 3));

#endif
