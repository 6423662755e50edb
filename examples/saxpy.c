/* A first program: y += a x, on any device.  Usage: saxpy [DEVICE] */
#include <isthmus/isthmus.h>

#include "saxpy_kernel.h"

#include <stdio.h>

IST_DECLARE_PROGRAM(saxpy_program);

int main(int argc, char **argv) {
    float xs[] = {1, 2, 3, 4}, ys[] = {10, 20, 30, 40};
    ist_device *device = NULL;
    ist_kernel *saxpy = NULL;
    ist_vector *x = NULL, *y = NULL;
    bool failed = ist_device_get(argc > 1 ? argv[1] : "auto", &device) ||
                  ist_kernel_load(device, saxpy_program(), "saxpy", &saxpy) ||
                  ist_vector_upload(device, IST_TYPED(float, xs), 4, NULL, &x) ||
                  ist_vector_upload(device, IST_TYPED(float, ys), 4, NULL, &y);

    saxpy_arguments arguments = {.a = 3, .x = ist_vector_ref(x), .y = ist_vector_ref(y)};
    failed = failed || ist_launch(saxpy, 4, IST_TYPED(saxpy_arguments, &arguments), NULL, NULL) ||
             ist_vector_read(y, 0, 4, NULL, IST_TYPED(float, ys));
    if (failed)
        fprintf(stderr, "saxpy: %s\n", ist_last_error());
    else
        printf("%s: %g %g %g %g\n", ist_device_name(device), ys[0], ys[1], ys[2], ys[3]);
    ist_vector_release(x);
    ist_vector_release(y);
    return failed || ys[0] != 13 || ys[1] != 26 || ys[2] != 39 || ys[3] != 52;
}
