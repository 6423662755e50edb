/* Gathers the batches of a query in one jagged vector. */
#include "base/checked.h"
#include "base/failure.h"
#include "base/text.h"
#include "holes/apart.h"
#include "holes/batch.h"

#include <stdlib.h>

typedef struct gathering {
    size_t result_bytes;
    isti_text results;
    int64_t *offsets;
} gathering;

static ist_status take_batch(void *context, const isti_hole_batch *batch) {
    gathering *all = context;
    int64_t *offsets = all->offsets + batch->first_hole;
    for (size_t i = 1; i <= batch->hole_count; i++)
        offsets[i] = offsets[0] + batch->result_offsets[i];
    if (batch->result_count > 0)
        isti_text_add(&all->results, batch->results, batch->result_count * all->result_bytes);
    return isti_text_check(&all->results, "the results of holes");
}

/* The caller names no stream, so the vector must be ready for any. */
static ist_status hand_over(const gathering *all, uint64_t count, const ist_type *item,
                            ist_resource *resource, ist_jagged **out) {
    ist_stream *stream = ist_stream_default(ist_resource_space(resource).device);
    IST_TRY(ist_jagged_from_items(item, all->results.bytes, (uint64_t)all->offsets[count],
                                  ist_rows_of_offsets(IST_TYPED(int64_t, all->offsets), count), resource,
                                  stream, out));
    ist_status status = ist_stream_wait(stream);
    if (status != IST_OK)
        ist_jagged_release(*out);
    return status;
}

static ist_status gather(const ist_holes *holes, ist_mesh *mesh, const isti_hole_question *question,
                         const ist_type *item, ist_resource *resource, const ist_hole_query_options *options,
                         ist_jagged **out, ist_hole_query_summary *summary) {
    const uint64_t count = holes->info.holes;
    gathering all = {question->result_bytes,
                     .offsets = isti_new(count + 1, sizeof(int64_t), "rows of holes")};
    if (!all.offsets)
        return IST_OUT_OF_MEMORY;
    ist_resource *host = NULL;
    ist_status status = isti_holes_ask(holes, mesh, question, options, take_batch, &all, summary);
    if (status == IST_OK && all.offsets[count] == 0 && options && options->warn)
        status = isti_holes_warn_if_apart(
            holes, mesh, &(ist_holes_options){.warn = options->warn, .warn_context = options->warn_context});
    if (status == IST_OK && !resource)
        status = ist_resource_parse("host", &host);
    if (status == IST_OK)
        status = hand_over(&all, count, item, resource ? resource : host, out);
    ist_resource_release(host);
    isti_text_release(&all.results);
    free(all.offsets);
    return status;
}

ist_status ist_holes_crossings(const ist_holes *holes, ist_mesh *mesh, ist_resource *resource,
                               const ist_hole_query_options *options, ist_jagged **out,
                               ist_hole_query_summary *summary) {
    ISTI_REQUIRE(holes);
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    return gather(holes, mesh, &isti_hole_crossings, IST_TYPE(ist_hole_crossing), resource, options, out,
                  summary);
}

ist_status ist_holes_intervals(const ist_holes *holes, ist_mesh *mesh, ist_resource *resource,
                               const ist_hole_query_options *options, ist_jagged **out,
                               ist_hole_query_summary *summary) {
    ISTI_REQUIRE(holes);
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    return gather(holes, mesh, &isti_hole_intervals, IST_TYPE(ist_hole_interval), resource, options, out,
                  summary);
}
