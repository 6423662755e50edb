/* isthmus trace report, export and replay */
#include <isthmus/trace_files.h>

#include "arguments.h"

#include "base/ascii.h"
#include "base/number.h"
#include "io/json.h"
#include "io/output.h"
#include "io/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FILE_OPERAND                                                                                         \
    { "FILE", "what ISTHMUS_TRACE or trace(SPEC, file=FILE) wrote; - is standard input" }

static const cli_option page_option = {"output", 'o', "OUT",
                                       "the page (default: FILE.html); - is standard output"};
static const cli_option export_option = {"output", 'o', "OUT",
                                         "the JSON file (default: FILE.json); - is standard output"};
static const cli_option ranking_option = {"output", 'o', "OUT",
                                          "write the ranking there; .json chooses JSON"};
static const cli_option at_option = {
    "at", 0, "TIME", "the address map's moment: peak (the default), end, or such as 1.5 or 20ms"};
static const cli_option heap_option = {"heap", 0, "N",
                                       "the heap, as report numbers them (default: a device's busiest)"};
static const cli_option device_option = {"device", 0, "NAME",
                                         "what `device` stands for (default: the heap's own)"};
static const cli_option runs_option = {
    "runs", 0, "N", "the timed runs of each spec, of which the fastest counts (default: 3)"};

/* The settings that made the trace may still be in force, and would have this process write over it. */
static ist_status load(const cli_arguments *arguments, ist_trace_file **out) {
    unsetenv("ISTHMUS_TRACE");
    unsetenv("ISTHMUS_RESOURCE");
    return ist_trace_file_load(cli_path(arguments->operands[0]), out);
}

/* Refuses a name that promises another format than the one with `extension`. */
static ist_status check_extension(const char *path, const char *extension, const char *advice) {
    static const char *const known[] = {".html", ".json", ".txt", ".csv", ".xml",   ".svg",
                                        ".png",  ".pdf",  ".gz",  ".zip", ".trace", ".pftrace"};
    const char *promised = path && isti_has_extension(path, ".htm") ? ".html" : extension;
    for (size_t i = 0; path && i < ISTI_LENGTH(known); i++)
        if (isti_has_extension(path, known[i]))
            promised = known[i];
    if (strcmp(promised, extension) == 0)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "the name '%s' does not suit %s", path, advice);
}

/* The option's path, or else the trace's with an extension added, which is kept in `room`. */
static ist_status choose_output(const cli_arguments *arguments, const cli_option *option,
                                const char *extension, isti_text *room, const char **out) {
    const char *given = cli_value(arguments, option), *input = cli_path(arguments->operands[0]);
    *out = cli_path(given);
    if (given)
        return IST_OK;
    if (!input)
        return ist_fail(IST_INVALID_ARGUMENT, "a trace from standard input needs --output");
    isti_text_print(room, "%s%s", input, extension);
    *out = room->bytes;
    return isti_text_check(room, "a path");
}

static void print_written(const char *path) {
    isti_text line = {0};
    isti_text_add_visible(&line, path);
    fprintf(stderr, "wrote %s\n", isti_text_string(&line));
    isti_text_release(&line);
}

/* report */

static ist_status parse_moment(const char *text, ist_trace_report_options *options) {
    static const struct {
        const char *name;
        double per_second;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"\u00b5s", 1e6}, {"ns", 1e9}};
    options->has_moment = text && strcmp(text, "peak") != 0;
    options->moment_seconds = INFINITY;
    if (!options->has_moment || strcmp(text, "end") == 0)
        return IST_OK;
    size_t length = strspn(text, "0123456789.eE+-");
    const char *unit = text + length + strspn(text + length, " ");
    double number = 0;
    for (size_t i = 0; i < ISTI_LENGTH(units); i++)
        if (strcmp(unit, units[i].name) == 0 && isti_parse_double(text, length, '.', &number) &&
            number >= 0) {
            options->moment_seconds = number / units[i].per_second;
            return IST_OK;
        }
    return ist_fail(IST_INVALID_ARGUMENT, "--at must be peak, end or a time such as 1.5 or 20ms, not '%s'",
                    text);
}

