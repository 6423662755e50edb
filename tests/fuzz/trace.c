/* The fuzz target of traces. Whatever loads must give a summary, a page and an export with sound JSON. */
#include <isthmus/trace_files.h>

#include "fuzz/fuzz.h"
#include "io/json.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* Parses what lies between `opening` and `closing`, or the file's end, and removes the file. */
static void check_json(const char *path, const char *opening, const char *closing) {
    isti_text text = {0};
    CHECK(isti_text_read(&text, open(path, O_RDONLY)) && unlink(path) == 0);
    const char *start = strstr(isti_text_string(&text), opening);
    CHECK(start);
    start += strlen(opening);
    isti_json *root = NULL;
    ist_status status = isti_json_parse((isti_span){start, strcspn(start, closing)}, &root);
    CHECK(status == IST_OK || status == IST_OVER_LIMIT);
    CHECK(!*closing || strncmp(start + strcspn(start, closing), "</script>", strlen("</script>")) == 0);
    isti_json_release(root);
    isti_text_release(&text);
}

static void check_summary(const ist_trace_summary *summary) {
    uint64_t live_bytes = 0, leaked_bytes = 0;
    for (size_t i = 0; i < summary->heap_count; i++) {
        const ist_trace_heap *heap = &summary->heaps[i];
        CHECK(heap->live_bytes <= heap->peak_live_bytes &&
              heap->deallocations + heap->live_blocks <= heap->allocations);
        CHECK(heap->peak_reserved_bytes == 0 || heap->peak_reserved_bytes >= heap->peak_live_bytes);
        live_bytes += heap->live_bytes;
    }
    for (size_t i = 0; i < summary->leak_count; i++)
        leaked_bytes += summary->leaks[i].bytes;
    CHECK(leaked_bytes == live_bytes);
    for (size_t i = 0; i < summary->traffic_count; i++)
        CHECK(summary->traffic[i].bounces == (i < summary->bounce_count));
}

bool fuzz_one(const char *bytes, size_t count) {
    const char *path = fuzz_file("input", bytes, count);
    ist_trace_file *trace = NULL;
    if (!fuzz_check(ist_trace_file_load(path, &trace))) {
        CHECK(strncmp(ist_last_error(), path, strlen(path)) == 0);
        return false;
    }
    const ist_trace_summary *summary = ist_trace_file_summary(trace);
    check_summary(summary);
    char output[PATH_MAX];
    snprintf(output, sizeof output, "%s.out", path);
    CHECK_OK(ist_trace_file_write_summary(trace, "/dev/null", NULL));
    CHECK_OK(ist_trace_file_write_summary(trace, output, &(ist_trace_summary_options){.is_json = true}));
    check_json(output, "", "");
    CHECK_OK(ist_trace_file_write_report(trace, output,
                                         &(ist_trace_report_options){count % 2, summary->seconds / 2}));
    check_json(output, "type=\"application/json\">", "<");
    CHECK_OK(ist_trace_file_write_events(trace, output));
    check_json(output, "", "");
    ist_trace_file_release(trace);
    return true;
}
