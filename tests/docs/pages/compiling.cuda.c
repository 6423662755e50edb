#include "harness.h"

/* page: * */

static ist_status run_page(void) {
    float values[] = {1, 2};
    uint32_t n = 2;
    ist_module *module = NULL;
    ist_kernel *kernel = NULL;
    ist_vector *x = NULL, *y = NULL;
    IST_TRY(ist_vector_upload(device, IST_TYPED(float, values), n, stream, &x));
    IST_TRY(ist_vector_upload(device, IST_TYPED(float, values), n, stream, &y));
    axpy_arguments arguments = {3, ist_vector_ref(x), ist_vector_ref(y), 2};
    /* page: CUDA C++ */
    IST_TRY(ist_vector_read(y, 0, n, stream, IST_TYPED(float, values)));
    CHECK(values[0] == 4 && values[1] == 8);
    return IST_OK;
}
