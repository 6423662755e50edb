#include "data/table_kernels.h"

IST_KERNEL(shift, shift_arguments, arguments, item) {
    deposit_id id = ist_id_cast(deposit_id, item);
    deposit row = ist_get_row(deposit, arguments.from, id);
    row.energy += ist_load(arguments.from.energy, id);
    ist_set_row(deposit, arguments.to, id, row);
    ist_at(arguments.to.position, id)[2] = ist_at(arguments.from.share, id).fraction;
}

IST_KERNEL(bump, padded_arguments, arguments, item) {
    padded_id id = ist_id_cast(padded_id, item);
    padded row = ist_get_row(padded, arguments.rows, id);
    row.small = 5;
    row.large += (double)item;
    row.tail[2] = (uint16_t)item;
    ist_set_row(padded, arguments.rows, id, row);
}

IST_KERNEL(negate, span_arguments, arguments, item) {
    ist_item(arguments.values, item) = -ist_item(arguments.values, item);
}

IST_KERNEL(sum, event_arguments, arguments, item) {
    double energy = ist_at(arguments.from.columns.energy, ist_id_cast(deposit_id, item));
    ist_atomic_add_f64(arguments.to.total, energy * arguments.from.medium->density);
    if (item == 0)
        *arguments.to.flag = 1;
}

/* Two items in three append a row. */
IST_KERNEL(emit_rows, emit_arguments, arguments, item) {
    if (item % 3 == 0)
        return;
    deposit row = deposit_number(item);
    row.energy = -1;
    deposit_id id = ist_append_row(deposit, arguments.rows, row);
    if (!ist_is_null(id))
        ist_at(arguments.rows.columns.energy, id) = (double)item;
}

IST_KERNEL(emit_runs, emit_arguments, arguments, item) {
    deposit_range run = ist_append_rows(deposit, arguments.rows, arguments.run_length);
    uint64_t number = item * arguments.run_length;
    IST_FOR_EACH (deposit_id, id, run)
        ist_set_row(deposit, arguments.rows.columns, id, deposit_number(number++));
}

IST_KERNEL(mark_appended, emit_arguments, arguments, item) {
    deposit_id id = ist_id_cast(deposit_id, item);
    if (ist_range_has(ist_appended_rows(deposit, arguments.rows), id))
        ist_at(arguments.rows.columns.share, id).fraction = 0.5f;
}

/* Numbers the cells, and makes a part of each odd one. */
IST_KERNEL(number_cells, clusters_arguments, arguments, item) {
    IST_SPAN(int32_t) cells = ist_row(arguments.to.cells, item);
    for (uint64_t k = 0; k < cells.count; k++) {
        ist_item(cells, k) = (int32_t)(item + k);
        part piece = {{(int32_t)(item + k)}, 1};
        if ((item + k) % 2)
            ist_append(ist_row_appender(arguments.to.parts, item), piece);
    }
}

IST_KERNEL(sum_parts, clusters_arguments, arguments, item) {
    IST_CONST_SPAN(part) parts = ist_row(arguments.from.parts, item);
    float sum = 0;
    for (uint64_t k = 0; k < parts.count; k++)
        sum += (float)ist_item(parts, k).of.index;
    ist_at(arguments.to.columns.sum, ist_id_cast(cluster_id, item)) = sum;
}

IST_KERNEL(grow, grow_arguments, arguments, item) {
    cluster row = {0, (float)item};
    ist_append_row(cluster, arguments.rows, row);
}
