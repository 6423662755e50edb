#include "memory/adaptors/names.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/failure.h"
#include "memory/adaptors/callbacks.h"
#include "memory/lock.h"
#include "memory/pool/buffer.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    CHOICES_BYTES = 400
};

static const struct {
    const char *noun, *definer;
    const char *opening; /* of a form that takes such a name as its last option */
} kinds[] = {
    [ISTI_NAME_HOOK] = {"a hook", "ist_spec_define_hook", "retry(SPEC, hook="},
    [ISTI_NAME_PREDICATE] = {"a predicate", "ist_spec_define_predicate", "route(SPEC, SPEC, if="},
    [ISTI_NAME_CALLBACKS] = {"a pair of callbacks", "ist_spec_define_callbacks", "callbacks(name="},
    [ISTI_NAME_BUFFER] = {"a buffer", "ist_spec_define_buffer", "buffer(name="},
    [ISTI_NAME_RESOURCE] = {"a resource", "ist_spec_define_resource"},
    [ISTI_NAME_FACTORY] = {"a factory", "ist_spec_define_factory"},
};

typedef struct entry {
    struct entry *next;
    isti_name name;
    isti_definition definition;
} entry;

static struct {
    pthread_once_t once;
    isti_lock lock;
    entry *oldest;
} all = {.once = PTHREAD_ONCE_INIT};

static void set_up(void) {
    isti_lock_init(&all.lock, true);
}

static void lock(void) {
    pthread_once(&all.once, set_up);
    isti_lock_acquire(&all.lock);
}

static void unlock(void) {
    isti_lock_release(&all.lock);
}

/* The link to the name's entry, or the null one at the end. It needs the lock. */
static entry **link_of(const char *name, size_t length) {
    entry **link = &all.oldest;
    while (*link && (strlen((*link)->name.text) != length || memcmp((*link)->name.text, name, length) != 0))
        link = &(*link)->next;
    return link;
}

/* What may be a name */

static bool is_well_formed(const char *name) {
    size_t length = 0;
    while (isti_is_letter(name[length]) || (length && (isti_is_digit(name[length]) || name[length] == '_')))
        length++;
    return length != 0 && length <= IST_SPEC_MAX_NAME_BYTES && !name[length];
}

/* Asking for a device would start its driver. Back ends that this build lacks keep their names too. */
static bool is_built_in(const char *name) {
    static const char *const devices[] = {"auto", "device", "cpu", "emu", "cuda", "hip", "opencl"};
    for (size_t i = 0; i < ISTI_LENGTH(devices); i++)
        if (strcmp(name, devices[i]) == 0)
            return true;
    for (size_t i = 0; isti_form_at(i); i++)
        if (strcmp(name, isti_form_at(i)->name) == 0)
            return true;
    return false;
}

bool isti_name_is_allowed(const char *name) {
    return is_well_formed(name) && !is_built_in(name);
}

static ist_status check_name(const char *name) {
    if (!is_well_formed(name))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "'%.100s' cannot be a name in a spec: that is a letter followed by letters, digits "
                        "and underscores, at most %d in all",
                        name, IST_SPEC_MAX_NAME_BYTES);
    if (is_built_in(name))
        return ist_fail(IST_INVALID_ARGUMENT, "'%s' cannot be a name in a spec: it means a form or a device",
                        name);
    return IST_OK;
}

/* Defining */

static ist_status refuse_second_use(const char *name, isti_name_kind first) {
    return ist_fail(IST_INVALID_ARGUMENT, "'%s' is already the name of %s", name, kinds[first].noun);
}

static ist_status define(const char *name, const isti_definition *definition) {
    IST_TRY(check_name(name));
    entry *added = isti_new(1, sizeof *added, "a name");
    if (!added)
        return IST_OUT_OF_MEMORY;
    added->definition = *definition;
    snprintf(added->name.text, sizeof added->name.text, "%s", name);
    lock();
    entry **link = link_of(name, strlen(name));
    isti_name_kind rival = *link ? (*link)->definition.kind : ISTI_NAME_NONE;
    if (!rival) {
        *link = added;
        ist_resource_retain(definition->resource);
    }
    unlock();
    if (!rival)
        return IST_OK;
    free(added);
    return refuse_second_use(name, rival);
}

ist_status ist_spec_define_hook(const char *name, ist_retry_hook *hook, void *context) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(hook);
    return define(name, &(isti_definition){ISTI_NAME_HOOK, .hook = hook, .context = context});
}

ist_status ist_spec_define_predicate(const char *name, ist_route_predicate *predicate, void *context) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(predicate);
    return define(name, &(isti_definition){ISTI_NAME_PREDICATE, .predicate = predicate, .context = context});
}

ist_status ist_spec_define_callbacks(const char *name, const ist_callbacks *callbacks) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(callbacks);
    isti_definition definition = {ISTI_NAME_CALLBACKS, .callbacks = *callbacks};
    IST_TRY(isti_callbacks_normalize(&definition.callbacks));
    return define(name, &definition);
}

