#include "data/params_members.h"

#include "base/checked.h"
#include "base/failure.h"
#include "kernel/ref.h"
#include "record/type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ids and ranges have no id of their own, and a range's `index` is the id that it is made of. */
static const ist_type *index_of(const ist_field *field) {
    if (field->index)
        return field->index;
    bool has_own = field->type->kind != IST_TYPE_ID && field->type->kind != IST_TYPE_RANGE;
    return has_own ? field->type->index : IST_TYPE(ist_item_id);
}

static const char *fault_of(const ist_type *group, const ist_field *field) {
    if (strchr(field->name, '.'))
        return "has a dot in its name";
    if (field->shape[0])
        return "is an array; put it in a record";
    if (field->role == IST_FIELD_VALUE)
        return isti_type_is_view(field->type) && field->type->kind != IST_TYPE_PARAMS
                   ? "is a view, but not of params"
                   : NULL;
    if (field->role != IST_FIELD_COLLECTION || isti_type_is_view(field->type))
        return "is no collection of values, no value and no group";
    if (isti_field_room(group, field) < sizeof(isti_span_view))
        return "has no room for a pointer and a count";
    return index_of(field) ? NULL : "has no index";
}

/* No padding is as wide as the alignment. A file could otherwise claim any size for a view. */
static ist_status check_filled(const ist_type *group) {
    size_t filled = 0;
    for (const ist_field *field = group->fields; field < group->fields + group->field_count; field++)
        filled += field->role == IST_FIELD_VALUE ? field->type->bytes : sizeof(isti_span_view);
    if (group->bytes <= filled + group->field_count * group->alignment)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "type '%s': its members fill %zu of its %zu bytes", group->name,
                    filled, group->bytes);
}

/* Adds the members of a group to `*count`. */
static ist_status check_group(const ist_type *group, size_t *count) {
    for (const ist_field *field = group->fields; field < group->fields + group->field_count; field++) {
        const char *fault = fault_of(group, field);
        if (fault)
            return ist_fail(IST_INVALID_ARGUMENT, "type '%s': field '%s' %s", group->name, field->name,
                            fault);
        if (++*count > IST_PARAMS_MAX_MEMBERS)
            return ist_fail(IST_OVER_LIMIT, "type '%s': params have at most %d members in all", group->name,
                            IST_PARAMS_MAX_MEMBERS);
        if (field->type->kind == IST_TYPE_PARAMS)
            IST_TRY(check_group(field->type, count));
    }
    return check_filled(group);
}

/* The whole group goes by the name that was declared, which lacks the view's suffix. */
static ist_status entitle(isti_member *member) {
    const isti_member *parent = member->parent;
    const char *name = parent ? member->field->name : member->type->name;
    size_t start = parent ? strlen(parent->title) + 1 : 0, bytes = start + strlen(name) + 1;
    member->title = isti_new(bytes, 1, "the name of a member");
    if (!member->title)
        return IST_OUT_OF_MEMORY;
    snprintf(member->title, bytes, "%s%s%s", parent ? parent->title : "", parent ? "." : "", name);
    char *suffix = strrchr(member->title, '_');
    if (!parent && suffix && strcmp(suffix, "_view") == 0)
        *suffix = '\0';
    member->path =
        member->title + (parent && parent->parent ? (size_t)(parent->path - parent->title) : start);
    return IST_OK;
}

/* Completes a member whose place and type are set, and lists those within it. */
static ist_status complete(isti_member *member) {
    member->extent = 1;
    IST_TRY(entitle(member));
    if (member->type->kind != IST_TYPE_PARAMS) {
        bool is_value = member->field->role == IST_FIELD_VALUE;
        member->kind = is_value ? ISTI_MEMBER_VALUE : ISTI_MEMBER_COLLECTION;
        return is_value ? IST_OK : isti_type_intern(index_of(member->field), &member->index);
    }
    ist_status status = IST_OK;
    for (uint32_t k = 0; status == IST_OK && k < member->type->field_count; k++) {
        const ist_field *field = &member->type->fields[k];
        isti_member *inner = member + member->extent;
        *inner = (isti_member){.field = field,
                               .type = field->type,
                               .view_offset = member->view_offset + field->offset,
                               .parent = member};
        status = complete(inner);
        member->extent += inner->extent;
    }
    return status;
}

ist_status isti_members_create(const ist_type *view, isti_member **out) {
    size_t count = 0;
    IST_TRY(isti_type_intern(view, &view));
    if (view->kind != IST_TYPE_PARAMS)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is no view of params", isti_title_of(view).text);
    IST_TRY(check_group(view, &count));
    isti_member *whole = isti_new(count + 1, sizeof *whole, "the members of params");
    if (!whole)
        return IST_OUT_OF_MEMORY;
    whole->type = view;
    ist_status status = complete(whole);
    if (status == IST_OK)
        *out = whole;
    else
        isti_members_destroy(whole);
    return status;
}

void isti_members_destroy(isti_member *whole) {
    for (size_t k = 0; whole && k < whole->extent; k++) {
        free(whole[k].title);
        isti_names_destroy(&whole[k].names);
    }
    free(whole);
}

ist_status isti_members_find(const isti_member *group, const char *path, const isti_member **out) {
    ISTI_REQUIRE(path);
    size_t start = strlen(group->title) + 1;
    for (const isti_member *each = group + 1; each < group + group->extent; each++)
        if (strcmp(each->title + start, path) == 0) {
            *out = each;
            return IST_OK;
        }
    return ist_fail(IST_INVALID_ARGUMENT, "%s has no member '%.200s'", group->title, path);
}

ist_status isti_member_check_kind(const isti_member *member, isti_member_kind kind) {
    static const char *const nouns[] = {"group", "collection", "value"};
    if (member->kind == kind)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "%s is a %s, not a %s", member->title, nouns[member->kind],
                    nouns[kind]);
}
