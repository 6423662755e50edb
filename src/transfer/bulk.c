/* A driver stages pageable memory on one thread, which cannot fill the bus. The pipeline uses many. Its
 * chunks stop in a device slot on their way, which costs little: a device copies within its memory many times
 * faster than across the bus. */
#include "transfer/bulk.h"

#include <isthmus/copy.h>
#include <isthmus/pipeline.h>

/* Less would not repay the threads and their pinned slots. */
#define LEAST_STAGED_BYTES (16 << 20)

static ist_status store_chunk(void *destination, const ist_chunk *chunk) {
    return ist_copy(chunk->arrays->data, chunk->count, chunk->stream, (char *)destination + chunk->first);
}

static ist_status fetch_chunk(void *source, const ist_chunk *chunk) {
    return ist_copy((char *)source + chunk->first, chunk->count, chunk->stream, chunk->arrays->data);
}

static bool crosses(const void *pageable, const void *far, const ist_device *device) {
    ist_space space = ist_space_of(far);
    return space.device == device && space.kind == IST_MEMORY_DEVICE &&
           ist_space_of(pageable).kind == IST_MEMORY_HOST;
}

/* They are estimates: a copy costs some 10 microseconds, and a staged one what it must repay. */
size_t isti_copy_cost_bytes(size_t bytes, ist_memory_kind host) {
    return host == IST_MEMORY_HOST && bytes >= LEAST_STAGED_BYTES ? LEAST_STAGED_BYTES : 256 << 10;
}

ist_status isti_copy_bulk(const void *source, size_t bytes, ist_stream *stream, void *destination) {
    ist_device *device = ist_stream_device(stream);
    ist_pipeline_options options = {.stream = stream};
    ist_status status = IST_OUT_OF_MEMORY; /* a plain copy needs no slots */
    if (bytes >= LEAST_STAGED_BYTES && crosses(source, destination, device))
        status = ist_pipeline_run(device, &(ist_pipeline_array){{(void *)source}, 1, IST_READ}, 1, bytes,
                                  store_chunk, destination, &options);
    else if (bytes >= LEAST_STAGED_BYTES && crosses(destination, source, device))
        status = ist_pipeline_run(device, &(ist_pipeline_array){{destination}, 1, IST_OVERWRITE}, 1, bytes,
                                  fetch_chunk, (void *)source, &options);
    return status == IST_OUT_OF_MEMORY ? ist_copy(source, bytes, stream, destination) : status;
}
