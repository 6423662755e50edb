/* Which items of a pipeline's run are still to do, who does them next, and how the run ends.
 *
 * A run is a series of rounds. A round has a fixed number of threads and a largest chunk, and lasts until the
 * items run out, something fails, or memory is short. In the last case the next round has half of both. A
 * run gives up only when it is short again with one thread and one item, since a round that follows a
 * shortage may save memory in other ways too. */
#ifndef ISTI_TRANSFER_SCHEDULE_H
#define ISTI_TRANSFER_SCHEDULE_H

#include "base/failure.h"

#include <isthmus/pipeline.h>

#include <pthread.h>

typedef struct isti_range {
    uint64_t first, count;
} isti_range;

typedef struct isti_plan {
    uint32_t threads;
    uint64_t chunk_items;
    /* Unless it is 0, the last chunks shrink to this, so that the threads and the device finish together. */
    uint64_t last_chunk_items;
} isti_plan;

typedef struct isti_schedule {
    isti_plan plan; /* changes only between rounds */
    bool was_short; /* an earlier round ran out of memory */
    uint64_t total;
    const ist_pipeline_options *options;
    uint64_t reported;
    _Atomic uint64_t done;
    isti_failure failure, shortage;

    pthread_mutex_t lock; /* guards the rest */
    isti_range *waiting;  /* a stack */
    size_t waiting_count;
    uint64_t waiting_items;
} isti_schedule;

/* Does one round, and leaves nothing in flight. */
typedef void isti_round_function(void *context, isti_schedule *schedule);

/* `total` is not 0. The plan is first cut down to it and to the options' limit on chunks. */
ist_status isti_schedule_run(uint64_t total, isti_plan plan, const ist_pipeline_options *options,
                             isti_round_function *round, void *context);

/* Gives a worker its next chunk, or false when its round is over. Worker 0 reports the progress here. */
bool isti_schedule_claim(isti_schedule *schedule, uint32_t worker, isti_range *out);

/* Takes the result of work on `range` that may be tried again, and tells whether it succeeded. The range may
 * be empty. */
bool isti_schedule_accept(isti_schedule *schedule, isti_range range, ist_status status);

/* Takes the result of a step that may not be tried again, and tells whether it succeeded. */
bool isti_schedule_require(isti_schedule *schedule, ist_status status);

/* The range's results are in place. */
void isti_schedule_finish(isti_schedule *schedule, isti_range range);

#endif
