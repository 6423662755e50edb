/* What lies inside a closed mesh, exactly and by parity, so the triangles' winding does not matter.
 *
 * Coincident vertices count as one, and a mesh is closed if every edge is used an even number of times. Any
 * other gives IST_BAD_DATA. Each surface that is closed by itself is a solid, and so are open ones that are
 * joined along their borders. A solid is named by the lowest index of its surfaces.
 *
 * Both calls block, and take arrays, options and a summary as ist_mesh_intersect does. They read neither the
 * options' mode nor `has_open_ends`. */
#ifndef ISTHMUS_INSIDE_H
#define ISTHMUS_INSIDE_H

#include <isthmus/intersect.h>

typedef enum ist_where {
    IST_OUTSIDE = 0,
    IST_INSIDE = 1,
    IST_ON_SURFACE = 2
} ist_where;

/* One item a point. Leave null what is not wanted. */
typedef struct ist_locate_outputs {
    ist_strided contains; /* uint8_t: 1 inside a solid or on one, else 0 */
    ist_strided where;    /* uint8_t: an ist_where, of the solid below */
    ist_strided surface;  /* int32_t: the first solid that the point is in or on; -1 if there is none */
    uint64_t reserved[16];
} ist_locate_outputs;

/* A point that is not finite is outside. */
IST_API ist_status ist_mesh_locate(ist_mesh *mesh, ist_triples points, const ist_intersect_options *options,
                                   const ist_locate_outputs *outputs, ist_intersect_summary *summary);

/* A stretch of a segment inside a solid. Each pair is where it begins and ends, as for a contact. The
 * triangle is -1 at the segment's own start or end, unless it has a contact with the solid there. */
IST_RECORD(ist_interval, (double, t, 2), (double, distance, 2), (int32_t, triangle, 2), (int64_t, surface));

/* Gives a row of ist_interval for each segment, in the order of t[0]. A graze neither makes an
 * interval nor parts one. A stretch that lies in the surface is inside if a slight move would take it there:
 * towards +x, or failing that +y, or +z. So solids are half-open, as voxels are, and two that touch never
 * both claim it. `resource` is as for ist_mesh_intersect_all. */
IST_API ist_status ist_mesh_intervals(ist_mesh *mesh, ist_triples starts, ist_triples ends,
                                      ist_resource *resource, const ist_intersect_options *options,
                                      ist_jagged **out, ist_intersect_summary *summary);

#endif
