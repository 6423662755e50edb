/* A device's first portion is small, and tells its rate. After that it takes half of its fair part of what is
 * left, so portions are few, and the devices end together even if one is a thousand times as fast as another.
 */
#include "sharing/dealer.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/threads.h"

/* A GPU's portion costs a few waits whatever its size. */
#define LEAST_GPU_ITEMS ((uint64_t)1 << 18)
#define LEAST_CPU_ITEMS ((uint64_t)1 << 12)

/* Even a small job has about this many portions for each device. */
#define LEAST_PORTIONS 4

/* A rate from a small portion may not hold, so each is at most this many times the last. */
#define MOST_GROWTH 8

typedef struct member {
    struct dealer *dealer;
    isti_portion portion;
    uint64_t reported; /* of the portion's items */
    uint64_t items;    /* in all its finished portions */
    double rate;       /* in the latest, in items a second */
} member;

typedef struct dealer {
    const isti_dealt_job *job;
    isti_progress progress;
    isti_failure failure;
    pthread_mutex_t mutex; /* for `next`, and the members' rates */
    uint64_t next;
    member members[IST_DEVICE_LIST_MAX_COUNT];
} dealer;

static uint64_t least_items(const isti_dealt_job *job, const ist_device *device) {
    uint64_t even = isti_divide_up(job->count, (uint64_t)LEAST_PORTIONS * job->devices->count);
    return isti_min(even, device == ist_device_cpu() ? LEAST_CPU_ITEMS : LEAST_GPU_ITEMS);
}

/* A device whose rate is not known yet counts as this one's equal. */
static uint64_t fair_items(const dealer *deal, const member *own) {
    if (own->rate == 0)
        return 0;
    double total = 0;
    for (uint32_t k = 0; k < deal->job->devices->count; k++)
        total += deal->members[k].rate > 0 ? deal->members[k].rate : own->rate;
    uint64_t fair = (uint64_t)((double)(deal->job->count - deal->next) * own->rate / total / 2);
    return isti_min(fair, MOST_GROWTH * own->portion.count);
}

/* Needs the lock. */
static void cut_portion(dealer *deal, member *own) {
    uint64_t wanted = isti_max(least_items(deal->job, own->portion.device), fair_items(deal, own));
    own->portion.first = deal->next;
    own->portion.count = isti_min(isti_min(wanted, deal->job->most_items), deal->job->count - deal->next);
    own->reported = 0;
    deal->next += own->portion.count;
}

static bool relay_progress(void *context, uint64_t done, uint64_t total) {
    (void)total;
    member *own = context;
    bool goes_on = isti_progress_add(&own->dealer->progress, done - own->reported);
    own->reported = done;
    return goes_on && own->dealer->failure.status == IST_OK;
}

static void serve(void *context, uint32_t worker) {
    dealer *deal = context;
    if (worker >= deal->job->devices->count)
        return;
    member *own = &deal->members[worker];
    while (own->portion.count && deal->failure.status == IST_OK) {
        double start = isti_seconds();
        ist_status status = deal->job->work(deal->job->context, &own->portion);
        double seconds = isti_seconds() - start;
        if (status == IST_OK)
            status = isti_progress_step(&deal->progress, own->portion.count - own->reported);
        isti_failure_keep(&deal->failure, status);
        pthread_mutex_lock(&deal->mutex);
        own->items += own->portion.count;
        own->rate = seconds > 0 ? (double)own->portion.count / seconds : own->rate;
        cut_portion(deal, own);
        pthread_mutex_unlock(&deal->mutex);
    }
}

/* A GPU's threads only move its data, but that bounds its rate. So they get at least half. */
static uint32_t threads_for(const ist_device_list *devices, const ist_device *device, uint32_t threads) {
    uint32_t gpus = 0;
    for (uint32_t k = 0; k < devices->count; k++)
        gpus += devices->devices[k] != ist_device_cpu();
    if (gpus == 0)
        return threads;
    uint32_t for_cpu =
        gpus == devices->count ? 0 : (uint32_t)isti_min(threads / 2, threads - isti_min(gpus, threads));
    return (uint32_t)isti_max(device == ist_device_cpu() ? for_cpu : (threads - for_cpu) / gpus, 1);
}

ist_status isti_deal_portions(const isti_dealt_job *job, uint64_t shares[IST_DEVICE_LIST_MAX_COUNT]) {
    dealer deal = {job, .mutex = PTHREAD_MUTEX_INITIALIZER};
    IST_TRY(isti_progress_begin(job->progress, job->progress_context, job->count, &deal.progress));
    uint32_t threads = 0, count = job->devices->count;
    for (uint32_t k = 0; k < count; k++) {
        member *own = &deal.members[k];
        ist_device *device = job->devices->devices[k];
        *own =
            (member){&deal,
                     {device, .threads = threads_for(job->devices, device, isti_thread_count(job->threads)),
                      .progress = job->progress ? relay_progress : NULL, .progress_context = own}};
        cut_portion(&deal, own);
        threads += own->portion.threads;
    }
    /* The workers beyond the devices end at once. They make the process keep a thread for each that the
     * devices use. */
    isti_run_watched_workers(threads, serve, &deal, &deal.progress);
    for (uint32_t k = 0; k < count; k++)
        shares[k] = deal.members[k].items;
    pthread_mutex_destroy(&deal.mutex);
    return isti_progress_end(&deal.progress, isti_failure_raise(&deal.failure));
}
