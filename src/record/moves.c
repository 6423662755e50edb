/* Each move is a loop over many values, so choosing it costs nothing for each. Values go in pieces that stay
 * in the cache from the first move to the last. */
#include "record/moves.h"

#include "base/checked.h"
#include "base/float_mode.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 16 << 10,
    WIDENED_AT_ONCE = 256
};

#define INLINED static inline __attribute__((always_inline))

/* Planning */

static ist_status append(isti_moves *moves, const isti_move *added, size_t count) {
    isti_move *list =
        isti_grow(moves->list, moves->count + count, sizeof *list, "a conversion", &moves->capacity);
    if (!list)
        return IST_OUT_OF_MEMORY;
    memcpy(list + moves->count, added, count * sizeof *list);
    moves->list = list;
    moves->count += count;
    return IST_OK;
}

static bool reads_source(const isti_move *move) {
    return move->from_bytes > 0;
}

static bool continues(const isti_move *last, const isti_move *next) {
    return last->kind == next->kind && last->from_bytes == next->from_bytes &&
           last->from_scalar == next->from_scalar && last->to_scalar == next->to_scalar &&
           last->to + last->count * last->to_bytes == next->to &&
           (!reads_source(last) || last->from + last->count * last->from_bytes == next->from);
}

/* Whether values that lie these strides apart are one run of the move's things. */
static bool covers(const isti_move *move, size_t from_stride, size_t to_stride) {
    return (size_t)move->count * move->to_bytes == to_stride &&
           (!reads_source(move) || (size_t)move->count * move->from_bytes == from_stride);
}

ist_status isti_moves_add(isti_moves *moves, isti_move move) {
    if (moves->count == moves->sealed_count || !continues(&moves->list[moves->count - 1], &move))
        return append(moves, &move, 1);
    moves->list[moves->count - 1].count += move.count;
    return IST_OK;
}

ist_status isti_moves_add_bytes(isti_moves *moves, isti_move_kind kind, size_t offset, size_t bytes) {
    bool reads = kind == ISTI_MOVE_COPY || kind == ISTI_MOVE_BOOL;
    isti_move move = {kind, (uint32_t)offset, (uint32_t)offset, (uint32_t)bytes, reads, 1};
    return bytes ? isti_moves_add(moves, move) : IST_OK;
}

static ist_status add_repeat(isti_moves *moves, isti_move repeat, const isti_move *inner) {
    IST_TRY(append(moves, &repeat, 1));
    IST_TRY(append(moves, inner, repeat.inner_count));
    moves->sealed_count = moves->count;
    return IST_OK;
}

ist_status isti_moves_add_records(isti_moves *moves, const isti_moves *inner, isti_move place) {
    bool is_one_run = inner->count == 1 && covers(inner->list, place.from_bytes, place.to_bytes);
    if (place.count > 1 && !is_one_run) {
        place.kind = ISTI_MOVE_REPEAT;
        place.inner_count = (uint32_t)inner->count;
        return add_repeat(moves, place, inner->list);
    }
    for (size_t k = 0; k < inner->count; k += 1 + inner->list[k].inner_count) {
        isti_move move = inner->list[k];
        move.from += place.from;
        move.to += place.to;
        move.count *= place.count;
        IST_TRY(move.kind == ISTI_MOVE_REPEAT ? add_repeat(moves, move, &inner->list[k + 1])
                                              : isti_moves_add(moves, move));
    }
    return IST_OK;
}

void isti_moves_release(isti_moves *moves) {
    free(moves->list);
    *moves = (isti_moves){0};
}

/* Running. A function that is inlined has constant arguments, and so becomes a loop for each of them. */

INLINED void copy_sized(size_t bytes, const char *from, size_t from_stride, char *to, size_t to_stride,
                        size_t count) {
    for (size_t k = 0; k < count; k++)
        memcpy(to + k * to_stride, from + k * from_stride, bytes);
}

static void copy(size_t bytes, const char *from, size_t from_stride, char *to, size_t to_stride,
                 size_t count) {
    if (from_stride == bytes && to_stride == bytes)
        memcpy(to, from, count * bytes);
    else if (bytes == 4)
        copy_sized(4, from, from_stride, to, to_stride, count);
    else if (bytes == 8)
        copy_sized(8, from, from_stride, to, to_stride, count);
    else if (bytes == 12)
        copy_sized(12, from, from_stride, to, to_stride, count);
    else if (bytes == 16)
        copy_sized(16, from, from_stride, to, to_stride, count);
    else
        copy_sized(bytes, from, from_stride, to, to_stride, count);
}

INLINED void swap_sized(size_t bytes, isti_move_ends ends, size_t count) {
    for (size_t k = 0; k < count; k++) {
        uint64_t word = 0;
        memcpy(&word, ends.from + k * ends.from_stride, bytes);
        word = __builtin_bswap64(word);
        memcpy(ends.to + k * ends.to_stride, (char *)&word + sizeof word - bytes, bytes);
    }
}

static void swap(size_t bytes, isti_move_ends ends, size_t count) {
    if (bytes == 2)
        swap_sized(2, ends, count);
    else if (bytes == 4)
        swap_sized(4, ends, count);
    else
        swap_sized(8, ends, count);
}

