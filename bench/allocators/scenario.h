/* The patterns of calls, and one run of one contender through one of them. */
#ifndef BENCH_ALLOCATORS_SCENARIO_H
#define BENCH_ALLOCATORS_SCENARIO_H

#include "contender.h"

typedef enum step_kind {
    ON_ONE_STREAM,  /* free a random block, and allocate another */
    ON_TWO_STREAMS, /* the same, but the free is on a second stream, which first waits for an event */
    ONLY_THE_EVENT
} step_kind;

/* Each thread has its own stream, blocks and sequence. */
typedef struct scenario {
    const char *name;
    step_kind kind;
    int threads;
    uint32_t live_blocks;
    uint32_t smallest, largest; /* sizes are log-uniform between these */
    uint32_t warm_up_steps, timed_steps;
} scenario;

typedef struct outcome {
    double nanoseconds; /* the wall time over the timed steps of all threads */
    double footprint;   /* peak reserved over peak live bytes, as requested; for one thread only */
} outcome;

/* Opens the contender afresh. The seed alone decides the sequences. `enter_thread` may be null. */
outcome run_scenario(const scenario *plan, uint64_t seed, const contender *who, const setup *with,
                     void (*enter_thread)(void));

#endif
