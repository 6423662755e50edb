#include "scenario.h"

#include "base/clock.h"
#include "base/random.h"
#include "report.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Replaces the block in a slot. Knowing its old size spares the timed loop a miss in the cache. */
typedef struct step {
    uint32_t slot, old_bytes, bytes;
} step;

typedef struct worker {
    const scenario *plan;
    const contender *who;
    void (*enter_thread)(void);
    _Atomic int *arrivals;
    int stream;
    step *steps; /* those that fill the slots, the warm-up, and the timed ones */
    void **blocks;
    uint32_t *final_bytes;
    uint64_t peak_live_bytes;
    double start, end;
} worker;

static void write_sequence(worker *w, uint64_t seed) {
    const scenario *plan = w->plan;
    uint32_t count = plan->live_blocks + plan->warm_up_steps + plan->timed_steps;
    w->steps = touched_memory(count * sizeof *w->steps);
    w->blocks = touched_memory(plan->live_blocks * sizeof *w->blocks);
    w->final_bytes = touched_memory(plan->live_blocks * sizeof *w->final_bytes);
    double octaves = log2((double)plan->largest / plan->smallest);
    uint64_t live_bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = i < plan->live_blocks ? i : (uint32_t)(isti_random_unit(&seed) * plan->live_blocks);
        uint32_t bytes = (uint32_t)(plan->smallest * exp2(octaves * isti_random_unit(&seed)));
        w->steps[i] = (step){slot, w->final_bytes[slot], bytes};
        live_bytes = live_bytes - w->final_bytes[slot] + bytes;
        w->final_bytes[slot] = bytes;
        if (live_bytes > w->peak_live_bytes)
            w->peak_live_bytes = live_bytes;
    }
}

static void take_steps(const worker *w, const step *next, uint32_t count) {
    const contender who = *w->who;
    const step_kind kind = w->plan->kind;
    const int stream = w->stream;
    void **blocks = w->blocks;
    for (const step *end = next + count; next < end; next++) {
        if (kind == ON_ONE_STREAM) {
            who.deallocate(blocks[next->slot], next->old_bytes, stream);
        } else {
            who.order(stream, stream + 1);
            if (kind == ONLY_THE_EVENT)
                continue;
            who.deallocate_elsewhere(blocks[next->slot], next->old_bytes, stream + 1);
        }
        blocks[next->slot] = who.allocate(next->bytes, stream);
    }
}

/* Waking from a sleep would take a good part of the time that is measured. */
static void meet(const worker *w, int meeting) {
    atomic_fetch_add(w->arrivals, 1);
    while (atomic_load(w->arrivals) < meeting * w->plan->threads)
        sched_yield();
}

static void *work(void *argument) {
    worker *w = argument;
    const scenario *plan = w->plan;
    if (w->enter_thread)
        w->enter_thread();
    for (uint32_t slot = 0; slot < plan->live_blocks; slot++)
        w->blocks[slot] = w->who->allocate(w->steps[slot].bytes, w->stream);
    take_steps(w, w->steps + plan->live_blocks, plan->warm_up_steps);
    meet(w, 1);
    w->start = isti_seconds();
    take_steps(w, w->steps + plan->live_blocks + plan->warm_up_steps, plan->timed_steps);
    w->end = isti_seconds();
    meet(w, 2);
    for (uint32_t slot = 0; slot < plan->live_blocks; slot++)
        w->who->deallocate(w->blocks[slot], w->final_bytes[slot], w->stream);
    return NULL;
}

/* Even one worker gets a thread: glibc's locks are cheaper in a process that has never had a second. */
static double run_workers(worker *workers, int count) {
    pthread_t threads[MAX_STREAMS];
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, &workers[i]) != 0)
            require(ist_fail(IST_UNAVAILABLE, "cannot start %d threads", count));
    double start = INFINITY, end = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        start = fmin(start, workers[i].start);
        end = fmax(end, workers[i].end);
    }
    return end - start;
}

outcome run_scenario(const scenario *plan, uint64_t seed, const contender *who, const setup *with,
                     void (*enter_thread)(void)) {
    worker workers[MAX_STREAMS] = {0};
    _Atomic int arrivals = 0;
    int count = plan->threads;
    for (int i = 0; i < count; i++) {
        workers[i] = (worker){plan, who, enter_thread, &arrivals, .stream = i};
        write_sequence(&workers[i], isti_random(&seed));
    }
    who->open(with, count + (plan->kind != ON_ONE_STREAM));
    double seconds = run_workers(workers, count);
    outcome result = {1e9 * seconds / ((double)count * plan->timed_steps),
                      (double)who->peak_reserved_bytes() / (double)workers[0].peak_live_bytes};
    who->close();
    for (int i = 0; i < count; i++) {
        free(workers[i].steps);
        free(workers[i].blocks);
        free(workers[i].final_bytes);
    }
    return result;
}
