/* Records the calls to an upstream in a file. */
#include "base/checked.h"
#include "base/failure.h"
#include "device/stream.h"
#include "memory/instruments/instrument.h"
#include "memory/instruments/trace_writer.h"
#include "memory/lock.h"

#include <stdlib.h>

/* Measuring the upstream may be slow, so it gets a fixed share of the time. Growth is slow too, so a sample
 * nearly always follows it at once. */
enum {
    SAMPLE_NANOSECONDS = 10000,
    TIME_PER_SAMPLING_TIME = 50
};

typedef struct settings {
    const char *file;
} settings;

typedef struct tracer {
    ist_resource *upstream;
    isti_trace_writer *writer;
    _Atomic uint64_t sample_time;
} tracer;

/* Inside another resource, this thread may hold a lock that measuring needs. */
static void sample_reserved_bytes(tracer *t) {
    if (isti_is_inside_resource())
        return;
    ist_resource_stats below;
    uint64_t start = isti_nanoseconds();
    bool is_known = isti_measure_upstream(t->upstream, &below) == IST_OK;
    uint64_t cost = isti_nanoseconds() - start;
    atomic_store_explicit(&t->sample_time,
                          start + isti_max(SAMPLE_NANOSECONDS, TIME_PER_SAMPLING_TIME * cost),
                          memory_order_relaxed);
    if (is_known)
        isti_trace_write_reserved(t->writer, below.reserved_bytes);
}

static void sample_if_due(tracer *t, uint64_t time) {
    if (time > atomic_load_explicit(&t->sample_time, memory_order_relaxed))
        sample_reserved_bytes(t);
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    tracer *t = state;
    ist_status status = ist_allocate(t->upstream, bytes, alignment, stream, out);
    isti_trace_call call = {ISTI_TRACE_ALLOCATE, stream->id, status == IST_OK ? *out : NULL, bytes,
                            alignment,           status};
    uint64_t time = isti_trace_write_call(t->writer, &call);
    if (status == IST_OK)
        sample_if_due(t, time);
    return status;
}

/* The record goes first, or another thread's allocation of the same address could come before it. */
static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    tracer *t = state;
    isti_trace_call call = {ISTI_TRACE_FREE, stream->id, block, bytes};
    uint64_t time = isti_trace_write_call(t->writer, &call);
    call.status = ist_deallocate_upstream(t->upstream, block, bytes, stream);
    if (call.status == IST_OK) {
        sample_if_due(t, time);
    } else {
        call.kind = ISTI_TRACE_REFUSAL;
        isti_trace_write_call(t->writer, &call);
    }
    return call.status;
}

static void destroy(void *state) {
    tracer *t = state;
    if (t->sample_time != 0)
        sample_reserved_bytes(t);
    isti_trace_writer_close(t->writer);
    free(t);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .destroy = destroy,
    .is_transparent = true,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_trace_create(given->upstreams[0], ((const settings *)given->options)->file, NULL, out);
}

const isti_form isti_trace_form = {
    "trace",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"file", ISTI_OPTION_TEXT, offsetof(settings, file), .is_required = true}},
};

ist_status ist_trace_create(ist_resource *upstream, const char *file, const ist_trace_options *options,
                            ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(file);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_trace_options));
    tracer *t = isti_new(1, sizeof *t, "a resource");
    if (!t)
        return IST_OUT_OF_MEMORY;
    t->upstream = upstream;
    ist_resource *made = NULL;
    IST_TRY(isti_wrapper_create(&isti_trace_form, &(settings){file}, &table, t, upstream, &made));
    ist_status status = isti_trace_writer_open(file, upstream->space, upstream->spec, &t->writer);
    if (status == IST_OK)
        *out = made;
    else
        ist_resource_release(made);
    return status;
}

static ist_status flush(void *state, void *context) {
    (void)context;
    tracer *t = state;
    sample_reserved_bytes(t);
    return isti_trace_writer_flush(t->writer);
}

ist_status ist_trace_flush(ist_resource *resource) {
    ISTI_REQUIRE(resource);
    return isti_instruments_visit(resource, &isti_trace_form, flush, NULL);
}
