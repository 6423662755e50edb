#include <isthmus/auxiliary.h>
#include <isthmus/type.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/names.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct ist_aux_registry {
    _Atomic size_t owners; /* its creator, and each set of states */
    isti_names labels;
    ist_aux_entry *entries; /* whose labels are those above */
    size_t capacity;
    int32_t count;
};

struct ist_aux_states {
    ist_aux_registry *registry;
    ist_aux_parts parts[]; /* one for each entry */
};

static ist_status check_object(const char *label, const ist_aux_object *object) {
    if (object->address && (!object->type_name || !*object->type_name))
        return ist_fail(IST_INVALID_ARGUMENT, "aux '%.200s': the type_name of its object is null or empty",
                        label);
    return IST_OK;
}

static void release_object(const ist_aux_object *object) {
    if (object->address && object->release)
        object->release(object->address);
}

/* The registry */

ist_status ist_aux_registry_create(ist_aux_registry **out) {
    ISTI_REQUIRE(out);
    *out = isti_new(1, sizeof **out, "an aux registry");
    if (!*out)
        return IST_OUT_OF_MEMORY;
    atomic_init(&(*out)->owners, 1);
    return IST_OK;
}

void ist_aux_registry_release(ist_aux_registry *registry) {
    if (!registry || atomic_fetch_sub(&registry->owners, 1) > 1)
        return;
    for (int32_t k = registry->count; k--;) {
        release_object(&registry->entries[k].object);
        ist_params_release(registry->entries[k].params);
    }
    isti_names_destroy(&registry->labels);
    free(registry->entries);
    free(registry);
}

static ist_status check_may_attach(const ist_aux_registry *registry, const char *label) {
    if (!label || !*label)
        return ist_fail(IST_INVALID_ARGUMENT, "the label of an aux entry is null or empty");
    if (isti_names_find(&registry->labels, label) >= 0)
        return ist_fail(IST_INVALID_ARGUMENT, "aux '%.200s' is attached already", label);
    if (atomic_load(&registry->owners) > 1)
        return ist_fail(IST_INVALID_ARGUMENT, "aux '%.200s' cannot be attached while a set of states exists",
                        label);
    if (registry->count == INT32_MAX)
        return ist_fail(IST_OVER_LIMIT, "aux '%.200s': a registry has at most %d entries", label, INT32_MAX);
    return IST_OK;
}

ist_status ist_aux_attach(ist_aux_registry *registry, const ist_aux_entry *entry, ist_aux_id *out) {
    ISTI_REQUIRE(registry);
    ISTI_REQUIRE(entry);
    IST_TRY(ISTI_CHECK_RESERVED(entry, ist_aux_entry));
    IST_TRY(check_may_attach(registry, entry->label));
    IST_TRY(check_object(entry->label, &entry->object));
    int32_t index = registry->count;
    ist_aux_entry *entries =
        isti_grow(registry->entries, (size_t)index + 1, sizeof *entries, "aux entries", &registry->capacity);
    if (!entries)
        return IST_OUT_OF_MEMORY;
    registry->entries = entries;
    IST_TRY(isti_names_add(&registry->labels, index, entry->label));
    entries[index] = *entry;
    entries[index].label = isti_names_at(&registry->labels, index);
    ist_params_retain(entry->params);
    registry->count++;
    if (out)
        out->index = index;
    return IST_OK;
}

int32_t ist_aux_count(const ist_aux_registry *registry) {
    return registry->count;
}

ist_status ist_aux_find(const ist_aux_registry *registry, const char *label, ist_aux_id *out) {
    ISTI_REQUIRE(registry);
    ISTI_REQUIRE(label);
    ISTI_REQUIRE(out);
    out->index = (int32_t)isti_names_find(&registry->labels, label);
    return out->index < 0 ? ist_fail(IST_INVALID_ARGUMENT, "no aux is attached as '%.200s'", label) : IST_OK;
}

const char *ist_aux_label(const ist_aux_registry *registry, ist_aux_id id) {
    return isti_names_at(&registry->labels, id.index);
}

/* Sets of states */

static ist_status make_parts(const ist_aux_entry *entry, uint64_t slot_count, ist_resource *resource,
                             ist_stream *stream, ist_aux_parts *out) {
    ist_status status = entry->make ? entry->make(entry, slot_count, resource, stream, out) : IST_OK;
    if (status == IST_OK)
        status = ISTI_CHECK_RESERVED(out, ist_aux_parts);
    if (status != IST_OK)
        return ist_fail(status, "aux '%.200s': %s", entry->label, ist_last_error());
    return check_object(entry->label, &out->object);
}

