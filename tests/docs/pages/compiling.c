#include "harness.h"

/* page: * */

static ist_status run_page(void) {
    float values[] = {10, 30};
    uint64_t count = 2;
    ist_module *module = NULL;
    ist_kernel *kernel = NULL;
    ist_vector *vector = NULL;
    IST_TRY(ist_vector_upload(device, IST_TYPED(float, values), count, stream, &vector));
    scale_arguments arguments = {ist_vector_ref(vector)};
    /* page: Compiling at run time */
    IST_TRY(ist_vector_read(vector, 0, count, stream, IST_TYPED(float, values)));
    CHECK(values[0] == 1 && values[1] == 3);
    return IST_OK;
}