/* A name that is taken is refused before the memory is touched, since it may be that name's buffer. */
ist_status ist_spec_define_buffer(const char *name, void *start, size_t bytes) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(start);
    IST_TRY(check_name(name));
    isti_definition rival = isti_name_look_up(name, strlen(name)), definition = {ISTI_NAME_BUFFER};
    ist_resource_release(rival.resource);
    if (rival.kind)
        return refuse_second_use(name, rival.kind);
    IST_TRY(isti_buffer_create(start, bytes, name, &definition.resource));
    ist_status status = define(name, &definition);
    ist_resource_release(definition.resource);
    return status;
}

ist_status ist_spec_define_resource(const char *name, ist_resource *resource) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(resource);
    return define(name, &(isti_definition){ISTI_NAME_RESOURCE, .resource = resource});
}

ist_status ist_spec_define_factory(const char *name, ist_resource_factory *factory, void *context) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(factory);
    return define(name, &(isti_definition){ISTI_NAME_FACTORY, .factory = factory, .context = context});
}

ist_status ist_spec_undefine(const char *name) {
    ISTI_REQUIRE(name);
    lock();
    entry **link = link_of(name, strlen(name)), *removed = *link;
    if (removed)
        *link = removed->next;
    unlock();
    if (!removed)
        return ist_fail(IST_INVALID_ARGUMENT, "the name '%.100s' is not defined", name);
    ist_resource_release(removed->definition.resource);
    free(removed);
    return IST_OK;
}

/* Finding */

isti_definition isti_name_look_up(const char *name, size_t length) {
    lock();
    const entry *found = *link_of(name, length);
    isti_definition definition = found ? found->definition : (isti_definition){0};
    ist_resource_retain(definition.resource);
    unlock();
    return definition;
}

void isti_names_append(isti_name_kind kind, char *text, size_t capacity) {
    static const char more[] = ", ...";
    size_t length = strlen(text);
    lock();
    for (const entry *each = all.oldest; each; each = each->next) {
        if (each->definition.kind != kind)
            continue;
        if (length + strlen(", ") + strlen(each->name.text) + sizeof more > capacity) {
            snprintf(text + length, capacity - length, "%s", more);
            break;
        }
        length += (size_t)snprintf(text + length, capacity - length, ", %s", each->name.text);
    }
    unlock();
}

ist_status isti_name_find(const char *name, isti_name_kind kind, isti_definition *out) {
    const char *noun = kinds[kind].noun, *definer = kinds[kind].definer;
    *out = isti_name_look_up(name, strlen(name));
    if (out->kind == kind)
        return IST_OK;
    ist_resource_release(out->resource);
    if (strcmp(name, ISTI_UNNAMED) == 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "this resource was made in C from %s that had no name; %s gives one", noun, definer);
    char choices[CHOICES_BYTES] = "";
    isti_names_append(kind, choices, sizeof choices);
    if (!*choices)
        return ist_fail(IST_INVALID_ARGUMENT, "expected the name of %s, but %s has given none", noun,
                        definer);
    return ist_fail(IST_INVALID_ARGUMENT, "expected the name of %s:%s", noun, choices + strlen(","));
}

ist_status isti_name_refuse_as_resource(const char *name, size_t length, isti_name_kind kind) {
    return ist_fail(IST_INVALID_ARGUMENT, "'%.*s' is the name of %s, which is written as in %s%.*s)",
                    (int)length, name, kinds[kind].noun, kinds[kind].opening, (int)length, name);
}

static bool are_alike(const isti_definition *a, const isti_definition *b) {
    const ist_callbacks *x = &a->callbacks, *y = &b->callbacks;
    return a->kind == b->kind && a->hook == b->hook && a->predicate == b->predicate &&
           a->context == b->context && x->allocate == y->allocate && x->deallocate == y->deallocate &&
           x->context == y->context && x->space.device == y->space.device && x->space.kind == y->space.kind;
}

isti_name isti_name_of(const isti_definition *wanted) {
    lock();
    const entry *found = all.oldest;
    while (found && !are_alike(&found->definition, wanted))
        found = found->next;
    isti_name name = found ? found->name : (isti_name){ISTI_UNNAMED};
    unlock();
    return name;
}

/* The form of a buffer, which only looks one up */

static ist_status find_buffer(const isti_arguments *given, ist_resource **out) {
    const char *name = *(const char *const *)given->options;
    isti_definition found;
    if (!name)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "buffer needs the option name, which ist_spec_define_buffer gives to your memory");
    IST_TRY(isti_name_find(name, ISTI_NAME_BUFFER, &found));
    *out = found.resource;
    return IST_OK;
}

const isti_form isti_buffer_form = {
    "buffer",
    .build = find_buffer,
    .options = {{"name", ISTI_OPTION_TEXT, 0, .names = ISTI_NAME_BUFFER}},
};
