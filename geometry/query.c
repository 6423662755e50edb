#include "query.h"

#include "base/checked.h"
#include "base/failure.h"
#include "delivery.h"
#include "segments.h"
#include "sharing/shared_query.h"
#include "wide/walk.h"

#include <isthmus/copy.h>
#include <isthmus/profiler.h>

#include <inttypes.h>

static ist_status add_points(const char *name, ist_triples points, int column, isti_query *query) {
    IST_TRY(isti_triples_check(name, true, &points));
    query->batch.is_double[column] = points.type == IST_FLOAT64;
    query->arrays[column] = (ist_pipeline_array){
        {(void *)points.data, points.stride}, 3 * ist_scalar_bytes(points.type), IST_READ};
    return IST_OK;
}

ist_status isti_query_begin(ist_mesh *mesh, ist_triples starts, const ist_triples *ends,
                            const ist_intersect_options *options, isti_query *query) {
    *query = (isti_query){mesh, .count = starts.count};
    if (options)
        query->options = *options;
    IST_TRY(ISTI_CHECK_RESERVED(&query->options, ist_intersect_options));
    const ist_device_list *devices = query->options.devices;
    if (devices) {
        IST_TRY(ist_device_list_check(devices));
        query->options.device = devices->devices[0];
    }
    query->batch.are_rays = query->options.are_rays;
    query->batch.has_open_ends = query->options.has_open_ends;
    if (!ends)
        return add_points("points", starts, ISTI_STARTS, query);
    const char *name = query->options.are_rays ? "directions" : "ends";
    if (starts.count != ends->count)
        return ist_fail(IST_INVALID_ARGUMENT, "there are %" PRIu64 " starts, but %" PRIu64 " %s",
                        starts.count, ends->count, name);
    IST_TRY(add_points("starts", starts, ISTI_STARTS, query));
    IST_TRY(add_points(name, *ends, ISTI_ENDS, query));
    query->ends_offset = isti_join_ends(&query->arrays[ISTI_STARTS], &query->arrays[ISTI_ENDS]);
    return IST_OK;
}

ist_status isti_query_add_output(isti_query *query, const isti_output_kind *kind, ist_strided items) {
    size_t size = ist_scalar_bytes(kind->type);
    if (!items.data)
        return IST_OK;
    IST_TRY(isti_check_alignment(kind->name, items.data, items.stride, size));
    query->arrays[kind->column] = (ist_pipeline_array){items, size * kind->components, IST_OVERWRITE};
    query->batch.wants_position |= kind->column >= ISTI_T;
    return IST_OK;
}

static ist_status choose_device(const isti_query *query, ist_device **out) {
    const ist_intersect_options *options = &query->options;
    *out = options->device ? options->device : options->stream ? ist_stream_device(options->stream) : NULL;
    if (*out)
        return IST_OK;
    ist_space space = ist_space_of(query->arrays[ISTI_STARTS].items.data);
    *out = space.kind == IST_MEMORY_DEVICE ? space.device : isti_mesh_home(query->mesh);
    if (*out)
        return IST_OK;
    *out = space.device;
    return space.kind == IST_MEMORY_HOST ? isti_default_device(out) : IST_OK;
}

/* No segment is done while the tree is built. */
static ist_status place_mesh(isti_query *query) {
    const ist_intersect_options *given = &query->options;
    ist_device *device = NULL;
    isti_progress progress;
    IST_TRY(choose_device(query, &device));
    IST_TRY(isti_progress_begin(given->progress, given->progress_context, query->count, &progress));
    ist_mesh_prepare_options options = {isti_progress_poll(&progress), &progress, given->threads,
                                        isti_max(query->count, 1)};
    IST_TRY(isti_mesh_place(query->mesh, device, &options, &query->placement));
    const isti_placement *mirror = NULL;
    for (uint32_t k = 1; given->devices && k < given->devices->count; k++)
        IST_TRY(isti_mesh_place(query->mesh, given->devices->devices[k], &options, &mirror));
    return isti_progress_check(&progress);
}

ist_status isti_query_place(isti_query *query) {
    if (!query->placement)
        IST_TRY(place_mesh(query));
    query->batch.triangles = query->placement->triangles;
    query->stream = query->placement->device == ist_device_cpu() ? NULL : query->options.stream;
    return query->is_of_solids
               ? isti_placement_solids(query->mesh, query->placement, query->solid_of, &query->batch.solid_of)
               : IST_OK;
}

typedef struct query_run {
    const isti_query *query;
    int mode;
    uint64_t *non_finite; /* where the kernels can add to it */
} query_run;

