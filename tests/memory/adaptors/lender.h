/* A user's plain allocator, for `callbacks`. Its source checks that it gets back what it gave. */
#ifndef TESTS_MEMORY_ADAPTORS_LENDER_H
#define TESTS_MEMORY_ADAPTORS_LENDER_H

#include "probe.h"

typedef struct lender {
    ist_resource *source;
    size_t offset; /* of each address from an aligned one */
} lender;

static inline void *lend(void *context, size_t bytes) {
    const lender *l = context;
    void *memory = NULL;
    if (ist_allocate(l->source, bytes + l->offset, 0, NULL, &memory) != IST_OK)
        return NULL;
    return (char *)memory + l->offset;
}

/* The CPU's stream says that the memory is idle, so the source waits for nothing. */
static inline void take_back(void *context, void *memory, size_t bytes) {
    const lender *l = context;
    ist_deallocate(l->source, (char *)memory - l->offset, bytes + l->offset,
                   ist_stream_default(ist_device_cpu()));
}

static inline ist_callbacks callbacks_of(lender *l) {
    return (ist_callbacks){lend, take_back, l, ist_resource_space(l->source)};
}

#endif
