/* The affine maps by which DXF entities are placed. */
#ifndef ISTI_GEOMETRY_FORMATS_DXF_TRANSFORM_H
#define ISTI_GEOMETRY_FORMATS_DXF_TRANSFORM_H

#include <stdbool.h>

/* Each row has the factors of x, y and z, and then the shift. */
typedef struct isti_transform {
    double rows[3][4];
} isti_transform;

isti_transform isti_transform_shift(double x, double y, double z);
isti_transform isti_transform_scale(const double factors[3]);

/* About z, anticlockwise. Right angles are exact. */
isti_transform isti_transform_turn(double degrees);

/* From an entity's own coordinates, whose z axis is `normal`, to the world's. */
isti_transform isti_transform_from_plane(const double normal[3]);

/* `inner` and then `outer`. */
isti_transform isti_transform_compose(isti_transform outer, isti_transform inner);

void isti_transform_apply(const isti_transform *transform, const double point[3], double image[3]);
bool isti_transform_mirrors(const isti_transform *transform);

#endif
