/* emu's captures. A graph is the list of the calls that were captured, and a launch makes them again, on
 * streams of the graph's own for those that joined. Every call is thread-safe. */
#ifndef ISTI_DEVICE_BACKENDS_EMU_GRAPH_H
#define ISTI_DEVICE_BACKENDS_EMU_GRAPH_H

#include "device/backend.h"

typedef enum isti_emu_step_kind {
    ISTI_EMU_STEP_COPY,
    ISTI_EMU_STEP_FILL,
    ISTI_EMU_STEP_LAUNCH,
    ISTI_EMU_STEP_RECORD,
    ISTI_EMU_STEP_FOLLOW
} isti_emu_step_kind;

typedef struct isti_emu_step {
    isti_emu_step_kind kind;
    union {
        isti_copy copy;
        struct {
            void *destination;
            size_t bytes;
            uint8_t value;
        } fill;
        isti_launch launch;
        const ist_event *event; /* only compared, since it may have been released */
    };
} isti_emu_step;

extern const isti_graph_table isti_emu_graphs;

bool isti_emu_is_capturing(const ist_stream *stream);

/* Any step but a follow. */
ist_status isti_emu_capture_add(const ist_stream *stream, isti_emu_step step);

/* The event was last recorded in a capture. The stream joins that, unless it has. */
ist_status isti_emu_capture_follow(const ist_stream *stream, const ist_event *event);

/* For a stream whose handle is about to die. */
void isti_emu_capture_forget(const ist_stream *stream);

#endif
