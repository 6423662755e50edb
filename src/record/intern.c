/* The library's copies of descriptors. There is one for each distinct type, and none is ever freed. A type is
 * interned after those that it refers to, so hashing and comparing it never recurses. */
#include "base/checked.h"
#include "base/failure.h"
#include "record/type.h"

#include <stdlib.h>
#include <string.h>

#define BUCKETS 1024

/* Never changes once it is listed. Its names follow its fields. */
typedef struct interned {
    isti_type_draft checked;
    const ist_type *self;
    struct interned *next;
    ist_field fields[];
} interned;

/* Lists that grow at the head by compare-and-swap. With no lock, a fork cannot catch one half changed. */
static interned *buckets[BUCKETS];

const isti_type_traits *isti_type_traits_of(const ist_type *type) {
    return &((const isti_type_draft *)type)->traits;
}

static uint64_t hash_with(uint64_t hash, const char *name, const ist_type *part) {
    for (hash += (uintptr_t)part / sizeof(ist_type); *name; name++)
        hash = hash * 31 + (uint8_t)*name;
    return hash;
}

/* Types that come from files often share a name, so the fields count too. */
static interned **bucket_of(const interned *copy) {
    const ist_type *type = &copy->checked.type;
    uint64_t hash = hash_with(type->bytes, type->name, type->item);
    for (uint32_t k = 0; k < type->field_count; k++)
        hash = hash_with(hash, copy->fields[k].name, copy->fields[k].type);
    return &buckets[hash % BUCKETS];
}

static bool is_same_field(const ist_field *a, const ist_field *b) {
    return a->type == b->type && a->offset == b->offset && a->role == b->role && a->index == b->index &&
           a->sent_offset == b->sent_offset && memcmp(a->shape, b->shape, sizeof a->shape) == 0 &&
           strcmp(a->name, b->name) == 0;
}

static bool is_same(const interned *first, const interned *second) {
    const ist_type *a = &first->checked.type, *b = &second->checked.type;
    bool same = a->kind == b->kind && a->scalar == b->scalar && a->bytes == b->bytes &&
                a->alignment == b->alignment && a->item == b->item && a->index == b->index &&
                a->field_count == b->field_count && a->is_read_only == b->is_read_only &&
                strcmp(a->name, b->name) == 0;
    for (uint32_t k = 0; same && k < a->field_count; k++)
        same = is_same_field(&first->fields[k], &second->fields[k]);
    return same;
}

static const char *keep_name(const char *name, char **room) {
    const char *kept = *room;
    *room = stpcpy(*room, name) + 1;
    return kept;
}

/* Copies a descriptor and its names. The copy still refers to the types that the descriptor does. */
static interned *copy_of(const ist_type *type) {
    size_t fields_bytes = type->field_count * sizeof(ist_field), names_bytes = strlen(type->name) + 1;
    for (uint32_t k = 0; k < type->field_count; k++)
        names_bytes += strlen(type->fields[k].name) + 1;
    interned *copy = isti_new(1, sizeof *copy + fields_bytes + names_bytes, "a type");
    if (!copy)
        return NULL;
    char *room = (char *)copy->fields + fields_bytes;
    copy->checked.type = *type;
    copy->checked.type.name = keep_name(type->name, &room);
    copy->checked.type.fields = type->field_count ? copy->fields : NULL;
    copy->checked.type.interned = &copy->self;
    copy->self = &copy->checked.type;
    for (uint32_t k = 0; k < type->field_count; k++) {
        copy->fields[k] = type->fields[k];
        copy->fields[k].name = keep_name(type->fields[k].name, &room);
    }
    return copy;
}

/* Takes the copy, and gives the listed type that equals it. */
static const ist_type *list(interned *copy) {
    interned **bucket = bucket_of(copy);
    copy->next = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    do {
        for (const interned *each = copy->next; each; each = each->next)
            if (is_same(each, copy)) {
                free(copy);
                return &each->checked.type;
            }
    } while (
        !__atomic_compare_exchange_n(bucket, &copy->next, copy, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    return &copy->checked.type;
}

static ist_status refuse_depth(const char *name) {
    return ist_fail(IST_OVER_LIMIT, "type '%.255s' nests more than %d deep, or holds itself",
                    name ? name : "", IST_TYPE_MAX_DEPTH);
}

static ist_status check_layout_and_depth(isti_type_draft *draft) {
    IST_TRY(isti_type_check_layout(&draft->type, &draft->traits));
    return draft->traits.depth > IST_TYPE_MAX_DEPTH ? refuse_depth(draft->type.name) : IST_OK;
}

ist_status isti_type_check_draft(isti_type_draft *draft) {
    IST_TRY(isti_type_check_parts(&draft->type));
    return check_layout_and_depth(draft);
}

static ist_status replace_by_interned(uint32_t depth, const ist_type **type);

static ist_status complete(interned *copy, uint32_t depth) {
    IST_TRY(replace_by_interned(depth + 1, &copy->checked.type.item));
    IST_TRY(replace_by_interned(depth + 1, &copy->checked.type.index));
    for (uint32_t k = 0; k < copy->checked.type.field_count; k++) {
        IST_TRY(replace_by_interned(depth + 1, &copy->fields[k].type));
        IST_TRY(replace_by_interned(depth + 1, &copy->fields[k].index));
    }
    return check_layout_and_depth(&copy->checked);
}

/* Leaves null as it is. `depth` only ends a cycle: it allows for the index of the innermost type. */
static ist_status replace_by_interned(uint32_t depth, const ist_type **type) {
    const ist_type *given = *type;
    if (!given || (given->interned && (*type = __atomic_load_n(given->interned, __ATOMIC_ACQUIRE))))
        return IST_OK;
    if (depth > IST_TYPE_MAX_DEPTH + 1)
        return refuse_depth(given->name);
    IST_TRY(isti_type_check_parts(given));
    interned *copy = copy_of(given);
    if (!copy)
        return IST_OUT_OF_MEMORY;
    ist_status status = complete(copy, depth);
    if (status != IST_OK) {
        free(copy);
        return status;
    }
    *type = list(copy);
    if (given->interned)
        __atomic_store_n(given->interned, *type, __ATOMIC_RELEASE);
    return IST_OK;
}

ist_status ist_type_intern(const ist_type *type, const ist_type **out) {
    ISTI_REQUIRE(type);
    ISTI_REQUIRE(out);
    *out = type;
    return replace_by_interned(1, out);
}
