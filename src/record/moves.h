/* A list of steps that makes each value of one layout from a value of another. */
#ifndef ISTI_RECORD_MOVES_H
#define ISTI_RECORD_MOVES_H

#include <isthmus/descriptor.h>

#include "base/internal.h"

typedef enum isti_move_kind {
    ISTI_MOVE_COPY,
    ISTI_MOVE_ZERO,
    ISTI_MOVE_DEFAULT, /* copies from the same place in the default value */
    ISTI_MOVE_BOOL,    /* any byte but 0 becomes 1 */
    ISTI_MOVE_SWAP,    /* reverses the bytes of a number */
    ISTI_MOVE_WIDEN,
    ISTI_MOVE_REPEAT /* makes records by the moves that follow, whose offsets count from each record */
} isti_move_kind;

/* Makes `count` adjacent things at the offset `to` from as many at `from`. No type passes 32 bits of size. */
typedef struct isti_move {
    isti_move_kind kind;
    uint32_t from, to, count;
    uint32_t from_bytes, to_bytes;     /* of one thing; a move that reads no source has no `from_bytes` */
    ist_scalar from_scalar, to_scalar; /* of a widening */
    uint32_t inner_count;              /* the moves that a repeat governs */
} isti_move;

/* All zeros is empty. */
typedef struct isti_moves {
    isti_move *list;
    size_t count, capacity;
    size_t sealed_count; /* no new move joins one of the first so many */
} isti_moves;

/* Joins the move to the last one, if it continues that. */
ist_status isti_moves_add(isti_moves *moves, isti_move move);

/* Adds a copy, a zeroing, a default or bools, for bytes that have the same offset on both sides. */
ist_status isti_moves_add_bytes(isti_moves *moves, isti_move_kind kind, size_t offset, size_t bytes);

/* Adds the moves of one value for `place.count` adjacent values. `place` has their offsets and sizes. */
ist_status isti_moves_add_records(isti_moves *moves, const isti_moves *inner, isti_move place);

void isti_moves_release(isti_moves *moves);

/* Values at any alignment, each a stride after the last. `from` and `defaults` may be null if no move reads
 * them. */
typedef struct isti_move_ends {
    const char *from, *defaults;
    char *to;
    size_t from_stride, defaults_stride, to_stride;
} isti_move_ends;

void isti_moves_run(const isti_moves *moves, isti_move_ends ends, size_t count);

#endif
