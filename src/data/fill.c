/* The value travels in a kernel's arguments, so a fill copies nothing, never blocks and may be captured. */
#include "data/fill.h"

#include <isthmus/copy.h>
#include <isthmus/kernel.h>
#include <isthmus/pinned.h>

#include "base/checked.h"
#include "data/fill_kernel.h"

#include <string.h>

/* What a fill on the host copies at a time, once it has that much: it stays in the first cache. */
#define HOST_STEP_BYTES 16384

IST_DECLARE_PROGRAM(isti_fill_program);

static void fill_on_host(const void *value, size_t item_bytes, size_t bytes, char *destination) {
    memmove(destination, value, item_bytes);
    for (size_t done = item_bytes, step = item_bytes; done < bytes;) {
        size_t next = isti_min(step, bytes - done);
        memcpy(destination + done, destination, next);
        done += next;
        if (step < HOST_STEP_BYTES)
            step = done;
    }
}

static ist_status fill_on_device(const char *value, size_t item_bytes, uint64_t count, ist_stream *stream,
                                 char *destination) {
    size_t unit = (item_bytes | (uintptr_t)destination) % sizeof(uint32_t) ? 1 : sizeof(uint32_t);
    ist_kernel *kernel = NULL;
    IST_TRY(ist_kernel_load(ist_stream_device(stream), isti_fill_program(),
                            unit == 1 ? "fill_bytes" : "fill_words", &kernel));
    for (size_t offset = 0; offset < item_bytes; offset += ISTI_FILL_PIECE_BYTES) {
        size_t bytes = isti_min(item_bytes - offset, ISTI_FILL_PIECE_BYTES);
        isti_fill_arguments fill = {destination + offset, item_bytes / unit, (uint32_t)(bytes / unit)};
        memcpy(&fill.piece, value + offset, bytes);
        IST_TRY(ist_launch(kernel, count * fill.length, IST_TYPED(isti_fill_arguments, &fill), NULL, stream));
    }
    return IST_OK;
}

ist_status isti_fill_items(const void *value, size_t item_bytes, uint64_t count, ist_space space,
                           ist_stream *stream, void *destination) {
    if (ist_space_of(value).kind == IST_MEMORY_DEVICE)
        return ist_fail(IST_INVALID_ARGUMENT, "the value to fill with is in device memory, not the host's");
    const uint8_t *bytes = value;
    if (memcmp(bytes, bytes + 1, item_bytes - 1) == 0)
        return ist_fill(bytes[0], count * item_bytes, stream, destination);
    if (space.kind != IST_MEMORY_HOST) {
        void *address = NULL;
        ist_status status = ist_device_address(ist_stream_device(stream), destination, &address);
        if (status != IST_UNAVAILABLE)
            return status == IST_OK ? fill_on_device(value, item_bytes, count, stream, address) : status;
        IST_TRY(ist_stream_wait(stream)); /* its kernels cannot reach pinned memory */
    }
    fill_on_host(value, item_bytes, count * item_bytes, destination);
    return IST_OK;
}
