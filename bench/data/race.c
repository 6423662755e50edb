#include "race.h"

#include "report.h"

#include <stdlib.h>

/* A fill of this size keeps the GPU busy while the host queues what is timed. */
#define HEAD_START_BYTES ((size_t)256 << 20)

IST_DECLARE_PROGRAM(data_bench_program);

ist_device *device;
ist_resource *memory;
ist_stream *stream;

static ist_event *started, *stopped;
static void *head_start;

void race(lap_function *lap, void *context, int runners, int rounds, double *medians) {
    double *samples = touched_memory(sizeof(double) * (size_t)(runners * rounds));
    for (int runner = 0; runner < runners; runner++)
        lap(context, runner);
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < runners; turn++) {
            int runner = (round + turn) % runners;
            samples[runner * rounds + round] = lap(context, runner);
        }
    for (int runner = 0; runner < runners; runner++)
        medians[runner] = sort_to_median(samples + runner * rounds, (size_t)rounds);
    free(samples);
}

void start_gpu_clock(void) {
    if (!started) {
        require(ist_event_create(device, &(ist_event_options){.timed = true}, &started));
        require(ist_event_create(device, &(ist_event_options){.timed = true}, &stopped));
        require(ist_allocate(memory, HEAD_START_BYTES, 0, stream, &head_start));
    }
    require(ist_fill(0, HEAD_START_BYTES, stream, head_start));
    require(ist_event_record(started, stream));
}

double stop_gpu_clock(void) {
    double seconds = 0;
    require(ist_event_record(stopped, stream));
    require(ist_event_elapsed(started, stopped, &seconds));
    return seconds;
}

ist_kernel *find_kernel(const char *name) {
    ist_kernel *kernel = NULL;
    require(ist_kernel_load(device, data_bench_program(), name, &kernel));
    return kernel;
}
