/* Tries specs on a heap's calls, and ranks them. */
#include "base/checked.h"
#include "base/clock.h"
#include "base/failure.h"
#include "device/backend.h"
#include "inspect/trace/script.h"
#include "memory/resource.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    USUAL_RUNS = 3,
    PATIENCE_SECONDS = 5,
    MOST_USUAL_SPECS = 6,
    USUAL_SPEC_BYTES = 64,
    /* An arena that is never reset may grow without end, so the usual one has a maximum. */
    ARENA_BYTES_PER_LIVE_BYTE = 8,
    LEAST_ARENA_MIB = 256
};

/* The public part comes first, so that a release finds the rest. */
typedef struct results {
    ist_trace_ranking ranking;
    ist_trace_trial *trials;
    char **texts; /* each trial's spec, then its error */
    size_t text_count;
} results;

/* What to replay */

static ist_status choose_heap(const ist_trace_file *trace, const ist_trace_replay_options *options,
                              uint64_t *out) {
    size_t count = trace->summary.heap_count;
    if (options->has_heap && options->heap >= count)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "the trace has no heap %" PRIu64 "; it has %zu, numbered from 0", options->heap,
                        count);
    *out = options->has_heap ? options->heap : 0;
    for (size_t i = 1; i < count && !options->has_heap; i++) {
        const ist_trace_heap *heap = &trace->heaps[i], *best = &trace->heaps[*out];
        bool is_device = heap->kind == IST_MEMORY_DEVICE && heap->allocations > 0;
        bool best_is_device = best->kind == IST_MEMORY_DEVICE && best->allocations > 0;
        if (is_device != best_is_device ? is_device : heap->allocations > best->allocations)
            *out = i;
    }
    if (count == 0 || trace->heaps[*out].allocations == 0)
        return ist_fail(IST_BAD_DATA, "%s no allocation to replay%s",
                        options->has_heap ? "that heap has" : "the trace has",
                        trace->summary.is_cut_off ? "; the trace was cut off" : "");
    return IST_OK;
}

static ist_status choose_device(const ist_trace_heap *heap, ist_device *wanted, ist_device **out) {
    *out = wanted;
    if (wanted || ist_device_get(heap->device, out) == IST_OK)
        return IST_OK;
    return ist_fail(IST_UNAVAILABLE,
                    "the trace was recorded on %s; choose another device to replay it on: %s", heap->device,
                    ist_last_error());
}

static size_t list_usual_specs(const ist_trace_heap *heap, const ist_device *device,
                               char specs[][USUAL_SPEC_BYTES]) {
    static const char *const upstreams[] = {"host", "device", "pinned(device)", "managed(device)"};
    const char *upstream = upstreams[heap->kind];
    uint64_t arena_mib =
        isti_max(LEAST_ARENA_MIB, isti_divide_up(heap->peak_live_bytes, 1 << 20) * ARENA_BYTES_PER_LIVE_BYTE);
    size_t count = 0;
    snprintf(specs[count++], USUAL_SPEC_BYTES, "pool(%s)", upstream);
    snprintf(specs[count++], USUAL_SPEC_BYTES, "bins(pool(%s))", upstream);
    snprintf(specs[count++], USUAL_SPEC_BYTES, "buddy(%s)", upstream);
    snprintf(specs[count++], USUAL_SPEC_BYTES, "arena(%s, max=%" PRIu64 "MiB)", upstream, arena_mib);
    if (heap->kind == IST_MEMORY_DEVICE && device->backend->pools)
        snprintf(specs[count++], USUAL_SPEC_BYTES, "driver_pool(device)");
    snprintf(specs[count++], USUAL_SPEC_BYTES, "%s", upstream);
    return count;
}

/* Sparing the trace */

/* This goes by the text, since even a parse may allocate, and so write. */
static ist_status check_writes_no_file(const char *spec) {
    for (const char *at = spec; (at = strstr(at, "file")); at++)
        if (at[strlen("file") + strspn(at + strlen("file"), " \t")] == '=')
            return ist_fail(IST_INVALID_ARGUMENT,
                            "a replay takes no spec that writes a file, lest that be the trace");
    return IST_OK;
}

/* No writer begins a trace in a file that is locked, not even that of this process's ISTHMUS_TRACE. */
static int lock_trace(const ist_trace_file *trace) {
    int file = trace->path ? open(trace->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY) : -1;
    if (file >= 0)
        flock(file, LOCK_SH | LOCK_NB);
    return file;
}

/* Trials */

static ist_status run_once(isti_script *script, ist_device *device, isti_footprint *footprint,
                           ist_trace_trial *trial, double *seconds) {
    ist_resource *resource = NULL;
    IST_TRY(isti_resource_parse(trial->spec, device, &resource));
    trial->is_emulated = strncmp(ist_device_name(ist_resource_space(resource).device), "emu", 3) == 0;
    ist_status status = footprint ? isti_footprint_begin(footprint, resource) : IST_OK;
    if (status == IST_OK)
        status = isti_script_run(script, resource, footprint, seconds);
    if (status == IST_OK && footprint)
        isti_footprint_read_peaks(footprint, resource);
    isti_failure failure = {0};
    isti_failure_keep(&failure, status);
    ist_resource_release(resource);
    return isti_failure_raise(&failure);
}

