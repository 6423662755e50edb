/* The four upstreams that ask the back end for each block, in one space or another. */
#include "memory/upstream.h"

#include "base/checked.h"
#include "base/failure.h"
#include "device/range.h"
#include "device/raw.h"
#include "memory/upstream_blocks.h"

#include <stdlib.h>

/* There is one for each space and set of options, made on first use and never destroyed. So any two parts of
 * a program that ask for the same upstream can free each other's blocks. */
typedef struct upstream {
    isti_upstream_blocks blocks;
    struct upstream *next;
    ist_upstream_options options;
} upstream;

/* It only grows, at its head, so it needs no lock. */
static upstream *_Atomic upstreams;

/* A block of huge pages is a range of its own, in one piece. */
static ist_status map_huge_pages(ist_space space, isti_allocation *record) {
    record->raw_bytes = isti_align_up(record->raw_bytes, isti_range_granule(space, true));
    isti_range range = {.space = space, .huge_pages = true, .bytes = record->raw_bytes};
    IST_TRY(isti_raw_check_fits_host(space, range.bytes));
    IST_TRY(isti_range_reserve(&range));
    record->raw = range.start;
    ist_status status = isti_range_map(&range, range.start, range.bytes, range.bytes);
    if (status != IST_OK)
        isti_range_release(&range);
    return status;
}

static void discard(void *state, isti_allocation *record) {
    const upstream *u = state;
    if (u->options.huge_pages) {
        isti_range range = {u->blocks.self->space, true, record->raw, record->raw_bytes, record->raw_bytes};
        isti_range_unmap(&range, range.start, range.bytes);
        isti_range_release(&range);
    } else {
        isti_raw_free(u->blocks.self->space, record->raw, record->raw_bytes);
    }
    free(record);
}

/* The prefetch is left out where it would ruin a capture. */
static ist_status steer(const ist_upstream_options *options, const isti_allocation *record,
                        ist_stream *stream) {
    if (options->advice || options->accessed_by)
        IST_TRY(ist_managed_advise(record->raw, record->raw_bytes, options->advice, options->accessed_by));
    if (options->prefetch && stream->timeline && isti_stream_can_record(stream))
        IST_TRY(ist_managed_prefetch(record->raw, record->raw_bytes, options->prefetch, stream));
    return IST_OK;
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    upstream *u = state;
    ist_space space = u->blocks.self->space;
    const ist_upstream_options *options = &u->options;
    isti_upstream_blocks_discard_postponed(&u->blocks);
    isti_allocation *record = isti_allocation_new(
        bytes, alignment, options->huge_pages ? isti_range_granule(space, true) : ISTI_RAW_ALIGNMENT);
    if (!record)
        return IST_OUT_OF_MEMORY;
    isti_pinning pinning = {options->mapped, options->write_combined};
    ist_status status = options->huge_pages
                            ? map_huge_pages(space, record)
                            : isti_raw_allocate_as(space, pinning, record->raw_bytes, &record->raw);
    if (status != IST_OK) {
        free(record);
        return status;
    }
    status = steer(options, record, stream);
    if (status == IST_OK)
        status = isti_upstream_blocks_add(&u->blocks, record, alignment, out);
    if (status != IST_OK)
        discard(u, record);
    return status;
}

static void destroy(void *state) {
    isti_upstream_blocks_destroy(&((upstream *)state)->blocks);
    free(state);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = isti_upstream_blocks_deallocate,
    .block_bytes = isti_upstream_blocks_bytes,
    .trim = isti_upstream_blocks_trim,
    .measure = isti_upstream_blocks_measure,
    .destroy = destroy,
};

const ist_upstream_options *isti_upstream_options_of(const ist_resource *resource) {
    return resource->table.allocate == allocate ? &((const upstream *)resource->state)->options : NULL;
}

static ist_status build(const isti_arguments *given, ist_resource **out);

static const char *const sides[] = {"device", "host", NULL};
static const char *const advice[] = {"read_mostly", "prefer_device", "prefer_host", NULL};

