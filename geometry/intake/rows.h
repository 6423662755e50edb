/* One of a mesh's arrays as its caller has it, and the host's way to copy and check it. */
#ifndef ISTI_INTAKE_ROWS_H
#define ISTI_INTAKE_ROWS_H

#include "intake/arguments.h"

#include <isthmus/mesh.h>

typedef struct isti_rows {
    ist_triples given; /* with its true stride; a row of surfaces has one number */
    int kind;
    uint64_t bound; /* which each index must be below */
    ist_space space;
} isti_rows;

static inline size_t isti_rows_width(const isti_rows *rows) {
    return rows->kind == ISTI_ROWS_OF_SURFACES ? 1 : 3;
}

/* Sets the space, and refuses rows that lie only partly in a device's memory. */
ist_status isti_rows_locate(isti_rows *rows);

/* Gives checked, adjacent rows in host memory, of doubles or of uint32_t, to be released with free(). It
 * follows the stream if that is of the rows' device, and else that device's default one. */
ist_status isti_rows_copy(const isti_rows *rows, ist_stream *stream, uint32_t threads, void **out);

/* The failure of that call, for rows whose first fault is known to be in `row`. Only that row is read. */
ist_status isti_rows_refuse(const isti_rows *rows, uint64_t row, ist_stream *stream);

#endif
