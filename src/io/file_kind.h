/* Which reader a file is for. */
#ifndef ISTI_IO_FILE_KIND_H
#define ISTI_IO_FILE_KIND_H

#include "base/internal.h"

typedef enum isti_file_kind {
    ISTI_FILE_UNSEEN, /* no regular file, and with no telling name */
    ISTI_FILE_OTHER,
    ISTI_FILE_ZIP,
    ISTI_FILE_NPY,
    ISTI_FILE_VTK,
    ISTI_FILE_TABLE
} isti_file_kind;

/* The file's start decides, and else its extension. A pipe is not opened, since it can be read only once. */
ISTI_API ist_status isti_file_kind_of(const char *path, isti_file_kind *out);

#endif
