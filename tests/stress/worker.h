/* The jobs that every stress test runs. A job uses one part of the public API, checks its results against a
 * formula, and releases all that it made. The tests differ in what they do to its calls. */
#ifndef TESTS_STRESS_WORKER_H
#define TESTS_STRESS_WORKER_H

#include "geometry/scene.h"
#include "memory/rig.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    WORKERS = 8,
    SHARED_COUNT = 5000
};

/* A block on its way to another thread. Every byte is `value`, once `filled` has finished. */
typedef struct parcel {
    void *block;
    size_t bytes;
    uint8_t value;
    ist_event *filled;
} parcel;

/* What threads use side by side. Nothing is built or placed before a job needs it. */
typedef struct commons {
    ist_device *device;
    ist_resource *memory;
    ist_mesh *sheets, *boxes;
    ist_params *rules;
    ist_array *numbers; /* item i is i, up to SHARED_COUNT */
    parcel *_Atomic mailbox;
} commons;

typedef struct worker {
    ist_device *device;
    ist_stream *stream, *other;
    ist_resource *resources[4]; /* by ist_memory_kind */
    commons *shared;
    uint64_t count; /* the size of the next job, from 1 */
    unsigned variant;
    uint64_t random;
    char file[32];

    /* Null, or hears of each call before it is made. */
    void (*before_call)(struct worker *w, const char *call);
    /* Hears of a call that failed. If it returns, the call is made again. With none, the test fails. */
    void (*after_failure)(struct worker *w, ist_status status, const char *call);
} worker;

/* Makes a call for the worker `w`, until it succeeds. */
#define DO(call)                                                                                             \
    for (begin_call(w, #call); must_repeat(w, call, #call);) {                                               \
    }

void begin_call(worker *w, const char *call);
bool must_repeat(worker *w, ist_status status, const char *call);

typedef struct job {
    const char *name;
    void (*run)(worker *w);
    unsigned variants;
} job;

/* Each list ends in zeros. */
extern const job memory_jobs[], data_jobs[], geometry_jobs[];

/* A task is one variant of a job. */
unsigned task_count(void);
const char *task_name(unsigned task);
void run_task(worker *w, unsigned task);

/* Any task at any size up to `most`, with each power of two as likely as the next. */
void run_random_task(worker *w, uint64_t most);

commons *open_commons(ist_device *device);
void close_commons(commons *shared);

/* It has the default resources, and a file of its own in the current folder. */
worker open_worker(commons *shared, uint64_t seed);
void close_worker(worker *w);

/* After the frees that wait for a stream. */
uint64_t settled_live_bytes(ist_resource *resource);

/* For the jobs */

uint64_t below(worker *w, uint64_t bound);
bool is_on_cpu(const worker *w);
ist_resource *device_memory(const worker *w);

/* Later work on `later` follows the work so far on `earlier`. */
void follow(worker *w, ist_stream *earlier, ist_stream *later);

/* The numbers from 0 up to the worker's count, to be released with free(). */
uint32_t *new_numbers(const worker *w);

/* Launches the kernel `advance`. */
ist_status advance(ist_ref numbers, uint64_t count, ist_stream *stream);
ist_status launch(const char *kernel, uint64_t count, const ist_type *type, const void *arguments,
                  ist_stream *stream);

/* Item i must be i, advanced so many times. */
void check_numbers(const uint32_t *numbers, uint64_t count, unsigned advances);

#endif
