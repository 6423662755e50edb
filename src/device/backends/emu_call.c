/* A call travels as a kernel of one item. */
#include "device/backends/emu_call.h"

#include "device/backends/emu.h"

#include <string.h>

typedef struct call {
    isti_range_function *function;
    void *start;
    size_t bytes;
} call;

bool isti_is_emu(const ist_device *device) {
    return device->backend == &isti_emu_backend;
}

static void run(const void *arguments, uint64_t begin, uint64_t end) {
    (void)begin, (void)end;
    call queued;
    memcpy(&queued, arguments, sizeof queued);
    queued.function(queued.start, queued.bytes);
}

/* A new event's first query runs no work. */
static bool is_idle(ist_stream *stream) {
    bool has_finished = false;
    ist_event *event = NULL;
    if (ist_event_create(stream->device, NULL, &event) != IST_OK)
        return false;
    if (ist_event_record(event, stream) == IST_OK)
        ist_event_query(event, &has_finished);
    ist_event_release(event);
    return has_finished;
}

ist_status isti_emu_call(isti_range_function *function, void *start, size_t bytes, ist_stream *stream) {
    static const ist_program_entry entry = {.name = "call", .argument_bytes = sizeof(call), .run = run};
    static const ist_kernel kernel = {.entry = &entry};
    if (is_idle(stream)) {
        function(start, bytes);
        return IST_OK;
    }
    isti_launch launch = {&kernel, &(call){function, start, bytes}, .count = 1, .block_size = 1,
                          .threads = 1};
    IST_TRY(isti_emu_launch(&launch, stream));
    isti_emu_tally(&isti_emu_of(stream->device)->counters.launches, (uint64_t)-1);
    return IST_OK;
}
