/* Which reader a file is for. */
#ifndef ISTI_IO_FILE_KIND_H
#define ISTI_IO_FILE_KIND_H

#include "base/internal.h"
#include "io/span.h"

typedef enum isti_file_kind {
    ISTI_FILE_OTHER,
    ISTI_FILE_ZIP,
    ISTI_FILE_NPY,
    ISTI_FILE_VTK,
    ISTI_FILE_TABLE
} isti_file_kind;

/* By the signature at the file's start, which no table has but a workbook. A pipe must be held. */
ist_status isti_file_kind_by_start(const char *path, isti_file_kind *out);

ISTI_API isti_file_kind isti_file_kind_by_name(const char *path);

/* By the file's start and its name, or the name of the first member of its archive. */
bool isti_is_workbook(const char *path, isti_span start);

#endif
