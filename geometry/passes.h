/* Answers a batch on any device, with a kernel for each stage of the search. */
#ifndef ISTI_GEOMETRY_PASSES_H
#define ISTI_GEOMETRY_PASSES_H

#include "search/arguments.h"

#include <isthmus/kernel.h>
#include <isthmus/resource.h>

/* The largest batch. Its lists take 8 bytes a segment. */
#define ISTI_MAX_BATCH (1u << 24)

enum {
    ISTI_STAGES = 4,
    ISTI_FIRST_STAGES = 2 /* those with which a batch may begin */
};

typedef struct isti_passes {
    isti_tree_view tree;
    ist_module *modules[ISTI_STAGES];
    ist_kernel *kernels[ISTI_STAGES][ISTI_MODES];
    ist_kernel *surveys[ISTI_FIRST_STAGES];
    ist_kernel *relays[ISTI_FIRST_STAGES][ISTI_MODES];
    /* A batch of so many segments is surveyed, and goes to the relay if it is so uneven. Tests lower them. */
    uint32_t least_surveyed, least_unevenness;
} isti_passes;

/* `passes` starts as zeros, and must be released whatever the result. The tree is left to the caller. */
ist_status isti_passes_load(ist_device *device, isti_passes *passes);
void isti_passes_release(isti_passes *passes);

/* Otherwise it begins in doubles. */
bool isti_passes_begin_in_floats(const isti_frame *frame, const isti_batch *batch);

/* Queues the work and does not wait. If `resource` has too little for the scratch, nothing is queued.
 * `has_company` says that other batches keep the device busy meanwhile. */
ist_status isti_passes_run(const isti_passes *passes, int mode, const isti_batch *batch, bool has_company,
                           ist_resource *resource, ist_stream *stream);

#endif
