#include <isthmus/type.h>

#include "base/checked.h"
#include "base/failure.h"
#include "data/params_members.h"
#include "data/storage.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct ist_params_builder {
    struct draft *draft;
    isti_member *member;
    size_t capacity;        /* of the member's items */
    isti_hash_index shared; /* the first index of each span that may be shared, by the hash of its bytes */
};

typedef struct draft {
    isti_failure failure;
    isti_member *whole;
    ist_params_builder builders[]; /* one for each member */
} draft;

/* Copies items past the member's last, where they do not count yet. Their padding is zeroed, so that equal
 * items have equal bytes and no stray byte reaches a device or a file. */
static ist_status stage(ist_params_builder *builder, const void *items, uint64_t count, char **out) {
    isti_member *member = builder->member;
    size_t item_bytes = member->type->bytes;
    char *room =
        isti_grow(member->items, member->count + count, item_bytes, member->title, &builder->capacity);
    if (!room)
        return IST_OUT_OF_MEMORY;
    member->items = room;
    *out = memcpy(room + member->count * item_bytes, items, count * item_bytes);
    isti_type_clear_padding(member->type, *out, count);
    return IST_OK;
}

static ist_status start_value(isti_member *value) {
    value->count = 1;
    value->items = isti_new(1, value->type->bytes, value->title);
    return value->items ? ist_type_blank(value->type, value->items, 1) : IST_OUT_OF_MEMORY;
}

ist_status ist_params_builder_create(const ist_type *view, ist_params_builder **out) {
    ISTI_REQUIRE(view);
    ISTI_REQUIRE(out);
    isti_member *whole = NULL;
    IST_TRY(isti_members_create(view, &whole));
    draft *d = isti_new(1, sizeof *d + whole->extent * sizeof d->builders[0], "a builder");
    if (!d) {
        isti_members_destroy(whole);
        return IST_OUT_OF_MEMORY;
    }
    d->whole = whole;
    ist_status status = IST_OK;
    for (size_t k = 0; k < whole->extent; k++) {
        d->builders[k] = (ist_params_builder){d, &whole[k]};
        if (status == IST_OK && whole[k].kind == ISTI_MEMBER_VALUE)
            status = start_value(&whole[k]);
    }
    if (status == IST_OK)
        *out = d->builders;
    else
        ist_params_builder_release(d->builders);
    return status;
}

void ist_params_builder_release(ist_params_builder *builder) {
    if (!builder || builder->member->parent)
        return;
    draft *d = builder->draft;
    for (size_t k = 0; k < d->whole->extent; k++) {
        free(d->whole[k].items);
        isti_hash_index_destroy(&d->builders[k].shared);
    }
    isti_members_destroy(d->whole);
    free(d);
}

ist_status ist_params_builder_member(ist_params_builder *group, const char *path, ist_params_builder **out) {
    ISTI_REQUIRE(group);
    ISTI_REQUIRE(out);
    const isti_member *member = NULL;
    IST_TRY(isti_members_find(group->member, path, &member));
    *out = group + (member - group->member);
    return IST_OK;
}

ist_params_builder *ist_params_builder_next(ist_params_builder *builder) {
    if (!builder)
        return NULL;
    draft *d = builder->draft;
    return builder + 1 < d->builders + d->whole->extent ? builder + 1 : NULL;
}

const ist_type *ist_params_builder_type(const ist_params_builder *builder) {
    return builder ? builder->member->type : NULL;
}

uint64_t ist_params_builder_count(const ist_params_builder *collection) {
    return collection ? collection->member->count : 0;
}

int64_t ist_params_builder_named(const ist_params_builder *collection, const char *name) {
    return collection && name ? isti_names_find(&collection->member->names, name) : -1;
}

ist_status isti_params_builder_members(const ist_params_builder *builder, const isti_member **out) {
    if (builder->member->parent)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is only a member; finish the whole group",
                        builder->member->title);
    *out = builder->member;
    return isti_failure_raise(&builder->draft->failure);
}

/* Changes */

static ist_status check_change(const ist_params_builder *builder, isti_member_kind kind) {
    IST_TRY(isti_failure_raise(&builder->draft->failure));
    return isti_member_check_kind(builder->member, kind);
}

static ist_status keep(ist_params_builder *builder, ist_status status) {
    if (status != IST_OK)
        isti_failure_keep(&builder->draft->failure, status);
    return status;
}

