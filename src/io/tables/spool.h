/* Bytes that are written once and then read in order. Past a buffer's worth they wait in a nameless file. */
#ifndef ISTI_IO_TABLES_SPOOL_H
#define ISTI_IO_TABLES_SPOOL_H

#include "base/internal.h"
#include "io/span.h"

/* All zeros is empty. */
typedef struct isti_spool {
    size_t buffer_bytes; /* the most in memory; it may be set before the first write, and 0 chooses */
    char *buffer;
    size_t capacity;   /* it grows with need, and is at least `buffer_bytes` once there is a file */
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

/* Reads some bytes, of which there must be at least one, where they lie. They last until the next call. */
ist_status isti_spool_take(isti_spool *spool, isti_span *bytes);

/* Empties it for writing again, and keeps its buffer. */
void isti_spool_clear(isti_spool *spool);

void isti_spool_release(isti_spool *spool);

#endif
