/* Numbers as text. Nothing here depends on the process's locale or on the floating-point mode. */
#ifndef ISTI_BASE_NUMBER_H
#define ISTI_BASE_NUMBER_H

#include "base/internal.h"

/* Room for any number that is printed below, and its terminator. */
#define ISTI_NUMBER_BYTES 32

/* Reads all of the `length` bytes as a decimal number with `decimal_mark` for its point, or as nan, inf or
 * infinity in any case. The result is the nearest double, and an infinity past the largest. */
ISTI_API bool isti_parse_double(const char *text, size_t length, char decimal_mark, double *out);

/* The same for the nearest float, which is not always the nearest to that double. */
bool isti_parse_float(const char *text, size_t length, char decimal_mark, float *out);

/* Reads the decimal number that the text begins with, and returns its end; null if there is none. */
const char *isti_scan_double(const char *text, const char *end, char decimal_mark, double *out);

/* Reads all of the `length` bytes as digits with an optional sign; false too if they pass INT64_MAX. */
ISTI_API bool isti_parse_integer(const char *text, size_t length, int64_t *out);

/* Reads all of the `length` bytes as a decimal number, such as 12, -3.0 or 1e6, without rounding. It is false
 * too for a fraction, and for a magnitude past UINT64_MAX. */
bool isti_parse_whole(const char *text, size_t length, char decimal_mark, bool *is_negative,
                      uint64_t *magnitude);

/* Each writes a terminated string of fewer than ISTI_NUMBER_BYTES, and returns the address of its terminator.
 * A double gets the fewest digits that read back as the same double: 0.43, 2, 1e-07, -inf. */
ISTI_API char *isti_print_double(double value, char *text);
ISTI_API char *isti_print_float(float value, char *text);
char *isti_print_integer(int64_t value, char *text);
ISTI_API char *isti_print_unsigned(uint64_t value, char *text);

/* A number of bytes for people, rounded to about three digits: 512 B, 1.5 GiB, 230 MiB. */
ISTI_API char *isti_print_size(uint64_t bytes, char *text);

#endif
