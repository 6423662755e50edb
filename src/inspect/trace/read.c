/* Parses a trace into events. docs/trace-format.md defines the format. */
#include <isthmus/resource.h>

#include "base/checked.h"
#include "inspect/trace/model.h"
#include "inspect/trace/numbering.h"
#include "io/input.h"
#include "memory/instruments/trace_format.h"
#include "memory/resource.h"

#include <inttypes.h>

enum {
    MAGIC_BYTES = 8,
    PREAMBLE_BYTES = 16,
    MAX_RECORD_BYTES = 1 << 20, /* past this, a length is damage and not a record that was cut short */
    MAX_NUMBER_BITS = 64
};

/* Once a field is missing, the rest read as zeros, so one check after the last is enough. */
typedef struct cursor {
    const unsigned char *at, *end;
    bool is_short, has_huge_number;
} cursor;

typedef struct reader {
    ist_trace_file *trace;
    isti_input input;
    isti_hash_index threads, streams;
    size_t thread_capacity, stream_capacity, transfer_capacity, heap_capacity, history_capacity;
    uint64_t address; /* of the latest call */
    bool has_end;
} reader;

/* Fields */

static uint64_t take_number(cursor *c) {
    uint64_t number = 0;
    for (int shift = 0; c->at < c->end; shift += 7) {
        uint64_t byte = *c->at++;
        if (shift == MAX_NUMBER_BITS - 1 && byte > 1) {
            c->has_huge_number = true;
            return 0;
        }
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    c->is_short = true;
    return 0;
}

static isti_span take_text(cursor *c) {
    uint64_t length = take_number(c);
    if (length > (uint64_t)(c->end - c->at)) {
        c->is_short = true;
        length = 0;
    }
    c->at += length;
    return (isti_span){(const char *)c->at - length, length};
}

static uint32_t little_endian(const unsigned char *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static ist_status damaged(const reader *r, const char *cause) {
    isti_input_fail(&r->input, "the trace is damaged: %s", cause);
    return IST_BAD_DATA;
}

static ist_status check_fields(const reader *r, const cursor *c) {
    if (c->has_huge_number)
        return damaged(r, "a number has more than 64 bits");
    return c->is_short ? damaged(r, "a record is too short for its fields") : IST_OK;
}

/* Texts, threads and streams */

static ist_status intern(ist_trace_file *trace, isti_span text, size_t most_bytes, uint32_t *out) {
    char copy[IST_SPEC_MAX_BYTES + 2];
    *(char *)mempcpy(copy, text.text, isti_min(text.length, most_bytes + 1)) = '\0';
    copy[isti_cut_length(copy, most_bytes)] = '\0';
    int64_t found = isti_names_find(&trace->texts, copy);
    *out = found < 0 ? (uint32_t)trace->text_count : (uint32_t)found;
    return found < 0 ? isti_names_add(&trace->texts, (int64_t)trace->text_count++, copy) : IST_OK;
}

static ist_status intern_name(ist_trace_file *trace, isti_span text, uint32_t *out) {
    return intern(trace, text, ISTI_TRACE_MAX_NAME_BYTES, out);
}

static ist_status find_thread(reader *r, uint64_t number, uint32_t *out) {
    ist_trace_file *trace = r->trace;
    IST_TRY(isti_number_key(&r->threads, number, trace->thread_count, out));
    if (*out < trace->thread_count)
        return IST_OK;
    isti_trace_thread *threads =
        isti_grow(trace->threads, *out + 1, sizeof *threads, "a trace's threads", &r->thread_capacity);
    if (!threads)
        return IST_OUT_OF_MEMORY;
    trace->threads = threads;
    threads[trace->thread_count++] = (isti_trace_thread){number, .latest_free = ISTI_NO_EVENT};
    return IST_OK;
}

static ist_status find_stream(reader *r, uint64_t id, uint32_t *out) {
    ist_trace_file *trace = r->trace;
    IST_TRY(isti_number_key(&r->streams, id, trace->stream_count, out));
    if (*out < trace->stream_count)
        return IST_OK;
    uint64_t *ids =
        isti_grow(trace->stream_ids, *out + 1, sizeof *ids, "a trace's streams", &r->stream_capacity);
    if (!ids)
        return IST_OUT_OF_MEMORY;
    trace->stream_ids = ids;
    ids[trace->stream_count++] = id;
    return IST_OK;
}

/* Records. Each is checked whole before it adds an event. */

static ist_status add_event(ist_trace_file *trace, const isti_trace_event *event) {
    IST_TRY(isti_trace_reserve_events(trace, trace->event_count + 1));
    trace->events[trace->event_count++] = *event;
    return IST_OK;
}

static ist_status check_heap(const reader *r, uint64_t heap) {
    return heap < r->trace->summary.heap_count ? IST_OK
                                               : damaged(r, "a record names a heap that was not declared");
}

static ist_status read_thread(reader *r, cursor *c, isti_trace_thread *thread) {
    uint64_t system_id = take_number(c);
    isti_span label = take_text(c);
    IST_TRY(check_fields(r, c));
    thread->system_id = system_id;
    return intern_name(r->trace, label, &thread->label);
}

static ist_status make_room_for_heap(reader *r) {
    ist_trace_file *trace = r->trace;
    const char *what = "a trace's heaps";
    size_t count = trace->summary.heap_count + 1;
    ist_trace_heap *heaps = isti_grow(trace->heaps, count, sizeof *heaps, what, &r->heap_capacity);
    if (!heaps)
        return IST_OUT_OF_MEMORY;
    trace->heaps = heaps;
    isti_heap_history *histories =
        isti_grow(trace->histories, count, sizeof *histories, what, &r->history_capacity);
    if (!histories)
        return IST_OUT_OF_MEMORY;
    trace->histories = histories;
    return IST_OK;
}

static ist_status read_heap(reader *r, cursor *c) {
    ist_trace_file *trace = r->trace;
    uint64_t heap = take_number(c), kind = take_number(c);
    isti_span device = take_text(c), spec = take_text(c);
    IST_TRY(check_fields(r, c));
    if (heap != trace->summary.heap_count || kind > IST_MEMORY_MANAGED)
        return damaged(r, "a heap is out of order, or of no kind of memory");
    IST_TRY(make_room_for_heap(r));
    uint32_t spec_text = 0;
    IST_TRY(intern(trace, spec, IST_SPEC_MAX_BYTES, &spec_text));
    IST_TRY(intern_name(trace, device, &trace->histories[heap].device));
    trace->heaps[heap] =
        (ist_trace_heap){isti_trace_text(trace, spec_text),
                         isti_trace_text(trace, trace->histories[heap].device), (ist_memory_kind)kind};
    trace->summary.heap_count++;
    return IST_OK;
}

/* A refusal takes back the thread's latest free, even if other threads' calls lie between. */
static ist_status add_refusal(ist_trace_file *trace, isti_trace_event *event) {
    isti_trace_thread *thread = &trace->threads[event->thread];
    isti_trace_event *latest =
        thread->latest_free == ISTI_NO_EVENT ? NULL : &trace->events[thread->latest_free];
    thread->latest_free = ISTI_NO_EVENT;
    event->kind = ISTI_EVENT_REFUSED_FREE;
    if (!latest || latest->heap != event->heap || latest->address != event->address)
        return add_event(trace, event);
    latest->kind = event->kind;
    latest->status = event->status;
    return IST_OK;
}

static ist_status read_call(reader *r, cursor *c, uint64_t kind, isti_trace_event *event) {
    uint64_t heap = take_number(c), stream = take_number(c);
    event->address = r->address ^= take_number(c);
    event->bytes = take_number(c);
    uint64_t alignment_log2 = kind == ISTI_TRACE_ALLOCATE ? take_number(c) : 0;
    uint64_t status = kind == ISTI_TRACE_FREE ? IST_OK : take_number(c);
    IST_TRY(check_fields(r, c));
    IST_TRY(check_heap(r, heap));
    bool is_block = event->address != 0 && event->bytes - 1 < ISTI_MAX_BLOCK_BYTES &&
                    event->bytes <= UINT64_MAX - event->address && alignment_log2 <= ISTI_MAX_BLOCK_LOG2;
    if (kind == ISTI_TRACE_ALLOCATE && status == IST_OK && !is_block)
        return damaged(r, "an allocation has an impossible address, size or alignment");
    IST_TRY(find_stream(r, stream, &event->stream));
    event->heap = (uint32_t)heap;
    event->alignment_log2 = (uint8_t)alignment_log2;
    event->status = (uint8_t)isti_min(status, UINT8_MAX);
    if (kind == ISTI_TRACE_REFUSAL)
        return add_refusal(r->trace, event);
    if (kind == ISTI_TRACE_FREE) {
        r->trace->threads[event->thread].latest_free = (uint32_t)r->trace->event_count;
        event->kind = ISTI_EVENT_FREE;
    } else {
        event->kind = status == IST_OK ? ISTI_EVENT_ALLOCATION : ISTI_EVENT_FAILURE;
    }
    return add_event(r->trace, event);
}

static ist_status read_reserved(reader *r, cursor *c, isti_trace_event *event) {
    uint64_t heap = take_number(c);
    event->bytes = take_number(c);
    IST_TRY(check_fields(r, c));
    IST_TRY(check_heap(r, heap));
    event->heap = (uint32_t)heap;
    event->kind = ISTI_EVENT_RESERVED;
    r->trace->histories[heap].has_samples = true;
    return add_event(r->trace, event);
}

static ist_status read_clear(reader *r, cursor *c, isti_trace_event *event) {
    uint64_t heap = take_number(c);
    IST_TRY(check_fields(r, c));
    IST_TRY(check_heap(r, heap));
    event->heap = (uint32_t)heap;
    event->kind = ISTI_EVENT_CLEAR;
    return add_event(r->trace, event);
}

static ist_status read_transfer(reader *r, cursor *c, isti_trace_event *event) {
    ist_trace_file *trace = r->trace;
    uint64_t direction = take_number(c), stream = take_number(c);
    isti_trace_transfer transfer = {.block = ISTI_NO_EVENT, .is_download = direction == ISTI_TRACE_TO_HOST};
    event->bytes = take_number(c);
    transfer.host_address = take_number(c);
    event->address = take_number(c);
    transfer.is_pinned = take_number(c) == IST_MEMORY_PINNED;
    transfer.nanoseconds = take_number(c);
    transfer.array = take_number(c);
    isti_span device = take_text(c), name = take_text(c);
    IST_TRY(check_fields(r, c));
    if (direction > ISTI_TRACE_TO_HOST)
        return damaged(r, "a transfer has no direction");
    IST_TRY(find_stream(r, stream, &event->stream));
    IST_TRY(intern_name(trace, device, &transfer.device));
    IST_TRY(intern_name(trace, name, &transfer.name));
    isti_trace_transfer *transfers = isti_grow(trace->transfers, trace->transfer_count + 1, sizeof transfer,
                                               "a trace's transfers", &r->transfer_capacity);
    if (!transfers)
        return IST_OUT_OF_MEMORY;
    trace->transfers = transfers;
    event->kind = ISTI_EVENT_TRANSFER;
    event->link = (uint32_t)trace->transfer_count;
    transfers[trace->transfer_count++] = transfer;
    return add_event(trace, event);
}

static ist_status read_fields(reader *r, cursor *c, uint64_t kind, uint64_t thread, isti_trace_event *event) {
    if (kind == ISTI_TRACE_END)
        r->has_end = true;
    if (kind == ISTI_TRACE_END || kind > ISTI_TRACE_CLEAR)
        return IST_OK;
    if (kind == ISTI_TRACE_HEAP)
        return read_heap(r, c);
    IST_TRY(find_thread(r, thread, &event->thread));
    event->label = r->trace->threads[event->thread].label;
    switch (kind) {
    case ISTI_TRACE_THREAD:
        return read_thread(r, c, &r->trace->threads[event->thread]);
    case ISTI_TRACE_RESERVED:
        return read_reserved(r, c, event);
    case ISTI_TRACE_CLEAR:
        return read_clear(r, c, event);
    case ISTI_TRACE_TRANSFER:
        return read_transfer(r, c, event);
    default:
        return read_call(r, c, kind, event);
    }
}

static ist_status read_record(reader *r, cursor *c, uint64_t kind) {
    uint64_t delay = take_number(c), thread = take_number(c);
    IST_TRY(check_fields(r, c));
    if (delay > INT64_MAX - r->trace->nanoseconds)
        return damaged(r, "its time passes 2^63 nanoseconds");
    isti_trace_event event = {r->trace->nanoseconds + delay, .link = ISTI_NO_EVENT};
    IST_TRY(read_fields(r, c, kind, thread, &event));
    r->trace->nanoseconds = event.nanoseconds;
    return IST_OK;
}

/* The file */

/* After a crash, zeros may stand for bytes that were never written. A record that reaches into them is
 * trusted only if it lost no more than a status of 0 or the length of an empty text. */
static bool may_be_unwritten(uint64_t kind, const unsigned char *record_end, const unsigned char *zeros) {
    bool usually_ends_in_zero =
        kind == ISTI_TRACE_ALLOCATE || kind == ISTI_TRACE_TRANSFER || kind == ISTI_TRACE_THREAD;
    return record_end - zeros > usually_ends_in_zero;
}

/* Reads from `offset` to the end of the trace. */
static ist_status read_records(reader *r, isti_span file, size_t offset) {
    const unsigned char *start = (const unsigned char *)file.text, *end = start + file.length, *zeros = end;
    const unsigned char *next = start + offset;
    while (zeros > next && zeros[-1] == 0)
        zeros--;
    r->input.place_is_a_byte = true;
    while (next < zeros) {
        r->input.byte = (uint64_t)(next - start);
        cursor c = {next, end};
        uint64_t kind = take_number(&c), length = kind ? take_number(&c) : 0;
        if (c.has_huge_number || length > MAX_RECORD_BYTES)
            return damaged(r, "a record has an impossible kind or length");
        if (kind == 0 || c.is_short || length > (uint64_t)(end - c.at))
            break;
        c.end = c.at + length;
        if (c.end < end && may_be_unwritten(kind, c.end, zeros))
            break;
        ist_status status = read_record(r, &c, kind);
        if (status == IST_BAD_DATA && c.end > zeros)
            break;
        IST_TRY(status);
        next = c.end;
    }
    r->trace->summary.is_cut_off = !r->has_end || next < end;
    r->trace->summary.unread_bytes = next < zeros ? (uint64_t)(zeros - next) : 0;
    return IST_OK;
}

static ist_status fail_in_header(const reader *r) {
    return isti_input_fail(&r->input, "the trace is cut off in its header, so it holds nothing");
}

/* Another file is refused before more of it is read. */
static ist_status read_preamble(reader *r, size_t *header_bytes) {
    isti_span start;
    IST_TRY(isti_input_peek(&r->input, PREAMBLE_BYTES, &start));
    if (start.length == 0)
        return isti_input_fail(&r->input, "the file is empty, so it is not a trace");
    if (memcmp(start.text, ISTI_TRACE_MAGIC, isti_min(start.length, MAGIC_BYTES)) != 0)
        return isti_input_fail(&r->input, "not a trace, which begins with " ISTI_TRACE_MAGIC
                                          "; ISTHMUS_TRACE=FILE records one");
    if (start.length < PREAMBLE_BYTES)
        return fail_in_header(r);
    const unsigned char *numbers = (const unsigned char *)start.text + MAGIC_BYTES;
    uint32_t version = little_endian(numbers);
    if (version != ISTI_TRACE_VERSION)
        return isti_input_fail(
            &r->input, "the trace has version %" PRIu32 ", and this isthmus reads version %d%s", version,
            ISTI_TRACE_VERSION, version > ISTI_TRACE_VERSION ? "; use a newer one" : "");
    *header_bytes = PREAMBLE_BYTES + (size_t)little_endian(numbers + sizeof version);
    return IST_OK;
}

static ist_status read_header(reader *r, isti_span file, size_t header_bytes) {
    ist_trace_file *trace = r->trace;
    if (header_bytes > file.length)
        return fail_in_header(r);
    cursor c = {(const unsigned char *)file.text + PREAMBLE_BYTES,
                (const unsigned char *)file.text + header_bytes};
    trace->wall_start = take_number(&c);
    trace->monotonic_start = take_number(&c);
    trace->summary.process_id = take_number(&c);
    isti_span program = take_text(&c);
    if (c.is_short || c.has_huge_number)
        return damaged(r, "its header does not hold its fields");
    uint32_t text = 0;
    IST_TRY(intern_name(trace, (isti_span){"", 0}, &text));
    IST_TRY(intern_name(trace, program, &text));
    trace->summary.program = isti_trace_text(trace, text);
    return IST_OK;
}

static ist_status read_file(reader *r) {
    size_t header_bytes = 0;
    isti_span file = {"", 0};
    IST_TRY(read_preamble(r, &header_bytes));
    bool is_too_large = r->input.size != ISTI_UNKNOWN_SIZE && r->input.size > ISTI_TRACE_MAX_FILE_BYTES;
    if (!is_too_large)
        IST_TRY(isti_input_peek(&r->input, ISTI_TRACE_MAX_FILE_BYTES + 1, &file));
    if (is_too_large || file.length > ISTI_TRACE_MAX_FILE_BYTES)
        return ist_fail(IST_OVER_LIMIT, "%s: a trace has at most 4 GiB; `head -c` gives a start that opens",
                        r->input.name);
    IST_TRY(read_header(r, file, header_bytes));
    return read_records(r, file, header_bytes);
}

ist_status isti_trace_read(ist_trace_file *trace) {
    reader r = {trace};
    ist_status status = isti_input_open(trace->path, &r.input);
    if (status == IST_OK)
        status = read_file(&r);
    isti_input_close(&r.input);
    isti_hash_index_destroy(&r.threads);
    isti_hash_index_destroy(&r.streams);
    trace->summary.heaps = trace->heaps;
    trace->summary.events = trace->event_count;
    trace->summary.seconds = isti_trace_seconds(trace->nanoseconds);
    return status;
}
