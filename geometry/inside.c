/* The queries for solids. */
#include <isthmus/inside.h>

#include "base/failure.h"
#include "query.h"

_Static_assert((int)IST_OUTSIDE == ISTI_OUTSIDE && (int)IST_INSIDE == ISTI_INSIDE &&
                   (int)IST_ON_SURFACE == ISTI_ON_SURFACE,
               "the kernels number the places as the header does");
_Static_assert(sizeof(isti_interval) == sizeof(ist_interval) &&
                   offsetof(isti_interval, distance) == offsetof(ist_interval, distance) &&
                   offsetof(isti_interval, triangle) == offsetof(ist_interval, triangle) &&
                   offsetof(isti_interval, solid) == offsetof(ist_interval, surface),
               "the kernels write the public record");

/* A mesh that is not closed is refused before its tree is built. */
static ist_status place_solids(isti_query *query) {
    query->is_of_solids = true;
    IST_TRY(isti_mesh_solids(query->mesh, &query->solid_of));
    return isti_query_place(query);
}

ist_status ist_mesh_locate(ist_mesh *mesh, ist_triples points, const ist_intersect_options *options,
                           const ist_locate_outputs *outputs, ist_intersect_summary *summary) {
    static const isti_output_kind contains = {"contains", 0, IST_UINT8, 1, ISTI_HIT},
                                  where = {"where", 0, IST_UINT8, 1, ISTI_WHERE},
                                  surface = {"surface", 0, IST_INT32, 1, ISTI_SURFACE};
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(outputs);
    isti_query query;
    IST_TRY(isti_query_begin(mesh, points, NULL, options, &query));
    IST_TRY(ISTI_CHECK_RESERVED(outputs, ist_locate_outputs));
    IST_TRY(isti_query_add_output(&query, &contains, outputs->contains));
    IST_TRY(isti_query_add_output(&query, &where, outputs->where));
    IST_TRY(isti_query_add_output(&query, &surface, outputs->surface));
    IST_TRY(place_solids(&query));
    return isti_query_run(&query, ISTI_MODE_LOCATE, summary);
}

static void aim_at_intervals(const ist_type *item, void *items, isti_batch *batch) {
    (void)item;
    batch->intervals = items;
}

ist_status ist_mesh_intervals(ist_mesh *mesh, ist_triples starts, ist_triples ends, ist_resource *resource,
                              const ist_intersect_options *options, ist_jagged **out,
                              ist_intersect_summary *summary) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    isti_row_plan plan = {IST_TYPE(ist_interval), ISTI_MODE_INTERVALS, ISTI_MODE_INTERVALS, aim_at_intervals};
    isti_query query;
    IST_TRY(isti_query_begin(mesh, starts, &ends, options, &query));
    IST_TRY(place_solids(&query));
    return isti_query_run_rows(&query, &plan, resource, out, summary);
}
