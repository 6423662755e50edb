/* Hands the items of one job to several devices, a portion at a time, as each comes free. */
#ifndef ISTI_GEOMETRY_SHARING_DEALER_H
#define ISTI_GEOMETRY_SHARING_DEALER_H

#include <isthmus/device.h>
#include <isthmus/pipeline.h>

typedef struct isti_portion {
    ist_device *device;
    uint64_t first, count;
    uint32_t threads;                /* the device's share of the host's */
    ist_progress_function *progress; /* for the portion's own items; null if nobody watches */
    void *progress_context;
} isti_portion;

/* Does a portion, and blocks. It is called from a thread for each device. */
typedef ist_status isti_portion_function(void *context, const isti_portion *portion);

typedef struct isti_dealt_job {
    const ist_device_list *devices;
    uint64_t count;
    uint64_t most_items; /* in a portion */
    uint32_t threads;    /* in all, though each device gets at least one; 0 chooses */
    ist_progress_function *progress;
    void *progress_context;
    isti_portion_function *work;
    void *context;
} isti_dealt_job;

/* Covers each item once, or stops at the first failure. `shares` gets the items of each device. */
ist_status isti_deal_portions(const isti_dealt_job *job, uint64_t shares[IST_DEVICE_LIST_MAX_COUNT]);

#endif
