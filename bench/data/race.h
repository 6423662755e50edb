/* Timing several ways to do one job, in turns. */
#ifndef BENCH_DATA_RACE_H
#define BENCH_DATA_RACE_H

#include <isthmus/isthmus.h>

#define MAX_RUNNERS 8

/* The GPU under test, its default pool, and the stream of all work. */
extern ist_device *device;
extern ist_resource *memory;
extern ist_stream *stream;

/* Does the job once in the way numbered `runner`, and gives its seconds. */
typedef double lap_function(void *context, int runner);

/* Gives each runner's median. After a round to warm up, each round begins with another runner. */
void race(lap_function *lap, void *context, int runners, int rounds, double *medians);

/* The GPU's own time for the work that is queued between the two calls. The second waits. */
void start_gpu_clock(void);
double stop_gpu_clock(void);

ist_kernel *find_kernel(const char *name);

/* Each prints its figures, and returns whether its targets were met. */
bool race_views(void);
bool race_launches(void);
bool race_appends(void);
bool race_uploads(void);

#endif
