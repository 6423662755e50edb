/* Writing a resource of your own. The library's resources are made of the same table. */
#ifndef ISTHMUS_RESOURCE_TABLE_H
#define ISTHMUS_RESOURCE_TABLE_H

#include <isthmus/resource.h>

/* The functions are called from any thread, several at once. Their arguments have been checked.
 *
 * A stream is never null and never capturing. It belongs to the resource's device, or else it is the CPU's,
 * which means that no queued work uses the block. Host memory always gets the CPU's. Either kind may be
 * passed on to an upstream. */
typedef struct ist_resource_table {
    const char *name; /* as in a spec */

    /* `bytes` is from 1 to 2^56. `alignment` is a power of two from the space's default to 2^56.
     * A lack of memory is IST_OUT_OF_MEMORY, on which other resources act. */
    ist_status (*allocate)(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out);

    /* `block` is not null. A failure is misuse, and must change nothing; its message goes to the handler. */
    ist_status (*deallocate)(void *state, void *block, size_t bytes, ist_stream *stream);

    /* The rest may be null. */

    /* Fails with IST_INVALID_ARGUMENT if the block is not live. */
    ist_status (*block_bytes)(void *state, const void *block, size_t *bytes);

    /* The upstreams are trimmed afterwards in any case. */
    ist_status (*trim)(void *state, size_t keep_bytes);

    /* Fills in what it knows. Without it, the upstreams' figures are added up. */
    ist_status (*measure)(void *state, ist_resource_stats *zeroed);

    /* Fails if blocks are live, which makes the last release misuse. */
    ist_status (*check_release)(void *state);

    /* The upstreams are released afterwards. */
    void (*destroy)(void *state);

    /* A free only goes on to the one upstream, unchanged. So the two resources are equivalent. */
    bool is_transparent;

    uint64_t reserved[8];
} ist_resource_table;

/* Copies the table, and keeps the upstreams alive. A space with a null device means the one that the
 * upstreams share. After a failure, `state` is still the caller's. */
IST_API ist_status ist_resource_create(const ist_resource_table *table, void *state, ist_space space,
                                       ist_resource *const *upstreams, size_t upstream_count,
                                       ist_resource **out);

/* Passes a free on to an upstream, from a table's `deallocate`. Misuse is returned, and not yet reported. */
IST_API ist_status ist_deallocate_upstream(ist_resource *upstream, void *block, size_t bytes,
                                           ist_stream *stream);

#endif
