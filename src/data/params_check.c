/* Proves that every id and range in params selects items that exist. */
#include "base/failure.h"
#include "data/params_members.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdio.h>

#define REMEMBERED_TARGETS 16

/* What ids of one type may select from, as seen from one member. Both are null if the params have nothing. */
typedef struct target {
    const ist_type *index;
    const isti_member *shortest, *longest;
} target;

static void consider(target *t, const isti_member *collection) {
    if (!t->shortest || collection->count < t->shortest->count)
        t->shortest = collection;
    if (!t->longest || collection->count > t->longest->count)
        t->longest = collection;
}

/* The group's own collections come first, then those nested in it; then the same for each enclosing group. */
static target find_target(const isti_member *from, const ist_type *index, bool needs_own_index) {
    for (const isti_member *group = from->parent; group; group = group->parent) {
        target own = {index}, nested = {index};
        for (const isti_member *each = group + 1; each < group + group->extent; each++)
            if (each->index == index && !(needs_own_index && each->field->index))
                consider(each->parent == group ? &own : &nested, each);
        if (own.shortest || nested.shortest)
            return own.shortest ? own : nested;
    }
    return (target){index};
}

/* Lengths */

static ist_status check_same_length(const isti_member *a, const isti_member *b) {
    if (a->count == b->count)
        return IST_OK;
    return ist_fail(IST_BAD_DATA,
                    "%s has %" PRIu64 " items and %s has %" PRIu64
                    ", but %s selects from both; make them equally long, or change the third entry of %s",
                    a->title, a->count, b->path, b->count, a->index->name, a->field->name);
}

/* A third entry promises an item for each value of its id. Without one, a collection has any length. */
static ist_status check_length(const isti_member *collection) {
    for (const isti_member *each = collection->parent + 1; each < collection; each += each->extent)
        if (each->index == collection->index && each->field->index)
            IST_TRY(check_same_length(collection, each));
    target records = find_target(collection, collection->index, true);
    if (!records.shortest || records.shortest->count != records.longest->count)
        return IST_OK;
    return check_same_length(collection, records.shortest);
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

/* Follows the message about an id that fits only some of the collections that it may select from. */
static ist_status advise(const target *t, const char *suffix) {
    const isti_member *longest = t->longest;
    const char *name = longest->field->name;
    ist_fail(IST_BAD_DATA,
             "%s; its type does not tell that from %s, which has %" PRIu64 ". If it is for the latter, ",
             ist_last_error(), longest->path, longest->count);
    if (longest->field == t->shortest->field || longest->field->index)
        return ist_fail(IST_BAD_DATA, "%sstore it in the group %s", ist_last_error(), longest->parent->title);
    return ist_fail(IST_BAD_DATA,
                    "%sdeclare IST_ID(%s), write that member as (..., %s, %s), and give this the type %s_%s",
                    ist_last_error(), name, name, name, name, suffix);
}

/* Checks an id that is `shown`, or a range that ends there. It must fit whichever collection it is used with.
 */
static ist_status check_reach(const target *t, bool is_range, int64_t shown) {
    uint64_t least_count = (uint64_t)shown + !is_range;
    if (!t->shortest || least_count <= t->shortest->count)
        return IST_OK;
    bool fits_some = least_count <= t->longest->count;
    const isti_member *passed = fits_some ? t->shortest : t->longest;
    ist_fail(IST_BAD_DATA, "%s %" PRId64 ", past %s, which has %" PRIu64 " item%s",
             is_range ? "ends at" : "is", shown, passed->path, passed->count, passed->count == 1 ? "" : "s");
    return fits_some ? advise(t, is_range ? "range" : "id") : IST_BAD_DATA;
}

static ist_status check_id(walk *w, const ist_type *type, const char *id) {
    int64_t index = isti_id_read(type, id);
    if (index < -1)
        return ist_fail(IST_BAD_DATA, "is %" PRId64 ", which is neither an index nor null", index);
    return check_reach(target_of(w, type), false, index);
}

static ist_status check_range(walk *w, const ist_type *id, const char *range) {
    int64_t begin = isti_id_read(id, range), end = isti_id_read(id, range + id->bytes);
    if (begin < 0 || end < begin)
        return ist_fail(IST_BAD_DATA, "begins at %" PRId64 " and ends at %" PRId64 ", which is no range",
                        begin, end);
    return check_reach(target_of(w, id), true, end);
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
        if (each->kind == ISTI_MEMBER_COLLECTION && each->field->index)
            IST_TRY(check_length(each));
    for (const isti_member *each = whole; each < whole + whole->extent; each++)
        if (each->kind != ISTI_MEMBER_GROUP && has_links(each->type))
            IST_TRY(check_items(each));
    return IST_OK;
}
