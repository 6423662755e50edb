#ifndef TESTS_DATA_APPEND_KERNELS_H
#define TESTS_DATA_APPEND_KERNELS_H

#include <isthmus/prelude.h>

#define TARGETS 3

/* What one item asks for. An order of one item with `is_single` set is a single append. */
IST_RECORD(order, (uint64_t, length), (uint32_t, target), (uint32_t, is_single));

/* The item `place` of what `maker` asked for. It is aligned, so a GPU stores it as one word. */
IST_ALIGNED_RECORD(piece, 8, (uint32_t, maker), (uint32_t, place));

IST_ARGUMENTS(append_arguments, (IST_CONST_SPAN(order), orders), (IST_APPENDER(piece), targets, TARGETS),
              (IST_SPAN(uint8_t), granted));

IST_ARGUMENTS(select_arguments, (IST_APPENDER(uint32_t), from), (IST_APPENDER(uint32_t), to),
              (uint32_t, mask));

IST_ARGUMENTS(take_arguments, (IST_CONST_SPAN(order), orders), (IST_STACK(piece), stack),
              (IST_SPAN(piece_range), ranges), (IST_SPAN(uint32_t), faults));

IST_SMALL_VECTOR(digits, uint8_t, 3, uint8_t);
IST_ARGUMENTS(digits_arguments, (IST_SPAN(digits), out));

#endif