#define FLAG(field)                                                                                          \
    { #field, ISTI_OPTION_FLAG, offsetof(ist_upstream_options, field) }
#define CHOICE(field, names)                                                                                 \
    { #field, ISTI_OPTION_CHOICE, offsetof(ist_upstream_options, field), .choices = (names) }

const isti_form isti_host_form = {"host", .build = build, .options = {FLAG(huge_pages)}};
const isti_form isti_device_form = {"device", .build = build};
const isti_form isti_pinned_form = {"pinned", .takes_device = true, .build = build,
                                    .options = {FLAG(mapped), FLAG(write_combined)}};
const isti_form isti_managed_form = {
    "managed", .takes_device = true, .build = build,
    .options = {CHOICE(prefetch, sides), CHOICE(advice, advice), CHOICE(accessed_by, sides)}};

static const isti_form *const form_of_kind[] = {&isti_host_form, &isti_device_form, &isti_pinned_form,
                                                &isti_managed_form};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    ist_space space = {given->device ? given->device : ist_device_cpu(), IST_MEMORY_HOST};
    while (form_of_kind[space.kind] != given->form)
        space.kind++;
    return ist_upstream_create(space, given->options, out);
}

static bool are_same(const ist_upstream_options *a, const ist_upstream_options *b) {
    return a->huge_pages == b->huge_pages && a->mapped == b->mapped &&
           a->write_combined == b->write_combined && a->prefetch == b->prefetch && a->advice == b->advice &&
           a->accessed_by == b->accessed_by;
}

static ist_resource *find(const upstream *first, ist_space space, const ist_upstream_options *options) {
    for (const upstream *each = first; each; each = each->next)
        if (each->blocks.self->space.device == space.device && each->blocks.self->space.kind == space.kind &&
            are_same(&each->options, options))
            return each->blocks.self;
    return NULL;
}

/* Lists a new upstream, unless another thread was first, and gives the one that is listed. */
static ist_status add(ist_space space, const ist_upstream_options *options, ist_resource **out) {
    upstream *u = isti_new(1, sizeof *u, "a resource");
    if (!u)
        return IST_OUT_OF_MEMORY;
    u->options = *options;
    u->blocks.discard = discard;
    isti_lock_init(&u->blocks.lock, space.kind == IST_MEMORY_HOST);
    ist_status status = isti_resource_create(
        &(isti_recipe){form_of_kind[space.kind], options, &table, u, space}, &u->blocks.self);
    if (status != IST_OK) {
        destroy(u);
        return status;
    }
    u->next = upstreams;
    while (!(*out = find(u->next, space, options)))
        if (atomic_compare_exchange_weak(&upstreams, &u->next, u)) {
            *out = u->blocks.self;
            return IST_OK;
        }
    ist_resource_release(u->blocks.self);
    return IST_OK;
}

static ist_status check_kind(bool is_given, const char *options, ist_memory_kind needed, ist_space space) {
    if (is_given && space.kind != needed)
        return ist_fail(IST_INVALID_ARGUMENT, "%s for %s memory, not for %s memory of %s", options,
                        isti_memory_kind_name(needed), isti_memory_kind_name(space.kind),
                        ist_device_name(space.device));
    return IST_OK;
}

/* Normalizes the space, and drops the options that it has thereby lost. */
static ist_status normalize(ist_space *space, ist_upstream_options *options) {
    ist_space asked = *space;
    bool steers = options->prefetch || options->advice || options->accessed_by;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_upstream_options));
    IST_TRY(isti_space_normalize(space));
    IST_TRY(check_kind(options->huge_pages, "huge_pages is", IST_MEMORY_HOST, *space));
    IST_TRY(check_kind(options->mapped || options->write_combined, "mapped and write_combined are",
                       IST_MEMORY_PINNED, asked));
    IST_TRY(check_kind(steers, "prefetch, advice and accessed_by are", IST_MEMORY_MANAGED, asked));
    if (steers) {
        IST_TRY(isti_managed_check(space->device, options->advice, options->accessed_by));
        IST_TRY(isti_managed_check(space->device, options->advice, options->prefetch));
    }
    if (space->kind == IST_MEMORY_HOST)
        *options = (ist_upstream_options){.huge_pages = options->huge_pages};
    return IST_OK;
}

ist_status ist_upstream_create(ist_space space, const ist_upstream_options *options, ist_resource **out) {
    ISTI_REQUIRE(out);
    ist_upstream_options normal = options ? *options : (ist_upstream_options){0};
    IST_TRY(normalize(&space, &normal));
    ist_resource *listed = find(upstreams, space, &normal);
    if (!listed)
        IST_TRY(add(space, &normal, &listed));
    *out = ist_resource_retain(listed);
    return IST_OK;
}
