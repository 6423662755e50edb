#include "kernels.h"

IST_KERNEL(advance, advance_arguments, a, i) {
    ist_item(a.numbers, i) = 3 * ist_item(a.numbers, i) + 1;
}

IST_KERNEL(walk, walk_arguments, a, i) {
    rate own = ist_load(a.rules.rates, ist_id_cast(rate_id, i % RATES));
    ist_at(a.walkers.place, ist_id_cast(walker_id, i)) += own.steps;
    if (i % SIGNAL_PERIOD == 0)
        ist_append(a.signals, (uint32_t)i);
}

IST_KERNEL(deal, deal_arguments, a, i) {
    ist_append(ist_row_appender(a.rows, i % a.row_count), (uint32_t)i);
}
