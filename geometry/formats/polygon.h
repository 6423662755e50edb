/* Splits polygons into triangles. */
#ifndef ISTI_GEOMETRY_FORMATS_POLYGON_H
#define ISTI_GEOMETRY_FORMATS_POLYGON_H

#include <stdint.h>

#define ISTI_MAX_POLYGON_CORNERS 100000

/* Scratch memory for one polygon at a time. */
typedef struct isti_triangulator isti_triangulator;

/* Null, with a message, if there is no memory. */
isti_triangulator *isti_triangulator_create(uint32_t most_corners);
void isti_triangulator_release(isti_triangulator *triangulator);

/* `triangles` holds a polygon as a fan about its first corner; `coordinates` has three for each vertex.
 * A convex polygon is left so. A concave one becomes as many triangles that cover it once, wound as it is.
 * It may touch itself, as it does where a slit leads to a hole. One that crosses itself has no right answer,
 * and gets triangles that have its outline. */
void isti_triangulate(isti_triangulator *triangulator, const double *coordinates, uint32_t corners,
                      uint32_t (*triangles)[3]);

/* The same, but a convex polygon does not stay a fan either. The boxes of a large fan's triangles overlap so
 * much that a query would test most of them. */
void isti_triangulate_without_fan(isti_triangulator *triangulator, const double *coordinates,
                                  uint32_t corners, uint32_t (*triangles)[3]);

#endif
