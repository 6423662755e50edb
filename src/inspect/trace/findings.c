#include "inspect/trace/findings.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_NAMED = 3 /* of one kind of finding */
};

/* Words */

void isti_add_count(isti_text *text, uint64_t count, const char *noun) {
    isti_text_print(text, "%s", isti_counted(count, noun).text);
}

void isti_add_size(isti_text *text, uint64_t bytes) {
    char size[ISTI_NUMBER_BYTES];
    isti_text_add(text, size, (size_t)(isti_print_size(bytes, size) - size));
}

void isti_add_duration(isti_text *text, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 1 && unit + 1 < ISTI_LENGTH(units); unit++)
        seconds *= 1000;
    double scale = seconds < 10 ? 100 : seconds < 100 ? 10 : 1;
    char number[ISTI_NUMBER_BYTES];
    isti_print_double(round(seconds * scale) / scale, number);
    isti_text_print(text, "%s %s", number, units[unit]);
}

void isti_add_heap_name(isti_text *text, const ist_trace_file *trace, size_t heap) {
    const char *spec = trace->heaps[heap].spec;
    size_t length = isti_cut_length(spec, ISTI_TRACE_MAX_NAME_BYTES);
    isti_text_print(text, "heap %zu, %.*s%s", heap, (int)length, spec, spec[length] ? "..." : "");
}

/* "array 'density'", or "block 0x7f00 'halo'" */
static void add_traffic_name(isti_text *text, const ist_trace_traffic *traffic) {
    static const char *const nouns[] = {[IST_TRACE_BLOCK] = "block",
                                        [IST_TRACE_DEVICE_ADDRESS] = "device address",
                                        [IST_TRACE_HOST_ADDRESS] = "host address"};
    if (traffic->subject == IST_TRACE_ARRAY) {
        isti_text_print(text, "%s (#%" PRIu64 ")", *traffic->name ? traffic->name : "an array", traffic->id);
        return;
    }
    isti_text_print(text, "%s 0x%" PRIx64, nouns[traffic->subject], traffic->id);
    if (*traffic->name)
        isti_text_print(text, " '%s'", traffic->name);
}

static void add_label(isti_text *text, const char *label) {
    if (*label)
        isti_text_print(text, " labelled '%s'", label);
    else
        isti_text_print(text, " with no label");
}

/* Findings */

typedef struct narrator {
    const ist_trace_file *trace;
    isti_finding_visitor *visit;
    void *context;
    isti_text sentence;
} narrator;

static void tell(narrator *n, const char *kind) {
    isti_text_add(&n->sentence, ".", 1);
    n->visit(n->context, kind, &n->sentence);
    isti_text_cut(&n->sentence, 0);
}

static void tell_of_cut(narrator *n) {
    const ist_trace_summary *summary = &n->trace->summary;
    isti_text_print(&n->sentence, "The trace was cut off after ");
    isti_add_duration(&n->sentence, summary->seconds);
    isti_text_print(&n->sentence, ", so what is live at the cut need not have leaked");
    if (summary->unread_bytes) {
        isti_text_print(&n->sentence, ". The last ");
        isti_add_size(&n->sentence, summary->unread_bytes);
        isti_text_print(&n->sentence, " of data could not be read");
    }
    tell(n, "cut_off");
}

/* Counts the events of a kind, and gives the first. */
static const isti_trace_event *find_events(const ist_trace_file *trace, isti_event_kind kind,
                                           uint64_t *count) {
    const isti_trace_event *first = NULL;
    *count = 0;
    for (size_t i = 0; i < trace->event_count; i++)
        if (trace->events[i].kind == kind && ++*count == 1)
            first = &trace->events[i];
    return first;
}

static bool tell_of_events(narrator *n, isti_event_kind kind, const char *finding, const char *noun,
                           const char *verdict) {
    uint64_t count = 0;
    const isti_trace_event *first = find_events(n->trace, kind, &count);
    if (!first)
        return false;
    isti_add_count(&n->sentence, count, noun);
    isti_text_print(&n->sentence, " %s%s ", verdict, count > 1 ? ". The first was of" : ":");
    isti_add_size(&n->sentence, first->bytes);
    add_label(&n->sentence, isti_trace_text(n->trace, first->label));
    isti_text_print(&n->sentence, ", at ");
    isti_add_duration(&n->sentence, isti_trace_seconds(first->nanoseconds));
    isti_text_print(&n->sentence, " in ");
    isti_add_heap_name(&n->sentence, n->trace, first->heap);
    if (first->status != IST_OK)
        isti_text_print(&n->sentence, " (%s)", ist_status_name((ist_status)first->status));
    tell(n, finding);
    return true;
}

