/* A cache that hands out its chunks front to back, and frees many blocks at once.
 *
 * Blocks may also be freed one by one; a chunk is used again once all of its blocks are. An arena may be
 * released while blocks are live, which waits for the streams that they were allocated on. Wait for a
 * borrowed stream that may die yourself.
 *
 * Where a call takes an `arena`, that may also be a transparent wrapper around one. A reset or a rewind then
 * frees each block through the wrapper. Both are refused while another kind of resource, such as a limit or a
 * cache, lies above the arena. */
#ifndef ISTHMUS_ARENA_H
#define ISTHMUS_ARENA_H

#include <isthmus/resource.h>

typedef struct ist_arena_options {
    size_t initial_bytes; /* taken at once, as one chunk; a trim may return it */
    size_t max_bytes;     /* the most to hold from the upstream; 0 means no limit */
    uint64_t reserved[6];
} ist_arena_options;

/* A moment in one arena's sequence of allocations. It needs no release. */
typedef struct ist_arena_position {
    uint64_t opaque[4];
} ist_arena_position;

/* `arena(SPEC, initial=SIZE, max=SIZE)`. It keeps `upstream` alive. */
IST_API ist_status ist_arena_create(ist_resource *upstream, const ist_arena_options *options,
                                    ist_resource **out);

/* Frees every block, keeps the chunks, and makes every mark stale. The memory's next user follows the work
 * queued so far on `stream` and on each block's own stream; a borrowed stream that may die counts only as
 * `stream`. It blocks only for streams given to ist_resource_mark_in_use. It fails, and frees nothing, if
 * `stream` is capturing or a graph holds one of the blocks. */
IST_API ist_status ist_arena_reset(ist_resource *arena, ist_stream *stream);

/* Marks the present moment. The mark lasts until a reset, or a rewind to an earlier mark. */
IST_API ist_status ist_arena_mark(ist_resource *arena, ist_arena_position *out);

/* As ist_arena_reset, for the blocks that were allocated after `mark`, which may be used again. */
IST_API ist_status ist_arena_rewind(ist_resource *arena, ist_arena_position mark, ist_stream *stream);

#endif
