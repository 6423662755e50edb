/* Finished params. Their collections lie in one block, as columns do, and their values in the view. */
#include "base/failure.h"
#include "data/column.h"
#include "data/params_members.h"
#include "data/part.h"
#include "data/section.h"
#include "device/capture.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

struct ist_params {
    _Atomic size_t owners;
    isti_member *whole;
    isti_storage block;
    isti_storage mirror;    /* of a block that the host cannot reach */
    isti_storage host_view; /* of the whole group */
};

static char *host_block(const ist_params *params) {
    return params->mirror.data ? params->mirror.data : params->block.data;
}

/* Creation */

static ist_status measure(const isti_member *whole, const ist_resource *resource, size_t *bytes) {
    for (const isti_member *each = whole; each < whole + whole->extent; each++) {
        const ist_type *admitted = NULL;
        if (each->kind != ISTI_MEMBER_GROUP && isti_storage_admit(resource, each->type, &admitted) != IST_OK)
            return ist_fail(IST_INVALID_ARGUMENT, "%s: %s", each->title, ist_last_error());
        if (each->kind == ISTI_MEMBER_COLLECTION)
            IST_TRY(isti_column_measure(each->field, each->count, bytes));
    }
    return IST_OK;
}

/* Fills the host's block and view, to the last byte. */
static ist_status pack(const isti_member *source, ist_params *params) {
    char *view = memset(params->host_view.data, 0, params->host_view.bytes);
    size_t next = 0;
    for (size_t k = 0; k < source->extent; k++) {
        isti_member *member = &params->whole[k];
        member->count = source[k].count;
        size_t bytes = member->count * member->type->bytes;
        if (member->kind == ISTI_MEMBER_VALUE) {
            member->items = memcpy(view + member->view_offset, source[k].items, bytes);
        } else if (member->count) {
            size_t offset = isti_column_place(member->field, member->count, &next);
            member->items = memcpy(host_block(params) + offset, source[k].items, bytes);
            memset(member->items + bytes, 0, next - offset - bytes);
            isti_column_open(host_block(params), offset, member->count, view + member->view_offset);
        }
        IST_TRY(isti_names_copy(&source[k].names, &member->names));
    }
    return IST_OK;
}

static ist_status place(const isti_member *source, size_t bytes, ist_resource *resource, ist_stream *stream,
                        ist_params *params) {
    IST_TRY(isti_members_create(source->type, &params->whole));
    IST_TRY(isti_storage_allocate_on(ist_device_cpu(), source->type->bytes, NULL, &params->host_view));
    IST_TRY(isti_storage_allocate(resource, bytes, stream, &params->block));
    if (params->block.space.kind != IST_MEMORY_DEVICE) {
        IST_TRY(ist_stream_wait(stream)); /* the resource may have queued work on the block */
        return pack(source, params);
    }
    IST_TRY(isti_storage_allocate_on(ist_device_cpu(), bytes, NULL, &params->mirror));
    IST_TRY(pack(source, params));
    IST_TRY(isti_storage_write(&params->block, 0, params->mirror.data, bytes, stream));
    return ist_stream_wait(stream);
}

ist_status ist_params_create(const ist_params_builder *builder, ist_resource *resource, ist_stream *stream,
                             ist_params **out) {
    ISTI_REQUIRE(builder);
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(out);
    const isti_member *source = NULL;
    size_t bytes = 0;
    ist_space space = ist_resource_space(resource);
    IST_TRY(isti_params_builder_members(builder, &source));
    IST_TRY(isti_members_check(source));
    IST_TRY(measure(source, resource, &bytes));
    IST_TRY(isti_storage_choose_own_stream(space, &stream));
    IST_TRY(isti_stream_check_not_capturing(stream, "finish params"));
    ist_params *params = isti_new(1, sizeof *params, "params");
    if (!params)
        return IST_OUT_OF_MEMORY;
    atomic_init(&params->owners, 1);
    ist_status status = place(source, bytes, resource, stream, params);
    if (status != IST_OK) {
        isti_failure failure = {0};
        isti_failure_keep(&failure, ist_fail(status, "%s: %s", source->title, ist_last_error()));
        ist_params_release(params);
        return isti_failure_raise(&failure);
    }
    *out = params;
    return IST_OK;
}

