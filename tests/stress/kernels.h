/* What the stress tests and their kernels share. */
#ifndef TESTS_STRESS_KERNELS_H
#define TESTS_STRESS_KERNELS_H

#include <isthmus/prelude.h>

enum {
    RATES = 7,
    SIGNAL_PERIOD = 5
};

/* Rate k takes k + 1 steps at a time. */
IST_RECORD(rate, (int64_t, steps));
IST_PARAMS(rules, (rate, rates));

IST_ID(walker);
IST_STATE(walkers, walker, (int64_t, place));

IST_RECORD(sample, (double, weight), (uint32_t, tag), (uint32_t, spare));

/* Each number x becomes 3x + 1. */
IST_ARGUMENTS(advance_arguments, (IST_SPAN(uint32_t), numbers));

/* Walker i moves at rate i % RATES, and signals if SIGNAL_PERIOD divides i. */
IST_ARGUMENTS(walk_arguments, (rules_view, rules), (walkers_view, walkers),
              (IST_APPENDER(uint32_t), signals));

/* Item i joins row i % row_count. */
IST_ARGUMENTS(deal_arguments, (IST_JAGGED(uint32_t), rows), (uint64_t, row_count));

#endif
