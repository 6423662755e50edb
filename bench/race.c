#include "race.h"

#include "report.h"

#include <stdio.h>
#include <stdlib.h>

/* A fill of this size keeps the GPU busy while the host queues what is timed. */
#define HEAD_START_BYTES ((size_t)256 << 20)

ist_device *device;
ist_resource *memory;
ist_stream *stream;

static ist_event *started, *stopped;
static void *head_start;

bool start_races(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    ist_device_info info;
    require(ist_device_get("cuda:0", &device));
    require(ist_device_describe(device, &info));
    require(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &memory));
    require(ist_stream_create(device, &stream));
    printf("%s; each figure is the median of interleaved runs\n", info.model);
    return targets_apply_to(info.model);
}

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
        require(ist_event_create(device, &(ist_event_options){.is_timed = true}, &started));
        require(ist_event_create(device, &(ist_event_options){.is_timed = true}, &stopped));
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
