#include "harness.h"

#include "saxpy_kernel.h"

/* page: * */

static ist_status run_page(void) {
    const float xs[] = {1, 2}, ys[] = {10, 20};
    uint64_t count = 2;
    ist_kernel *kernel = NULL;
    ist_vector *x = NULL, *y = NULL;
    IST_TRY(ist_vector_upload(device, IST_TYPED(float, xs), count, stream, &x));
    IST_TRY(ist_vector_upload(device, IST_TYPED(float, ys), count, stream, &y));
    /* page: Write, build, launch */
    CHECK(sum_of(ist_part_of(ist_vector_ref(y), NULL)) == 39);

    IST_TRY(ist_vector_create(IST_TYPE(double), resource, &y));
    arguments.y = ist_vector_ref(y);
    print_failure(ist_launch(kernel, count, IST_TYPED(saxpy_arguments, &arguments), NULL, stream));
    return IST_OK;
}
