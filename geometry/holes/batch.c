#include "holes/batch.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/progress.h"
#include "files/device_choice.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Batches begin small, so that the device is chosen early. Each ends with the hole that fills it. */
enum {
    FIRST_BATCH_CHORDS = 1 << 10,
    LARGEST_BATCH_CHORDS = 1 << 17,
    MOST_BATCH_HOLES = 1 << 15
};

typedef struct hole_query {
    const ist_holes *holes;
    ist_hole_query_options options;
    ist_hole_query_summary summary;
    double bounds[6];
    isti_device_choice choice;
    isti_hole_batch batch;
    isti_progress progress;
} hole_query;

ist_triples isti_chord_ends(const isti_chords *chords, int end) {
    return (ist_triples){chords->count ? chords->list->point[end] : NULL, IST_FLOAT64, chords->count,
                         sizeof(isti_chord)};
}

ist_status isti_hole_batch_reserve(isti_hole_batch *batch, size_t count, size_t result_bytes) {
    void *results = isti_grow(batch->results, batch->result_count + count + 1, result_bytes,
                              "the results of holes", &batch->result_capacity);
    if (!results)
        return IST_OUT_OF_MEMORY;
    batch->results = results;
    return IST_OK;
}

ist_status isti_hole_query_check(const ist_hole_query_options *options) {
    if (!options)
        return IST_OK;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_hole_query_options));
    return options->tolerance >= 0 && isfinite(options->tolerance)
               ? IST_OK
               : ist_fail(IST_INVALID_ARGUMENT, "the tolerance must be a finite distance above 0");
}

void isti_find_bounds(ist_triples points, double bounds[6]) {
    size_t step = points.stride ? (size_t)points.stride / sizeof(double) : 3;
    for (uint64_t i = 0; i < points.count; i++) {
        const double *values = (const double *)points.data + i * step;
        for (int axis = 0; axis < 3; axis++) {
            bounds[axis] = i == 0 || values[axis] < bounds[axis] ? values[axis] : bounds[axis];
            bounds[3 + axis] = i == 0 || values[axis] > bounds[3 + axis] ? values[axis] : bounds[3 + axis];
        }
    }
}

static ist_status begin(hole_query *query) {
    isti_hole_batch *batch = &query->batch;
    IST_TRY(isti_hole_query_check(&query->options));
    query->summary.tolerance =
        query->options.tolerance > 0 ? query->options.tolerance : IST_HOLE_DEFAULT_TOLERANCE;
    if (!query->options.device && ist_mesh_holder(batch->mesh) != ist_device_cpu())
        query->options.device = ist_mesh_holder(batch->mesh);
    IST_TRY(isti_device_choice_begin(query->options.device, query->options.devices, &query->choice));
    IST_TRY(ist_resource_parse("host", &batch->host));
    IST_TRY(isti_progress_begin(query->options.progress, query->options.progress_context,
                                query->holes->info.holes, &query->progress));
    batch->options.threads = query->options.threads;
    batch->options.progress = isti_progress_poll(&query->progress);
    batch->options.progress_context = &query->progress;
    size_t offsets = isti_min(query->holes->info.holes, MOST_BATCH_HOLES) + 1;
    batch->chord_offsets = isti_new(offsets, sizeof *batch->chord_offsets, "a batch of holes");
    batch->result_offsets = isti_new(offsets, sizeof *batch->result_offsets, "a batch of holes");
    /* Unused vertices may widen the box, which only lengthens an endless hole's last chord. */
    if (query->holes->info.unknown_length > 0) {
        IST_TRY(ist_mesh_fetch(batch->mesh));
        isti_find_bounds(ist_mesh_vertices(batch->mesh), query->bounds);
    }
    return batch->chord_offsets && batch->result_offsets ? IST_OK : IST_OUT_OF_MEMORY;
}

static ist_status cut_next_holes(hole_query *query, size_t wanted_chords) {
    isti_hole_batch *batch = &query->batch;
    batch->first_hole += batch->hole_count;
    batch->hole_count = batch->chords.count = batch->result_count = 0;
    size_t most_holes = isti_min(query->holes->info.holes - batch->first_hole, MOST_BATCH_HOLES);
    while (batch->hole_count < most_holes && batch->chords.count < wanted_chords) {
        IST_TRY(isti_hole_cut(query->holes, batch->first_hole + batch->hole_count, query->summary.tolerance,
                              query->bounds, &batch->chords));
        batch->chord_offsets[++batch->hole_count] = batch->chords.count;
    }
    return IST_OK;
}

static ist_status answer_all(hole_query *query, const isti_hole_question *question, isti_hole_sink *sink,
                             void *context) {
    isti_hole_batch *batch = &query->batch;
    ist_hole_query_summary *summary = &query->summary;
    const uint64_t total = query->holes->info.holes;
    for (size_t chords = FIRST_BATCH_CHORDS;; chords = isti_min(2 * chords, LARGEST_BATCH_CHORDS)) {
        IST_TRY(cut_next_holes(query, chords));
        batch->options.device = query->choice.device;
        batch->options.devices = query->choice.devices;
        double start = isti_seconds();
        IST_TRY(question->answer(batch));
        isti_device_choice_update(&query->choice, batch->hole_count, isti_seconds() - start, total);
        summary->device = batch->answered.device;
        summary->chords += batch->chords.count;
        summary->results += batch->result_count;
        for (size_t i = 0; i < batch->hole_count; i++)
            summary->holes_with_results += batch->result_offsets[i + 1] > batch->result_offsets[i];
        IST_TRY(sink(context, batch));
        IST_TRY(isti_progress_step(&query->progress, batch->hole_count));
        if (batch->first_hole + batch->hole_count == total)
            return isti_progress_end(&query->progress, IST_OK);
    }
}

ist_status isti_holes_ask(const ist_holes *holes, ist_mesh *mesh, const isti_hole_question *question,
                          const ist_hole_query_options *options, isti_hole_sink *sink, void *context,
                          ist_hole_query_summary *summary) {
    hole_query query = {.holes = holes, .batch.mesh = mesh};
    if (options)
        query.options = *options;
    ist_status status = begin(&query);
    if (status == IST_OK)
        status = answer_all(&query, question, sink, context);
    if (status == IST_OK && summary)
        *summary = query.summary;
    ist_resource_release(query.batch.host);
    free(query.batch.chords.list);
    free(query.batch.chord_offsets);
    free(query.batch.result_offsets);
    free(query.batch.results);
    return status;
}
