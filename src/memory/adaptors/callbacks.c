/* An upstream over a user's two functions. It adds alignment, stream order and the checks on a free. */
#include "memory/adaptors/callbacks.h"

#include "base/checked.h"
#include "base/failure.h"
#include "device/raw.h"
#include "memory/adaptors/books.h"
#include "memory/adaptors/names.h"

typedef struct source {
    isti_books books;
    ist_callbacks user;
    _Atomic uintptr_t address_bits; /* every bit that was set in an address so far */
    ist_resource_stats stats;       /* under the books' lock */
} source;

/* The device can touch all of its kinds of memory, and the host all but the first. */
static bool can_serve(ist_space actual, ist_space declared) {
    if (actual.kind == IST_MEMORY_DEVICE)
        return declared.kind == IST_MEMORY_DEVICE && declared.device == actual.device;
    return actual.kind != IST_MEMORY_HOST || declared.kind == IST_MEMORY_HOST;
}

static void give_back(const source *s, const isti_entry *entry) {
    s->user.deallocate(s->user.context, entry->memory, entry->memory_bytes);
}

static ist_status ask(source *s, size_t bytes, isti_entry *entry) {
    const char *name = s->books.self->name;
    entry->memory_bytes = bytes;
    entry->memory = s->user.allocate(s->user.context, bytes);
    if (!entry->memory)
        return ist_fail(IST_OUT_OF_MEMORY, "%s: the callback has no room for %zu bytes", name, bytes);
    s->address_bits |= (uintptr_t)entry->memory;
    ist_space actual = ist_space_of(entry->memory), declared = s->user.space;
    if (can_serve(actual, declared))
        return IST_OK;
    give_back(s, entry);
    return ist_fail(IST_INVALID_ARGUMENT, "%s: the callback gave %s memory of %s, not %s memory of %s", name,
                    isti_memory_kind_name(actual.kind), ist_device_name(actual.device),
                    isti_memory_kind_name(declared.kind), ist_device_name(declared.device));
}

/* It asks for room to spare only once the callback has shown that it does not keep such an alignment. */
static ist_status obtain(source *s, size_t alignment, isti_entry *entry) {
    if ((s->address_bits & (alignment - 1)) == 0) {
        IST_TRY(ask(s, entry->bytes, entry));
        if ((uintptr_t)entry->memory % alignment == 0)
            return IST_OK;
        give_back(s, entry);
    }
    return ask(s, entry->bytes + alignment - 1, entry);
}

static void count(source *s, const isti_entry *entry, bool is_live) {
    isti_lock_acquire(&s->books.lock);
    s->stats.live_blocks += is_live ? 1 : UINT64_MAX;
    s->stats.live_bytes += is_live ? entry->bytes : -entry->bytes;
    s->stats.reserved_bytes += is_live ? entry->memory_bytes : -entry->memory_bytes;
    s->stats.peak_reserved_bytes = isti_max(s->stats.peak_reserved_bytes, s->stats.reserved_bytes);
    isti_lock_release(&s->books.lock);
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    (void)stream;
    source *s = state;
    isti_entry entry = {bytes};
    IST_TRY(obtain(s, alignment, &entry));
    void *block = (char *)entry.memory + (-(uintptr_t)entry.memory & (alignment - 1));
    ist_status status = isti_books_enter(&s->books, block, entry);
    if (status != IST_OK) {
        give_back(s, &entry);
        return status;
    }
    count(s, &entry, true);
    *out = block;
    return IST_OK;
}

static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    source *s = state;
    isti_entry entry;
    IST_TRY(isti_books_strike(&s->books, block, bytes, &entry));
    count(s, &entry, false);
    ist_stream_wait(stream);
    give_back(s, &entry);
    return IST_OK;
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    source *s = state;
    isti_lock_acquire(&s->books.lock);
    *stats = s->stats;
    isti_lock_release(&s->books.lock);
    return IST_OK;
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_size = isti_books_block_size,
    .measure = measure,
    .check_release = isti_books_check_release,
    .destroy = isti_books_destroy,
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
    source s = {.user = *callbacks};
    IST_TRY(isti_callbacks_normalize(&s.user));
    isti_name name = isti_name_of(&(isti_definition){ISTI_NAME_CALLBACKS, .callbacks = s.user});
    const char *written = name.text;
    return isti_books_create((isti_recipe){&isti_callbacks_form, &written, &table, &s, s.user.space},
                             sizeof s, out);
}
