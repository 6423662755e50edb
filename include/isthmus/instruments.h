/* Resources that watch the calls to another: fail, stats, log, trace and debug. Each works over any upstream
 * in any space, and keeps it alive.
 *
 * The calls that act on an instrument take it or any resource above it, and reach every instrument of that
 * kind from there down. They fail if there is none. */
#ifndef ISTHMUS_INSTRUMENTS_H
#define ISTHMUS_INSTRUMENTS_H

#include <isthmus/resource.h>

/* Labels */

#define IST_LABEL_MAX_BYTES 63

typedef struct ist_label {
    char text[IST_LABEL_MAX_BYTES + 1];
} ist_label;

/* Labels this thread's later allocations and transfers, for log, trace and debug. The text is copied, and a
 * longer one is cut between two UTF-8 characters. Null or "" means no label, which is how a thread starts. It
 * returns the label that it replaces: set that again to end a scope. */
IST_API ist_label ist_label_set(const char *text);

/* The same, but a label that the thread has already stays. It suits a library, whose caller knows better. */
IST_API ist_label ist_label_suggest(const char *text);

/* fail */

typedef struct ist_fail_options {
    bool onward; /* every later allocation fails too */
    uint64_t reserved[3];
} ist_fail_options;

/* `fail(SPEC, nth=N, onward)`. The Nth allocation, counted from 1, fails with IST_OUT_OF_MEMORY. */
IST_API ist_status ist_fail_create(ist_resource *upstream, uint64_t nth, const ist_fail_options *options,
                                   ist_resource **out);

/* stats */

typedef struct ist_stats_options {
    uint64_t reserved[4];
} ist_stats_options;

/* `stats(SPEC)`. ist_resource_measure gives the counts and times of the calls that went through it. The
 * reserved and largest free bytes are those of the upstream. */
IST_API ist_status ist_stats_create(ist_resource *upstream, const ist_stats_options *options,
                                    ist_resource **out);

/* Starts `peak_live_bytes` and `slowest_call_seconds` afresh. The peak of reserved bytes is the upstream's,
 * and stays. */
IST_API ist_status ist_stats_reset_peaks(ist_resource *resource);

/* log */

/* `line` has no line break, and lasts for the call. Several threads may call at once. */
typedef void ist_log_function(void *context, const char *line);

/* With neither a file nor a callback, the lines go to standard error. */
typedef struct ist_log_options {
    const char *file; /* is appended to */
    ist_log_function *callback;
    void *context;
    uint64_t reserved[5];
} ist_log_options;

/* `log(SPEC, file=PATH)`. Writes a line for each allocation and free. A line that cannot be written is lost,
 * and the misuse handler hears of the first. */
IST_API ist_status ist_log_create(ist_resource *upstream, const ist_log_options *options, ist_resource **out);

/* trace */

typedef struct ist_trace_options {
    uint64_t reserved[8];
} ist_trace_options;

/* `trace(SPEC, file=PATH)`. Records each allocation and free, and the transfers of the upstream's device
 * (of every device, for host memory), in the binary format of docs/trace-format.md.
 * An existing file keeps its contents until the first call or flush. A forked child records nothing.
 * If writing fails, the trace ends there, the misuse handler hears of it, and allocations go on. */
IST_API ist_status ist_trace_create(ist_resource *upstream, const char *file,
                                    const ist_trace_options *options, ist_resource **out);

/* Writes out what is buffered, as the last release and exit() do. It fails if any write has ever failed. */
IST_API ist_status ist_trace_flush(ist_resource *resource);

/* The same for the trace that ISTHMUS_TRACE names. It succeeds if there is none. */
IST_API ist_status ist_trace_flush_process(void);

/* debug */

#define IST_DEBUG_MAX_GUARD_BYTES ((size_t)1 << 20)

typedef struct ist_debug_options {
    size_t guard_bytes; /* on each side of a block; 0 means 256 */
    uint64_t reserved[7];
} ist_debug_options;

/* `debug(SPEC, guard=SIZE)`. Tells the misuse handler of bad frees, of a faulty upstream, of damaged guards
 * and, at the last release, of leaks. A free waits for its stream, to read the guards. A block with damaged
 * guards is still freed. */
IST_API ist_status ist_debug_create(ist_resource *upstream, const ist_debug_options *options,
                                    ist_resource **out);

/* Reads the guards of every live block, after waiting for the stream that it was allocated on.
 * IST_BAD_DATA describes the oldest damaged block, and counts the others. */
IST_API ist_status ist_debug_check_guards(ist_resource *resource);

/* `label` is "" for the blocks with none, and lasts for the call. */
typedef void ist_live_visitor(void *context, const char *label, uint64_t blocks, uint64_t bytes);

/* Calls back once for each label that has live blocks, with the most bytes first. */
IST_API ist_status ist_debug_enumerate_live(ist_resource *resource, ist_live_visitor *callback,
                                            void *context);

#endif
