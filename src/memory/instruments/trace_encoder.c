#include "memory/instruments/trace_encoder.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "device/stream.h"
#include "memory/instruments/caller.h"
#include "memory/instruments/instrument.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_NUMBER_BYTES = 10,
    MOST_NAME_BYTES = 255,
    HEADER_LENGTH_BYTES = 4 /* as does the version */
};

static uint8_t *put_number(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* For addresses, sizes and times, whose lengths vary too much for a loop's branch to be predicted. It spreads
 * the groups of seven bits over the bytes of a word, and may write up to seven bytes past its end. */
static inline uint8_t *put_varying_number(uint8_t *at, uint64_t value) {
    if (value >> 56 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return put_number(at, value);
    int last = (63 - __builtin_clzll(value | 1)) * 37 >> 8; /* a seventh, for anything below 64 */
    uint64_t word = (value & 0xfffffff) | (value >> 28 << 32);
    word = (word & 0x00003fff00003fff) | (word & 0x0fffc0000fffc000) << 2;
    word = (word & 0x007f007f007f007f) | (word & 0x3f803f803f803f80) << 1;
    word |= 0x8080808080808080 & ((UINT64_C(1) << 8 * last) - 1);
    memcpy(at, &word, sizeof word);
    return at + last + 1;
}

static uint8_t *put_text(uint8_t *at, const char *text, size_t most_bytes) {
    size_t length = isti_cut_length(text, most_bytes);
    return mempcpy(put_number(at, length), text, length);
}

static uint8_t *put_word(uint8_t *at, uint32_t value) {
    for (int shift = 0; shift < 32; shift += 8)
        *at++ = (uint8_t)(value >> shift);
    return at;
}

void isti_trace_encoder_read_clocks(isti_trace_encoder *e) {
    e->before = e->after;
    e->after.nanoseconds = isti_nanoseconds();
    e->after.ticks = isti_max(isti_ticks(), e->before.ticks + 1);
    e->nanoseconds_per_tick =
        (double)(e->after.nanoseconds - e->before.nanoseconds) / (double)(e->after.ticks - e->before.ticks);
}

/* It stays between the two readings, even if the processors' ticks disagree. */
static uint64_t time_of(const isti_trace_encoder *e, uint64_t ticks) {
    uint64_t elapsed = isti_min(isti_max(ticks, e->before.ticks), e->after.ticks) - e->before.ticks;
    return e->before.nanoseconds + (uint64_t)(int64_t)((double)(int64_t)elapsed * e->nanoseconds_per_tick);
}

void isti_trace_encode_header(isti_trace_encoder *e) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    isti_trace_encoder_read_clocks(e);
    e->time = e->after.nanoseconds;
    uint8_t *length =
        put_word(mempcpy(e->end, ISTI_TRACE_MAGIC, sizeof ISTI_TRACE_MAGIC - 1), ISTI_TRACE_VERSION);
    uint8_t *fields = length + HEADER_LENGTH_BYTES;
    uint8_t *at = put_number(fields, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
    at = put_number(put_number(at, e->time), (uint64_t)getpid());
    e->end = put_text(at, program_invocation_short_name, MOST_NAME_BYTES);
    put_word(length, (uint32_t)(e->end - fields));
}

/* Gives the place for the record's own fields. */
static inline uint8_t *begin_at(isti_trace_encoder *e, isti_trace_kind kind, uint64_t thread, uint64_t time) {
    uint8_t *start = e->end;
    uint64_t step = isti_max(time, e->time) - e->time;
    e->time += step;
    *start = (uint8_t)kind;
    return put_number(put_varying_number(start + 2, step), thread);
}

static uint8_t *begin(isti_trace_encoder *e, isti_trace_kind kind) {
    return begin_at(e, kind, isti_this_caller()->number, isti_nanoseconds());
}

/* One byte was left for the length, which is enough for all but long texts. */
static inline void finish(isti_trace_encoder *e, uint8_t *end) {
    uint8_t *start = e->end;
    size_t length = (size_t)(end - start - 2);
    if (length >= 0x80) {
        uint8_t number[MOST_NUMBER_BYTES];
        size_t further_bytes = (size_t)(put_number(number, length) - number) - 1;
        memmove(start + 2 + further_bytes, start + 2, length);
        end += further_bytes;
    }
    put_number(start + 1, length);
    e->end = end;
}

static void put_thread(isti_trace_encoder *e, uint64_t thread, uint64_t time, uint32_t system_id,
                       const ist_label *label) {
    uint8_t *at = put_number(begin_at(e, ISTI_TRACE_THREAD, thread, time), system_id);
    finish(e, put_text(at, label->text, IST_LABEL_MAX_BYTES));
}

void isti_trace_encode_call(isti_trace_encoder *e, const isti_trace_entry *call, const ist_label *label) {
    uint64_t time = time_of(e, call->ticks);
    if (call->system_id)
        put_thread(e, call->thread, time, call->system_id, label);
    uint8_t *at = put_number(begin_at(e, call->kind, call->thread, time), call->heap);
    at = put_varying_number(put_number(at, call->stream), call->address ^ e->address);
    at = put_varying_number(at, call->bytes);
    e->address = call->address;
    *at = call->alignment_log2;
    at += call->kind == ISTI_TRACE_ALLOCATE;
    *at = call->status;
    finish(e, at + (call->kind != ISTI_TRACE_FREE));
}

void isti_trace_encode_thread(isti_trace_encoder *e) {
    const isti_caller *caller = isti_this_caller();
    put_thread(e, caller->number, isti_nanoseconds(), isti_system_thread_id(), &caller->label);
}

void isti_trace_encode_heap(isti_trace_encoder *e, uint64_t heap, ist_space space, const char *spec) {
    uint8_t *at = put_number(put_number(begin(e, ISTI_TRACE_HEAP), heap), space.kind);
    at = put_text(at, ist_device_name(space.device), MOST_NAME_BYTES);
    finish(e, put_text(at, spec, IST_SPEC_MAX_BYTES));
}

void isti_trace_encode_reserved(isti_trace_encoder *e, uint64_t heap, uint64_t bytes) {
    finish(e, put_number(put_number(begin(e, ISTI_TRACE_RESERVED), heap), bytes));
}

void isti_trace_encode_clear(isti_trace_encoder *e, uint64_t heap) {
    finish(e, put_number(begin(e, ISTI_TRACE_CLEAR), heap));
}

void isti_trace_encode_transfer(isti_trace_encoder *e, const isti_trace_transfer *transfer) {
    uint8_t *at = put_number(begin(e, ISTI_TRACE_TRANSFER), transfer->direction);
    at = put_number(put_number(at, transfer->stream->id), transfer->bytes);
    at = put_number(put_number(at, (uintptr_t)transfer->on_host), (uintptr_t)transfer->on_device);
    at = put_number(put_number(at, transfer->host_kind), transfer->nanoseconds);
    at =
        put_text(put_number(at, transfer->array), ist_device_name(transfer->stream->device), MOST_NAME_BYTES);
    finish(e, put_text(at, transfer->array_name ? transfer->array_name : "", MOST_NAME_BYTES));
}

void isti_trace_encode_end(isti_trace_encoder *e) {
    finish(e, begin(e, ISTI_TRACE_END));
}