static void tell_of_leaks(narrator *n) {
    const ist_trace_summary *summary = &n->trace->summary;
    const char *kind = summary->is_cut_off ? "live" : "leak";
    const char *verdict = summary->is_cut_off ? "live at the cut" : "never freed";
    uint64_t other_bytes = 0, other_blocks = 0;
    for (size_t i = 0; i < summary->leak_count; i++) {
        const ist_trace_leak *leak = &summary->leaks[i];
        if (i >= MOST_NAMED) {
            isti_accumulate(&other_bytes, leak->bytes);
            other_blocks += leak->blocks;
            continue;
        }
        isti_add_size(&n->sentence, leak->bytes);
        isti_text_print(&n->sentence, " %s: ", verdict);
        isti_add_count(&n->sentence, leak->blocks, "block");
        add_label(&n->sentence, leak->label);
        isti_text_print(&n->sentence, " in ");
        isti_add_heap_name(&n->sentence, n->trace, leak->heap);
        tell(n, kind);
    }
    if (other_blocks == 0)
        return;
    isti_add_size(&n->sentence, other_bytes);
    isti_text_print(&n->sentence, " more %s, in ", verdict);
    isti_add_count(&n->sentence, other_blocks, "other block");
    tell(n, kind);
}

static void tell_of_bounces(narrator *n) {
    const ist_trace_summary *summary = &n->trace->summary;
    for (size_t i = 0; i < isti_min(summary->bounce_count, MOST_NAMED); i++) {
        const ist_trace_traffic *traffic = &summary->traffic[i];
        add_traffic_name(&n->sentence, traffic);
        bool is_address = traffic->subject >= IST_TRACE_DEVICE_ADDRESS;
        isti_text_print(&n->sentence, " %s changed direction %" PRIu64 " times, and moved ",
                        is_address ? "has transfers that" : "bounces between host and device: it",
                        traffic->turns);
        isti_add_size(&n->sentence, isti_bytes_both_ways(traffic));
        if (is_address) {
            isti_text_print(&n->sentence,
                            ". That is a bounce, unless unrelated buffers had that address in turn");
        } else {
            isti_text_print(&n->sentence, " in ");
            isti_add_count(&n->sentence, traffic->uploads + traffic->downloads, "transfer");
        }
        tell(n, "bounce");
    }
    if (summary->bounce_count <= MOST_NAMED)
        return;
    isti_text_print(&n->sentence, "And %s",
                    isti_counted(summary->bounce_count - MOST_NAMED, "more bounce").text);
    tell(n, "bounce");
}

void isti_trace_visit_findings(const ist_trace_file *trace, isti_finding_visitor *visit, void *context) {
    const ist_trace_summary *summary = &trace->summary;
    narrator n = {trace, visit, context};
    if (summary->is_cut_off)
        tell_of_cut(&n);
    bool has_failures = tell_of_events(&n, ISTI_EVENT_FAILURE, "failure", "allocation", "failed");
    bool has_misuse = tell_of_events(&n, ISTI_EVENT_REFUSED_FREE, "misuse", "free", "refused as misuse");
    tell_of_leaks(&n);
    tell_of_bounces(&n);
    if (!has_failures && !has_misuse && summary->leak_count == 0 && summary->bounce_count == 0) {
        isti_text_print(&n.sentence, "%s",
                        summary->events ? "No leaks, failed allocations or bounces"
                                        : "The trace holds no calls and no transfers");
        tell(&n, "clean");
    }
    tell_of_events(&n, ISTI_EVENT_UNKNOWN_FREE, "unseen", "block", "freed, but not seen allocated");
    tell_of_events(&n, ISTI_EVENT_LAPSE, "unseen", "block", "ended with no free, as at an arena's reset");
    isti_text_release(&n.sentence);
}
