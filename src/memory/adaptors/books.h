/* The live blocks of an adaptor that must know, at a free, the size and the upstream of the allocation. */
#ifndef ISTI_MEMORY_ADAPTORS_BOOKS_H
#define ISTI_MEMORY_ADAPTORS_BOOKS_H

#include "memory/lock.h"
#include "memory/pointer_map.h"
#include "memory/resource.h"

/* It is the first member of the resource's state, so the functions that take `state` serve in its table. */
typedef struct isti_books {
    ist_resource *self;
    isti_lock lock; /* is never held across a call to an upstream or to a user */
    isti_pointer_map live;
} isti_books;

/* As isti_resource_create, but the recipe's state, of `state_bytes`, is copied, and its books are set up. */
ist_status isti_books_create(isti_recipe recipe, size_t state_bytes, ist_resource **out);

/* Gets a block from the upstream with this index, and enters it. */
ist_status isti_books_allocate(isti_books *books, size_t upstream, size_t bytes, size_t alignment,
                               ist_stream *stream, void **out);

/* Frees a block to the upstream that gave it. */
ist_status isti_books_deallocate(void *state, void *block, size_t bytes, ist_stream *stream);

ist_status isti_books_block_bytes(void *state, const void *block, size_t *bytes);
ist_status isti_books_check_release(void *state);
void isti_books_destroy(void *state);

#endif
