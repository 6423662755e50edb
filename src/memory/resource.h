/* What the library's own resources have beyond the public table. */
#ifndef ISTI_MEMORY_RESOURCE_H
#define ISTI_MEMORY_RESOURCE_H

#include <isthmus/resource_table.h>

#include "memory/form.h"

/* No address space is larger, and sums of a few sizes and alignments within it cannot wrap. */
#define ISTI_MAX_BLOCK_LOG2 56
#define ISTI_MAX_BLOCK_BYTES ((size_t)1 << ISTI_MAX_BLOCK_LOG2)

struct ist_resource {
    ist_space space;
    ist_stream *default_stream;
    size_t alignment; /* the space's default */
    bool is_users;    /* its table is not the library's */
    struct isti_recorder
        *tap; /* null unless the process is traced; a transparent one shares its upstream's */
    void *state;
    ist_resource_table table;
    const isti_form *form; /* null for a user's */
    ist_resource *upstreams[IST_RESOURCE_MAX_UPSTREAMS];
    size_t upstream_count;
    uint32_t depth; /* 1 with no upstream */
    char *spec;
    char name[200]; /* the spec, cut to a length that suits a message */
    _Atomic size_t owners;
    _Atomic size_t deferred_frees; /* each is also an owner */
    _Atomic size_t keepers; /* the resources above that keep books of its blocks; counted on the core */
};

typedef struct isti_recipe {
    const isti_form *form; /* prints the spec */
    const void *options;   /* the struct that the form's options lie in; may be null */
    const ist_resource_table *table;
    void *state;
    ist_space space; /* a null device means the space that the upstreams share */
    ist_resource *const *upstreams;
    size_t upstream_count;
} isti_recipe;

/* As ist_resource_create. It refuses null upstreams, and too many or too deep ones. */
ist_status isti_resource_create(const isti_recipe *recipe, ist_resource **out);

/* Makes a resource over one upstream. After a failure the table's `destroy` has been called. */
ist_status isti_wrapper_create(const isti_form *form, const void *options, const ist_resource_table *table,
                               void *state, ist_resource *upstream, ist_resource **out);

/* A table's `deallocate` that only passes the free on. The state's first member is the upstream. */
ist_status isti_wrapper_deallocate(void *state, void *block, size_t bytes, ist_stream *stream);

/* The resource that is left once the transparent ones around it are taken off. */
const ist_resource *isti_resource_core(const ist_resource *resource);

size_t isti_default_alignment(ist_space space);

/* Whether the resource's driver must not be called any more. No table's function is called then. */
bool isti_resource_is_gone(const ist_resource *resource);

/* Fails with the reason if it is. */
ist_status isti_resource_check(const ist_resource *resource);

/* Frees a block that no queued work uses, without recording an event or waiting for a stream. It counts as
 * an inner call. */
void isti_deallocate_idle(ist_resource *resource, void *block, size_t bytes);

/* Checks a free against the size that was requested, which is 0 if `block` is not live. */
ist_status isti_check_free(const ist_resource *resource, const void *block, size_t bytes, size_t requested);

/* For a table's `block_bytes`: gives `requested`, and fails if that is 0. */
ist_status isti_give_block_size(const ist_resource *resource, const void *block, size_t requested,
                                size_t *bytes);

/* A table's `block_bytes`, which knows nothing of the holds of graphs and streams. */
ist_status isti_ask_block_size(ist_resource *resource, const void *block, size_t *bytes);

/* For a table's `check_release`. A resource with neither that nor `trim` is taken to hold no memory of its
 * own, and the upstreams that only it owns are asked instead. */
ist_status isti_check_none_live(const ist_resource *resource, size_t live_blocks);

/* A cache's error once nothing more can be tried. `cause` may be this thread's message. */
ist_status isti_explain_exhaustion(const ist_resource *cache, size_t requested_bytes, size_t live_bytes,
                                   size_t reserved_bytes, size_t largest_free_bytes, const char *cause);

/* Gives this thread's latest message to the misuse handler. No lock may be held. */
void isti_misuse_report(void);

/* As ist_resource_parse. In `spec`, "device" stands for `served`, unless that is null. */
ist_status isti_resource_parse(const char *spec, ist_device *served, ist_resource **out);

#endif
