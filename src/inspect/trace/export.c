/* Writes the Trace Event JSON that Perfetto opens.
 *
 * There may be tens of millions of lines, so each is put together from fixed pieces and numbers. Every text
 * of the trace goes through the JSON writer, once. */
#include "base/checked.h"
#include "base/failure.h"
#include "base/number.h"
#include "inspect/trace/findings.h"
#include "io/json.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BATCH_BYTES = 64 << 10,
    /* Tracks are told apart by thread ids. Those that we make up lie above the system's. */
    MAX_SYSTEM_ID = 1 << 22,
    NO_TRACK = 0
};

typedef struct time_span {
    uint64_t start, end;
} time_span;

typedef struct heap_bytes {
    uint64_t live, sample, reserved;
} heap_bytes;

typedef struct exporter {
    const ist_trace_file *trace;
    isti_output *output;
    isti_text lines;
    isti_text escaped;       /* texts as they stand between JSON's quotes, each with a terminator */
    size_t *text_places;     /* in `escaped`: of the trace's texts, then of the heaps' names */
    time_span *spans;        /* of the transfers */
    uint64_t *stream_limits; /* the start of each stream's first transfer, or UINT64_MAX */
    heap_bytes *heaps;
    uint64_t process;
} exporter;

/* Pieces */

static inline void add(exporter *e, const char *piece) {
    isti_text_add(&e->lines, piece, strlen(piece));
}

static void add_number(exporter *e, const char *before, uint64_t number) {
    char digits[ISTI_NUMBER_BYTES];
    isti_print_unsigned(number, digits);
    add(e, before);
    add(e, digits);
}

static void add_microseconds(exporter *e, const char *before, uint64_t nanoseconds) {
    char fraction[ISTI_NUMBER_BYTES];
    isti_print_unsigned(1000 + nanoseconds % 1000, fraction);
    fraction[0] = '.';
    add_number(e, before, nanoseconds / 1000);
    add(e, fraction);
}

static void add_address(exporter *e, const char *before, uint64_t address) {
    char digits[] = "0000000000000000\"", *first = digits + sizeof digits - 2;
    do
        *--first = "0123456789abcdef"[address & 15];
    while (address >>= 4);
    add(e, before);
    add(e, "\"0x");
    add(e, first);
}

static void add_escaped(isti_text *text, const char *raw) {
    isti_json_writer quoted = {0};
    isti_json_put_string(&quoted, NULL, raw);
    if (quoted.text.is_incomplete)
        text->is_incomplete = true;
    else
        isti_text_add(text, quoted.text.bytes + 1, quoted.text.length - 2);
    isti_text_release(&quoted.text);
}

static void add_text(exporter *e, size_t number) {
    add(e, e->escaped.bytes + e->text_places[number]);
}

/* Preparation */

static ist_status escape_texts(exporter *e) {
    const ist_trace_file *trace = e->trace;
    isti_text name = {0};
    for (size_t i = 0; i < trace->text_count + trace->summary.heap_count; i++) {
        isti_text_cut(&name, 0);
        if (i >= trace->text_count)
            isti_add_heap_name(&name, trace, i - trace->text_count);
        e->text_places[i] = e->escaped.length;
        add_escaped(&e->escaped,
                    i < trace->text_count ? isti_trace_text(trace, (uint32_t)i) : isti_text_string(&name));
        isti_text_add(&e->escaped, "", 1);
    }
    e->escaped.is_incomplete |= name.is_incomplete;
    isti_text_release(&name);
    return isti_text_check(&e->escaped, "a trace's labels");
}

/* Slices of one track must not overlap, yet a pipeline records all of its transfers at its end. So each ends
 * no later than the next on its stream begins, which lays a pipeline's side by side over its run. */
static void place_transfers(exporter *e) {
    const ist_trace_file *trace = e->trace;
    for (size_t stream = 0; stream < trace->stream_count; stream++)
        e->stream_limits[stream] = UINT64_MAX;
    for (size_t i = trace->event_count; i-- > 0;) {
        const isti_trace_event *event = &trace->events[i];
        if (event->kind != ISTI_EVENT_TRANSFER)
            continue;
        uint64_t end = isti_min(event->nanoseconds, e->stream_limits[event->stream]);
        uint64_t start = end - isti_min(end, trace->transfers[event->link].nanoseconds);
        e->spans[event->link] = (time_span){start, end};
        e->stream_limits[event->stream] = start;
    }
}