static ist_status report(const cli_arguments *arguments, isti_text *room, ist_trace_file **trace) {
    ist_trace_report_options options = {0};
    ist_trace_summary_options summary = {.is_json = cli_value(arguments, &cli_json_option) != NULL};
    const char *path = NULL, *moment = cli_value(arguments, &at_option);
    IST_TRY(parse_moment(moment, &options));
    IST_TRY(choose_output(arguments, &page_option, ".html", room, &path));
    IST_TRY(check_extension(path, ".html",
                            summary.is_json ? "an HTML page; --json prints the summary on standard output"
                                            : "an HTML page; end it in .html"));
    if (!path && summary.is_json)
        return ist_fail(IST_INVALID_ARGUMENT, "--json and the page cannot share standard output");
    IST_TRY(load(arguments, trace));
    IST_TRY(ist_trace_file_write_report(*trace, path, &options));
    double seconds = ist_trace_file_summary(*trace)->seconds;
    if (options.has_moment && strcmp(moment, "end") != 0 && options.moment_seconds > seconds)
        fprintf(stderr,
                "isthmus: warning: --at %s is past the trace's end at %g s, so the map shows the end\n",
                moment, seconds);
    if (!path)
        return IST_OK;
    IST_TRY(ist_trace_file_write_summary(*trace, NULL, &summary));
    print_written(path);
    return IST_OK;
}

/* export */

static ist_status export(const cli_arguments *arguments, isti_text *room, ist_trace_file **trace) {
    const char *path = NULL;
    IST_TRY(choose_output(arguments, &export_option, ".json", room, &path));
    IST_TRY(check_extension(path, ".json", "JSON; end it in .json"));
    IST_TRY(load(arguments, trace));
    IST_TRY(ist_trace_file_write_events(*trace, path));
    if (ist_trace_file_summary(*trace)->is_cut_off)
        fputs("isthmus: warning: the trace was cut off\n", stderr);
    if (path)
        print_written(path);
    return IST_OK;
}

/* replay */

static double per_call_nanoseconds(const ist_trace_ranking *ranking, const ist_trace_trial *trial) {
    return trial->seconds * 1e9 / (double)ranking->calls;
}

static double per_live_byte(const ist_trace_heap *heap, const ist_trace_trial *trial) {
    return (double)trial->peak_reserved_bytes / (double)heap->peak_live_bytes;
}

static void put_trial(isti_json_writer *json, const ist_trace_heap *heap, const ist_trace_ranking *ranking,
                      const ist_trace_trial *trial) {
    isti_json_begin_object(json, NULL);
    isti_json_keep_on_one_line(json);
    isti_json_put_string(json, "spec", trial->spec);
    isti_json_put_string(json, "status", ist_status_name(trial->status));
    isti_json_put_string(json, "error", trial->status == IST_OK ? NULL : trial->error);
    if (trial->status == IST_OK) {
        isti_json_put_double(json, "seconds", trial->seconds);
        isti_json_put_double(json, "ns_per_call", per_call_nanoseconds(ranking, trial));
        isti_json_put_bool(json, "emulated", trial->is_emulated);
        isti_json_put_unsigned(json, "time_rank", trial->time_rank);
        isti_json_put_unsigned(json, "peak_reserved_bytes", trial->peak_reserved_bytes);
        isti_json_put_double(json, "reserved_per_live", per_live_byte(heap, trial));
        isti_json_put_unsigned(json, "footprint_rank", trial->footprint_rank);
    }
    isti_json_end(json);
}

