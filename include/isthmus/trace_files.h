/* Reading what `trace` or ISTHMUS_TRACE recorded: its findings, a page, an export and replays.
 *
 * A loaded trace never changes, so threads may share it. Times are seconds since its start. Labels and names
 * are the traced program's own bytes. A null path is standard input or output. A file is replaced in one
 * step, and never the trace itself. docs/traces.md has the rules and limits. */
#ifndef ISTHMUS_TRACE_FILES_H
#define ISTHMUS_TRACE_FILES_H

#include <isthmus/device.h>

typedef struct ist_trace_file ist_trace_file;

/* A trace that was cut off anywhere past its header loads. Damage is IST_BAD_DATA, which names the byte. */
IST_API ist_status ist_trace_file_load(const char *path, ist_trace_file **out);

/* Null is ignored. */
IST_API void ist_trace_file_release(ist_trace_file *trace);

/* Findings */

/* One traced resource. */
typedef struct ist_trace_heap {
    const char *spec, *device;
    ist_memory_kind kind;
    uint64_t allocations, deallocations;
    uint64_t failures;              /* allocations that failed */
    uint64_t refused_deallocations; /* misuse, which did not happen */
    uint64_t unknown_deallocations; /* of blocks that the trace never saw allocated */
    uint64_t peak_live_bytes;
    double peak_seconds;              /* when that was first reached */
    uint64_t peak_reserved_bytes;     /* the largest sample, or the live peak if more; 0 with no sample */
    uint64_t live_blocks, live_bytes; /* at the end */
    uint64_t reserved[8];
} ist_trace_heap;

/* The blocks of one label and one heap that are live at the end. */
typedef struct ist_trace_leak {
    const char *label; /* "" for the blocks with none */
    uint64_t heap, blocks, bytes;
    uint64_t reserved[4];
} ist_trace_leak;

/* What identifies the thing that a transfer moves. Each transfer counts for one thing. Unrelated buffers that
 * have one address in turn are one thing. */
typedef enum ist_trace_subject {
    IST_TRACE_ARRAY = 0,          /* a placed array, by its number */
    IST_TRACE_BLOCK = 1,          /* a traced block of the device, by its address, for as long as it lives */
    IST_TRACE_DEVICE_ADDRESS = 2, /* device memory that no traced heap holds */
    IST_TRACE_HOST_ADDRESS = 3 /* what a pipeline streams, or host memory that bounces through any blocks */
} ist_trace_subject;

/* The transfers of one thing. */
typedef struct ist_trace_traffic {
    ist_trace_subject subject;
    uint64_t id;      /* its number or address */
    const char *name; /* the array's, or else the label of the block or of the first transfer */
    uint64_t uploads, uploaded_bytes, downloads, downloaded_bytes;
    double seconds; /* that the host spent in the calls */
    uint64_t turns; /* changes of direction among its transfers of 256 bytes or more */
    bool bounces;   /* it has three turns or more */
    uint64_t reserved[4];
} ist_trace_traffic;

typedef struct ist_trace_summary {
    const char *program;
    uint64_t process_id;
    double seconds;
    uint64_t events;       /* calls, samples, transfers and releases of arenas */
    bool is_cut_off;       /* the leaks are then only what was live at the cut */
    uint64_t unread_bytes; /* after the last whole record, less the zeros that end the file */
    const ist_trace_heap *heaps;
    const ist_trace_leak *leaks;      /* the most bytes first */
    const ist_trace_traffic *traffic; /* the `bounce_count` that bounce first, then by bytes */
    size_t heap_count, leak_count, traffic_count, bounce_count;
    uint64_t reserved[16];
} ist_trace_summary;

/* It lasts as long as the trace, with all that it points to. Null gives null. */
IST_API const ist_trace_summary *ist_trace_file_summary(const ist_trace_file *trace);

/* Outputs */

typedef struct ist_trace_summary_options {
    bool is_json; /* the whole summary, and not only the findings in words */
    uint64_t reserved[3];
} ist_trace_summary_options;

IST_API ist_status ist_trace_file_write_summary(const ist_trace_file *trace, const char *path,
                                                const ist_trace_summary_options *options);

/* The same as UTF-8 in memory, to be released with free(). */
IST_API ist_status ist_trace_file_write_summary_to_string(const ist_trace_file *trace,
                                                          const ist_trace_summary_options *options,
                                                          char **out);

typedef struct ist_trace_report_options {
    bool has_moment;       /* without one, each heap's address map opens at its peak */
    double moment_seconds; /* one past the end, such as INFINITY, means the end */
    uint64_t reserved[6];
} ist_trace_report_options;

/* Writes one self-contained HTML page of under 10 MB. */
IST_API ist_status ist_trace_file_write_report(const ist_trace_file *trace, const char *path,
                                               const ist_trace_report_options *options);

/* Writes the Trace Event JSON that Perfetto opens. */
IST_API ist_status ist_trace_file_write_events(const ist_trace_file *trace, const char *path);

/* Replays */

#define IST_TRACE_MAX_RUNS 1000

typedef struct ist_trace_replay_options {
    ist_device *device; /* what `device` stands for in a spec; null is the heap's own */
    bool has_heap;      /* without one, the busiest heap of device memory is taken, or else the busiest */
    uint64_t heap;
    uint32_t runs; /* that are timed; 0 means 3, or fewer once a spec has taken 5 seconds */
    uint64_t reserved[6];
} ist_trace_replay_options;

/* How one spec did. After a failure, the figures and the ranks are 0. */
typedef struct ist_trace_trial {
    const char *spec;
    ist_status status;
    const char *error;                  /* "" if there is none */
    double seconds;                     /* in all calls of the fastest run */
    uint64_t peak_reserved_bytes;       /* the most that it held from the driver or the system */
    uint32_t time_rank, footprint_rank; /* from 1; equal figures share one */
    bool is_emulated;                   /* it ran on emu, so its time says nothing of a GPU's */
    uint64_t reserved[6];
} ist_trace_trial;

typedef struct ist_trace_ranking {
    uint64_t heap;
    ist_device *device;
    uint64_t calls, streams;       /* of each run */
    const ist_trace_trial *trials; /* the fastest first, and those that failed last */
    size_t trial_count;
    uint64_t reserved[8];
} ist_trace_ranking;

/* Makes one heap's calls again on a fresh resource of each spec, from this thread, with a stream for each
 * that was recorded. No specs means the usual caches. A spec that fails is a trial with its reason, and so is
 * one that would write a file. Other threads should leave the device's memory alone meanwhile, since theirs
 * would be counted. */
IST_API ist_status ist_trace_file_replay(const ist_trace_file *trace, const char *const *specs,
                                         size_t spec_count, const ist_trace_replay_options *options,
                                         ist_trace_ranking **out);

/* Null is ignored. */
IST_API void ist_trace_ranking_release(ist_trace_ranking *ranking);

#endif
