#include "harness.h"

static ist_status queue_chunk(void *context, const ist_chunk *chunk) {
    ist_part vectors = ist_strided_part(IST_TYPE(float), chunk->arrays[0].data, chunk->count, 3, 0);
    ist_part lengths = ist_strided_part(IST_TYPE(float), chunk->arrays[1].data, chunk->count, 1, 0);
    return ist_part_magnitude(vectors, chunk->stream, lengths);
}

static ist_status run_page(void) {
    float vectors[] = {3, 4, 12, 0, 0, 2}, lengths[2];
    uint64_t count = 2;
    ist_kernel *kernel = NULL;
    /* page: The pipeline */
    CHECK(lengths[0] == 13 && lengths[1] == 2);
    return IST_OK;
}