ist_status ist_aux_states_create(ist_aux_registry *registry, uint64_t slot_count, ist_resource *resource,
                                 ist_stream *stream, ist_aux_states **out) {
    ISTI_REQUIRE(registry);
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(out);
    ist_aux_states *set =
        isti_new(1, sizeof *set + (size_t)registry->count * sizeof(ist_aux_parts), "aux states");
    if (!set)
        return IST_OUT_OF_MEMORY;
    atomic_fetch_add(&registry->owners, 1);
    set->registry = registry;
    ist_status status = IST_OK;
    for (int32_t k = 0; status == IST_OK && k < registry->count; k++)
        status = make_parts(&registry->entries[k], slot_count, resource, stream, &set->parts[k]);
    if (status != IST_OK) {
        isti_failure failure = {0}; /* an object's release may leave a message of its own */
        isti_failure_keep(&failure, status);
        ist_aux_states_release(set);
        return isti_failure_raise(&failure);
    }
    *out = set;
    return IST_OK;
}

void ist_aux_states_release(ist_aux_states *states) {
    if (!states)
        return;
    for (int32_t k = states->registry->count; k--;) {
        release_object(&states->parts[k].object);
        ist_state_release(states->parts[k].state);
    }
    ist_aux_registry_release(states->registry);
    free(states);
}

/* Recovery */

static ist_status check_id(const ist_aux_registry *registry, ist_aux_id id) {
    if (id.index < 0 || id.index >= registry->count)
        return ist_fail(IST_INVALID_ARGUMENT, "the aux registry has %d entries, so none at %d",
                        registry->count, id.index);
    return IST_OK;
}

static ist_status refuse_absent(const char *label, const char *part) {
    return ist_fail(IST_INVALID_ARGUMENT, "aux '%.200s' has no %s", label, part);
}

/* `held` is null if the entry has no such part. */
static ist_status check_view(const char *label, const char *part, const ist_type *held,
                             const ist_type *view) {
    if (!held)
        return refuse_absent(label, part);
    ist_status status = view ? ist_type_check_equal(view, held) : IST_OK;
    return status == IST_OK ? IST_OK
                            : ist_fail(status, "the %s of aux '%.200s': %s", part, label, ist_last_error());
}

static ist_status give_object(const char *label, const char *part, const ist_aux_object *held,
                              const char *type_name, void **out) {
    if (!held->address)
        return refuse_absent(label, part);
    if (type_name && strcmp(type_name, held->type_name) != 0)
        return ist_fail(IST_INVALID_ARGUMENT, "the %s of aux '%.200s': expected %.200s, not %.200s", part,
                        label, type_name, held->type_name);
    *out = held->address;
    return IST_OK;
}

ist_status ist_aux_params(const ist_aux_registry *registry, ist_aux_id id, const ist_type *view,
                          ist_params **out) {
    ISTI_REQUIRE(registry);
    ISTI_REQUIRE(out);
    IST_TRY(check_id(registry, id));
    *out = registry->entries[id.index].params;
    return check_view(ist_aux_label(registry, id), "params", *out ? ist_params_type(*out) : NULL, view);
}

ist_status ist_aux_entry_object(const ist_aux_registry *registry, ist_aux_id id, const char *type_name,
                                void **out) {
    ISTI_REQUIRE(registry);
    ISTI_REQUIRE(out);
    IST_TRY(check_id(registry, id));
    return give_object(ist_aux_label(registry, id), "entry object", &registry->entries[id.index].object,
                       type_name, out);
}

ist_status ist_aux_state(const ist_aux_states *states, ist_aux_id id, const ist_type *view, ist_state **out) {
    ISTI_REQUIRE(states);
    ISTI_REQUIRE(out);
    IST_TRY(check_id(states->registry, id));
    *out = states->parts[id.index].state;
    return check_view(ist_aux_label(states->registry, id), "state", *out ? ist_state_type(*out) : NULL, view);
}

ist_status ist_aux_state_object(const ist_aux_states *states, ist_aux_id id, const char *type_name,
                                void **out) {
    ISTI_REQUIRE(states);
    ISTI_REQUIRE(out);
    IST_TRY(check_id(states->registry, id));
    return give_object(ist_aux_label(states->registry, id), "state object", &states->parts[id.index].object,
                       type_name, out);
}
