/* The copies of a placed array: their blocks, the order of work on them, and transfers between them. */
#include "data/array.h"

#include <isthmus/graph.h>
#include <isthmus/instruments.h>
#include <isthmus/profiler.h>

#include "base/failure.h"
#include "device/backend.h"
#include "transfer/bulk.h"
#include "transfer/traffic.h"

ist_status isti_replica_find(ist_array *array, ist_device *device, isti_replica **out) {
    isti_replica *each = &array->host;
    while (each->device != device && each->next)
        each = each->next;
    if (each->device != device) {
        each->next = isti_new(1, sizeof *each, "an array's copy");
        each = each->next;
        if (!each)
            return IST_OUT_OF_MEMORY;
        each->device = device;
    }
    *out = each;
    return IST_OK;
}

isti_replica *isti_replica_if_current(ist_array *array, const ist_device *device) {
    for (isti_replica *each = &array->host; each; each = each->next)
        if (each->device == device)
            return (array->owner ? each == array->owner : each->is_current) ? each : NULL;
    return NULL;
}

isti_replica *isti_replica_any_current(ist_array *array) {
    isti_replica *each = &array->host;
    while (!each->is_current && each->next)
        each = each->next;
    return array->owner ? array->owner : each;
}

void isti_replica_prevail(ist_array *array, isti_replica *replica) {
    for (isti_replica *each = &array->host; each; each = each->next)
        each->is_current = each == replica;
}

/* Blocks */

ist_status isti_replica_allocate(const ist_array *array, const isti_replica *replica, uint64_t capacity,
                                 ist_stream *stream, isti_storage *out) {
    size_t bytes = 0;
    for (uint32_t k = 0; k < array->column_count; k++)
        IST_TRY(isti_column_measure(&array->columns[k], capacity, &bytes));
    ist_resource *resource = array->device_resource;
    if (replica == &array->host)
        resource = array->host_resource;
    else if (resource && ist_resource_space(resource).device != replica->device)
        resource = NULL;
    ist_label outer = ist_label_suggest(isti_array_name(array));
    ist_status status = resource ? isti_storage_allocate(resource, bytes, stream, out)
                                 : isti_storage_allocate_on(replica->device, bytes, stream, out);
    ist_label_set(outer.text);
    return status;
}

void isti_replica_adopt(isti_replica *replica, isti_storage block, ist_stream *stream) {
    isti_device_note_held(replica->device, (int64_t)block.bytes - (int64_t)replica->storage.bytes);
    isti_storage_release(&replica->storage, stream);
    replica->storage = block;
}

void isti_replica_drop(isti_replica *replica) {
    isti_replica_adopt(replica, (isti_storage){0}, NULL);
    isti_order_destroy(&replica->order);
    replica->is_current = false;
}

ist_status isti_replica_provide(const ist_array *array, isti_replica *replica, ist_stream *stream) {
    if (replica->storage.resource)
        return IST_OK;
    ist_stream *own = NULL;
    isti_storage block;
    IST_TRY(isti_replica_enter(array, replica, true, stream, &own));
    IST_TRY(isti_replica_allocate(array, replica, array->capacity, own, &block));
    isti_replica_adopt(replica, block, own);
    isti_replica_leave(array, replica, true, own); /* the block's previous use may still be queued there */
    return IST_OK;
}

/* Order */

ist_status isti_replica_enter(const ist_array *array, isti_replica *replica, bool writes, ist_stream *stream,
                              ist_stream **own) {
    IST_TRY(isti_stream_resolve(replica->device, isti_stream_on(replica->device, stream), own));
    if (replica == &array->host) /* a driver may keep its pinned memory from a forked child */
        return replica->storage.resource ? isti_device_check(replica->storage.space.device) : IST_OK;
    IST_TRY(isti_device_check(replica->device));
    IST_TRY(isti_stream_check_not_capturing(*own, "use a placed array, except through an export,"));
    for (const isti_loan *loan = array->loans; loan; loan = loan->next)
        if (loan->holder && loan->replica == replica) {
            isti_queued work = {loan->holder, isti_timeline_latest(loan->holder), loan->access != IST_READ};
            IST_TRY(isti_queued_follow(work, writes, *own));
        }
    return isti_order_follow(&replica->order, writes, *own);
}

