/* Proves that every id and range in params selects items that exist. */
#include "base/failure.h"
#include "data/params_members.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdio.h>

#define REMEMBERED_TARGETS 16

/* What ids of one type select from, as seen from one member. */
typedef struct target {
    const ist_type *index;
    const isti_member *collection; /* null if the params have none */
    const isti_member *rival;      /* one that is as near but of another length, if there is any */
} target;

/* The group's own collections come first, then those nested in it; then the same for each enclosing group. */
static target find_target(const isti_member *from, const ist_type *index, bool needs_own_index) {
    for (const isti_member *group = from->parent; group; group = group->parent) {
        target found = {index};
        for (const isti_member *each = group + 1; each < group + group->extent; each++) {
            if (each->index != index || (needs_own_index && each->field->index))
                continue;
            if (each->parent == group)
                return (target){index, each};
            if (!found.collection)
                found.collection = each;
            else if (each->count != found.collection->count)
                found.rival = each;
        }
        if (found.collection)
            return found;
    }
    return (target){index};
}

/* Lengths */

static ist_status check_same_length(const isti_member *a, target t) {
    const isti_member *b = t.collection;
    if (!b || t.rival || a->count == b->count)
        return IST_OK;
    return ist_fail(IST_BAD_DATA,
                    "%s has %" PRIu64 " items and %s has %" PRIu64
                    ", but %s selects from both; make them equally long, or give one another index",
                    a->title, a->count, b->path, b->count, a->index->name);
}

static ist_status check_length(const isti_member *collection) {
    IST_TRY(check_same_length(collection, find_target(collection, collection->index, false)));
    if (!collection->field->index)
        return IST_OK;
    /* It has an item for each record of another collection, which may lie in another group. */
    return check_same_length(collection, find_target(collection, collection->index, true));
}

/* Ids and ranges */

/* One step on the way from an item to a value within it. */
typedef struct step {
    const ist_field *field;
    size_t position; /* among the field's values */
} step;

typedef struct walk {
    const isti_member *member;
    uint64_t item;
    step steps[IST_TYPE_MAX_DEPTH];
    size_t depth;
    target targets[REMEMBERED_TARGETS];
    size_t target_count;
} walk;

/* Puts the place, such as "matter.materials[0].parts", before the latest message. */
static ist_status blame(const walk *w) {
    char cause[ISTI_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", ist_last_error());
    ist_fail(IST_BAD_DATA, "%s", w->member->title);
    if (w->member->kind == ISTI_MEMBER_COLLECTION)
        ist_fail(IST_BAD_DATA, "%s[%" PRIu64 "]", ist_last_error(), w->item);
    for (const step *each = w->steps; each < w->steps + w->depth; each++) {
        const uint32_t *shape = each->field->shape;
        size_t stride = isti_field_length(each->field);
        ist_fail(IST_BAD_DATA, "%s.%s", ist_last_error(), each->field->name);
        for (int k = 0; k < IST_FIELD_MAX_RANK && shape[k]; k++) {
            stride /= shape[k];
            ist_fail(IST_BAD_DATA, "%s[%zu]", ist_last_error(), each->position / stride % shape[k]);
        }
    }
    return ist_fail(IST_BAD_DATA, "%s %s", ist_last_error(), cause);
}

static const target *target_of(walk *w, const ist_type *index) {
    for (size_t k = 0; k < w->target_count; k++)
        if (w->targets[k].index == index)
            return &w->targets[k];
    w->target_count += w->target_count < REMEMBERED_TARGETS;
    target *last = &w->targets[w->target_count - 1];
    *last = find_target(w->member, index, false);
    return last;
}

/* Checks a value that `verb`s `shown`, and so needs `least_count` items. */
static ist_status check_reach(const target *t, const char *verb, int64_t shown, uint64_t least_count) {
    if (!t->collection || least_count == 0)
        return IST_OK;
    if (t->rival)
        return ist_fail(IST_BAD_DATA,
                        "may select from %s or from %s, which differ in length; give one another index",
                        t->collection->path, t->rival->path);
    if (least_count > t->collection->count)
        return ist_fail(IST_BAD_DATA, "%s %" PRId64 ", past %s, which has %" PRIu64 " item%s", verb, shown,
                        t->collection->path, t->collection->count, t->collection->count == 1 ? "" : "s");
    return IST_OK;
}

static ist_status check_id(walk *w, const ist_type *type, const char *id) {
    int64_t index = isti_id_read(type, id);
    if (index < -1)
        return ist_fail(IST_BAD_DATA, "is %" PRId64 ", which is neither an index nor null", index);
    return check_reach(target_of(w, type), "is", index, (uint64_t)index + 1);
}

static ist_status check_range(walk *w, const ist_type *id, const char *range) {
    int64_t begin = isti_id_read(id, range), end = isti_id_read(id, range + id->bytes);
    if (begin < 0 || end < begin)
        return ist_fail(IST_BAD_DATA, "begins at %" PRId64 " and ends at %" PRId64 ", which is no range",
                        begin, end);
    return check_reach(target_of(w, id), "ends at", end, (uint64_t)end);
}

static bool has_links(const ist_type *type) {
    const isti_type_traits *traits = isti_type_traits_of(type);
    return traits->has_ids || traits->has_ranges;
}

/* After a failure the walk stays where it was. */
static ist_status check_value(walk *w, const ist_type *type, const char *value) {
    if (type->kind == IST_TYPE_ID)
        return check_id(w, type, value);
    if (type->kind == IST_TYPE_RANGE)
        return check_range(w, type->index, value);
    step *here = &w->steps[w->depth++];
    for (const ist_field *field = type->fields; field < type->fields + type->field_count; field++) {
        size_t length = has_links(field->type) ? isti_field_length(field) : 0;
        for (*here = (step){field}; here->position < length; here->position++)
            IST_TRY(check_value(w, field->type, value + field->offset + here->position * field->type->bytes));
    }
    w->depth--;
    return IST_OK;
}

static ist_status check_items(const isti_member *member) {
    for (walk w = {member}; w.item < member->count; w.item++)
        if (check_value(&w, member->type, member->items + w.item * member->type->bytes) != IST_OK)
            return blame(&w);
    return IST_OK;
}

ist_status isti_members_check(const isti_member *whole) {
    for (const isti_member *each = whole; each < whole + whole->extent; each++)
        if (each->kind == ISTI_MEMBER_COLLECTION)
            IST_TRY(check_length(each));
    for (const isti_member *each = whole; each < whole + whole->extent; each++)
        if (each->kind != ISTI_MEMBER_GROUP && has_links(each->type))
            IST_TRY(check_items(each));
    return IST_OK;
}
