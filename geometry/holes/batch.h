/* Answers holes a batch at a time, so that the chords of only a few exist at once. */
#ifndef ISTI_GEOMETRY_HOLES_BATCH_H
#define ISTI_GEOMETRY_HOLES_BATCH_H

#include "holes/path.h"

typedef struct isti_hole_batch {
    ist_mesh *mesh;
    ist_intersect_options options;
    ist_intersect_summary answered; /* of the query that takes all chords */
    ist_resource *host;
    uint64_t first_hole;
    size_t hole_count;
    isti_chords chords;
    size_t *chord_offsets;   /* for each hole, and one more */
    int64_t *result_offsets; /* the same */
    void *results;
    size_t result_count, result_capacity;
} isti_hole_batch;

/* What is asked of the holes. */
typedef struct isti_hole_question {
    size_t result_bytes;
    /* Adds the results of all chords, and sets the offsets after the first. */
    ist_status (*answer)(isti_hole_batch *batch);
} isti_hole_question;

extern const isti_hole_question isti_hole_crossings, isti_hole_intervals;

/* Takes a batch's results. */
typedef ist_status isti_hole_sink(void *context, const isti_hole_batch *batch);

/* `options` may be null. */
ist_status isti_hole_query_check(const ist_hole_query_options *options);

/* Hands over at least one batch, even if there are no holes. `options` and `summary` may be null. */
ist_status isti_holes_ask(const ist_holes *holes, ist_mesh *mesh, const isti_hole_question *question,
                          const ist_hole_query_options *options, isti_hole_sink *sink, void *context,
                          ist_hole_query_summary *summary);

/* The chords' starts (0) or ends (1). */
ist_triples isti_chord_ends(const isti_chords *chords, int end);

/* The least and the greatest coordinates of points in float64. With no points it sets nothing. */
void isti_find_bounds(ist_triples points, double bounds[6]);

/* Makes room for `count` more results. */
ist_status isti_hole_batch_reserve(isti_hole_batch *batch, size_t count, size_t result_bytes);

#endif
