#include "harness.h"

static ist_status run_page(void) {
    int32_t right[] = {1, 2, 3}, wrong[] = {1, 5, 3};
    ist_part on_cpu = ist_strided_part(IST_TYPED(int32_t, right), 3, 1, 0);
    ist_part on_gpu = ist_strided_part(IST_TYPE(int32_t), uploaded(wrong, sizeof wrong), 3, 1, 0);
    /* page: A wrong answer */
    CHECK(result.differing_count == 1 && result.index == 1);
    return IST_OK;
}
