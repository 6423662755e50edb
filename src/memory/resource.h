/* What a kind of resource implements. resource.c checks every argument before a table sees it. */
#ifndef ISTI_MEMORY_RESOURCE_H
#define ISTI_MEMORY_RESOURCE_H

#include <isthmus/resource.h>

/* No address space is larger, and sums of a few sizes and alignments within it cannot wrap. */
#define ISTI_MAX_BLOCK_LOG2 56
#define ISTI_MAX_BLOCK_BYTES ((size_t)1 << ISTI_MAX_BLOCK_LOG2)

/* A stream is one of the resource's device. No function is called once that device is gone. */
typedef struct isti_resource_table {
    /* `bytes` is not 0, and `alignment` is at least the space's default. Host memory gets a null stream. */
    ist_status (*allocate)(ist_resource *self, size_t bytes, size_t alignment, ist_stream *stream,
                           void **out);

    /* A null stream means that no queued work uses the block. A failure is misuse, and changes nothing. */
    ist_status (*deallocate)(ist_resource *self, void *block, size_t bytes, ist_stream *stream);

    /* Null if nothing is cached. */
    ist_status (*trim)(ist_resource *self, size_t keep_bytes);

    size_t (*count_live_blocks)(ist_resource *self);

    /* No block is live. */
    void (*destroy)(ist_resource *self);

    /* A new block is safe on every stream at once, and not only on the one that it was asked for. */
    bool gives_idle_blocks;
} isti_resource_table;

/* The first member of every resource. */
struct ist_resource {
    const isti_resource_table *table;
    ist_space space;
    _Atomic size_t owners;
    uint32_t depth; /* 1 for an upstream */
    char name[256]; /* its spec, for messages; cut if longer */
};

size_t isti_default_alignment(ist_space space);

/* Frees a block that no queued work uses, without recording an event or waiting for a stream. */
void isti_deallocate_idle(ist_resource *resource, void *block, size_t bytes);

/* Checks a free against the size that was requested, which is 0 if `block` is not live. */
ist_status isti_check_free(const ist_resource *resource, const void *block, size_t bytes, size_t requested);

/* Gives this thread's latest message to the misuse handler. No lock may be held. */
void isti_misuse_report(void);

/* As ist_resource_parse. In `spec`, "device" stands for `served`, unless that is null. */
ist_status isti_resource_parse(const char *spec, ist_device *served, ist_resource **out);

#endif
