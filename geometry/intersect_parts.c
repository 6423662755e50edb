/* A query whose segments are parts, and whose answers go into a placed array. */
#include "base/failure.h"
#include "outputs.h"
#include "part_job.h"
#include "placement.h"

#include <inttypes.h>
#include <string.h>

enum {
    STARTS,
    ENDS,
    FIRST_OUTPUT
};

_Static_assert(FIRST_OUTPUT + ISTI_OUTPUTS <= ISTI_MOST_PARTS, "a job has room for every output");

typedef struct query {
    isti_part_job job;
    const isti_output_kind *kinds[ISTI_MOST_PARTS];
    ist_mesh *mesh;
    ist_intersect_options options;
    ist_intersect_summary *summary;
} query;

static ist_status add_output(query *q, const isti_output_kind *kind, const ist_array *results) {
    const ist_strided_view *layout = &q->job.infos[q->job.count].layout;
    q->kinds[q->job.count] = kind;
    IST_TRY(isti_part_job_add(&q->job, kind->name, ist_array_part(results, kind->name), IST_OVERWRITE));
    if (layout->item->scalar != kind->type || layout->components != kind->components)
        return ist_fail(IST_INVALID_ARGUMENT, "the field '%s' must hold %u of %s, not %" PRIu64 " of %s",
                        kind->name, kind->components, ist_scalar_name(kind->type), layout->components,
                        layout->item->name);
    return IST_OK;
}

static ist_status add_outputs(query *q, const ist_array *results) {
    const ist_type *row = ist_array_type(results);
    uint64_t count = q->job.infos[STARTS].layout.count;
    if (q->job.infos[ENDS].layout.count != count || ist_array_count(results) != count)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "there are %" PRIu64 " starts, %" PRIu64 " ends and %" PRIu64 " results", count,
                        q->job.infos[ENDS].layout.count, ist_array_count(results));
    for (const isti_output_kind *kind = isti_output_kinds; kind < isti_output_kinds + ISTI_OUTPUTS; kind++)
        for (uint32_t k = 0; k < row->field_count && isti_mode_gives((int)q->options.mode, kind); k++)
            if (strcmp(row->fields[k].name, kind->name) == 0)
                IST_TRY(add_output(q, kind, results));
    if (q->job.count == FIRST_OUTPUT)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s has no field that is named as an output of the mode, such as 'hit'", row->name);
    return IST_OK;
}

static ist_triples triples_of(const ist_strided_view *view) {
    return (ist_triples){view->data, view->item->scalar, view->count, view->stride};
}

static ist_status answer(void *context, ist_device *device, const ist_strided_view *views) {
    query *q = context;
    ist_intersect_outputs outputs = {0};
    for (size_t k = FIRST_OUTPUT; k < q->job.count; k++)
        *(ist_strided *)((char *)&outputs + q->kinds[k]->offset) =
            (ist_strided){views[k].data, views[k].stride};
    q->options.device = device;
    return ist_mesh_intersect(q->mesh, triples_of(&views[STARTS]), triples_of(&views[ENDS]), &q->options,
                              &outputs, q->summary);
}

/* In the order of ist_mesh_intersect, with the results' device in the place of "auto". */
static ist_device *choose_device(ist_mesh *mesh, const ist_part_info *infos) {
    ist_memory_kind fixed = infos[STARTS].is_placed ? IST_MEMORY_HOST : infos[STARTS].memory;
    ist_device *home = fixed == IST_MEMORY_DEVICE ? NULL : isti_mesh_home(mesh);
    return home ? home : infos[fixed == IST_MEMORY_HOST ? FIRST_OUTPUT : STARTS].device;
}

ist_status ist_mesh_intersect_parts(ist_mesh *mesh, ist_part starts, ist_part ends,
                                    const ist_intersect_options *options, ist_array *results,
                                    ist_intersect_summary *summary) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(results);
    query q = {{answer, &q}, .mesh = mesh, .summary = summary};
    if (options)
        q.options = *options;
    q.job.stream = q.options.stream;
    IST_TRY(isti_check_mode(q.options.mode));
    IST_TRY(isti_part_job_add_floats(&q.job, "starts", starts, IST_READ, 3));
    IST_TRY(isti_part_job_add_floats(&q.job, "ends", ends, IST_READ, 3));
    IST_TRY(add_outputs(&q, results));
    if (q.options.devices)
        return isti_part_job_run_on(&q.job, ist_device_cpu());
    if (q.options.device)
        return isti_part_job_run_on(&q.job, q.options.device);
    if (q.options.stream)
        return isti_part_job_run_on(&q.job, ist_stream_device(q.options.stream));
    return isti_part_job_run(&q.job, &(ist_location){choose_device(mesh, q.job.infos)});
}
