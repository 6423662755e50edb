#include "jagged_kernels.h"

IST_KERNEL(deliver, deliver_arguments, a, i) {
    delivery wanted = ist_item(a.deliveries, i);
    if (wanted.length == 1) {
        ist_append(ist_row_appender(a.rows, wanted.row), (uint32_t)i);
        return;
    }
    IST_SPAN(uint32_t) run = ist_append_run(ist_row_appender(a.rows, wanted.row), wanted.length);
    for (uint64_t k = 0; k < run.count; k++)
        ist_item(run, k) = (uint32_t)i;
}

IST_KERNEL(number_items, deliver_arguments, a, r) {
    IST_SPAN(uint32_t) row = ist_row(a.rows, r);
    for (uint64_t k = 0; k < row.count; k++)
        ist_item(row, k) += (uint32_t)(r + k);
}

IST_KERNEL(sum_rows, sum_arguments, a, r) {
    IST_CONST_SPAN(uint32_t) row = ist_row(a.rows, r);
    uint64_t sum = 0;
    for (uint64_t k = 0; k < row.count; k++)
        sum += ist_load_item(row, k);
    ist_item(a.sums, r) = sum;
}
