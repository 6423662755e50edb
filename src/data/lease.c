/* Leases: the loans that users hold, of placed arrays and of memory that does not move. */
#include "base/failure.h"
#include "data/array.h"
#include "data/part.h"

#include <stdlib.h>

#define MAX_PARTS (1 << 16)

/* The loans of memory that does not move have no `end`. Their stream is null on the host. */
struct ist_lease {
    size_t count;
    isti_loan *loans;
    ist_ref *refs;
};

static ist_lease *new_lease(size_t count) {
    ist_lease *lease = isti_new(1, sizeof *lease + count * (sizeof(isti_loan) + sizeof(ist_ref)), "a lease");
    if (lease) {
        lease->loans = (isti_loan *)(lease + 1);
        lease->refs = (ist_ref *)(lease->loans + count);
    }
    return lease;
}

static isti_loan *add_loan(ist_lease *lease, ist_ref ref, ist_stream *stream) {
    lease->refs[lease->count] = ref;
    lease->loans[lease->count] = (isti_loan){.party = lease, .stream = stream, .is_leased = true};
    return &lease->loans[lease->count++];
}

static ist_status end(ist_lease *lease, ist_status status, isti_outcome if_failed) {
    for (size_t k = 0; k < lease->count && (status == IST_OK || if_failed != ISTI_UNUSED); k++)
        if (!lease->loans[k].end && lease->loans[k].stream)
            isti_ref_mark_or_wait(&lease->refs[k], lease->loans[k].stream);
    status = isti_loans_end(lease->loans, lease->count, status, if_failed);
    free(lease);
    return status;
}

static ist_status hand_over(ist_status status, ist_lease *lease, ist_lease **out) {
    *out = status == IST_OK ? lease : NULL;
    return status == IST_OK ? IST_OK : end(lease, status, ISTI_UNUSED);
}

/* The host waits for the stream that may be working on pinned or managed memory. */
static ist_status lend_in_place(ist_device *device, ist_device *keeper, isti_loan *loan) {
    ist_stream *given = loan->stream;
    loan->stream = NULL;
    if (device != ist_device_cpu())
        return isti_stream_resolve(device, isti_stream_on(device, given), &loan->stream);
    return ist_stream_wait(keeper  ? isti_stream_on(keeper, given)
                           : given ? given
                                   : ist_stream_default(device));
}

static ist_status reach(const ist_part_request *request, const isti_extent *extent, isti_loan *loan,
                        char **block) {
    if (request->device == ist_device_cpu() && extent->mirror) {
        *block = extent->count ? extent->mirror + extent->offset : NULL;
        loan->stream = NULL;
        return IST_OK;
    }
    void *address = extent->count ? extent->block + extent->offset : NULL;
    if (request->device != ist_device_cpu() && isti_type_traits_of(extent->item)->has_pointers)
        return ist_type_check_storable(extent->item);
    if (address)
        IST_TRY(isti_ref_reach(&request->part.whole, &(isti_access){NULL, request->device}, extent->space,
                               &address));
    *block = address;
    return lend_in_place(request->device, extent->space.device, loan);
}

static bool is_all_of_array(const isti_extent *extent, const ist_strided_view *view) {
    return extent->is_block ||
           (extent->array->column_count == 1 &&
            view->components * view->item_bytes == isti_column_width(extent->array->columns));
}

