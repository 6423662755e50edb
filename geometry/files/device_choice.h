/* Chooses the device for a job that arrives in batches, when the caller has named none.
 *
 * A segment's cost varies a thousandfold with the mesh, so no count of segments tells whether a GPU repays
 * the time that it takes to start. The job begins on the CPU instead, and is timed. Every device gives the
 * same bits, so the results do not show where it moved. */
#ifndef ISTI_GEOMETRY_FILES_DEVICE_CHOICE_H
#define ISTI_GEOMETRY_FILES_DEVICE_CHOICE_H

#include <isthmus/device.h>

#include "base/internal.h"

typedef struct isti_device_choice {
    ist_device *device;             /* for the next batch */
    const ist_device_list *devices; /* if several share each batch; `device` is then the first */
    bool is_final;
    uint64_t items;       /* done so far */
    uint64_t timed_items; /* all but those of the first batch, which pays for the tree and the threads */
    double seconds;       /* that those took */
} isti_device_choice;

/* Either may be null. A list takes the place of `named`. */
ist_status isti_device_choice_begin(ist_device *named, const ist_device_list *devices,
                                    isti_device_choice *choice);

/* Hears of a finished batch, and may change the device. `total` is the job's items; 0 if that is unknown. */
void isti_device_choice_update(isti_device_choice *choice, uint64_t items, double seconds, uint64_t total);

#endif
