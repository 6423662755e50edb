/* The files that workloads.py writes, and timed queries over them. Any failure ends the program. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "report.h"

#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

typedef struct workload {
    const char *name;
    ist_triples vertices, triangles, starts, ends;
    ist_mesh *mesh;
} workload;

/* Room for every segment's answers. `first` writes the triangle, t, u and v. */
typedef struct answers {
    uint8_t *hit;
    int64_t *count;
    int32_t *triangle;
    double *t, *u, *v;
} answers;

enum {
    MODES = 3,
    ANSWER_BYTES = 1 + 8 + 4 + 3 * 8
};

/* In the order of the tables. */
extern const ist_intersect_mode modes[MODES];
const char *mode_name(ist_intersect_mode mode);

workload read_workload(const char *folder, const char *name);

/* The same in float64, moved to an easting and a northing that no float holds. */
workload in_map_coordinates(const workload *load);

/* Rough hills in float32, with the triangles in the order of their grid or shuffled. It has no segments, and
 * no mesh is made of it. */
workload make_terrain(uint32_t triangles, bool is_shuffled);

void release_workload(workload *load);

/* Divides ANSWER_BYTES for each segment. */
answers answers_in(void *block, uint64_t segments);

/* The wall time of one whole call, in seconds. */
double time_query(const workload *load, ist_intersect_options options, answers into);

/* The median seconds of a call on `segments` of them. Each call takes the next ones. */
double time_small_queries(const workload *load, uint64_t segments, ist_intersect_options options,
                          answers into);

#endif
