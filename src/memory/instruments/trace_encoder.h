/* Turns events into the records of docs/trace-format.md. */
#ifndef ISTI_MEMORY_INSTRUMENTS_TRACE_ENCODER_H
#define ISTI_MEMORY_INSTRUMENTS_TRACE_ENCODER_H

#include <isthmus/instruments.h>

#include "memory/instruments/trace_writer.h"

/* The room that the functions below may need. */
enum {
    ISTI_TRACE_MOST_CALL_BYTES = 192, /* each with a thread's record before it */
    ISTI_TRACE_MOST_OTHER_BYTES = IST_SPEC_MAX_BYTES + 1024
};

typedef struct isti_trace_moment {
    uint64_t ticks, nanoseconds;
} isti_trace_moment;

typedef struct isti_trace_encoder {
    uint8_t *end;                    /* where the next record goes */
    uint64_t time;                   /* of the latest record. An earlier time is moved up to it. */
    uintptr_t address;               /* of the latest call */
    isti_trace_moment before, after; /* the calls being encoded */
    double nanoseconds_per_tick;     /* between those */
} isti_trace_encoder;

/* A call, with all that its record needs. */
typedef struct isti_trace_entry {
    uint64_t ticks, thread, heap, stream;
    uintptr_t address;
    size_t bytes;
    uint8_t kind, alignment_log2, status;
    uint32_t system_id; /* 0 unless the thread must be described first */
} isti_trace_entry;

void isti_trace_encode_header(isti_trace_encoder *encoder);

/* Reads both clocks. The calls that were made since the last time get their times by interpolation. */
void isti_trace_encoder_read_clocks(isti_trace_encoder *encoder);
void isti_trace_encode_call(isti_trace_encoder *encoder, const isti_trace_entry *call,
                            const ist_label *label);

/* These happen now, on this thread. */
void isti_trace_encode_thread(isti_trace_encoder *encoder);
void isti_trace_encode_heap(isti_trace_encoder *encoder, uint64_t heap, ist_space space, const char *spec);
void isti_trace_encode_reserved(isti_trace_encoder *encoder, uint64_t heap, uint64_t bytes);
void isti_trace_encode_clear(isti_trace_encoder *encoder, uint64_t heap);
void isti_trace_encode_transfer(isti_trace_encoder *encoder, const isti_trace_transfer *transfer);
void isti_trace_encode_end(isti_trace_encoder *encoder);

#endif
