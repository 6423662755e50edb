#include "memory/adaptors/books.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

/* A block's size and its upstream's index make one word, which the map keeps in place of a pointer. So a
 * call allocates no record. 0 means that there is no entry. */
typedef uintptr_t entry;

_Static_assert(ISTI_MAX_BLOCK_BYTES < UINTPTR_MAX / IST_RESOURCE_MAX_UPSTREAMS, "an entry fits a word");

static entry entry_of(size_t bytes, size_t upstream) {
    return bytes * IST_RESOURCE_MAX_UPSTREAMS + upstream;
}

static size_t bytes_of(entry listed) {
    return listed / IST_RESOURCE_MAX_UPSTREAMS;
}

static size_t upstream_of(entry listed) {
    return listed % IST_RESOURCE_MAX_UPSTREAMS;
}

ist_status isti_books_create(isti_recipe recipe, size_t state_bytes, ist_resource **out) {
    isti_books *books = isti_new(1, state_bytes, "a resource");
    if (!books)
        return IST_OUT_OF_MEMORY;
    recipe.state = memcpy(books, recipe.state, state_bytes);
    ist_status status = isti_resource_create(&recipe, &books->self);
    if (status != IST_OK) {
        free(books);
        return status;
    }
    isti_lock_init(&books->lock, books->self->space.kind == IST_MEMORY_HOST);
    *out = books->self;
    return IST_OK;
}

/* Needs the lock. An address comes twice only if its block was freed behind this resource's back, straight
 * to a shared upstream. The earlier entry is then void. */
static void insert(isti_books *books, const void *block, entry listed) {
    if (isti_pointer_map_find(&books->live, block))
        isti_pointer_map_remove(&books->live, block);
    isti_pointer_map_insert(&books->live, block, (void *)listed);
}

static ist_status enter(isti_books *books, const void *block, entry listed) {
    isti_lock_acquire(&books->lock);
    ist_status status = isti_pointer_map_reserve(&books->live);
    if (status == IST_OK)
        insert(books, block, listed);
    isti_lock_release(&books->lock);
    return status;
}

/* Checks a free, and takes the block's entry out. */
static ist_status take(isti_books *books, const void *block, size_t bytes, entry *out) {
    isti_lock_acquire(&books->lock);
    *out = (entry)isti_pointer_map_find(&books->live, block);
    ist_status status = isti_check_free(books->self, block, bytes, bytes_of(*out));
    if (status == IST_OK)
        isti_pointer_map_remove(&books->live, block);
    isti_lock_release(&books->lock);
    return status;
}

/* A map is at most half full, so the entry fits even if the map cannot grow. */
static void put_back(isti_books *books, const void *block, entry listed) {
    isti_lock_acquire(&books->lock);
    isti_pointer_map_reserve(&books->live);
    insert(books, block, listed);
    isti_lock_release(&books->lock);
}

ist_status isti_books_allocate(isti_books *books, size_t upstream, size_t bytes, size_t alignment,
                               ist_stream *stream, void **out) {
    ist_resource *source = books->self->upstreams[upstream];
    void *block = NULL;
    IST_TRY(ist_allocate(source, bytes, alignment, stream, &block));
    ist_status status = enter(books, block, entry_of(bytes, upstream));
    if (status == IST_OK)
        *out = block;
    else
        ist_deallocate_upstream(source, block, bytes, stream);
    return status;
}

/* The entry goes first, since another thread may get the address as soon as the upstream has it. */
ist_status isti_books_deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    isti_books *books = state;
    entry listed = 0;
    IST_TRY(take(books, block, bytes, &listed));
    ist_resource *source = books->self->upstreams[upstream_of(listed)];
    ist_status status = ist_deallocate_upstream(source, block, bytes, stream);
    if (status != IST_OK)
        put_back(books, block, listed);
    return status;
}

ist_status isti_books_block_bytes(void *state, const void *block, size_t *bytes) {
    isti_books *books = state;
    isti_lock_acquire(&books->lock);
    entry listed = (entry)isti_pointer_map_find(&books->live, block);
    isti_lock_release(&books->lock);
    return isti_give_block_size(books->self, block, bytes_of(listed), bytes);
}

ist_status isti_books_check_release(void *state) {
    const isti_books *books = state;
    return isti_check_none_live(books->self, books->live.count);
}

void isti_books_destroy(void *state) {
    isti_books *books = state;
    isti_pointer_map_destroy(&books->live);
    isti_lock_destroy(&books->lock);
    free(books);
}
