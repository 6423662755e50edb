/* What a parser's fuzz target defines, and what it may use. CMakeLists.txt here says how to add one. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "check.h"

#include <stdbool.h>

/* Each target defines this. It gives any bytes to the parser, and returns whether they were accepted. It ends
 * the program, as CHECK does, if what the parser gave is unsound. */
bool fuzz_one(const char *bytes, size_t count);

/* Gives the path of a file in memory that is called `name` and holds the bytes. Another call with that name
 * replaces them. There may be eight names. */
const char *fuzz_file(const char *name, const char *bytes, size_t count);

/* Whether the status is IST_OK. It ends the program on a failure that no file's contents should cause: any
 * but IST_BAD_DATA and IST_OVER_LIMIT. */
bool fuzz_check(ist_status status);

#endif