static ist_status add_part(ist_lease *lease, const ist_part_request *request, bool is_export,
                           ist_stream *stream, ist_strided_view *view) {
    ISTI_REQUIRE(request->device);
    IST_TRY(ISTI_CHECK_RESERVED(request, ist_part_request));
    ist_access access = request->access;
    if ((unsigned)access > IST_OVERWRITE)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not a kind of access", (int)access);
    isti_extent extent;
    IST_TRY(isti_part_find(request->part, &extent));
    *view = isti_extent_layout(&extent);
    if (access != IST_READ && extent.is_read_only)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is read-only", extent.subject);
    if (access != IST_READ && !view->is_writable)
        return ist_fail(IST_INVALID_ARGUMENT, "%s cannot be written: its entries overlap at a stride of %td",
                        extent.subject, view->stride);
    if (is_export && !extent.array)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is no placed array, so it cannot be exported",
                        extent.subject);
    isti_loan *loan = add_loan(lease, request->part.whole, stream);
    char *data = NULL;
    if (!extent.array) {
        IST_TRY(reach(request, &extent, loan, &data));
    } else {
        if (access == IST_OVERWRITE && !is_all_of_array(&extent, view))
            access = IST_WRITE;
        IST_TRY(isti_array_lend(extent.array, request->device, access, is_export, loan, &data));
        if (extent.array->capacity != extent.capacity) { /* it was trimmed before the loan began */
            IST_TRY(isti_part_find(request->part, &extent));
            *view = isti_extent_layout(&extent);
        }
        data = extent.count ? data + extent.offset : NULL;
    }
    view->data = data;
    view->is_writable = access != IST_READ;
    return IST_OK;
}

static ist_status acquire(const ist_part_request *requests, size_t count, bool is_export, ist_stream *stream,
                          ist_strided_view *views, ist_lease **out) {
    ist_lease *lease = new_lease(count);
    if (!lease)
        return IST_OUT_OF_MEMORY;
    ist_status status = IST_OK;
    for (size_t k = 0; status == IST_OK && k < count; k++)
        status = add_part(lease, &requests[k], is_export, stream, &views[k]);
    return hand_over(status, lease, out);
}

ist_status ist_parts_acquire(const ist_part_request *requests, size_t count, ist_stream *stream,
                             ist_strided_view *views, ist_lease **out) {
    ISTI_REQUIRE(requests);
    ISTI_REQUIRE(views);
    ISTI_REQUIRE(out);
    if (count > MAX_PARTS)
        return ist_fail(IST_OVER_LIMIT, "a lease holds at most %d parts, not %zu", MAX_PARTS, count);
    return acquire(requests, count, false, stream, views, out);
}

ist_status ist_part_acquire(ist_part part, ist_device *device, ist_access access, ist_stream *stream,
                            ist_strided_view *view, ist_lease **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(view);
    ISTI_REQUIRE(out);
    return acquire(&(ist_part_request){part, device, access}, 1, false, stream, view, out);
}

ist_status ist_part_export(ist_part part, ist_device *device, ist_access access, ist_stream *stream,
                           ist_strided_view *view, ist_lease **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(view);
    ISTI_REQUIRE(out);
    return acquire(&(ist_part_request){part, device, access}, 1, true, stream, view, out);
}

ist_status ist_view_acquire(ist_ref ref, ist_device *device, ist_stream *stream, const ist_type *view,
                            void *out, ist_lease **lease) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(view);
    ISTI_REQUIRE(out);
    ISTI_REQUIRE(lease);
    IST_TRY(isti_type_intern(view, &view));
    ist_lease *fresh = new_lease(1);
    if (!fresh)
        return IST_OUT_OF_MEMORY;
    isti_loan *loan = add_loan(fresh, ref, stream);
    ist_status status = isti_ref_open(&ref, &(isti_access){view, device, loan}, out);
    if (status == IST_OK && !loan->end)
        status = lend_in_place(device, NULL, loan);
    return hand_over(status, fresh, lease);
}

ist_status ist_lease_release(ist_lease *lease) {
    return lease ? end(lease, IST_OK, ISTI_FAILED) : IST_OK;
}

void ist_lease_abandon(ist_lease *lease) {
    if (!lease)
        return;
    isti_failure kept = {0};
    isti_failure_keep(&kept, IST_CANCELLED);
    end(lease, IST_CANCELLED, ISTI_FAILED);
    isti_failure_raise(&kept);
}