static ist_status answer_chunk(void *context, const ist_chunk *chunk) {
    const query_run *run = context;
    const isti_query *query = run->query;
    const isti_placement *placement = query->placement;
    isti_batch batch = query->batch;
    batch.count = (uint32_t)chunk->count;
    batch.non_finite = run->non_finite;
    if (batch.offsets)
        batch.offsets += chunk->first;
    for (int k = 0; k < ISTI_COLUMNS; k++)
        if (chunk->arrays[k].data)
            batch.columns[k] = (isti_column){chunk->arrays[k].data, chunk->arrays[k].stride};
    if (query->ends_offset) {
        batch.columns[ISTI_ENDS] = batch.columns[ISTI_STARTS];
        batch.columns[ISTI_ENDS].data += query->ends_offset;
    }
#ifdef ISTI_HAS_AVX2
    if (placement->is_wide)
        return isti_wide_walk(&placement->wide, run->mode, &batch);
#endif
    return isti_passes_run(&placement->passes, run->mode, &batch, chunk->count < query->count,
                           placement->resource, chunk->stream);
}

static ist_status run_pipeline(query_run *run) {
    const isti_query *query = run->query;
    ist_pipeline_options pipeline = {.stream = query->options.stream,
                                     .threads = query->options.threads,
                                     .max_chunk_items = ISTI_MAX_BATCH,
                                     .progress = query->options.progress,
                                     .progress_context = query->options.progress_context,
                                     .has_slow_items = true};
    ist_profiler_push("%" PRIu64 " queries of a mesh", query->count);
    ist_status status = ist_pipeline_run(query->placement->device, query->arrays, ISTI_COLUMNS, query->count,
                                         answer_chunk, run, &pipeline);
    ist_profiler_pop();
    return status;
}

ist_status isti_query_run(const isti_query *query, int mode, ist_intersect_summary *summary) {
    if (query->options.devices)
        return isti_share_query(query, mode, summary);
    query_run run = {query, mode};
    if (!summary)
        return run_pipeline(&run);
    *summary = (ist_intersect_summary){.device = query->placement->device};
    const size_t bytes = sizeof summary->non_finite;
    void *counter = NULL;
    IST_TRY(ist_allocate(query->placement->resource, bytes, 0, query->stream, &counter));
    run.non_finite = counter;
    ist_status status = ist_fill(0, bytes, query->stream, counter);
    if (status == IST_OK)
        status = run_pipeline(&run);
    if (status == IST_OK)
        status = ist_copy(counter, bytes, query->stream, &summary->non_finite);
    ist_deallocate(query->placement->resource, counter, bytes, query->stream);
    return status;
}

/* Rows */

static ist_status make_rows(isti_query query, const isti_row_plan *plan, ist_resource *resource,
                            ist_jagged **out, ist_intersect_summary *summary) {
    size_t bytes = 0;
    void *block = NULL;
    if (!isti_multiply(query.count, sizeof(int64_t), &bytes))
        return ist_fail(IST_OUT_OF_MEMORY, "no memory holds a row for each of %" PRIu64 " segments",
                        query.count);
    IST_TRY(ist_allocate(query.placement->resource, bytes, 0, query.stream, &block));
    const int64_t *sizes = block;
    query.arrays[ISTI_COUNT] = (ist_pipeline_array){{block}, sizeof *sizes, IST_OVERWRITE};
    ist_status status = isti_query_run(&query, plan->measuring_mode, summary);
    if (status == IST_OK)
        status = ist_jagged_create(plan->item, ist_rows_of_sizes(IST_TYPED(int64_t, sizes), query.count),
                                   resource, &(ist_jagged_options){.leaves_unset = true}, query.stream, out);
    ist_deallocate(query.placement->resource, block, bytes, query.stream);
    return status;
}

static ist_status fill_rows(isti_query query, const isti_row_plan *plan, ist_jagged *rows) {
    query.batch.offsets = ist_jagged_offsets(rows);
    if (ist_jagged_capacity(rows) > 0)
        plan->aim(plan->item, ist_jagged_data(rows), &query.batch);
    return isti_query_run(&query, plan->filling_mode, NULL);
}

ist_status isti_query_run_rows(const isti_query *query, const isti_row_plan *plan, ist_resource *resource,
                               ist_jagged **out, ist_intersect_summary *summary) {
    if (query->options.devices)
        return isti_share_query_rows(query, plan, resource, out, summary);
    const isti_placement *placement = query->placement;
    ist_stream *stream = query->stream ? query->stream : ist_stream_default(placement->device);
    isti_progress progress;
    IST_TRY(isti_progress_begin(query->options.progress, query->options.progress_context, query->count,
                                &progress));
    progress.passes = 2;
    isti_query pass = *query;
    pass.options.progress = isti_progress_relay(&progress);
    pass.options.progress_context = &progress;
    ist_jagged *rows = NULL;
    ist_status status = make_rows(pass, plan, isti_workplace(placement->resource, resource), &rows, summary);
    if (status == IST_OK)
        status = fill_rows(pass, plan, rows);
    if (status == IST_OK)
        status = isti_progress_check(&progress);
    if (status == IST_OK)
        status = ist_stream_wait(stream);
    if (status == IST_OK)
        status = isti_deliver(stream, resource, &rows);
    if (status == IST_OK)
        *out = rows;
    else
        ist_jagged_release(rows);
    return isti_progress_end(&progress, status);
}