/* Events */

static uint64_t thread_track(const ist_trace_file *trace, uint32_t thread) {
    uint64_t id = trace->threads[thread].system_id;
    return id > 0 && id <= MAX_SYSTEM_ID ? id : (uint64_t)MAX_SYSTEM_ID + 1 + thread;
}

static uint64_t stream_track(const ist_trace_file *trace, size_t stream) {
    return MAX_SYSTEM_ID + 1 + trace->thread_count + stream;
}

/* Leaves the event's name open. */
static void begin_event(exporter *e, const char *phase, uint64_t nanoseconds, uint64_t track) {
    add(e, ",\n{\"ph\":\"");
    add(e, phase);
    add_microseconds(e, "\",\"ts\":", nanoseconds);
    add_number(e, ",\"pid\":", e->process);
    if (track != NO_TRACK)
        add_number(e, ",\"tid\":", track);
    add(e, ",\"name\":\"");
}

static void add_counter(exporter *e, const isti_trace_event *event, const char *series, uint64_t bytes) {
    begin_event(e, "C", event->nanoseconds, NO_TRACK);
    add_text(e, e->trace->text_count + event->heap);
    add(e, "\",\"args\":{\"");
    add(e, series);
    add_number(e, "\":", bytes);
    add(e, "}}");
}

static void add_counters(exporter *e, const isti_trace_event *event) {
    heap_bytes *now = &e->heaps[event->heap], before = *now;
    now->live = isti_live_after(event, before.live);
    if (event->kind == ISTI_EVENT_RESERVED)
        now->sample = event->bytes;
    now->reserved = isti_reserved_bytes(&e->trace->histories[event->heap], now->sample, now->live);
    if (now->live != before.live)
        add_counter(e, event, "live", now->live);
    if (now->reserved != before.reserved)
        add_counter(e, event, "reserved", now->reserved);
}

static void add_call(exporter *e, const isti_trace_event *event) {
    static const char *const names[] = {[ISTI_EVENT_ALLOCATION] = "allocate",
                                        [ISTI_EVENT_FREE] = "free",
                                        [ISTI_EVENT_CLEARED] = "end with the heap",
                                        [ISTI_EVENT_LAPSE] = "unseen free",
                                        [ISTI_EVENT_FAILURE] = "failed allocation",
                                        [ISTI_EVENT_REFUSED_FREE] = "refused free",
                                        [ISTI_EVENT_UNKNOWN_FREE] = "free of an unknown block"};
    begin_event(e, "i", event->nanoseconds, thread_track(e->trace, event->thread));
    add(e, names[event->kind]);
    add(e, event->label ? ": " : "");
    add_text(e, event->label);
    add_number(e, "\",\"cat\":\"memory\",\"s\":\"t\",\"args\":{\"heap\":", event->heap);
    add_number(e, ",\"bytes\":", event->bytes);
    add_address(e, ",\"address\":", event->address);
    add_number(e, ",\"stream\":", e->trace->stream_ids[event->stream]);
    if (event->status != IST_OK)
        isti_text_print(&e->lines, ",\"status\":\"%s\"", ist_status_name((ist_status)event->status));
    add(e, "}}");
    add_counters(e, event);
}

static void add_transfer(exporter *e, const isti_trace_event *event) {
    const ist_trace_file *trace = e->trace;
    const isti_trace_transfer *transfer = &trace->transfers[event->link];
    time_span span = e->spans[event->link];
    uint32_t name = transfer->array                    ? transfer->name
                    : transfer->block != ISTI_NO_EVENT ? trace->events[transfer->block].label
                                                       : event->label;
    begin_event(e, "X", span.start, stream_track(trace, event->stream));
    add(e, transfer->is_download ? "download" : "upload");
    add(e, name ? ": " : "");
    add_text(e, name);
    add_microseconds(e, "\",\"cat\":\"transfer\",\"dur\":", span.end - span.start);
    add_number(e, ",\"args\":{\"bytes\":", event->bytes);
    add_number(e, ",\"array\":", transfer->array);
    add_number(e, ",\"thread\":", trace->threads[event->thread].number);
    add_address(e, ",\"host_address\":", transfer->host_address);
    add_address(e, ",\"device_address\":", event->address);
    add(e, transfer->is_pinned ? ",\"pinned\":true" : ",\"pinned\":false");
    add(e, trace->summary.traffic[transfer->traffic].bounces ? ",\"bounces\":true" : ",\"bounces\":false");
    add(e, ",\"device\":\"");
    add_text(e, transfer->device);
    add(e, "\"}}");
}

