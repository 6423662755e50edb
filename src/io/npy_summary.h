/* What an .npy file holds, without its values. */
#ifndef ISTI_IO_NPY_SUMMARY_H
#define ISTI_IO_NPY_SUMMARY_H

#include "io/npy_header.h"

typedef struct isti_npy_summary {
    isti_npy_header header; /* without its `descr` */
    const ist_type *type;   /* interned */
    uint64_t values_bytes;  /* in the file */
} isti_npy_summary;

/* Refuses a regular file that is too short for its values. */
ist_status isti_npy_summarize(const char *path, isti_npy_summary *out);

#endif
