/* Bytes that are written once and then read in order. Past a buffer's worth they wait in a nameless file. */
#ifndef ISTI_IO_TABLES_SPOOL_H
#define ISTI_IO_TABLES_SPOOL_H

#include "base/internal.h"

/* All zeros is empty. */
typedef struct isti_spool {
    char *buffer;
    size_t begin, end; /* of the buffer's bytes that are not yet filed, or not yet read */
    bool has_file;
    int file;
    bool is_read;
} isti_spool;

/* Only before the first rewind. */
ist_status isti_spool_write(isti_spool *spool, const void *bytes, size_t count);

/* Reading begins, or begins again, at the first byte. */
ist_status isti_spool_rewind(isti_spool *spool);

ist_status isti_spool_read(isti_spool *spool, void *bytes, size_t count);

void isti_spool_release(isti_spool *spool);

#endif
