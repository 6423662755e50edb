/* Work on parts: it acquires them for a device, and gives way to the CPU if that device will not do. */
#ifndef ISTI_GEOMETRY_PART_JOB_H
#define ISTI_GEOMETRY_PART_JOB_H

#include <isthmus/location.h>
#include <isthmus/part.h>

#define ISTI_MOST_PARTS 12

/* There is a view for each part, in the order of their adding. Placed parts are on `device`. Other memory is
 * where it lay, and the work must bring it there. */
typedef ist_status isti_part_function(void *context, ist_device *device, const ist_strided_view *views);

typedef struct isti_part_job {
    isti_part_function *work;
    void *context;
    ist_stream *stream;
    const _Atomic bool *is_committed; /* if given, it tells that the work has done what cannot be repeated */

    size_t count;
    const char *names[ISTI_MOST_PARTS];
    ist_part_request requests[ISTI_MOST_PARTS];
    ist_part_info infos[ISTI_MOST_PARTS];
} isti_part_job;

/* The name is for messages. */
ist_status isti_part_job_add(isti_part_job *job, const char *name, ist_part part, ist_access access);

/* The same for a part whose entries must hold so many of float32 or float64. */
ist_status isti_part_job_add_floats(isti_part_job *job, const char *name, ist_part part, ist_access access,
                                    uint64_t components);

ist_status isti_part_job_run_on(isti_part_job *job, ist_device *device);

/* Runs on the location's device, or else on the CPU, and then the location says why. A device error or a
 * cancellation is final. */
ist_status isti_part_job_run(isti_part_job *job, ist_location *location);

#endif
