#include "part_job.h"

#include "base/failure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

ist_status isti_part_job_add(isti_part_job *job, const char *name, ist_part part, ist_access access) {
    ist_status status = ist_part_describe(part, &job->infos[job->count]);
    if (status != IST_OK)
        return ist_fail(status, "%s: %s", name, ist_last_error());
    job->names[job->count] = name;
    job->requests[job->count++] = (ist_part_request){part, .access = access};
    return IST_OK;
}

ist_status isti_part_job_add_floats(isti_part_job *job, const char *name, ist_part part, ist_access access,
                                    uint64_t components) {
    const ist_strided_view *layout = &job->infos[job->count].layout;
    IST_TRY(isti_part_job_add(job, name, part, access));
    if (layout->components != components ||
        (layout->item->scalar != IST_FLOAT32 && layout->item->scalar != IST_FLOAT64))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: an entry must hold %" PRIu64 " of float32 or float64, not %" PRIu64 " of %s",
                        name, components, layout->components, layout->item->name);
    return IST_OK;
}

static bool begins_in_first_entry(const ist_strided_view *view, const ist_strided_view *of) {
    return view->data && (uintptr_t)view->data - (uintptr_t)of->data < of->components * of->item_bytes;
}

/* An input may be read after an output is written: by another thread or pass, or by the CPU after a failure.
 * This finds the overlaps that paths can make, and not all of those in a caller's own memory. */
static ist_status check_apart(const isti_part_job *job, const ist_strided_view *views) {
    for (size_t out = 0; out < job->count; out++)
        for (size_t in = 0; in < job->count; in++)
            if (views[out].is_writable && !views[in].is_writable &&
                (begins_in_first_entry(&views[out], &views[in]) ||
                 begins_in_first_entry(&views[in], &views[out])))
                return ist_fail(IST_INVALID_ARGUMENT, "'%s' is an output, so it cannot overlap the %s",
                                job->names[out], job->names[in]);
    return IST_OK;
}

/* `is_misuse` tells of a failure that no other device would mend. */
static ist_status attempt(isti_part_job *job, ist_device *device, bool *is_misuse) {
    ist_strided_view views[ISTI_MOST_PARTS];
    ist_lease *lease = NULL;
    for (size_t k = 0; k < job->count; k++)
        job->requests[k].device =
            job->infos[k].is_placed || device == ist_device_cpu() ? device : job->infos[k].device;
    IST_TRY(ist_parts_acquire(job->requests, job->count, job->stream, views, &lease));
    ist_status status = check_apart(job, views);
    *is_misuse = status != IST_OK;
    if (status == IST_OK)
        status = job->work(job->context, device, views);
    if (status == IST_OK)
        return ist_lease_release(lease);
    ist_lease_abandon(lease);
    return status;
}

ist_status isti_part_job_run_on(isti_part_job *job, ist_device *device) {
    bool is_misuse = false;
    return attempt(job, device, &is_misuse);
}

static bool is_final(ist_status status) {
    return status == IST_OK || status == IST_DEVICE_ERROR || status == IST_CANCELLED;
}

ist_status isti_part_job_run(isti_part_job *job, ist_location *location) {
    bool is_misuse = false;
    ist_status first = attempt(job, location->device, &is_misuse);
    if (is_final(first) || is_misuse || location->device == ist_device_cpu() ||
        (job->is_committed && *job->is_committed))
        return first;
    char reason[ISTI_MESSAGE_BYTES];
    snprintf(reason, sizeof reason, "%s", ist_last_error());
    ist_location_fall_back(reason, location);
    ist_status status = isti_part_job_run_on(job, location->device);
    if (is_final(status) || strcmp(reason, ist_last_error()) == 0)
        return status;
    return ist_fail(first, "%s; and on the host: %s", reason, ist_last_error());
}
