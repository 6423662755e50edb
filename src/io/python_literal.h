/* The Python literals in an .npy header: strings, integers, tuples and lists, as repr() writes them. Each
 * function that takes something first removes blanks, and returns false if that thing is not next. */
#ifndef ISTI_IO_PYTHON_LITERAL_H
#define ISTI_IO_PYTHON_LITERAL_H

#include "base/text.h"
#include "io/span.h"

bool isti_python_take(isti_span *text, const char *token);

/* Gives what is between the quotes, with its escapes. */
bool isti_python_take_string(isti_span *text, isti_span *string);

/* A tuple of at most `most` integers that are not negative. */
bool isti_python_take_shape(isti_span *text, size_t most, uint64_t *shape, size_t *count);

/* A string, or anything in brackets. */
bool isti_python_take_value(isti_span *text, isti_span *value);

/* Writes a string's characters as terminated UTF-8, from that or from Latin-1. False if it is malformed,
 * holds U+0000 or does not fit. */
bool isti_python_decode(isti_span string, bool is_utf8, size_t room, char *out);

/* Adds a string in quotes. Bytes that are not ASCII stay as they are. */
void isti_python_add_string(isti_text *text, const char *string);

#endif
