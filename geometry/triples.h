/* Rows of three numbers, and points. A stride here is the true one, and never 0 for adjacent rows. */
#ifndef ISTI_GEOMETRY_TRIPLES_H
#define ISTI_GEOMETRY_TRIPLES_H

#include <isthmus/mesh.h>

static inline const char *isti_triples_row(ist_triples rows, uint64_t index) {
    return (const char *)rows.data + (ptrdiff_t)index * rows.stride;
}

static inline ist_triples isti_triples_slice(ist_triples rows, uint64_t first, uint64_t count) {
    return (ist_triples){isti_triples_row(rows, first), rows.type, count, rows.stride};
}

/* The rows are of float32 or float64. */
static inline void isti_triples_read(ist_triples points, uint64_t index, double point[3]) {
    const void *row = isti_triples_row(points, index);
    for (size_t axis = 0; axis < 3; axis++)
        point[axis] = points.type == IST_FLOAT32 ? ((const float *)row)[axis] : ((const double *)row)[axis];
}

static inline bool isti_points_coincide(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

#endif
