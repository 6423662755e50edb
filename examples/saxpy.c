/* Computes y += a x with one kernel source on any device.  Usage: saxpy [DEVICE] */
#include <isthmus/isthmus.h>

#include "saxpy_kernel.h"

#include <stdio.h>

#define COUNT 100000

IST_DECLARE_PROGRAM(saxpy_program);

static float x[COUNT], y[COUNT];

/* `block` is device memory with room for x and y. A null stream is the device's default one. */
static ist_status upload_launch_download(ist_kernel *kernel, float *block) {
    saxpy_arguments arguments = {.a = 3, .x = block, .y = block + COUNT};
    IST_TRY(ist_copy(x, sizeof x, NULL, block));
    IST_TRY(ist_copy(y, sizeof y, NULL, arguments.y));
    IST_TRY(ist_launch(kernel, COUNT, &arguments, sizeof arguments, NULL, NULL));
    return ist_copy(arguments.y, sizeof y, NULL, y);
}

static ist_status saxpy(ist_device *device) {
    ist_module *module = NULL;
    ist_kernel *kernel = NULL;
    ist_resource *memory = NULL;
    void *block = NULL;
    ist_status status = ist_module_load(device, saxpy_program(), &module);
    if (status == IST_OK)
        status = ist_module_find(module, "saxpy", &kernel);
    if (status == IST_OK)
        status = ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &memory);
    if (status == IST_OK)
        status = ist_allocate(memory, sizeof x + sizeof y, 0, NULL, &block);
    if (status == IST_OK) {
        status = upload_launch_download(kernel, block);
        ist_deallocate(memory, block, sizeof x + sizeof y, NULL);
    }
    ist_resource_release(memory);
    ist_module_release(module);
    return status;
}

int main(int argc, char **argv) {
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
    ist_device *device = NULL;
    if (ist_device_get(argc > 1 ? argv[1] : "auto", &device) != IST_OK || saxpy(device) != IST_OK) {
        fprintf(stderr, "saxpy: %s\n", ist_last_error());
        return 1;
    }
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += y[i] != (float)(3 * i + 1);
    printf("%s: %d of %d results are right\n", ist_device_name(device), COUNT - wrong, COUNT);
    return wrong != 0;
}
