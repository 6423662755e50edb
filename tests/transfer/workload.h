/* A pipeline job whose result is known. One kernel digests each input item and its index into pooled scratch
 * memory. Another writes the digest to the output, and adds 1 to every byte of the tally. */
#ifndef TESTS_TRANSFER_WORKLOAD_H
#define TESTS_TRANSFER_WORKLOAD_H

#include "memory/rig.h"

#include <isthmus/kernel.h>
#include <isthmus/pipeline.h>

enum {
    INPUT,
    TALLY,
    OUTPUT,
    WORKLOAD_ARRAYS
};

/* An array with items of 0 bytes is absent. */
typedef struct array_shape {
    size_t item_bytes;
    ptrdiff_t stride;
    ist_memory_kind kind;
} array_shape;

typedef struct workload_buffer {
    ist_resource *resource;
    uint8_t *memory;
    uint8_t *expected; /* all of `memory` after one run, the bytes between items included */
    size_t bytes;
} workload_buffer;

typedef struct workload {
    ist_device *device;
    uint64_t count;
    ist_pipeline_array arrays[WORKLOAD_ARRAYS];
    workload_buffer buffers[WORKLOAD_ARRAYS];
    ist_resource *scratch;
    ist_module *module;
    ist_kernel *digest, *spread;
    _Atomic uint64_t chunks;
} workload;

/* `count` is not 0. */
workload *workload_create(ist_device *device, uint64_t count, const array_shape shapes[WORKLOAD_ARRAYS]);
void workload_release(workload *job);

/* Its context is the workload. */
ist_chunk_function workload_queue_chunk;

ist_status workload_run(workload *job, const ist_pipeline_options *options);

/* Whether every buffer is as it should be after one run. */
bool workload_is_done(const workload *job);

#endif
