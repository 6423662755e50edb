#include <isthmus/kernel.h>

#include "base/failure.h"
#include "device/raw.h"
#include "kernel/probe_kernel.h"

#include <inttypes.h>

/* More than one block, and not a whole number of them. */
#define BLOCK_SIZE 128
#define ITEM_COUNT 200
#define RESULT_BYTES (ITEM_COUNT * sizeof(uint64_t))

IST_DECLARE_PROGRAM(isti_probe_program);

static ist_status run_and_compare(ist_kernel *kernel, void *block, ist_stream *stream) {
    uint64_t squares[ITEM_COUNT];
    isti_probe_arguments arguments = {block};
    ist_launch_options options = {.block_size = BLOCK_SIZE, .threads = 1};
    /* The block may hold the right answers from an earlier probe. */
    IST_TRY(isti_raw_fill(UINT8_MAX, RESULT_BYTES, stream, block));
    IST_TRY(ist_launch(kernel, ITEM_COUNT, IST_TYPED(isti_probe_arguments, &arguments), &options, stream));
    IST_TRY(isti_raw_copy(block, RESULT_BYTES, stream, squares));
    for (uint64_t i = 0; i < ITEM_COUNT; i++)
        if (squares[i] != i * i)
            return ist_fail(IST_DEVICE_ERROR, "%s: a test kernel gave %" PRIu64 " as the square of %" PRIu64,
                            ist_device_name(ist_stream_device(stream)), squares[i], i);
    return IST_OK;
}

static ist_status run_in_new_block(ist_kernel *kernel, ist_stream *stream) {
    ist_space space = {ist_stream_device(stream), IST_MEMORY_DEVICE};
    void *block = NULL;
    IST_TRY(isti_raw_allocate(space, RESULT_BYTES, &block));
    isti_failure failure = {0};
    isti_failure_keep(&failure, run_and_compare(kernel, block, stream));
    isti_failure_keep(&failure, ist_stream_wait(stream));
    isti_raw_free(space, block, RESULT_BYTES);
    return isti_failure_raise(&failure);
}

ist_status ist_device_probe(ist_device *device) {
    ISTI_REQUIRE(device);
    ist_kernel *kernel = NULL;
    ist_stream *stream = NULL;
    IST_TRY(ist_kernel_load(device, isti_probe_program(), "square", &kernel));
    IST_TRY(ist_stream_create(device, &stream));
    ist_status status = run_in_new_block(kernel, stream);
    ist_stream_release(stream);
    return status;
}
