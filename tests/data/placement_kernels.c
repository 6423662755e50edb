#include "data/placement_kernels.h"

IST_KERNEL(visit, visit_arguments, arguments, item) {
    visit_entry(arguments, item);
}

IST_FN cell changed_cell(change how, cell old, cell added) {
    old.key = changed(how, old.key, added.key);
    for (int k = 0; k < 3; k++)
        old.tag[k] = changed(how, old.tag[k], added.tag[k]);
    old.parent.index = (int32_t)changed(how, (uint32_t)old.parent.index, (uint32_t)added.parent.index);
    return old;
}

IST_KERNEL(mix_words, words_arguments, arguments, item) {
    uint32_t added = ist_item(arguments.from, item % arguments.period);
    ist_item(arguments.to, item) = changed(arguments.how, ist_item(arguments.to, item), added);
}

IST_KERNEL(mix_cells, cells_arguments, arguments, item) {
    cell added = ist_item(arguments.from, item % arguments.period);
    ist_item(arguments.to, item) = changed_cell(arguments.how, ist_item(arguments.to, item), added);
}

IST_KERNEL(mix_rows, rows_arguments, arguments, item) {
    cell_id id = ist_id_cast(cell_id, item);
    cell added = ist_get_row(cell, arguments.from, ist_id_cast(cell_id, item % arguments.period));
    cell row = changed_cell(arguments.how, ist_get_row(cell, arguments.to, id), added);
    ist_set_row(cell, arguments.to, id, row);
}
