/* read and write, repeated until they are done. Each fails as they do: with -1 or false, and errno. */
#ifndef ISTI_BASE_FILE_CALLS_H
#define ISTI_BASE_FILE_CALLS_H

#include "base/internal.h"

#include <sys/types.h>

/* Returns 0 only at the end of the file. */
ssize_t isti_read_some(int descriptor, void *bytes, size_t count);

bool isti_write_all(int descriptor, const void *bytes, size_t count);

#endif