ist_params *ist_params_retain(ist_params *params) {
    if (params)
        atomic_fetch_add(&params->owners, 1);
    return params;
}

void ist_params_release(ist_params *params) {
    if (!params || atomic_fetch_sub(&params->owners, 1) > 1)
        return;
    isti_storage_release(&params->block, NULL);
    isti_storage_release(&params->mirror, NULL);
    isti_storage_release(&params->host_view, NULL);
    isti_members_destroy(params->whole);
    free(params);
}

const ist_type *ist_params_type(const ist_params *params) {
    return params->whole->type;
}

ist_resource *ist_params_resource(const ist_params *params) {
    return params->block.resource;
}

/* References */

enum {
    MEMBER
};

/* The offset in the block of a collection that has items. */
static size_t offset_of(const ist_params *params, const isti_member *collection) {
    return (size_t)(collection->items - host_block(params));
}

static ist_status open_collection(const ist_ref *ref, const isti_access *access, const isti_member *member,
                                  void *view) {
    const ist_params *params = ref->owner;
    isti_items items = {member->type, {ist_device_cpu(), IST_MEMORY_HOST}, member->items, member->count};
    if (!access->view->is_read_only)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is read-only, and cannot serve as '%s'", member->title,
                        isti_title_of(access->view).text);
    if (access->device != ist_device_cpu()) {
        items.space = params->block.space;
        items.data = member->count ? params->block.data + offset_of(params, member) : NULL;
    }
    return isti_ref_open_items(ref, access, items, view);
}

static ist_status open_group(const ist_ref *ref, const isti_access *access, const isti_member *group,
                             char *view) {
    const ist_params *params = ref->owner;
    if (access->view != group->type)
        return access->view->kind == IST_TYPE_PARAMS ? ist_type_check_equal(access->view, group->type)
                                                     : isti_ref_refuse(ref, access);
    memcpy(view, params->host_view.data + group->view_offset, group->type->bytes);
    if (access->device == ist_device_cpu())
        return IST_OK;
    void *block = params->block.data;
    IST_TRY(isti_ref_reach(ref, access, params->block.space, &block));
    for (const isti_member *each = group + 1; each < group + group->extent; each++)
        if (each->kind == ISTI_MEMBER_COLLECTION && each->count)
            isti_column_open(block, offset_of(params, each), each->count,
                             view + (each->view_offset - group->view_offset));
    return IST_OK;
}

static ist_status open_params(const ist_ref *ref, const isti_access *access, void *view) {
    const isti_member *member = ((const ist_params *)ref->owner)->whole + ref->detail[MEMBER];
    if (member->kind == ISTI_MEMBER_GROUP)
        return open_group(ref, access, member, view);
    IST_TRY(isti_member_check_kind(member, ISTI_MEMBER_COLLECTION));
    return open_collection(ref, access, member, view);
}

static ist_status mark_params(const ist_ref *ref, ist_stream *stream) {
    return isti_storage_mark(&((const ist_params *)ref->owner)->block, stream);
}

static ist_status find_in_params(const ist_ref *ref, const char **path, isti_extent *out) {
    const ist_params *params = ref->owner;
    const isti_member *start = params->whole + ref->detail[MEMBER], *member = start;
    while (member->kind == ISTI_MEMBER_GROUP) {
        const ist_field *field = NULL;
        *path += member != start && **path == '.';
        IST_TRY(isti_path_take_field(member->title, member->type, path, &field));
        IST_TRY(isti_members_find(member, field->name, &member));
    }
    IST_TRY(isti_member_check_kind(member, ISTI_MEMBER_COLLECTION));
    *out = isti_extent_of(ref,
                          (isti_items){member->type, params->block.space, params->block.data, member->count});
    out->subject = member->title;
    out->offset = member->count ? offset_of(params, member) : 0;
    out->is_read_only = true;
    out->mirror = host_block(params);
    return IST_OK;
}

