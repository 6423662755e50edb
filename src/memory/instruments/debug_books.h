/* The debug resource's record of its blocks, live and lately freed. It has no lock of its own. */
#ifndef ISTI_MEMORY_INSTRUMENTS_DEBUG_BOOKS_H
#define ISTI_MEMORY_INSTRUMENTS_DEBUG_BOOKS_H

#include <isthmus/instruments.h>

#include "device/timeline.h"

#define ISTI_DEBUG_REMEMBERED_FREES 4096

typedef struct isti_debug_block {
    char *outer; /* the upstream's block, which has the guards in it */
    size_t outer_bytes;
    char *start;
    size_t bytes;
    ist_label label;
    atomic_bool has_guards;
    isti_timeline *timeline; /* of the allocation's stream, if that has one */
    uint64_t tick;           /* covers the filling of the guards */
    struct isti_debug_block *older, *newer;
} isti_debug_block;

typedef struct isti_freed_block {
    const char *start;
    size_t bytes;
    ist_label label;
} isti_freed_block;

/* All zeros is empty. */
typedef struct isti_debug_books {
    void *tree; /* of <search.h>, by address */
    isti_debug_block *oldest, *newest;
    size_t live_blocks, live_bytes;
    uint64_t frees;
    isti_freed_block freed[ISTI_DEBUG_REMEMBERED_FREES]; /* a ring */
} isti_debug_books;

/* Names a block in a message, by its size, address and label. */
typedef struct isti_block_name {
    char text[160];
} isti_block_name;

isti_block_name isti_debug_name_block(const char *start, size_t bytes, const ist_label *label);

/* Fails with IST_BAD_DATA if the block overlaps a live one. */
ist_status isti_debug_books_add(isti_debug_books *books, isti_debug_block *block);
void isti_debug_books_remove(isti_debug_books *books, isti_debug_block *block);
void isti_debug_books_note_free(isti_debug_books *books, const isti_debug_block *block);

/* The live block that starts at `pointer`. If there is none, the message says what the pointer is instead. */
isti_debug_block *isti_debug_books_find(const isti_debug_books *books, const void *pointer);

typedef struct isti_label_total {
    ist_label label;
    uint64_t blocks, bytes;
} isti_label_total;

/* The live blocks by label, with the most bytes first. Release the result with free(). */
ist_status isti_debug_books_total(const isti_debug_books *books, isti_label_total **totals, size_t *count);

#endif
