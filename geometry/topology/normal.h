/* Normals and areas of triangles, in long doubles, which neither overflow nor underflow. */
#ifndef ISTI_GEOMETRY_TOPOLOGY_NORMAL_H
#define ISTI_GEOMETRY_TOPOLOGY_NORMAL_H

#include "mesh.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MAX_EXP >= 8 * DBL_MAX_EXP, "a long double must hold the fourth power of any double");

static inline long double isti_dot(const long double a[3], const long double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void isti_cross(const long double a[3], const long double b[3], long double product[3]) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

/* Gives (v1 - v0) x (v2 - v0), and returns its length, which is twice the area. */
static inline long double isti_normal_of(const ist_mesh *mesh, const uint32_t corners[3],
                                         long double normal[3]) {
    long double a[3], b[3];
    for (int axis = 0; axis < 3; axis++) {
        long double origin = mesh->vertices[corners[0]][axis];
        a[axis] = mesh->vertices[corners[1]][axis] - origin;
        b[axis] = mesh->vertices[corners[2]][axis] - origin;
    }
    isti_cross(a, b, normal);
    return sqrtl(isti_dot(normal, normal));
}

/* Of `count` triangles over the mesh's vertices, three corners after another. */
static inline double isti_area_of(const ist_mesh *mesh, const uint32_t *corners, uint64_t count) {
    long double twice = 0, normal[3];
    for (uint64_t i = 0; i < count; i++)
        twice += isti_normal_of(mesh, corners + 3 * i, normal);
    return (double)(twice / 2);
}

#endif
