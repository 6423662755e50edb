/* What all queries of a mesh share: their checks, their device, and their run through the pipeline. */
#ifndef ISTI_GEOMETRY_QUERY_H
#define ISTI_GEOMETRY_QUERY_H

#include "outputs.h"
#include "placement.h"

typedef struct isti_query {
    ist_mesh *mesh;
    ist_intersect_options options;
    uint64_t count;
    ist_pipeline_array arrays[ISTI_COLUMNS]; /* with an item for each segment */
    size_t ends_offset;       /* if not 0, the ends follow the starts by this, in the same array */
    isti_batch batch;         /* for the whole; its own columns are the device's, and are not split */
    const uint32_t *solid_of; /* for a query of solids, what isti_mesh_solids gave */
    bool is_of_solids;
    const isti_placement *placement; /* of several, the first device's */
    ist_stream *stream;              /* of the placement's device; null is its default one */
} isti_query;

/* `options` may be null, and so is `ends` for a query of points. */
ist_status isti_query_begin(ist_mesh *mesh, ist_triples starts, const ist_triples *ends,
                            const ist_intersect_options *options, isti_query *query);

/* One whose data is null is ignored. */
ist_status isti_query_add_output(isti_query *query, const isti_output_kind *kind, ist_strided items);

/* Chooses the device, and places the mesh there, unless the caller has set the placement. */
ist_status isti_query_place(isti_query *query);

/* Answers every segment, and blocks. `summary` may be null. */
ist_status isti_query_run(const isti_query *query, int mode, ist_intersect_summary *summary);

/* Measures a row for each segment in one mode, and makes a vector of such rows. `aim` points the batch to its
 * items, which the other mode then writes. */
typedef struct isti_row_plan {
    const ist_type *item;
    int measuring_mode, filling_mode;
    void (*aim)(const ist_type *item, void *items, isti_batch *batch);
} isti_row_plan;

/* `resource` may be null for the device's default. */
ist_status isti_query_run_rows(const isti_query *query, const isti_row_plan *plan, ist_resource *resource,
                               ist_jagged **out, ist_intersect_summary *summary);

/* The rest of ist_mesh_intersect and of ist_mesh_intersect_all, after isti_query_begin. */
ist_status isti_query_intersect(isti_query *query, const ist_intersect_outputs *outputs,
                                ist_intersect_summary *summary);
ist_status isti_query_intersect_all(isti_query *query, const ist_type *item, ist_resource *resource,
                                    ist_jagged **out, ist_intersect_summary *summary);

#endif
