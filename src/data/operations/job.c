#include "data/operations/job.h"

#include <isthmus/copy.h>
#include <isthmus/graph.h>

#include "base/checked.h"
#include "data/lease.h"
#include "data/part.h"
#include "record/type.h"
#include "transfer/bulk.h"

#include <inttypes.h>
#include <stdlib.h>

static size_t count_operands(const isti_job *job) {
    size_t count = 0;
    while (count < ISTI_MOST_OPERANDS && job->operands[count].name)
        count++;
    return count;
}

/* The bytes of a block of columns do not show what the columns are, so even a copy could mix them up. */
static ist_status describe(isti_operand *o) {
    isti_extent extent;
    IST_TRY(isti_part_find(o->part, &extent));
    if (extent.is_block)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has several columns or channels, so the part must name one",
                        extent.subject);
    o->is_near_host = isti_extent_is_near_host(&extent);
    return ist_part_describe(o->part, &o->info);
}

ist_status isti_job_describe(isti_job *job) {
    for (size_t k = 0; k < count_operands(job); k++) {
        isti_operand *o = &job->operands[k];
        ist_status status = describe(o);
        if (status != IST_OK)
            return ist_fail(status, "%s, '%s': %s", job->call, o->name, ist_last_error());
    }
    return IST_OK;
}

ist_status isti_job_check_numbers(const isti_job *job) {
    for (size_t k = 0; k < count_operands(job); k++) {
        const isti_operand *o = &job->operands[k];
        if (!isti_number_type(o->info.layout.item))
            return ist_fail(IST_INVALID_ARGUMENT, "%s: '%s' holds %s, not numbers or bools", job->call,
                            o->name, isti_title_of(o->info.layout.item).text);
    }
    return IST_OK;
}

ist_status isti_job_check_components(const isti_job *job, const isti_operand *a, const isti_operand *b) {
    if (a->info.layout.components != b->info.layout.components)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: the components differ: '%s' has %" PRIu64 " and '%s' has %" PRIu64, job->call,
                        a->name, a->info.layout.components, b->name, b->info.layout.components);
    return IST_OK;
}

/* Overlap */

/* From the lowest byte of a view that has entries to the one after its highest. */
typedef struct extent {
    uintptr_t begin, end;
} extent;

static extent extent_of(const ist_strided_view *view) {
    uintptr_t first = (uintptr_t)view->data, last = first + (view->count - 1) * (uintptr_t)view->stride;
    return (extent){isti_min(first, last), isti_max(first, last) + isti_entry_bytes(view)};
}

/* It may err toward true. Fields of one array interleave without touching. */
static bool may_overlap(const ist_strided_view *a, const ist_strided_view *b) {
    if (a->count == 0 || b->count == 0)
        return false;
    extent of_a = extent_of(a), of_b = extent_of(b);
    if (of_a.end <= of_b.begin || of_b.end <= of_a.begin)
        return false;
    size_t period = (size_t)labs(a->stride);
    if (period != (size_t)labs(b->stride))
        return true;
    size_t shift = (of_b.begin % period + period - of_a.begin % period) % period;
    return shift < isti_entry_bytes(a) || shift + isti_entry_bytes(b) > period;
}

static bool are_same_memory(const ist_strided_view *a, const ist_strided_view *b) {
    return a->data == b->data && a->stride == b->stride && a->item_bytes == b->item_bytes &&
           a->components == b->components;
}

static bool would_spoil_a_source(const isti_job *job) {
    const ist_strided_view *out = &job->operands[ISTI_OUT].own;
    for (size_t k = ISTI_A; k < count_operands(job); k++) {
        const ist_strided_view *source = &job->operands[k].view;
        if (may_overlap(source, out) && !(job->works_in_place && are_same_memory(source, out)))
            return true;
    }
    return false;
}

/* Stand-ins */

static bool is_away(const isti_job *job, const isti_operand *o) {
    return o->home != ist_stream_device(job->stream);
}

static size_t bytes_of(const ist_strided_view *view) {
    return view->count * isti_entry_bytes(view);
}

static ist_strided_view packed_at(void *data, ist_strided_view view) {
    view.data = data;
    view.stride = (ptrdiff_t)isti_entry_bytes(&view);
    return view;
}

static bool is_on_cpu(const isti_job *job) {
    return ist_stream_device(job->stream) == ist_device_cpu();
}

/* Copies an operand's packed entries between its home and the job's device. */
static ist_status transfer(const isti_job *job, const isti_operand *o, const void *from, void *to) {
    ist_stream *stream = is_on_cpu(job) ? ist_stream_default(o->home) : job->stream;
    size_t bytes = bytes_of(&o->own);
    return ist_stream_is_capturing(stream) ? ist_copy(from, bytes, stream, to)
                                           : isti_copy_bulk(from, bytes, stream, to);
}

static ist_status make_stand_in(const isti_job *job, isti_operand *o) {
    size_t bytes = 0;
    IST_TRY(isti_storage_measure(o->own.item, o->own.count * o->own.components, &bytes));
    IST_TRY(isti_storage_allocate_on(ist_stream_device(job->stream), bytes, job->stream, &o->stand_in));
    o->view = packed_at(o->stand_in.data, o->own);
    if (is_away(job, o) && !isti_is_packed(&o->own))
        return isti_storage_allocate_on(o->home, bytes, NULL, &o->parcel);
    return IST_OK;
}

