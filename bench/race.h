/* Timing several ways to do one job, in turns. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <isthmus/isthmus.h>

#define MAX_RUNNERS 8

/* The GPU under test, its default pool, and the stream of all work. */
extern ist_device *device;
extern ist_resource *memory;
extern ist_stream *stream;

/* Sets those three, and prints the GPU's model. Returns whether the targets hold for it. */
bool start_races(void);

/* Does the job once in the way numbered `runner`, and gives its seconds. */
typedef double lap_function(void *context, int runner);

/* Gives each runner's median. After a round to warm up, each round begins with another runner. */
void race(lap_function *lap, void *context, int runners, int rounds, double *medians);

/* The GPU's own time for the work that is queued between the two calls. The second waits. */
void start_gpu_clock(void);
double stop_gpu_clock(void);

#endif