static void put_ranking(isti_json_writer *json, const ist_trace_summary *summary,
                        const ist_trace_ranking *ranking) {
    const ist_trace_heap *heap = &summary->heaps[ranking->heap];
    isti_json_begin_object(json, NULL);
    isti_json_put_unsigned(json, "heap", ranking->heap);
    isti_json_put_string(json, "recorded_spec", heap->spec);
    isti_json_put_string(json, "device", ist_device_name(ranking->device));
    isti_json_put_bool(json, "cut_off", summary->is_cut_off);
    isti_json_put_unsigned(json, "calls", ranking->calls);
    isti_json_put_unsigned(json, "streams", ranking->streams);
    isti_json_put_unsigned(json, "skipped_failures", heap->failures);
    isti_json_put_unsigned(json, "peak_live_bytes", heap->peak_live_bytes);
    isti_json_begin_array(json, "trials");
    for (size_t i = 0; i < ranking->trial_count; i++)
        put_trial(json, heap, ranking, &ranking->trials[i]);
    isti_json_end(json);
    isti_json_end(json);
    isti_text_print(&json->text, "\n");
}

static void add_trial(isti_text *text, const ist_trace_heap *heap, const ist_trace_ranking *ranking,
                      const ist_trace_trial *trial) {
    char size[ISTI_NUMBER_BYTES];
    isti_print_size(trial->peak_reserved_bytes, size);
    if (trial->status == IST_OK)
        isti_text_print(text, "%4" PRIu32 " %11.1f%c  %6" PRIu32 " %14s %7.2f   ", trial->time_rank,
                        per_call_nanoseconds(ranking, trial), trial->is_emulated ? '*' : ' ',
                        trial->footprint_rank, size, per_live_byte(heap, trial));
    else
        isti_text_print(text, "%4s %11s   %6s %14s %7s   ", "-", "failed", "-", "-", "-");
    isti_text_add_visible(text, trial->spec);
    isti_text_print(text, "%s", trial->status == IST_OK ? "" : "\n       ");
    isti_text_add_visible(text, trial->error);
    isti_text_print(text, "\n");
}

static void add_ranking(isti_text *text, const ist_trace_summary *summary, const ist_trace_ranking *ranking) {
    const ist_trace_heap *heap = &summary->heaps[ranking->heap];
    char size[ISTI_NUMBER_BYTES];
    isti_print_size(heap->peak_live_bytes, size);
    isti_text_print(text, "heap %" PRIu64 ", ", ranking->heap);
    isti_text_add_visible(text, heap->spec);
    isti_text_print(text, ", replayed on %s: %s on %s, at most %s live\n\n", ist_device_name(ranking->device),
                    isti_counted(ranking->calls, "call").text, isti_counted(ranking->streams, "stream").text,
                    size);
    isti_text_print(text, "time   ns a call   memory  peak reserved  / live   spec\n");
    bool is_emulated = false;
    for (size_t i = 0; i < ranking->trial_count; i++) {
        add_trial(text, heap, ranking, &ranking->trials[i]);
        is_emulated |= ranking->trials[i].is_emulated && ranking->trials[i].status == IST_OK;
    }
    if (is_emulated)
        isti_text_print(text, "\n* Emulated: a time on emu says nothing of a GPU's.\n");
    if (heap->failures)
        isti_text_print(text, "\nAllocations that failed in the trace were left out: %" PRIu64 ".\n",
                        heap->failures);
    if (summary->is_cut_off)
        isti_text_print(text, "\nThe trace was cut off, so this is only the start of the program's run.\n");
}

static ist_status write_ranking(const ist_trace_summary *summary, const ist_trace_ranking *ranking,
                                bool is_json, isti_output *output) {
    isti_json_writer json = {0};
    if (is_json)
        put_ranking(&json, summary, ranking);
    else
        add_ranking(&json.text, summary, ranking);
    ist_status status = isti_text_check(&json.text, "a replay's results");
    if (status == IST_OK)
        status = isti_output_write(output, json.text.bytes, json.text.length);
    isti_text_release(&json.text);
    return status == IST_OK ? isti_output_commit(output) : status;
}

