/* A query whose segments are parts, and whose answers go into a placed array. */
#include "base/failure.h"
#include "outputs.h"
#include "placement.h"

#include <inttypes.h>
#include <string.h>

enum {
    STARTS,
    ENDS,
    FIRST_OUTPUT,
    MOST_PARTS = FIRST_OUTPUT + ISTI_OUTPUTS
};

typedef struct query {
    size_t count;
    ist_part_request requests[MOST_PARTS];
    ist_part_info infos[MOST_PARTS];
    const isti_output_kind *kinds[MOST_PARTS];
} query;

static ist_status add_points(query *q, const char *name, ist_part part) {
    const ist_strided_view *layout = &q->infos[q->count].layout;
    ist_status status = ist_part_describe(part, &q->infos[q->count]);
    if (status != IST_OK)
        return ist_fail(status, "%s: %s", name, ist_last_error());
    if (layout->components != 3 ||
        (layout->item->scalar != IST_FLOAT32 && layout->item->scalar != IST_FLOAT64))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: an entry must hold 3 of float32 or float64, not %" PRIu64 " of %s", name,
                        layout->components, layout->item->name);
    q->requests[q->count++] = (ist_part_request){part};
    return IST_OK;
}

static ist_status add_output(query *q, const isti_output_kind *kind, const ist_array *results) {
    ist_part part = ist_array_part(results, kind->name);
    const ist_strided_view *layout = &q->infos[q->count].layout;
    IST_TRY(ist_part_describe(part, &q->infos[q->count]));
    if (layout->item->scalar != kind->type || layout->components != kind->components)
        return ist_fail(IST_INVALID_ARGUMENT, "the field '%s' must hold %u of %s, not %" PRIu64 " of %s",
                        kind->name, kind->components, ist_scalar_name(kind->type), layout->components,
                        layout->item->name);
    q->kinds[q->count] = kind;
    q->requests[q->count++] = (ist_part_request){part, .access = IST_OVERWRITE};
    return IST_OK;
}

static ist_status add_outputs(query *q, const ist_array *results, ist_intersect_mode mode) {
    const ist_type *row = ist_array_type(results);
    uint64_t count = q->infos[STARTS].layout.count;
    if (q->infos[ENDS].layout.count != count || ist_array_count(results) != count)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "there are %" PRIu64 " starts, %" PRIu64 " ends and %" PRIu64 " results", count,
                        q->infos[ENDS].layout.count, ist_array_count(results));
    for (const isti_output_kind *kind = isti_output_kinds; kind < isti_output_kinds + ISTI_OUTPUTS; kind++)
        for (uint32_t k = 0; k < row->field_count && isti_mode_gives((int)mode, kind); k++)
            if (strcmp(row->fields[k].name, kind->name) == 0)
                IST_TRY(add_output(q, kind, results));
    if (q->count == FIRST_OUTPUT)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s has no field that is named as an output of the mode, such as 'hit'", row->name);
    return IST_OK;
}

static ist_triples triples_of(const ist_strided_view *view) {
    return (ist_triples){view->data, view->item->scalar, view->count, view->stride};
}

/* A segment may be read again after its answer is written, by a later pass or by the CPU after a failure. */
static ist_status check_apart(const query *q, const ist_strided_view *views) {
    for (size_t k = FIRST_OUTPUT; k < q->count; k++)
        if (views[k].data && (views[k].data == views[STARTS].data || views[k].data == views[ENDS].data))
            return ist_fail(IST_INVALID_ARGUMENT,
                            "the field '%s' is an output, so it cannot hold the segments", q->kinds[k]->name);
    return IST_OK;
}

/* Memory that does not move is acquired where it lies, and the query brings it to the device. */
static ist_status run_on(ist_mesh *mesh, query *q, ist_intersect_options options,
                         ist_intersect_summary *summary) {
    ist_strided_view views[MOST_PARTS];
    ist_intersect_outputs outputs = {0};
    ist_lease *lease = NULL;
    for (size_t k = 0; k < q->count; k++)
        q->requests[k].device =
            q->infos[k].is_placed || options.device == ist_device_cpu() ? options.device : q->infos[k].device;
    IST_TRY(ist_parts_acquire(q->requests, q->count, options.stream, views, &lease));
    for (size_t k = FIRST_OUTPUT; k < q->count; k++)
        *(ist_strided *)((char *)&outputs + q->kinds[k]->offset) =
            (ist_strided){views[k].data, views[k].stride};
    ist_status status = check_apart(q, views);
    if (status == IST_OK)
        status = ist_mesh_intersect(mesh, triples_of(&views[STARTS]), triples_of(&views[ENDS]), &options,
                                    &outputs, summary);
    if (status == IST_OK)
        return ist_lease_release(lease);
    ist_lease_abandon(lease);
    return status;
}

/* In the order of ist_mesh_intersect, with the results' device in the place of "auto". */
static ist_device *choose_device(ist_mesh *mesh, const query *q) {
    ist_memory_kind fixed = q->infos[STARTS].is_placed ? IST_MEMORY_HOST : q->infos[STARTS].memory;
    ist_device *home = fixed == IST_MEMORY_DEVICE ? NULL : isti_mesh_home(mesh);
    return home ? home : q->infos[fixed == IST_MEMORY_HOST ? FIRST_OUTPUT : STARTS].device;
}

ist_status ist_mesh_intersect_parts(ist_mesh *mesh, ist_part starts, ist_part ends,
                                    const ist_intersect_options *options, ist_array *results,
                                    ist_intersect_summary *summary) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(results);
    ist_intersect_options chosen = options ? *options : (ist_intersect_options){0};
    query q = {0};
    IST_TRY(add_points(&q, "starts", starts));
    IST_TRY(add_points(&q, "ends", ends));
    IST_TRY(add_outputs(&q, results, chosen.mode));
    if (!chosen.device && chosen.stream)
        chosen.device = ist_stream_device(chosen.stream);
    if (chosen.device)
        return run_on(mesh, &q, chosen, summary);
    chosen.device = choose_device(mesh, &q);
    ist_status status = run_on(mesh, &q, chosen, summary);
    if (status == IST_OK || status == IST_DEVICE_ERROR || status == IST_CANCELLED ||
        chosen.device == ist_device_cpu())
        return status;
    isti_failure first = {0};
    isti_failure_keep(&first, status);
    chosen.device = ist_device_cpu();
    return run_on(mesh, &q, chosen, summary) == IST_OK ? IST_OK : isti_failure_raise(&first);
}