/* Whatever can widen has at most 32 bits, and so passes through a double unchanged. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DECLARE_WIDENING(T)                                                                                  \
    static inline void load_##T(const char *from, size_t stride, size_t count, double *values) {             \
        for (size_t k = 0; k < count; k++) {                                                                 \
            T value;                                                                                         \
            memcpy(&value, from + k * stride, sizeof value);                                                 \
            values[k] = (double)value;                                                                       \
        }                                                                                                    \
    }                                                                                                        \
    static inline void store_##T(const double *values, size_t count, char *to, size_t stride) {              \
        for (size_t k = 0; k < count; k++)                                                                   \
            memcpy(to + k * stride, &(T){(T)values[k]}, sizeof(T));                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DECLARE_WIDENING(int8_t)
DECLARE_WIDENING(uint8_t)
DECLARE_WIDENING(int16_t)
DECLARE_WIDENING(uint16_t)
DECLARE_WIDENING(int32_t)
DECLARE_WIDENING(uint32_t)
DECLARE_WIDENING(int64_t)
DECLARE_WIDENING(uint64_t)
DECLARE_WIDENING(float)
DECLARE_WIDENING(double)

/* The loops are in the order of ist_scalar. */
static void widen(const isti_move *move, isti_move_ends ends, size_t count) {
    static const struct {
        void (*load)(const char *from, size_t stride, size_t count, double *values);
        void (*store)(const double *values, size_t count, char *to, size_t stride);
    } loops[] = {{load_int8_t, store_int8_t},   {load_uint8_t, store_uint8_t},
                 {load_int16_t, store_int16_t}, {load_uint16_t, store_uint16_t},
                 {load_int32_t, store_int32_t}, {load_uint32_t, store_uint32_t},
                 {load_int64_t, store_int64_t}, {load_uint64_t, store_uint64_t},
                 {load_float, store_float},     {load_double, store_double}};
    double values[WIDENED_AT_ONCE];
    for (size_t done = 0; done < count; done += WIDENED_AT_ONCE) {
        size_t piece = isti_min(WIDENED_AT_ONCE, count - done);
        loops[move->from_scalar - IST_INT8].load(ends.from + done * ends.from_stride, ends.from_stride, piece,
                                                 values);
        loops[move->to_scalar - IST_INT8].store(values, piece, ends.to + done * ends.to_stride,
                                                ends.to_stride);
    }
}

static isti_move_ends shifted(isti_move_ends ends, size_t from_bytes, size_t to_bytes) {
    ends.from += from_bytes;
    ends.defaults += to_bytes;
    ends.to += to_bytes;
    return ends;
}

static isti_move_ends at_value(isti_move_ends ends, size_t index) {
    ends.from += index * ends.from_stride;
    ends.defaults += index * ends.defaults_stride;
    ends.to += index * ends.to_stride;
    return ends;
}

static void run_list(const isti_move *list, size_t length, isti_move_ends ends, size_t count);

/* Makes `count` of a move's things, each a stride after the last. */
static void run_line(const isti_move *move, isti_move_ends ends, size_t count) {
    if (move->kind == ISTI_MOVE_REPEAT)
        run_list(move + 1, move->inner_count, ends, count);
    else if (move->kind == ISTI_MOVE_WIDEN)
        widen(move, ends, count);
    else if (move->kind == ISTI_MOVE_SWAP)
        swap(move->to_bytes, ends, count);
    else
        for (size_t k = 0; k < count; k++)
            ends.to[k * ends.to_stride] = (char)(ends.from[k * ends.from_stride] != 0);
}

/* The things make a table with a row for each value, whose longer side is the inner loop. */
static void run_things(const isti_move *move, isti_move_ends ends, size_t count) {
    isti_move_ends row = ends;
    row.from_stride = move->from_bytes;
    row.to_stride = row.defaults_stride = move->to_bytes;
    if (move->kind != ISTI_MOVE_REPEAT && covers(move, ends.from_stride, ends.to_stride)) {
        run_line(move, row, count * move->count);
    } else if (move->count < count) {
        for (size_t k = 0; k < move->count; k++)
            run_line(move, shifted(ends, k * move->from_bytes, k * move->to_bytes), count);
    } else {
        for (size_t k = 0; k < count; k++) {
            isti_move_ends start = at_value(ends, k);
            row.from = start.from;
            row.defaults = start.defaults;
            row.to = start.to;
            run_line(move, row, move->count);
        }
    }
}

static void run_move(const isti_move *move, isti_move_ends ends, size_t count) {
    ends = shifted(ends, reads_source(move) ? move->from : 0, move->to);
    if (move->kind == ISTI_MOVE_COPY)
        copy(move->count, ends.from, ends.from_stride, ends.to, ends.to_stride, count);
    else if (move->kind == ISTI_MOVE_DEFAULT)
        copy(move->count, ends.defaults, ends.defaults_stride, ends.to, ends.to_stride, count);
    else if (move->kind == ISTI_MOVE_ZERO)
        for (size_t k = 0; k < count; k++)
            memset(ends.to + k * ends.to_stride, 0, move->count);
    else
        run_things(move, ends, count);
}

static void run_list(const isti_move *list, size_t length, isti_move_ends ends, size_t count) {
    bool is_one_pass = length == 1 && covers(list, ends.from_stride, ends.to_stride);
    size_t piece = is_one_pass ? count : 1 + PIECE_BYTES / (ends.from_stride + ends.to_stride);
    for (size_t done = 0; done < count; done += piece)
        for (const isti_move *move = list; move < list + length; move += 1 + move->inner_count)
            run_move(move, at_value(ends, done), isti_min(piece, count - done));
}

void isti_moves_run(const isti_moves *moves, isti_move_ends ends, size_t count) {
    /* What is never read is still stepped through, so it must point at something. */
    ends.from_stride = ends.from ? ends.from_stride : 0;
    ends.from = ends.from ? ends.from : ends.to;
    ends.defaults = ends.defaults ? ends.defaults : ends.to;
    isti_float_mode mode = isti_float_mode_reset();
    run_list(moves->list, moves->count, ends, count);
    isti_float_mode_restore(mode);
}