static void add_track_name(exporter *e, uint64_t track, const char *noun, uint64_t number) {
    begin_event(e, "M", 0, track);
    add(e, "thread_name\",\"args\":{\"name\":\"");
    add_number(e, noun, number);
    add(e, "\"}}");
}

static void add_opening(exporter *e) {
    const ist_trace_file *trace = e->trace;
    add(e, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"cut_off\":");
    add(e, trace->summary.is_cut_off ? "true" : "false");
    add_number(e, ",\"start_unix_ns\":\"", trace->wall_start);
    add_number(e, "\",\"start_monotonic_ns\":\"", trace->monotonic_start);
    add_number(e, "\"},\"traceEvents\":[\n{\"ph\":\"M\",\"ts\":0,\"pid\":", e->process);
    add(e, ",\"name\":\"process_name\",\"args\":{\"name\":\"");
    add_escaped(&e->lines, trace->summary.program);
    add(e, trace->summary.is_cut_off ? " (cut off)\"}}" : "\"}}");
}

static ist_status flush_past(exporter *e, size_t bytes) {
    IST_TRY(isti_text_check(&e->lines, "a trace's export"));
    if (e->lines.length <= bytes)
        return IST_OK;
    IST_TRY(isti_output_write(e->output, e->lines.bytes, e->lines.length));
    isti_text_cut(&e->lines, 0);
    return IST_OK;
}

static ist_status write_events(exporter *e) {
    const ist_trace_file *trace = e->trace;
    IST_TRY(escape_texts(e));
    place_transfers(e);
    add_opening(e);
    for (uint32_t thread = 0; thread < trace->thread_count; thread++)
        add_track_name(e, thread_track(trace, thread), "thread ", trace->threads[thread].number);
    for (size_t stream = 0; stream < trace->stream_count; stream++)
        if (e->stream_limits[stream] != UINT64_MAX)
            add_track_name(e, stream_track(trace, stream), "stream ", trace->stream_ids[stream]);
    for (size_t i = 0; i < trace->event_count; i++) {
        const isti_trace_event *event = &trace->events[i];
        if (event->kind == ISTI_EVENT_TRANSFER)
            add_transfer(e, event);
        else if (event->kind == ISTI_EVENT_RESERVED)
            add_counters(e, event);
        else
            add_call(e, event);
        IST_TRY(flush_past(e, BATCH_BYTES));
    }
    begin_event(e, "i", trace->nanoseconds, NO_TRACK);
    add(e, trace->summary.is_cut_off ? "the trace was cut off here" : "end of the trace");
    add(e, "\",\"s\":\"p\"}\n]}\n");
    return flush_past(e, 0);
}

static ist_status write_export(const ist_trace_file *trace, const void *context, isti_output *output) {
    (void)context;
    const char *what = "a trace's export";
    uint64_t process = trace->summary.process_id;
    exporter e = {trace,
                  output,
                  .text_places =
                      isti_new(trace->text_count + trace->summary.heap_count, sizeof *e.text_places, what),
                  .spans = isti_new(trace->transfer_count, sizeof *e.spans, what),
                  .stream_limits = isti_new(trace->stream_count, sizeof *e.stream_limits, what),
                  .heaps = isti_new(trace->summary.heap_count, sizeof *e.heaps, what),
                  .process = process > 0 && process <= MAX_SYSTEM_ID ? process : 1};
    ist_status status =
        e.text_places && e.spans && e.stream_limits && e.heaps ? write_events(&e) : IST_OUT_OF_MEMORY;
    isti_text_release(&e.lines);
    isti_text_release(&e.escaped);
    free(e.text_places);
    free(e.spans);
    free(e.heaps);
    free(e.stream_limits);
    return status;
}

ist_status ist_trace_file_write_events(const ist_trace_file *trace, const char *path) {
    ISTI_REQUIRE(trace);
    return isti_trace_write_output(trace, path, write_export, NULL);
}
