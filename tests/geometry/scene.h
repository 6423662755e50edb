/* A scene for the C tests whose answers are plain to see: unit squares at the heights 1, 2, 3 and so on, each
 * of two triangles, and segments that rise through some of them. Many pass exactly through the diagonals, so
 * every stage of the search has work. */
#ifndef TESTS_GEOMETRY_SCENE_H
#define TESTS_GEOMETRY_SCENE_H

#include <isthmus/geometry.h>

enum {
    SHEETS = 40
};

/* Everything is multiplied by `scale`, a power of two. */
ist_mesh *create_sheets(double scale);

/* The same heights as solids: box k, from 2k + 1 to 2k + 2, is surface k. They are 1/16 wider than the
 * squares. */
ist_mesh *create_boxes(void);

/* Rows of six numbers, to be released with free(). */
void *create_segments(ist_scalar type, double scale, size_t count);

/* Queries such rows. */
ist_status query_rows(ist_mesh *mesh, const void *rows, ist_scalar type, size_t count,
                      ist_intersect_options options, ist_intersect_outputs outputs);

/* The starts, or the ends, of such rows. */
ist_triples half_of(const void *rows, ist_scalar type, size_t count, int half);

double height_of(size_t segment); /* of its end; it starts at 0 */
int64_t expected_count(size_t segment);
int32_t expected_triangle(size_t segment);
double expected_t(size_t segment); /* if there is a contact */

/* Counts the scene's contacts on a device from pageable memory, and checks them if the query succeeds. */
ist_status count_and_check(ist_mesh *mesh, size_t count, ist_intersect_options options);

#endif
