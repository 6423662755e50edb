/* Writes a trace file. Records get their time and thread here, and lie in the order of the calls.
 *
 * Every call is thread-safe. In a forked child none writes. Once a write has failed no more is written, and
 * the misuse handler has heard of it; this thread's message is left as it was. */
#ifndef ISTI_MEMORY_INSTRUMENTS_TRACE_WRITER_H
#define ISTI_MEMORY_INSTRUMENTS_TRACE_WRITER_H

#include <isthmus/device.h>

#include "memory/instruments/trace_format.h"

typedef struct isti_trace_writer isti_trace_writer;

/* An allocation, a free, or the refusal of this thread's latest free. */
typedef struct isti_trace_call {
    isti_trace_kind kind;
    uint64_t stream;
    const void *block;
    size_t bytes;
    size_t alignment; /* of an allocation */
    ist_status status;
} isti_trace_call;

/* An existing file keeps its contents until the first record or flush, so that it also survives when the
 * failure comes later, in making a resource above the trace. */
ist_status isti_trace_writer_open(const char *path, ist_space space, const char *spec,
                                  isti_trace_writer **out);

/* Ends the trace. Null is ignored. */
void isti_trace_writer_close(isti_trace_writer *writer);

/* Gives the record's time as isti_nanoseconds does, or 0 if nothing is written any more. */
uint64_t isti_trace_write_call(isti_trace_writer *writer, const isti_trace_call *call);

void isti_trace_write_reserved(isti_trace_writer *writer, uint64_t bytes);

/* Fails if any write has. */
ist_status isti_trace_writer_flush(isti_trace_writer *writer);

#endif