static ist_status fill_stand_in(const isti_job *job, const isti_operand *o) {
    ist_strided_view packed = o->parcel.data ? packed_at(o->parcel.data, o->own) : o->own;
    if (o->parcel.data)
        IST_TRY(isti_copy_entries(&o->own, ist_stream_default(o->home), &packed));
    return transfer(job, o, packed.data, o->view.data);
}

static ist_status empty_stand_in(const isti_job *job, const isti_operand *o) {
    if (!is_away(job, o))
        return isti_copy_entries(&o->view, job->stream, &o->own);
    ist_strided_view packed = o->parcel.data ? packed_at(o->parcel.data, o->own) : o->own;
    IST_TRY(transfer(job, o, o->view.data, packed.data));
    return o->parcel.data ? isti_copy_entries(&packed, ist_stream_default(o->home), &o->own) : IST_OK;
}

/* Running */

/* Whether the job is a copy that a device's copy engine can make with no stand-in. */
static bool is_one_transfer(const isti_job *job) {
    const isti_operand *out = &job->operands[ISTI_OUT], *source = &job->operands[ISTI_A];
    if (job->work || !isti_is_packed(&source->own) || !isti_is_packed(&out->own))
        return false;
    if (is_away(job, source) || is_away(job, out))
        return is_away(job, source) != is_away(job, out);
    return out->home != ist_device_cpu() && !may_overlap(&source->own, &out->own);
}

static ist_status acquire(isti_job *job, ist_lease **lease) {
    size_t count = count_operands(job);
    ist_part_request requests[ISTI_MOST_OPERANDS] = {0};
    ist_strided_view views[ISTI_MOST_OPERANDS];
    for (size_t k = 0; k < count; k++) {
        isti_operand *o = &job->operands[k];
        bool is_at_hand = o->info.is_placed || (o->is_near_host && is_on_cpu(job));
        o->home = is_at_hand ? ist_stream_device(job->stream) : o->info.device;
        requests[k] = (ist_part_request){o->part, o->home, k == ISTI_OUT ? IST_OVERWRITE : IST_READ};
    }
    IST_TRY(ist_parts_acquire(requests, count, job->stream, views, lease));
    for (size_t k = 0; k < count; k++)
        job->operands[k].own = job->operands[k].view = views[k];
    return IST_OK;
}

/* Gets all that the work needs, and writes nothing. `out` comes last, as it depends on the sources' views. */
static ist_status prepare(isti_job *job, ist_lease **lease) {
    ist_device *device = ist_stream_device(job->stream);
    ist_module *module = NULL;
    IST_TRY(ist_module_load(device, job->program, &module));
    ist_module_release(module);
    if (job->scratch_bytes)
        IST_TRY(isti_storage_allocate_on(device, job->scratch_bytes, job->stream, &job->scratch));
    IST_TRY(acquire(job, lease));
    if (is_one_transfer(job))
        return IST_OK;
    for (size_t k = count_operands(job); k-- > 0;) {
        isti_operand *o = &job->operands[k];
        if (o->own.count && (is_away(job, o) || (k == ISTI_OUT && would_spoil_a_source(job))))
            IST_TRY(make_stand_in(job, o));
    }
    return IST_OK;
}

static ist_status perform(const isti_job *job) {
    const isti_operand *out = &job->operands[ISTI_OUT], *a = &job->operands[ISTI_A];
    if (is_one_transfer(job))
        return transfer(job, is_away(job, a) ? a : out, a->own.data, out->own.data);
    for (size_t k = ISTI_A; k < count_operands(job); k++)
        if (job->operands[k].stand_in.data)
            IST_TRY(fill_stand_in(job, &job->operands[k]));
    IST_TRY(job->work ? job->work(job) : isti_copy_entries(&a->view, job->stream, &out->view));
    return out->stand_in.data ? empty_stand_in(job, out) : IST_OK;
}

/* The caller's stream does not order what was queued on other devices, so that is waited for. */
static ist_status finish(isti_job *job, ist_status status, ist_lease *lease) {
    for (size_t k = 0; k < count_operands(job); k++) {
        isti_operand *o = &job->operands[k];
        ist_status waited = lease && is_away(job, o) ? ist_stream_wait(ist_stream_default(o->home)) : IST_OK;
        status = status == IST_OK ? waited : status;
        isti_storage_release(&o->stand_in, job->stream);
        isti_storage_release(&o->parcel, NULL);
    }
    isti_storage_release(&job->scratch, job->stream);
    return isti_lease_end(lease, status);
}

ist_status isti_job_run(isti_job *job, int leader, ist_stream *stream) {
    ist_device *device = job->operands[leader].info.device;
    ist_lease *lease = NULL;
    job->stream = stream ? stream : ist_stream_default(device);
    ist_status status = prepare(job, &lease);
    /* What the CPU cannot mend, such as a conflict, it reports again. */
    if (status != IST_OK && status != IST_DEVICE_ERROR && !stream && device != ist_device_cpu()) {
        finish(job, status, lease);
        lease = NULL;
        job->stream = ist_stream_default(ist_device_cpu());
        status = prepare(job, &lease);
    }
    status = finish(job, status == IST_OK ? perform(job) : status, lease);
    return status == IST_OK ? IST_OK : ist_fail(status, "%s: %s", job->call, ist_last_error());
}
