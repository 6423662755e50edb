/* The rules of every resource. Each leaves no block of the subject's live. */
#ifndef TESTS_MEMORY_CONFORMANCE_RULES_H
#define TESTS_MEMORY_CONFORMANCE_RULES_H

#include "subjects.h"

typedef struct block {
    char *start; /* null if the request was refused */
    size_t bytes;
} block;

/* A refusal must be a lack of memory, and from a subject that may refuse. */
block take_aligned(const subject *s, size_t bytes, size_t alignment, ist_stream *stream);

static inline block take(const subject *s, size_t bytes, ist_stream *stream) {
    return take_aligned(s, bytes, 0, stream);
}

static inline void give(const subject *s, block b, ist_stream *stream) {
    ist_deallocate(s->resource, b.start, b.bytes, stream);
}

/* These two ignore a refused block. */
static inline void fill(block b, size_t value, ist_stream *stream) {
    if (b.start)
        CHECK_OK(ist_fill((uint8_t)value, b.bytes, stream, b.start));
}

static inline bool has_kept(block b, size_t value, ist_stream *stream) {
    return !b.start || holds_only(b.start, b.bytes, (uint8_t)value, stream);
}

/* blocks.c */
void check_blocks(const subject *s);
void check_most_requests_were_served(void);

/* books.c */
void check_books(const subject *s);

/* order.c */
void check_order(const subject *s);

/* failures.c */
void check_failures(const subject *s);

#endif
