/* System calls on files, repeated until they are done. Each fails as they do: with -1 or false, and errno. */
#ifndef ISTI_IO_DESCRIPTOR_H
#define ISTI_IO_DESCRIPTOR_H

#include "base/file_calls.h"

/* They copy `from` to its end: from its position, or from its start. */
bool isti_copy_rest(int from, int to);
bool isti_copy_whole(int from, int to);

/* Opens a new file in `folder` that has no name, so that it vanishes however the process ends. */
int isti_open_scratch(const char *folder);

/* Sets the message "NAME: cannot ACTION: the reason in errno", and returns IST_IO_ERROR. */
ist_status isti_fail_to(const char *action, const char *name);

#endif
