#include "harness.h"

/* page: * */

#ifndef KERNELS
static ist_status sum_rows(const hit *hits) {
    ist_table *table = NULL;
    ist_jagged_options resizable = {.is_resizable = true};
    IST_TRY(ist_table_create(IST_TYPE(event_view), 2, resource, stream, &table));
    IST_TRY(ist_table_append(table, IST_TYPED(hit, hits), 2, stream));
    IST_TRY(ist_table_shape_jagged(table, "cells", ist_rows_even(3, 2), NULL, stream));
    sum_arguments arguments = {ist_table_ref(table)};
    IST_TRY(ist_launch(page_kernel("sum"), 2, IST_TYPED(sum_arguments, &arguments), NULL, stream));
    double total = 0;
    IST_TRY(ist_table_read_value(table, "total", stream, IST_TYPED(double, &total)));
    CHECK(total == 3 * (51 + 102));

    IST_TRY(ist_table_shape_jagged(table, "cells", ist_rows_even(3, 2), &resizable, stream));
    /* page: Values and jagged columns */
    IST_TRY(ist_table_find_jagged(table, "cells", &cells));
    CHECK_EQUAL(ist_jagged_capacity(cells), 0);
    return IST_OK;
}

static ist_status append_rows(uint64_t count) {
    ist_table *table = NULL;
    ist_kernel *kernel = page_kernel("find");
    IST_TRY(ist_table_create(IST_TYPE(hit), 1, resource, stream, &table));
    find_arguments arguments = {ist_table_ref(table)};
    /* page: Appending rows in a kernel */
    CHECK(status == IST_OVER_LIMIT && ist_table_count(table) == 0 && ist_table_capacity(table) >= count);
    return IST_OK;
}

static ist_status run_page(void) {
    hit hits[] = {{50}, {100}};
    uint64_t count = 2;
    ist_kernel *kernel = page_kernel("calibrate");
    /* page: Tables */
    CHECK(hits[0].energy == 51 && hits[1].energy == 102);
    IST_TRY(sum_rows(hits));
    return append_rows(1000);
}
#endif
