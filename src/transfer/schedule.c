#include "transfer/schedule.h"

#include "base/checked.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_HALVINGS = 64,
};

/* Each worker hands back at most one range in a round, and the workers halve from round to round. */
static size_t most_waiting_ranges(uint32_t threads) {
    return 1 + 2 * (size_t)threads + MOST_HALVINGS;
}

static void report_progress(isti_schedule *schedule, uint64_t done) {
    const ist_pipeline_options *options = schedule->options;
    schedule->reported = done;
    if (options->progress && !options->progress(options->progress_context, done, schedule->total) &&
        done < schedule->total)
        isti_failure_keep(&schedule->failure, ist_fail(IST_CANCELLED, "cancelled after %ju of %ju items",
                                                       (uintmax_t)done, (uintmax_t)schedule->total));
}

static uint64_t next_chunk_items(const isti_schedule *schedule) {
    const isti_plan *plan = &schedule->plan;
    if (!plan->last_chunk_items)
        return plan->chunk_items;
    uint64_t share = isti_divide_up(schedule->waiting_items, isti_max(plan->threads, 2));
    return isti_min(plan->chunk_items, isti_max(share, plan->last_chunk_items));
}

bool isti_schedule_claim(isti_schedule *schedule, uint32_t worker, isti_range *out) {
    if (worker == 0 && schedule->failure.status == IST_OK && schedule->done > schedule->reported)
        report_progress(schedule, schedule->done);
    if (schedule->failure.status != IST_OK || schedule->shortage.status != IST_OK)
        return false;
    pthread_mutex_lock(&schedule->lock);
    bool has_work = schedule->waiting_count > 0;
    if (has_work) {
        isti_range *top = &schedule->waiting[schedule->waiting_count - 1];
        *out = (isti_range){top->first, isti_min(top->count, next_chunk_items(schedule))};
        top->first += out->count;
        top->count -= out->count;
        schedule->waiting_items -= out->count;
        if (top->count == 0)
            schedule->waiting_count--;
    }
    pthread_mutex_unlock(&schedule->lock);
    return has_work;
}

static void add_waiting(isti_schedule *schedule, isti_range range) {
    pthread_mutex_lock(&schedule->lock);
    schedule->waiting[schedule->waiting_count++] = range;
    schedule->waiting_items += range.count;
    pthread_mutex_unlock(&schedule->lock);
}

bool isti_schedule_accept(isti_schedule *schedule, isti_range range, ist_status status) {
    if (status != IST_OUT_OF_MEMORY)
        return isti_schedule_require(schedule, status);
    isti_failure_keep(&schedule->shortage, status);
    if (range.count)
        add_waiting(schedule, range);
    return false;
}

bool isti_schedule_require(isti_schedule *schedule, ist_status status) {
    isti_failure_keep(&schedule->failure, status);
    return status == IST_OK;
}

void isti_schedule_finish(isti_schedule *schedule, isti_range range) {
    atomic_fetch_add(&schedule->done, range.count);
}

static ist_status run_rounds(isti_schedule *schedule, isti_round_function *round, void *context) {
    isti_plan *plan = &schedule->plan;
    report_progress(schedule, 0);
    IST_TRY(isti_failure_raise(&schedule->failure));
    for (;;) {
        round(context, schedule);
        IST_TRY(isti_failure_raise(&schedule->failure));
        if (schedule->shortage.status == IST_OK)
            break;
        if (schedule->was_short && plan->threads == 1 && plan->chunk_items == 1)
            return ist_fail(IST_OUT_OF_MEMORY, "no memory for even one item at a time: %s",
                            schedule->shortage.message);
        schedule->shortage.status = IST_OK;
        schedule->was_short = true;
        plan->threads = (uint32_t)isti_max(plan->threads / 2, 1);
        plan->chunk_items = isti_max(plan->chunk_items / 2, 1);
    }
    if (schedule->reported < schedule->total)
        report_progress(schedule, schedule->total);
    return IST_OK;
}

ist_status isti_schedule_run(uint64_t total, isti_plan plan, const ist_pipeline_options *options,
                             isti_round_function *round, void *context) {
    plan.chunk_items = isti_min(plan.chunk_items, total);
    if (options->max_chunk_items)
        plan.chunk_items = isti_min(plan.chunk_items, options->max_chunk_items);
    plan.threads = (uint32_t)isti_min(plan.threads, isti_divide_up(total, plan.chunk_items));
    isti_schedule schedule = {.plan = plan, .total = total, .options = options};
    schedule.waiting =
        isti_new(most_waiting_ranges(plan.threads), sizeof(isti_range), "a pipeline's schedule");
    if (!schedule.waiting)
        return IST_OUT_OF_MEMORY;
    pthread_mutex_init(&schedule.lock, NULL);
    add_waiting(&schedule, (isti_range){0, total});
    ist_status status = run_rounds(&schedule, round, context);
    pthread_mutex_destroy(&schedule.lock);
    free(schedule.waiting);
    return status;
}