/* Values travel in a kernel's arguments, so the host has their only copy. */
static void outline_params(const ist_ref *ref, isti_text *sections) {
    const isti_member *whole = ((const ist_params *)ref->owner)->whole, *start = whole + ref->detail[MEMBER];
    for (const isti_member *each = start; each < start + start->extent; each++) {
        isti_section section = {{*ref},
                                each == start ? NULL : each->title + strlen(start->title) + 1,
                                .is_value = each->kind == ISTI_MEMBER_VALUE};
        section.entries.whole.detail[MEMBER] = (uint64_t)(each - whole);
        if (section.is_value)
            section.entries.whole = ist_span_ref(each->type, each->items, 1);
        if (each->kind != ISTI_MEMBER_GROUP)
            isti_section_add(section, sections);
    }
}

ist_ref ist_params_ref(const ist_params *params) {
    static const isti_ref_table table = {"the group of params", open_params, mark_params, find_in_params,
                                         outline_params};
    return (ist_ref){params ? &table : NULL, (void *)params};
}

ist_ref ist_params_member_ref(const ist_params *params, const char *path) {
    ist_ref ref = ist_params_ref(params);
    const isti_member *member = NULL;
    if (!params)
        return ref;
    if (isti_members_find(params->whole, path, &member) != IST_OK)
        return isti_ref_to_unknown(path);
    ref.detail[MEMBER] = (uint64_t)(member - params->whole);
    return ref;
}

/* Inspection and names */

const isti_member *isti_params_members(const ist_params *params) {
    return params->whole;
}

ist_status ist_params_describe_member(const ist_params *params, const char *path, ist_params_member *out) {
    ISTI_REQUIRE(params);
    ISTI_REQUIRE(out);
    const isti_member *member = NULL;
    IST_TRY(isti_members_find(params->whole, path, &member));
    if (member->kind == ISTI_MEMBER_GROUP)
        return isti_member_check_kind(member, ISTI_MEMBER_COLLECTION);
    *out = (ist_params_member){member->type, member->index, member->items, member->count,
                               member->names.by_name.count};
    return IST_OK;
}

static ist_status find_collection(const ist_params *params, const char *path, const ist_type *id_type,
                                  const isti_member **out) {
    IST_TRY(isti_members_find(params->whole, path, out));
    IST_TRY(isti_member_check_kind(*out, ISTI_MEMBER_COLLECTION));
    if (ist_type_check_equal((*out)->index, id_type) != IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has another id: %s", (*out)->title, ist_last_error());
    return IST_OK;
}

ist_status ist_params_find(const ist_params *params, const char *path, const char *name,
                           const ist_type *id_type, void *id) {
    ISTI_REQUIRE(params);
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(id);
    const isti_member *collection = NULL;
    IST_TRY(find_collection(params, path, id_type, &collection));
    int64_t index = isti_names_find(&collection->names, name);
    if (index < 0)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has no item named '%.200s'", collection->title, name);
    isti_id_write(collection->index, index, id);
    return IST_OK;
}

ist_status ist_params_name(const ist_params *params, const char *path, const ist_type *id_type,
                           const void *id, const char **out) {
    ISTI_REQUIRE(params);
    ISTI_REQUIRE(id);
    ISTI_REQUIRE(out);
    const isti_member *collection = NULL;
    IST_TRY(find_collection(params, path, id_type, &collection));
    int64_t index = isti_id_read(collection->index, id);
    if ((uint64_t)index >= collection->count)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has %" PRIu64 " items, so none at %" PRId64,
                        collection->title, collection->count, index);
    *out = isti_names_at(&collection->names, index);
    return IST_OK;
}
