#include "harness.h"

/* page: * */

IST_ARGUMENTS(calibrate_arguments, (IST_COLUMNS(hit), hits));
#define calibrate_program PAGE_PROGRAM

#ifdef KERNELS
IST_KERNEL(calibrate, calibrate_arguments, arguments, i) {
    ist_at(arguments.hits.energy, ist_id_cast(hit_id, i)) += 1;
}
#else
static ist_status run_page(void) {
    const hit rows[] = {{1.5}, {2.5}};
    uint64_t count = 2;
    /* page: Placed arrays */
    CHECK(total == 4 && location.device == device);

    IST_TRY(ist_array_create_table(IST_TYPE(hit), 0, &options, NULL, &hits));
    IST_TRY(ist_array_append(hits, IST_TYPED(hit, rows), count, NULL));
    /* page: Algorithms */
    /* page: Acquiring */
    CHECK(where.device == device && sum_of(ist_array_part(hits, "energy")) == 12);
    return IST_OK;
}
#endif