/* The holder of an export never announces its work, so its stream is held back ahead of time. */
void isti_replica_leave(const ist_array *array, isti_replica *replica, bool writes, ist_stream *own) {
    if (!own->timeline)
        return;
    isti_storage_mark_or_wait(&replica->storage, own);
    isti_queued work = {own->timeline, 0, writes};
    work.tick = ist_stream_is_capturing(own) ? isti_timeline_latest(own->timeline)
                                             : isti_timeline_tick(own->timeline);
    isti_order_note(&replica->order, work);
    for (const isti_loan *loan = array->loans; loan; loan = loan->next)
        if (loan->holder && loan->replica == replica)
            isti_queued_precede(work, loan->access != IST_READ, loan->holder);
}

/* Transfers */

/* A copy takes along the spare room between two columns, unless leaving it out repays one more copy. */
static ist_status copy_columns(const ist_array *array, const char *from, ist_stream *stream, char *to) {
    size_t least_gap = isti_copy_cost_bytes(array->host.storage.bytes, array->host.storage.space.kind);
    size_t start = 0, next = 0;
    for (uint32_t k = 0; k < array->column_count; k++) {
        const ist_field *column = &array->columns[k];
        size_t end =
            isti_column_place(column, array->capacity, &next) + array->count * isti_column_width(column);
        if (next - end >= least_gap || k + 1 == array->column_count) {
            IST_TRY(isti_copy_bulk(from + start, end - start, stream, to + start));
            start = next;
        }
    }
    return IST_OK;
}

/* The host may use its copy as soon as this returns, even with a failure, so only an upload from pageable
 * memory needs no wait. */
static ist_status transfer(ist_array *array, isti_replica *far, bool is_upload, ist_stream *stream) {
    const isti_storage *host = &array->host.storage;
    ist_stream *own = NULL;
    if (array->count == 0)
        return IST_OK;
    IST_TRY(isti_replica_enter(array, far, is_upload, stream, &own));
    ist_profiler_push("%s %s", is_upload ? "upload" : "download", array->subject);
    isti_traffic_set_cargo((isti_cargo){array->number, isti_array_name(array)});
    isti_failure failure = {0};
    isti_failure_keep(&failure, is_upload ? copy_columns(array, host->data, own, far->storage.data)
                                          : copy_columns(array, far->storage.data, own, host->data));
    isti_traffic_set_cargo((isti_cargo){0});
    isti_replica_leave(array, far, is_upload, own);
    if (!is_upload || host->space.kind != IST_MEMORY_HOST)
        isti_failure_keep(&failure, ist_stream_wait(own));
    ist_profiler_pop();
    return isti_failure_raise(&failure);
}

ist_status isti_replica_copy(ist_array *array, isti_replica *source, ist_stream *stream,
                             isti_replica *destination) {
    isti_replica *host = &array->host;
    if (source != host) {
        IST_TRY(isti_replica_provide(array, host, stream));
        IST_TRY(transfer(array, source, false, stream));
        host->is_current = true;
    }
    if (destination != host)
        IST_TRY(transfer(array, destination, true, stream));
    destination->is_current = true;
    return IST_OK;
}

ist_status isti_replica_refresh(ist_array *array, isti_replica *replica, ist_stream *stream) {
    if (isti_replica_if_current(array, replica->device))
        return IST_OK;
    IST_TRY(isti_replica_provide(array, replica, stream));
    return isti_replica_copy(array, isti_replica_any_current(array), stream, replica);
}
