/* Queries of a mesh from inside your own kernel:
 *
 *     IST_ARGUMENTS(step_arguments, (IST_MESH_VIEW, walls), (IST_SPAN(particle), particles));
 *
 *     ist_hit hit = ist_mesh_first_hit(arguments.walls, ist_segment_between(from, to));
 *
 * The host fills in such an argument from ist_mesh_ref, and ist_view_on_host gives a view for host code.
 *
 * An answer is that of ist_mesh_intersect, bit for bit, or else it is IST_UNDECIDED. docs/in-kernel.md lists
 * those cases, which the batch calls decide. A kernel that you compile by other means must not flush
 * subnormal numbers, and gives the same bits only if it does not contract operations. */
#ifndef ISTHMUS_MESH_VIEW_H
#define ISTHMUS_MESH_VIEW_H

#define ISTI_STAGE ISTI_DOUBLE_STAGE

#include <isthmus/internal/search/contact.h>
#include <isthmus/internal/search/normal.h>
#include <isthmus/internal/search/position.h>
#include <isthmus/internal/search/walk.h>
#include <isthmus/verdict.h>

/* The type of a mesh in a kernel. It is passed by value, and its members are the library's. */
#define IST_MESH_VIEW IST_CONST_SPAN(isti_mesh_block)

/* Make one with a function below, and then change what you need. */
typedef struct ist_segment {
    double start[3];
    double end[3]; /* or a ray's direction */
    /* A triangle to leave out, or -1. A particle that leaves a triangle is a rounding to either side of it.
     */
    int32_t ignored_triangle;
    bool is_ray, has_open_ends; /* as in ist_intersect_options */
    uint64_t reserved[2];
} ist_segment;

/* The members are those of ist_intersect_outputs, and are set only for IST_HIT. A compiler drops the work for
 * those that you do not read. */
typedef struct ist_hit {
    ist_verdict verdict;
    int32_t triangle, surface;
    double t, distance, point[3], u, v;
    uint64_t reserved[2];
} ist_hit;

IST_FN ist_segment ist_segment_between(const double start[3], const double end[3]) {
    ist_segment line = {{start[0], start[1], start[2]}, {end[0], end[1], end[2]}, -1, false, false, {0, 0}};
    return line;
}

IST_FN ist_segment ist_ray_from(const double origin[3], const double direction[3]) {
    ist_segment line = ist_segment_between(origin, direction);
    line.is_ray = true;
    return line;
}

/* Nothing here is for users. */

IST_FN isti_mesh_header isti_header_in(IST_MESH_VIEW mesh) {
    return isti_header_of(mesh.data, *(IST_GLOBAL const isti_mesh_header *)mesh.data);
}

IST_FN isti_probe isti_probe_of(isti_triangle_view triangles, ist_segment line) {
    isti_probe query = ISTI_ZEROS;
    for (int32_t axis = 0; axis < 3; axis++) {
        query.line.start[axis] = line.start[axis];
        query.line.end[axis] = line.end[axis];
    }
    isti_aim_segment(line.is_ray, triangles.exponent, &query.line);
    query.triangles = triangles;
    query.open_ends = line.has_open_ends ? ISTI_END_BITS : 0;
    return query;
}

/* With a null `nearest`, any sure contact settles it, whatever else is undecided. */
IST_FN ist_verdict isti_search_mesh(const isti_tree_view *tree, const isti_probe *query, int32_t ignored,
                                    isti_contact *nearest) {
    ist_verdict verdict = IST_MISS;
    isti_course way = isti_course_of(&tree->frame, &query->line);
    float to = 1;
    int32_t stack[ISTI_STACK_HEIGHT], *top = stack;
    *top++ = ISTI_NO_LINK;
    for (int32_t link = isti_is_finite_segment(&query->line) ? tree->root : ISTI_NO_LINK;; link = *--top) {
        link = isti_descend(tree->nodes, tree->is_compact, &way, 0, to, link, &top);
        if (link == ISTI_NO_LINK)
            return verdict;
        isti_contact found = {0, 0, 0, 0};
        int32_t test = ~link == ignored ? ISTI_NO_CONTACT : isti_find_contact(query, ~link, nearest, &found);
        if (test == ISTI_UNDECIDED_CONTACT)
            verdict = IST_UNDECIDED;
        if (nearest ? verdict == IST_UNDECIDED : test == ISTI_CONTACT)
            return nearest ? IST_UNDECIDED : IST_HIT;
        if (test != ISTI_CONTACT)
            continue;
        int32_t order = verdict == IST_HIT ? isti_order_contacts(query, found, *nearest) : ISTI_BEFORE;
        if (order == ISTI_UNDECIDED_ORDER)
            return IST_UNDECIDED;
        if (order == ISTI_BEFORE || (order == ISTI_SAME_POINT && found.triangle < nearest->triangle))
            *nearest = found;
        verdict = IST_HIT;
        to = isti_float_above(nearest->high);
    }
}

/* The queries */

IST_FN ist_verdict ist_mesh_any_hit(IST_MESH_VIEW mesh, ist_segment line) {
    isti_mesh_header header = isti_header_in(mesh);
    isti_probe query = isti_probe_of(header.triangles, line);
    return isti_search_mesh(&header.tree, &query, line.ignored_triangle, ISTI_NULL);
}

IST_FN ist_hit ist_mesh_first_hit(IST_MESH_VIEW mesh, ist_segment line) {
    isti_mesh_header header = isti_header_in(mesh);
    isti_probe query = isti_probe_of(header.triangles, line);
    isti_contact nearest = {0, 0, -1, 0};
    ist_hit hit = {isti_search_mesh(&header.tree, &query, line.ignored_triangle, &nearest),
                   -1,
                   -1,
                   0,
                   0,
                   {0, 0, 0},
                   0,
                   0,
                   {0, 0}};
    if (hit.verdict != IST_HIT)
        return hit;
    isti_points_double points = isti_load_points(query.triangles, &query.line, nearest.triangle);
    isti_fractions where;
    if (!isti_find_fractions(&points, nearest.traits, ISTI_NULL, &where)) {
        hit.verdict = IST_UNDECIDED;
        return hit;
    }
    hit.triangle = nearest.triangle;
    hit.surface = isti_surface_of(query.triangles, nearest.triangle);
    hit.t = isti_given_fraction(&points, where.t);
    hit.distance = isti_contact_distance(&points, where.t);
    for (int32_t axis = 0; axis < 3; axis++)
        hit.point[axis] = isti_contact_coordinate(&points, where, axis);
    hit.u = where.u;
    hit.v = where.v;
    return hit;
}

/* The unit normal of a triangle that was hit. Returns false if that is undecided, as for a sliver. */
IST_FN bool ist_mesh_normal(IST_MESH_VIEW mesh, int32_t triangle, double normal[3]) {
    const isti_segment none = ISTI_ZEROS;
    isti_points_double points = isti_load_points(isti_header_in(mesh).triangles, &none, triangle);
    return isti_find_normal(&points, ISTI_NULL, normal);
}

#endif