/* The ranking is written even if no spec ran, since it has their reasons. */
static ist_status replay_into(const cli_arguments *arguments, const ist_trace_file *trace,
                              const ist_trace_replay_options *options, bool is_json, isti_output *output) {
    IST_TRY(isti_output_check_spares(output, cli_path(arguments->operands[0])));
    ist_trace_ranking *ranking = NULL;
    ist_status status =
        ist_trace_file_replay(trace, arguments->repeated, arguments->repeated_count, options, &ranking);
    if (status == IST_UNAVAILABLE)
        return ist_fail(status, "%s; --device replays it on another, such as emu", ist_last_error());
    IST_TRY(status);
    status = write_ranking(ist_trace_file_summary(trace), ranking, is_json, output);
    if (status == IST_OK && ranking->trials[0].status != IST_OK)
        status = ist_fail(IST_BAD_DATA, "no spec ran to the end; the ranking has the reasons");
    ist_trace_ranking_release(ranking);
    return status;
}

static ist_status replay(const cli_arguments *arguments, isti_text *room, ist_trace_file **trace) {
    (void)room;
    ist_trace_replay_options options = {.has_heap = cli_value(arguments, &heap_option) != NULL};
    const char *device = cli_value(arguments, &device_option);
    const char *path = cli_path(cli_value(arguments, &ranking_option));
    bool is_json = cli_value(arguments, &cli_json_option) || (path && isti_has_extension(path, ".json"));
    IST_TRY(is_json ? check_extension(path, ".json", "JSON; end it in .json")
                    : check_extension(path, ".txt", "a table; end it in .txt, or in .json for JSON"));
    uint64_t runs = 0;
    IST_TRY(cli_count(arguments, &heap_option, 0, UINT32_MAX, &options.heap));
    IST_TRY(cli_count(arguments, &runs_option, 1, IST_TRACE_MAX_RUNS, &runs));
    options.runs = (uint32_t)runs;
    IST_TRY(load(arguments, trace));
    if (device)
        IST_TRY(ist_device_get(device, &options.device));
    isti_output *output = NULL;
    IST_TRY(isti_output_open(path, &output));
    ist_status status = replay_into(arguments, *trace, &options, is_json, output);
    isti_output_close(output);
    if (status == IST_OK && path)
        print_written(path);
    return status;
}

/* The commands */

typedef ist_status action(const cli_arguments *arguments, isti_text *room, ist_trace_file **trace);

/* Releases the trace and the text that an action leaves. */
static ist_status run(action *act, const cli_arguments *arguments) {
    isti_text room = {0};
    ist_trace_file *trace = NULL;
    ist_status status = act(arguments, &room, &trace);
    ist_trace_file_release(trace);
    isti_text_release(&room);
    return status;
}

static ist_status run_report(const cli_arguments *arguments) {
    return run(report, arguments);
}

static ist_status run_export(const cli_arguments *arguments) {
    return run(export, arguments);
}

static ist_status run_replay(const cli_arguments *arguments) {
    return run(replay, arguments);
}

static const cli_command report_command = {
    .name = "trace report",
    .summary = "Print a trace's findings, and draw its heaps, leaks and transfers on one HTML page",
    .operands = {FILE_OPERAND},
    .options = {&page_option, &at_option, &cli_json_option},
    .run = run_report,
};

static const cli_command export_command = {
    .name = "trace export",
    .summary = "Write a trace as the JSON that Perfetto opens",
    .operands = {FILE_OPERAND},
    .options = {&export_option},
    .run = run_export,
};

static const cli_command replay_command = {
    .name = "trace replay",
    .summary = "Run a trace against resource specs, and rank them by time and by footprint",
    .operands = {FILE_OPERAND,
                 {"SPEC", "such as 'buddy(device)' (default: the usual caches)", .is_repeated = true,
                  .is_optional = true}},
    .options = {&ranking_option, &heap_option, &device_option, &runs_option, &cli_json_option},
    .run = run_replay,
};

const cli_command cli_trace = {
    .name = "trace",
    .summary = "Report on, export or replay a trace of allocations and transfers",
    .subcommands = {&report_command, &export_command, &replay_command},
};
