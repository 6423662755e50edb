/* The usual number of a table, read with no branch on its length. */
#ifndef ISTI_IO_CSV_SHORT_NUMBER_H
#define ISTI_IO_CSV_SHORT_NUMBER_H

#include "base/digits.h"

/* Takes at most seven digits, and returns their count. */
static inline int isti_take_few_digits(const char *text, uint32_t *value) {
    uint64_t bytes = isti_load_digits(text);
    int count = __builtin_ctzll(isti_non_digits(bytes) | (uint64_t)1 << 63) / 8;
    *value = isti_value_of_eight_digits(bytes << (56 - 8 * count) << 8);
    return count;
}

/* Reads a minus and up to seven digits on each side of the mark, and returns where it stopped: the caller
 * must check that the number ends there. Null if it found no digit. It may load eight bytes from there on.
 *
 * Both terms of the quotient are exact, so in the default floating-point mode that is the nearest double. */
static inline const char *isti_scan_short_number(const char *text, char mark, double *out) {
    static const int32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    static const double signs[] = {1, -1};
    int is_negative = *text == '-', decimals = 0;
    uint32_t whole = 0, fraction = 0;
    text += is_negative;
    int digits = isti_take_few_digits(text, &whole);
    text += digits;
    if (*text == mark) {
        decimals = isti_take_few_digits(text + 1, &fraction);
        text += 1 + decimals;
    }
    *out = (double)((int64_t)whole * powers[decimals] + fraction) / (signs[is_negative] * powers[decimals]);
    return digits + decimals > 0 ? text : NULL;
}

#endif
