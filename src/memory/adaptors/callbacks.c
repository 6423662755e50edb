/* An upstream over a user's two functions. It adds alignment, stream order and the checks on a free. */
#include "memory/adaptors/callbacks.h"

#include "base/checked.h"
#include "base/failure.h"
#include "device/raw.h"
#include "memory/adaptors/names.h"
#include "memory/upstream_blocks.h"

#include <stdlib.h>

typedef struct source {
    isti_upstream_blocks blocks;
    ist_callbacks user;
    _Atomic uintptr_t address_bits; /* every bit that was set in an address so far */
} source;

/* The device can touch all of its kinds of memory, and the host all but the first. */
static bool can_serve(ist_space actual, ist_space declared) {
    if (actual.kind == IST_MEMORY_DEVICE)
        return declared.kind == IST_MEMORY_DEVICE && declared.device == actual.device;
    return actual.kind != IST_MEMORY_HOST || declared.kind == IST_MEMORY_HOST;
}

static void give_back(const source *s, const isti_allocation *record) {
    s->user.deallocate(s->user.context, record->raw, record->raw_bytes);
}

static void discard(void *state, isti_allocation *record) {
    give_back(state, record);
    free(record);
}

static ist_status ask(source *s, size_t bytes, isti_allocation *record) {
    const char *name = s->blocks.self->name;
    record->raw_bytes = bytes;
    record->raw = s->user.allocate(s->user.context, bytes);
    if (!record->raw)
        return ist_fail(IST_OUT_OF_MEMORY, "%s: the callback has no room for %zu bytes", name, bytes);
    s->address_bits |= (uintptr_t)record->raw;
    ist_space actual = ist_space_of(record->raw), declared = s->user.space;
    if (can_serve(actual, declared))
        return IST_OK;
    give_back(s, record);
    return ist_fail(IST_INVALID_ARGUMENT, "%s: the callback gave %s memory of %s, not %s memory of %s", name,
                    isti_memory_kind_name(actual.kind), ist_device_name(actual.device),
                    isti_memory_kind_name(declared.kind), ist_device_name(declared.device));
}

/* It asks for room to spare only once the callback has shown that it does not keep such an alignment. */
static ist_status obtain(source *s, size_t alignment, isti_allocation *record) {
    if ((s->address_bits & (alignment - 1)) == 0) {
        IST_TRY(ask(s, record->requested_bytes, record));
        if ((uintptr_t)record->raw % alignment == 0)
            return IST_OK;
        give_back(s, record);
    }
    return ask(s, record->requested_bytes + alignment - 1, record);
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    (void)stream;
    source *s = state;
    isti_upstream_blocks_discard_postponed(&s->blocks);
    isti_allocation *record = isti_allocation_new(bytes, alignment, alignment);
    if (!record)
        return IST_OUT_OF_MEMORY;
    ist_status status = obtain(s, alignment, record);
    if (status != IST_OK) {
        free(record);
        return status;
    }
    status = isti_upstream_blocks_add(&s->blocks, record, alignment, out);
    if (status != IST_OK)
        discard(s, record);
    return status;
}

static void destroy(void *state) {
    source *s = state;
    isti_upstream_blocks_discard_postponed(&s->blocks);
    isti_upstream_blocks_destroy(&s->blocks);
    free(s);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = isti_upstream_blocks_deallocate,
    .block_bytes = isti_upstream_blocks_bytes,
    .trim = isti_upstream_blocks_trim,
    .measure = isti_upstream_blocks_measure,
    .check_release = isti_upstream_blocks_check_release,
    .destroy = destroy,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    isti_definition found;
    IST_TRY(isti_name_find(*(const char *const *)given->options, ISTI_NAME_CALLBACKS, &found));
    return ist_callbacks_create(&found.callbacks, out);
}

const isti_form isti_callbacks_form = {
    "callbacks",
    .build = build,
    .options = {{"name", ISTI_OPTION_TEXT, .is_required = true, .names = ISTI_NAME_CALLBACKS}},
};

ist_status isti_callbacks_normalize(ist_callbacks *callbacks) {
    if (!callbacks->allocate || !callbacks->deallocate)
        return ist_fail(IST_INVALID_ARGUMENT, "ist_callbacks: '%s' is null",
                        callbacks->allocate ? "deallocate" : "allocate");
    IST_TRY(ISTI_CHECK_RESERVED(callbacks, ist_callbacks));
    if (!callbacks->space.device && callbacks->space.kind == IST_MEMORY_HOST)
        callbacks->space.device = ist_device_cpu();
    return isti_space_normalize(&callbacks->space);
}

ist_status ist_callbacks_create(const ist_callbacks *callbacks, ist_resource **out) {
    ISTI_REQUIRE(callbacks);
    ISTI_REQUIRE(out);
    ist_callbacks user = *callbacks;
    IST_TRY(isti_callbacks_normalize(&user));
    source *s = isti_new(1, sizeof *s, "a resource");
    if (!s)
        return IST_OUT_OF_MEMORY;
    s->user = user;
    s->blocks.discard = discard;
    isti_name name = isti_name_of(&(isti_definition){ISTI_NAME_CALLBACKS, .callbacks = user});
    const char *written = name.text;
    ist_status status = isti_resource_create(
        &(isti_recipe){&isti_callbacks_form, &written, &table, s, user.space}, &s->blocks.self);
    if (status != IST_OK) {
        free(s);
        return status;
    }
    isti_lock_init(&s->blocks.lock, user.space.kind == IST_MEMORY_HOST);
    *out = s->blocks.self;
    return IST_OK;
}
