/* Streams vectors from ordinary memory through any device, and their lengths back.  Usage: lengths [DEVICE]
 */
#include <isthmus/isthmus.h>

#include "lengths_kernel.h"

#include <stdio.h>

#define COUNT 1000000

IST_DECLARE_PROGRAM(lengths_program);

static float vectors[COUNT][3], lengths[COUNT];

/* Items that are adjacent in the caller's arrays are adjacent in a chunk too, so the kernel needs no strides.
 */
static ist_status queue_chunk(void *kernel, const ist_chunk *chunk) {
    lengths_arguments arguments = {.vectors = chunk->arrays[0].data, .lengths = chunk->arrays[1].data};
    return ist_launch(kernel, chunk->count, IST_TYPED(lengths_arguments, &arguments), NULL, chunk->stream);
}

static ist_status measure(ist_device *device) {
    ist_pipeline_array arrays[] = {
        {.items = {vectors}, .item_bytes = sizeof vectors[0], .access = IST_READ},
        {.items = {lengths}, .item_bytes = sizeof lengths[0], .access = IST_OVERWRITE},
    };
    ist_kernel *kernel = NULL;
    IST_TRY(ist_kernel_load(device, lengths_program(), "measure", &kernel));
    return ist_pipeline_run(device, arrays, 2, COUNT, queue_chunk, kernel, NULL);
}

/* (3, 4, 12) has the length 13, and small multiples of it are measured without rounding. */
static float multiple(int i) {
    return (float)(1 + i % 251);
}

int main(int argc, char **argv) {
    for (int i = 0; i < COUNT; i++) {
        vectors[i][0] = 3 * multiple(i);
        vectors[i][1] = 4 * multiple(i);
        vectors[i][2] = 12 * multiple(i);
    }
    ist_device *device = NULL;
    if (ist_device_get(argc > 1 ? argv[1] : "auto", &device) != IST_OK || measure(device) != IST_OK) {
        fprintf(stderr, "lengths: %s\n", ist_last_error());
        return 1;
    }
    int right = 0;
    for (int i = 0; i < COUNT; i++)
        right += lengths[i] == 13 * multiple(i);
    printf("%s: %d of %d lengths are right\n", ist_device_name(device), right, COUNT);
    return right != COUNT;
}
