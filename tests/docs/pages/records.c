#include "harness.h"

IST_RECORD(old_track, (float, origin, 3));
IST_RECORD(old_hit, (float, e), (old_track, track));
IST_RECORD(track, (double, start, 3));
IST_RECORD(hit, (double, energy), (track, track));

/* page: * */

static ist_status run_page(void) {
    CHECK(sizeof(material) == 32 && IST_TYPE(material)->field_count == 3);
    ist_vector *vector = NULL;
    CHECK_FAILS(ist_vector_create(IST_TYPE(cluster), resource, &vector), IST_INVALID_ARGUMENT,
                "cluster.next is a pointer");

    const ist_type *stored_type = IST_TYPE(old_hit);
    const old_hit stored[] = {{1.5f, {{2, 3, 4}}}};
    hit hits[1];
    size_t count = 1;
    ist_conversion *conversion = NULL;
    /* page: Converting stored values */
    CHECK(status == IST_OK && hits[0].energy == 1.5 && hits[0].track.start[2] == 4);
    return IST_OK;
}
