#include "kernel/ref.h"

#include <isthmus/pinned.h>

#include "base/checked.h"
#include "base/failure.h"
#include "device/raw.h"
#include "record/type.h"

#include <inttypes.h>
#include <string.h>

ist_status isti_ref_open(const ist_ref *ref, const isti_access *access, void *view) {
    if (!ref->table)
        return ist_fail(IST_INVALID_ARGUMENT, "the reference is not set, or its container is null");
    return ref->table->open(ref, access, view);
}

ist_status isti_ref_refuse(const ist_ref *ref, const isti_access *access) {
    return ist_fail(IST_INVALID_ARGUMENT, "%s cannot serve as '%s'", ref->table->noun,
                    isti_title_of(access->view).text);
}

ist_status isti_ref_check_view(const ist_ref *ref, const isti_access *access, ist_type_kind kind,
                               size_t bytes, const ist_type *item) {
    const ist_type *wanted = access->view;
    if (wanted->kind != kind || wanted->bytes != bytes)
        return isti_ref_refuse(ref, access);
    return wanted->item == item ? IST_OK : isti_type_check_items(ref->table->noun, item, wanted->item);
}

ist_status isti_ref_reach(const ist_ref *ref, const isti_access *access, ist_space space, void **address) {
    if (space.device == access->device && space.kind != IST_MEMORY_PINNED)
        return IST_OK;
    if (access->device == ist_device_cpu() ? space.kind == IST_MEMORY_DEVICE
                                           : space.kind == IST_MEMORY_HOST || space.kind == IST_MEMORY_DEVICE)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is in %s memory of %s, which %s cannot reach",
                        ref->table->noun, isti_memory_kind_name(space.kind), ist_device_name(space.device),
                        ist_device_name(access->device));
    return *address ? ist_device_address(access->device, *address, address) : IST_OK;
}

ist_status isti_ref_open_items(const ist_ref *ref, const isti_access *access, isti_items items, void *view) {
    bool is_span = access->view->kind == IST_TYPE_SPAN;
    size_t view_bytes = is_span ? sizeof(isti_span) : sizeof(void *);
    IST_TRY(
        isti_ref_check_view(ref, access, is_span ? IST_TYPE_SPAN : IST_TYPE_POINTER, view_bytes, items.type));
    IST_TRY(isti_ref_reach(ref, access, items.space, &items.data));
    memcpy(view, &(isti_span){items.data, items.count}, view_bytes);
    return IST_OK;
}

static ist_status open_unknown(const ist_ref *ref, const isti_access *access, void *view) {
    (void)access;
    (void)view;
    return ist_fail(IST_INVALID_ARGUMENT, "the container has no member '%.*s'", (int)sizeof ref->detail,
                    (const char *)ref->detail);
}

ist_ref isti_ref_to_unknown(const char *name) {
    static const isti_ref_table table = {"the member", open_unknown, NULL};
    ist_ref ref = {&table};
    if (name)
        memcpy(ref.detail, name, strnlen(name, sizeof ref.detail));
    return ref;
}

/* The user's own memory */

static ist_status open_memory(const ist_ref *ref, const isti_access *access, void *view) {
    isti_items items = {NULL, {access->device, IST_MEMORY_DEVICE}, ref->owner, ref->detail[0]};
    if (!ref->type)
        return ist_fail(IST_INVALID_ARGUMENT, "the type of the items is null");
    IST_TRY(isti_type_intern(ref->type, &items.type));
    if (items.count == 0) {
        items.data = NULL;
        return isti_ref_open_items(ref, access, items, view);
    }
    size_t bytes = 0;
    if (!items.data || !isti_multiply(items.count, items.type->bytes, &bytes))
        return ist_fail(IST_INVALID_ARGUMENT, "there cannot be %" PRIu64 " items of %s at %p", items.count,
                        items.type->name, items.data);
    if (isti_padding((uintptr_t)items.data, items.type->alignment))
        return ist_fail(IST_INVALID_ARGUMENT, "%s must be aligned to %zu bytes, and %p is not",
                        items.type->name, items.type->alignment, items.data);
    IST_TRY(isti_raw_check_range(items.data, bytes, "span", &items.space));
    if (access->device != ist_device_cpu() && isti_type_traits_of(items.type)->has_pointers)
        return ist_type_check_storable(items.type);
    return isti_ref_open_items(ref, access, items, view);
}

ist_ref ist_span_ref(const ist_type *item, const void *items, uint64_t count) {
    static const isti_ref_table table = {"the memory", open_memory, NULL};
    return (ist_ref){&table, (void *)items, item, {count}};
}

/* Views outside a launch */

static ist_status open_on(ist_device *device, const ist_ref *ref, const ist_type *view, void *out) {
    isti_access access = {NULL, device};
    IST_TRY(isti_type_intern(view, &access.view));
    return isti_ref_open(ref, &access, out);
}

ist_status ist_view_on_host(ist_ref ref, const ist_type *view, void *out) {
    ISTI_REQUIRE(view);
    ISTI_REQUIRE(out);
    return open_on(ist_device_cpu(), &ref, view, out);
}

ist_status ist_view_on_device(ist_ref ref, ist_stream *stream, const ist_type *view, void *out) {
    ISTI_REQUIRE(stream);
    ISTI_REQUIRE(view);
    ISTI_REQUIRE(out);
    IST_TRY(open_on(stream->device, &ref, view, out));
    return ist_ref_mark_in_use(ref, stream);
}

ist_status ist_ref_mark_in_use(ist_ref ref, ist_stream *stream) {
    ISTI_REQUIRE(stream);
    IST_TRY(isti_stream_resolve(stream->device, stream, &stream));
    return ref.table && ref.table->mark ? ref.table->mark(&ref, stream) : IST_OK;
}
