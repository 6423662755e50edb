#include "inspect/trace/summary.h"

#include "base/failure.h"
#include "device/raw.h"
#include "inspect/trace/findings.h"
#include "io/utf8.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_HEAP_LINES = 16
};

/* JSON */

/* As text, since most readers of JSON round a number past 2^53. */
void isti_trace_put_address(isti_json_writer *json, const char *key, uint64_t address) {
    char text[sizeof "0xffffffffffffffff"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    isti_json_put_string(json, key, text);
}

static void begin_row(isti_json_writer *json, const char *key) {
    isti_json_begin_object(json, key);
    isti_json_keep_on_one_line(json);
}

void isti_trace_put_leak(isti_json_writer *json, const ist_trace_leak *leak) {
    begin_row(json, NULL);
    isti_json_put_string(json, "label", leak->label);
    isti_json_put_unsigned(json, "heap", leak->heap);
    isti_json_put_unsigned(json, "blocks", leak->blocks);
    isti_json_put_unsigned(json, "bytes", leak->bytes);
    isti_json_end(json);
}

static void put_flows(isti_json_writer *json, const ist_trace_traffic *traffic) {
    isti_json_put_unsigned(json, "uploads", traffic->uploads);
    isti_json_put_unsigned(json, "uploaded_bytes", traffic->uploaded_bytes);
    isti_json_put_unsigned(json, "downloads", traffic->downloads);
    isti_json_put_unsigned(json, "downloaded_bytes", traffic->downloaded_bytes);
    isti_json_put_double(json, "seconds", traffic->seconds);
}

void isti_trace_put_traffic(isti_json_writer *json, const ist_trace_traffic *traffic) {
    static const char *const subjects[] = {"array", "block", "device_address", "host_address"};
    begin_row(json, NULL);
    isti_json_put_string(json, "name", traffic->name);
    isti_json_put_string(json, "subject", subjects[traffic->subject]);
    if (traffic->subject == IST_TRACE_ARRAY)
        isti_json_put_unsigned(json, "number", traffic->id);
    else
        isti_trace_put_address(json, "address", traffic->id);
    put_flows(json, traffic);
    isti_json_put_unsigned(json, "turns", traffic->turns);
    isti_json_put_bool(json, "bounces", traffic->bounces);
    isti_json_end(json);
}

void isti_trace_put_heap(isti_json_writer *json, const ist_trace_file *trace, size_t number,
                         const char *spec) {
    const ist_trace_heap *heap = &trace->heaps[number];
    isti_json_put_unsigned(json, "heap", number);
    isti_json_put_string(json, "spec", spec);
    isti_json_put_string(json, "device", heap->device);
    isti_json_put_string(json, "kind", isti_memory_kind_name(heap->kind));
    isti_json_put_unsigned(json, "allocations", heap->allocations);
    isti_json_put_unsigned(json, "deallocations", heap->deallocations);
    isti_json_put_unsigned(json, "failures", heap->failures);
    isti_json_put_unsigned(json, "refused_deallocations", heap->refused_deallocations);
    isti_json_put_unsigned(json, "unknown_deallocations", heap->unknown_deallocations);
    isti_json_put_unsigned(json, "peak_live_bytes", heap->peak_live_bytes);
    isti_json_put_double(json, "peak_seconds", heap->peak_seconds);
    isti_json_put_unsigned(json, "peak_reserved_bytes", heap->peak_reserved_bytes);
    isti_json_put_unsigned(json, "live_blocks", heap->live_blocks);
    isti_json_put_unsigned(json, "live_bytes", heap->live_bytes);
}

static ist_trace_traffic total_traffic(const ist_trace_summary *summary) {
    ist_trace_traffic total = {0};
    for (size_t i = 0; i < summary->traffic_count; i++) {
        const ist_trace_traffic *each = &summary->traffic[i];
        total.uploads += each->uploads;
        total.downloads += each->downloads;
        total.seconds += each->seconds;
        isti_accumulate(&total.uploaded_bytes, each->uploaded_bytes);
        isti_accumulate(&total.downloaded_bytes, each->downloaded_bytes);
    }
    return total;
}

static void put_finding(void *context, const char *kind, const isti_text *sentence) {
    isti_json_writer *json = context;
    begin_row(json, NULL);
    isti_json_put_string(json, "kind", kind);
    isti_json_put_string(json, "text", isti_text_string(sentence));
    isti_json_end(json);
    json->text.is_incomplete |= sentence->is_incomplete;
}

void isti_trace_put_overview(isti_json_writer *json, const ist_trace_file *trace) {
    const ist_trace_summary *summary = &trace->summary;
    uint64_t failures = 0, live_bytes = 0;
    for (size_t i = 0; i < summary->heap_count; i++) {
        failures += trace->heaps[i].failures;
        isti_accumulate(&live_bytes, trace->heaps[i].live_bytes);
    }
    isti_json_put_string(json, "program", summary->program);
    isti_json_put_unsigned(json, "process_id", summary->process_id);
    isti_json_put_double(json, "seconds", summary->seconds);
    isti_json_put_unsigned(json, "events", summary->events);
    isti_json_put_bool(json, "cut_off", summary->is_cut_off);
    isti_json_put_unsigned(json, "unread_bytes", summary->unread_bytes);
    isti_json_put_unsigned(json, "failures", failures);
    isti_json_put_unsigned(json, "live_bytes", live_bytes);
    isti_json_put_unsigned(json, "bouncing", summary->bounce_count);
    ist_trace_traffic total = total_traffic(summary);
    begin_row(json, "transfers");
    put_flows(json, &total);
    isti_json_end(json);
    isti_json_begin_array(json, "findings");
    isti_trace_visit_findings(trace, put_finding, json);
    isti_json_end(json);
}

static void put_summary(isti_json_writer *json, const ist_trace_file *trace) {
    const ist_trace_summary *summary = &trace->summary;
    isti_json_begin_object(json, NULL);
    isti_trace_put_overview(json, trace);
    isti_json_begin_array(json, "heaps");
    for (size_t i = 0; i < summary->heap_count; i++) {
        begin_row(json, NULL);
        isti_trace_put_heap(json, trace, i, trace->heaps[i].spec);
        isti_json_end(json);
    }
    isti_json_end(json);
    isti_json_begin_array(json, "leaks");
    for (size_t i = 0; i < summary->leak_count; i++)
        isti_trace_put_leak(json, &summary->leaks[i]);
    isti_json_end(json);
    isti_json_begin_array(json, "traffic");
    for (size_t i = 0; i < summary->traffic_count; i++)
        isti_trace_put_traffic(json, &summary->traffic[i]);
    isti_json_end(json);
    isti_json_end(json);
    isti_text_add(&json->text, "\n", 1);
}

/* Words */

static void add_line(isti_text *text, const char *indent, const isti_text *line) {
    isti_text_print(text, "%s", indent);
    isti_text_add_visible(text, isti_text_string(line));
    isti_text_add(text, "\n", 1);
    text->is_incomplete |= line->is_incomplete;
}

static void add_finding(void *text, const char *kind, const isti_text *sentence) {
    (void)kind;
    add_line(text, "- ", sentence);
}

static void add_heap(isti_text *line, const ist_trace_file *trace, size_t number) {
    const ist_trace_heap *heap = &trace->heaps[number];
    isti_add_heap_name(line, trace, number);
    isti_text_print(line, ": ");
    isti_add_count(line, heap->allocations, "allocation");
    isti_text_print(line, ", at most ");
    isti_add_size(line, heap->peak_live_bytes);
    isti_text_print(line, " live");
    if (heap->peak_reserved_bytes == 0)
        return;
    isti_text_print(line, " and ");
    isti_add_size(line, heap->peak_reserved_bytes);
    isti_text_print(line, " reserved");
}

static void add_words(isti_text *text, const ist_trace_file *trace) {
    const ist_trace_summary *summary = &trace->summary;
    isti_text line = {0};
    isti_text_print(&line, "%s, process %" PRIu64 ": ", summary->program, summary->process_id);
    isti_add_count(&line, summary->events, "event");
    isti_text_print(&line, " in ");
    isti_add_duration(&line, summary->seconds);
    add_line(text, "", &line);
    isti_trace_visit_findings(trace, add_finding, text);
    for (size_t i = 0; i < summary->heap_count && i < MOST_HEAP_LINES; i++) {
        isti_text_cut(&line, 0);
        add_heap(&line, trace, i);
        add_line(text, "", &line);
    }
    isti_text_release(&line);
    if (summary->heap_count > MOST_HEAP_LINES)
        isti_text_print(text, "and %zu more\n", summary->heap_count - MOST_HEAP_LINES);
    if (summary->traffic_count == 0)
        return;
    ist_trace_traffic total = total_traffic(summary);
    isti_add_size(text, total.uploaded_bytes);
    isti_text_print(text, " to the device in ");
    isti_add_count(text, total.uploads, "transfer");
    isti_text_print(text, ", and ");
    isti_add_size(text, total.downloaded_bytes);
    isti_text_print(text, " to the host in ");
    isti_add_count(text, total.downloads, "transfer");
    isti_text_add(text, "\n", 1);
}

/* The outputs */

ist_status ist_trace_file_write_summary_to_string(const ist_trace_file *trace,
                                                  const ist_trace_summary_options *options, char **out) {
    ISTI_REQUIRE(trace);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_trace_summary_options));
    isti_json_writer json = {0};
    if (options && options->is_json)
        put_summary(&json, trace);
    else
        add_words(&json.text, trace);
    ist_status status = isti_text_check(&json.text, "a trace's summary");
    if (status == IST_OK)
        *out = json.text.bytes;
    else
        isti_text_release(&json.text);
    return status;
}

static ist_status write_summary(const ist_trace_file *trace, const void *text, isti_output *output) {
    (void)trace;
    return isti_output_write(output, text, strlen(text));
}

ist_status ist_trace_file_write_summary(const ist_trace_file *trace, const char *path,
                                        const ist_trace_summary_options *options) {
    char *text = NULL;
    IST_TRY(ist_trace_file_write_summary_to_string(trace, options, &text));
    ist_status status = isti_trace_write_output(trace, path, write_summary, text);
    free(text);
    return status;
}
