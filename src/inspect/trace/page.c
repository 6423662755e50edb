/* Writes the page: page/page.html with its style, its scripts and the trace's data put in. */
#include "inspect/trace/page.h"

#include "base/failure.h"
#include "inspect/trace/summary.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The lists take under 2 MB even if every byte of every name needs an escape, so a page stays under 10 MB. */
enum {
    CHARTS_BYTES = 2500000,
    MAPS_BYTES = 4500000,
    MOST_HEAPS = 24,
    COLOURED_LEAKS = ISTI_PAGE_COLOURS / 2,
    MOST_ROWS = 200, /* of leaks, and of arrays */
    FLOW_BINS = 2000,
    STRIP_BINS = 600
};

extern const unsigned char isti_page_html[], isti_page_css[], isti_drawing_js[], isti_heaps_js[],
    isti_page_js[];

/* Labels */

typedef struct weight {
    uint64_t peak, live;
    uint32_t number;
    bool comes_first;
} weight;

static int compare_weights(const void *left, const void *right) {
    const weight *a = left, *b = right;
    if (a->comes_first != b->comes_first)
        return a->comes_first ? -1 : 1;
    if (a->peak != b->peak)
        return a->peak > b->peak ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* `weights` are in the order of the texts. */
static size_t mark_largest_leaks(const ist_trace_file *trace, weight *weights) {
    size_t count = 0;
    for (size_t i = 0; i < trace->summary.leak_count && count < COLOURED_LEAKS; i++) {
        weight *w = &weights[isti_names_find(&trace->texts, trace->summary.leaks[i].label)];
        count += !w->comes_first;
        w->comes_first = true;
    }
    return count;
}

/* The labels of the largest leaks have colours, and then those with the highest peaks. */
static void rank_labels(const ist_trace_file *trace, weight *weights) {
    size_t leaks = mark_largest_leaks(trace, weights);
    qsort(weights, trace->text_count, sizeof *weights, compare_weights);
    for (size_t i = 0; i < leaks; i++)
        weights[i].comes_first = false;
    qsort(weights, isti_min(trace->text_count, ISTI_PAGE_COLOURS), sizeof *weights, compare_weights);
}

static ist_status put_labels(isti_page *page) {
    const ist_trace_file *trace = page->trace;
    weight *weights = isti_new(trace->text_count, sizeof *weights, "a trace's labels");
    if (!weights)
        return IST_OUT_OF_MEMORY;
    for (size_t i = 0; i < trace->event_count; i++) {
        const isti_trace_event *event = &trace->events[i];
        weight *w = &weights[event->label];
        w->number = event->label;
        w->live = isti_live_after(event, w->live);
        w->peak = isti_max(w->peak, isti_max(w->live, event->kind == ISTI_EVENT_FAILURE));
    }
    rank_labels(trace, weights);
    size_t count = 0;
    isti_json_begin_array(&page->json, "labels");
    for (; count < trace->text_count && weights[count].peak > 0; count++) {
        page->label_ranks[weights[count].number] = (uint16_t)isti_min(count, ISTI_PAGE_LABELS);
        if (count < ISTI_PAGE_LABELS)
            isti_json_put_string(&page->json, NULL, isti_trace_text(trace, weights[count].number));
    }
    isti_json_end(&page->json);
    isti_json_put_unsigned(&page->json, "label_count", count);
    free(weights);
    return IST_OK;
}

/* Leaks and transfers */

static void put_leaks(isti_page *page) {
    const ist_trace_summary *summary = &page->trace->summary;
    isti_json_put_unsigned(&page->json, "leak_count", summary->leak_count);
    isti_json_begin_array(&page->json, "leaks");
    for (size_t i = 0; i < isti_min(summary->leak_count, MOST_ROWS); i++)
        isti_trace_put_leak(&page->json, &summary->leaks[i]);
    isti_json_end(&page->json);
}

/* When the transfers were. A strip is one row's, with a digit for each bin: 1 for uploads plus 2 for
 * downloads. */
typedef struct flows {
    uint64_t bytes[FLOW_BINS][2];
    char strips[MOST_ROWS][STRIP_BINS + 1];
} flows;

static size_t bin_of(const ist_trace_file *trace, uint64_t nanoseconds, size_t bins) {
    return isti_min(bins - 1,
                    (uint64_t)((double)nanoseconds / ((double)trace->nanoseconds + 1) * (double)bins));
}

static ist_status put_transfers(isti_page *page) {
    const ist_trace_file *trace = page->trace;
    size_t rows = isti_min(trace->summary.traffic_count, MOST_ROWS);
    flows *binned = isti_new(1, sizeof *binned, "a trace's transfers");
    if (!binned)
        return IST_OUT_OF_MEMORY;
    for (size_t row = 0; row < rows; row++)
        memset(binned->strips[row], '0', STRIP_BINS);
    for (size_t i = 0; i < trace->event_count; i++) {
        const isti_trace_event *event = &trace->events[i];
        if (event->kind != ISTI_EVENT_TRANSFER)
            continue;
        const isti_trace_transfer *transfer = &trace->transfers[event->link];
        isti_accumulate(&binned->bytes[bin_of(trace, event->nanoseconds, FLOW_BINS)][transfer->is_download],
                        event->bytes);
        if (transfer->traffic < rows)
            binned->strips[transfer->traffic][bin_of(trace, event->nanoseconds, STRIP_BINS)] |=
                transfer->is_download ? 2 : 1;
    }
    isti_json_put_unsigned(&page->json, "traffic_count", trace->summary.traffic_count);
    isti_json_begin_array(&page->json, "traffic");
    for (size_t row = 0; row < rows; row++)
        isti_trace_put_traffic(&page->json, &trace->summary.traffic[row]);
    isti_json_end(&page->json);
    isti_json_begin_array(&page->json, "strips");
    for (size_t row = 0; row < rows; row++)
        isti_json_put_string(&page->json, NULL, binned->strips[row]);
    isti_json_end(&page->json);
    isti_json_begin_array(&page->json, "flow");
    for (size_t bin = 0; bin < FLOW_BINS && rows > 0; bin++)
        isti_page_put_numbers(page, binned->bytes[bin], 2);
    isti_json_end(&page->json);
    free(binned);
    return IST_OK;
}

/* Heaps */

static ist_status put_heap(isti_page *page, size_t heap, double share) {
    char spec[ISTI_TRACE_MAX_NAME_BYTES + sizeof "..."];
    const char *whole = page->trace->heaps[heap].spec;
    size_t length = isti_cut_length(whole, ISTI_TRACE_MAX_NAME_BYTES);
    snprintf(spec, sizeof spec, "%.*s%s", (int)length, whole, whole[length] ? "..." : "");
    isti_json_begin_object(&page->json, NULL);
    isti_trace_put_heap(&page->json, page->trace, heap, spec);
    isti_page_put_chart(page, heap, (size_t)(CHARTS_BYTES * share));
    ist_status status = isti_page_put_map(page, heap, (size_t)(MAPS_BYTES * share));
    isti_json_end(&page->json);
    return status;
}

/* Shows the heaps that were called, those of device memory first and then by their peaks. */
static ist_status put_heaps(isti_page *page) {
    const ist_trace_file *trace = page->trace;
    weight *heaps = isti_new(trace->summary.heap_count, sizeof *heaps, "a trace's heaps");
    if (!heaps)
        return IST_OUT_OF_MEMORY;
    size_t count = 0;
    for (uint32_t number = 0; number < trace->summary.heap_count; number++) {
        const ist_trace_heap *heap = &trace->heaps[number];
        if (heap->allocations || heap->failures)
            heaps[count++] = (weight){heap->peak_live_bytes, .number = number,
                                      .comes_first = heap->kind == IST_MEMORY_DEVICE};
    }
    qsort(heaps, count, sizeof *heaps, compare_weights);
    isti_json_put_unsigned(&page->json, "heap_count", count);
    isti_json_begin_array(&page->json, "heaps");
    size_t shown = isti_min(count, MOST_HEAPS);
    ist_status status = IST_OK;
    for (size_t i = 0; i < shown && status == IST_OK; i++) {
        /* Half of the bytes are shared out equally, and half by events. */
        double busyness = (double)trace->histories[heaps[i].number].event_count / (double)trace->event_count;
        status = put_heap(page, heaps[i].number, (1 / (double)shown + busyness) / 2);
    }
    isti_json_end(&page->json);
    free(heaps);
    return status;
}

static ist_status put_data(isti_page *page) {
    isti_json_begin_object(&page->json, NULL);
    isti_json_keep_on_one_line(&page->json);
    isti_trace_put_overview(&page->json, page->trace);
    isti_json_put_unsigned(&page->json, "started_ms", page->trace->wall_start / 1000000);
    IST_TRY(put_labels(page));
    put_leaks(page);
    IST_TRY(put_transfers(page));
    IST_TRY(put_heaps(page));
    isti_json_end(&page->json);
    return isti_text_check(&page->json.text, "a trace's page");
}

/* The file */

static ist_status write_string(isti_output *output, const void *text) {
    return isti_output_write(output, text, strlen(text));
}

/* Only a '<' can end a script or begin a comment, and in JSON one occurs only within a string. */
static ist_status write_data(isti_output *output, const char *json) {
    for (const char *bracket = NULL; (bracket = strchr(json, '<')); json = bracket + 1) {
        IST_TRY(isti_output_write(output, json, (size_t)(bracket - json)));
        IST_TRY(write_string(output, "\\u003c"));
    }
    return write_string(output, json);
}

/* Writes the template up to its next place to fill in, and moves past that. */
static ist_status write_up_to(isti_output *output, const char *place, const char **rest) {
    const char *start = *rest, *found = strstr(start, place);
    *rest = found + strlen(place);
    return isti_output_write(output, start, (size_t)(found - start));
}

static ist_status write_html(isti_output *output, const char *json) {
    const char *rest = (const char *)isti_page_html;
    IST_TRY(write_up_to(output, "@STYLE@", &rest));
    IST_TRY(write_string(output, isti_page_css));
    IST_TRY(write_up_to(output, "@DATA@", &rest));
    IST_TRY(write_data(output, json));
    IST_TRY(write_up_to(output, "@SCRIPT@", &rest));
    IST_TRY(write_string(output, isti_drawing_js));
    IST_TRY(write_string(output, isti_heaps_js));
    IST_TRY(write_string(output, isti_page_js));
    return write_string(output, rest);
}

static ist_status write_page(const ist_trace_file *trace, const void *context, isti_output *output) {
    const ist_trace_report_options *options = context;
    isti_page page = {trace, .label_ranks = isti_new(trace->text_count, sizeof(uint16_t), "a trace's labels"),
                      .has_moment = options->has_moment, .moment = trace->nanoseconds};
    if (options->has_moment && options->moment_seconds < trace->summary.seconds)
        page.moment = isti_min(trace->nanoseconds, (uint64_t)round(options->moment_seconds * 1e9));
    ist_status status = page.label_ranks ? put_data(&page) : IST_OUT_OF_MEMORY;
    if (status == IST_OK)
        status = write_html(output, isti_text_string(&page.json.text));
    isti_text_release(&page.json.text);
    free(page.label_ranks);
    return status;
}

ist_status ist_trace_file_write_report(const ist_trace_file *trace, const char *path,
                                       const ist_trace_report_options *options) {
    ISTI_REQUIRE(trace);
    ist_trace_report_options chosen = options ? *options : (ist_trace_report_options){0};
    IST_TRY(ISTI_CHECK_RESERVED(&chosen, ist_trace_report_options));
    if (chosen.has_moment && !(chosen.moment_seconds >= 0))
        return ist_fail(IST_INVALID_ARGUMENT, "a report's moment must be 0 seconds or more");
    return isti_trace_write_output(trace, path, write_page, &chosen);
}
