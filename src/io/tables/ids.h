/* The ids of a batch of rows. */
#ifndef ISTI_IO_TABLES_IDS_H
#define ISTI_IO_TABLES_IDS_H

#include "base/text.h"
#include "io/span.h"

/* All zeros is empty. */
typedef struct isti_ids {
    isti_text text;   /* the ids, end to end */
    isti_span *spans; /* have only their lengths until the batch ends */
    size_t count, capacity;
} isti_ids;

/* Forgets the latest batch, and makes room for one of `rows`. */
ist_status isti_ids_begin(isti_ids *ids, size_t rows);

/* Makes what was added to the text since it had `length` bytes the next row's id. */
static inline void isti_ids_mark(isti_ids *ids, size_t length) {
    ids->spans[ids->count++].length = ids->text.length - length;
}

/* A batch of long ids ends early, which bounds its memory. */
#define ISTI_IDS_FULL_BYTES ((size_t)32 << 20)
static inline bool isti_ids_are_full(const isti_ids *ids) {
    return ids->text.length > ISTI_IDS_FULL_BYTES;
}

/* Completes the spans. It fails if memory ran out. */
ist_status isti_ids_end(isti_ids *ids);

void isti_ids_release(isti_ids *ids);

#endif