/* The run that finds the footprint also warms up the driver and the caches. */
static ist_status try_spec(isti_script *script, ist_device *device, uint32_t runs, ist_trace_trial *trial) {
    IST_TRY(check_writes_no_file(trial->spec));
    double start = isti_seconds(), seconds = 0, fastest = 0;
    isti_footprint footprint = {0};
    ist_status status = run_once(script, device, &footprint, trial, &seconds);
    uint64_t peak_bytes = isti_footprint_end(&footprint);
    IST_TRY(status);
    for (uint32_t run = 0; run < (runs ? runs : USUAL_RUNS); run++) {
        IST_TRY(run_once(script, device, NULL, trial, &seconds));
        fastest = run == 0 || seconds < fastest ? seconds : fastest;
        if (runs == 0 && isti_seconds() - start > PATIENCE_SECONDS)
            break;
    }
    trial->seconds = fastest;
    trial->peak_reserved_bytes = peak_bytes;
    return IST_OK;
}

static ist_status keep_text(results *r, const char *text, const char **out) {
    *out = r->texts[r->text_count++] = strdup(text);
    return *out ? IST_OK : ist_fail(IST_OUT_OF_MEMORY, "no host memory for a replay's results");
}

static bool is_faster(const ist_trace_trial *a, const ist_trace_trial *b) {
    return a->status == IST_OK && (b->status != IST_OK || a->seconds < b->seconds);
}

/* Those that failed keep the order of their specs. */
static void rank(ist_trace_trial *trials, size_t count) {
    for (size_t i = 1; i < count; i++)
        for (size_t k = i; k > 0 && is_faster(&trials[k], &trials[k - 1]); k--) {
            ist_trace_trial slower = trials[k - 1];
            trials[k - 1] = trials[k];
            trials[k] = slower;
        }
    for (ist_trace_trial *each = trials; each < trials + count && each->status == IST_OK; each++) {
        each->time_rank = each->footprint_rank = 1;
        for (const ist_trace_trial *other = trials; other < trials + count && other->status == IST_OK;
             other++) {
            each->time_rank += other->seconds < each->seconds;
            each->footprint_rank += other->peak_reserved_bytes < each->peak_reserved_bytes;
        }
    }
}

static ist_status try_specs(isti_script *script, const char *const *specs, size_t count, uint32_t runs,
                            results *r) {
    r->trials = isti_new(count, sizeof *r->trials, "a replay's results");
    r->texts = isti_new(count, 2 * sizeof(char *), "a replay's results");
    if (!r->trials || !r->texts)
        return IST_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++) {
        ist_trace_trial *trial = &r->trials[i];
        IST_TRY(keep_text(r, specs[i], &trial->spec));
        trial->status = try_spec(script, r->ranking.device, runs, trial);
        IST_TRY(keep_text(r, trial->status == IST_OK ? "" : ist_last_error(), &trial->error));
    }
    rank(r->trials, count);
    r->ranking.calls = script->call_count;
    r->ranking.streams = script->stream_count;
    r->ranking.trials = r->trials;
    r->ranking.trial_count = count;
    return IST_OK;
}

static ist_status replay(const ist_trace_file *trace, const char *const *specs, size_t count,
                         const ist_trace_replay_options *options, results *r) {
    IST_TRY(choose_heap(trace, options, &r->ranking.heap));
    const ist_trace_heap *heap = &trace->heaps[r->ranking.heap];
    IST_TRY(choose_device(heap, options->device, &r->ranking.device));
    char usual_texts[MOST_USUAL_SPECS][USUAL_SPEC_BYTES];
    const char *usual[MOST_USUAL_SPECS];
    if (count == 0) {
        count = list_usual_specs(heap, r->ranking.device, usual_texts);
        for (size_t i = 0; i < count; i++)
            usual[i] = usual_texts[i];
        specs = usual;
    }
    isti_script script;
    ist_status status = isti_script_create(trace, r->ranking.heap, &script);
    if (status == IST_OK)
        status = try_specs(&script, specs, count, options->runs, r);
    isti_script_destroy(&script);
    return status;
}

ist_status ist_trace_file_replay(const ist_trace_file *trace, const char *const *specs, size_t spec_count,
                                 const ist_trace_replay_options *options, ist_trace_ranking **out) {
    ISTI_REQUIRE(trace);
    ISTI_REQUIRE(out);
    for (size_t i = 0; i < spec_count; i++)
        ISTI_REQUIRE(specs && specs[i]);
    ist_trace_replay_options chosen = options ? *options : (ist_trace_replay_options){0};
    IST_TRY(ISTI_CHECK_RESERVED(&chosen, ist_trace_replay_options));
    if (chosen.runs > IST_TRACE_MAX_RUNS)
        return ist_fail(IST_OVER_LIMIT, "a replay has at most %d runs, not %" PRIu32, IST_TRACE_MAX_RUNS,
                        chosen.runs);
    results *r = isti_new(1, sizeof *r, "a replay's results");
    if (!r)
        return IST_OUT_OF_MEMORY;
    int lock = lock_trace(trace);
    ist_status status = replay(trace, specs, spec_count, &chosen, r);
    if (lock >= 0)
        close(lock);
    if (status == IST_OK)
        *out = &r->ranking;
    else
        ist_trace_ranking_release(&r->ranking);
    return status;
}

void ist_trace_ranking_release(ist_trace_ranking *ranking) {
    results *r = (results *)ranking;
    if (!r)
        return;
    for (size_t i = 0; i < r->text_count; i++)
        free(r->texts[i]);
    free(r->texts);
    free(r->trials);
    free(r);
}