static ist_status check_items(const isti_member *member, const ist_type *item, const void *items,
                              uint64_t count) {
    ist_space space;
    IST_TRY(isti_storage_find_items(member->title, member->type, item, items, count, &space));
    if (count && space.kind == IST_MEMORY_DEVICE)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the items are in device memory, not the host's",
                        member->title);
    return IST_OK;
}

/* Gives the first index of a shared span that equals the staged one, which becomes shared if there is none.
 */
static ist_status share(ist_params_builder *collection, const char *staged, uint64_t count, int64_t *first) {
    const isti_member *member = collection->member;
    size_t item_bytes = member->type->bytes, step = 0;
    uint64_t hash = isti_hash_bytes(staged, count * item_bytes);
    while ((*first = isti_hash_index_next(&collection->shared, hash, &step)) >= 0)
        if ((uint64_t)*first + count <= member->count &&
            memcmp(member->items + (size_t)*first * item_bytes, staged, count * item_bytes) == 0)
            return IST_OK;
    *first = (int64_t)member->count;
    return isti_hash_index_add(&collection->shared, hash, *first);
}

static ist_status append(ist_params_builder *collection, const ist_type *item, const void *items,
                         uint64_t count, const ist_params_append_options *options, int64_t *first) {
    isti_member *member = collection->member;
    IST_TRY(check_change(collection, ISTI_MEMBER_COLLECTION));
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_params_append_options));
    if (count > isti_id_limit(member->index) - member->count)
        return ist_fail(IST_OVER_LIMIT,
                        "%s has %" PRIu64 " items and cannot take %" PRIu64 " more: %s counts to %" PRIu64,
                        member->title, member->count, count, member->index->name,
                        isti_id_limit(member->index));
    IST_TRY(check_items(member, item, items, count));
    bool is_shared = options && options->is_shared;
    *first = is_shared ? 0 : (int64_t)member->count;
    if (count == 0)
        return IST_OK;
    char *staged = NULL;
    IST_TRY(stage(collection, items, count, &staged));
    if (is_shared)
        IST_TRY(share(collection, staged, count, first));
    if ((uint64_t)*first == member->count)
        member->count += count;
    return IST_OK;
}

ist_status ist_params_builder_append(ist_params_builder *collection, const ist_type *item, const void *items,
                                     uint64_t count, const ist_params_append_options *options,
                                     int64_t *first) {
    ISTI_REQUIRE(collection);
    int64_t unwanted = 0;
    return keep(collection, append(collection, item, items, count, options, first ? first : &unwanted));
}

static ist_status set(ist_params_builder *value, const ist_type *type, const void *given) {
    const isti_member *member = value->member;
    IST_TRY(check_change(value, ISTI_MEMBER_VALUE));
    IST_TRY(check_items(member, type, given, 1));
    isti_type_clear_padding(member->type, memcpy(member->items, given, member->type->bytes), 1);
    return IST_OK;
}

ist_status ist_params_builder_set(ist_params_builder *value, const ist_type *type, const void *given) {
    ISTI_REQUIRE(value);
    return keep(value, set(value, type, given));
}

static ist_status set_name(ist_params_builder *collection, int64_t index, const char *name) {
    isti_member *member = collection->member;
    IST_TRY(check_change(collection, ISTI_MEMBER_COLLECTION));
    if ((uint64_t)index >= member->count)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has %" PRIu64 " items, so none at %" PRId64 " to name",
                        member->title, member->count, index);
    if (!name || !*name)
        return ist_fail(IST_INVALID_ARGUMENT, "%s[%" PRId64 "]: the name is null or empty", member->title,
                        index);
    int64_t holder = isti_names_find(&member->names, name);
    if (holder >= 0)
        return ist_fail(IST_INVALID_ARGUMENT, "%s[%" PRId64 "]: item %" PRId64 " is named '%.200s' already",
                        member->title, index, holder, name);
    const char *earlier = isti_names_at(&member->names, index);
    if (earlier)
        return ist_fail(IST_INVALID_ARGUMENT, "%s[%" PRId64 "] is named '%.200s', so it cannot be '%.200s'",
                        member->title, index, earlier, name);
    return isti_names_add(&member->names, index, name);
}

ist_status ist_params_builder_set_name(ist_params_builder *collection, int64_t index, const char *name) {
    ISTI_REQUIRE(collection);
    return keep(collection, set_name(collection, index, name));
}
