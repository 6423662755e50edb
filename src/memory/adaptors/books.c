#include "memory/adaptors/books.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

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

/* Needs the lock. An address comes twice only if its block was freed behind this resource's back, as by the
 * reset of an arena below. The earlier entry is then void. */
static void insert(isti_books *books, const void *block, isti_entry *entry) {
    isti_entry *earlier = isti_pointer_map_find(&books->live, block);
    if (earlier)
        isti_pointer_map_remove(&books->live, block);
    free(earlier);
    isti_pointer_map_insert(&books->live, block, entry);
}

ist_status isti_books_enter(isti_books *books, const void *block, isti_entry entry) {
    isti_entry *kept = isti_new(1, sizeof *kept, "the record of a block");
    if (!kept)
        return IST_OUT_OF_MEMORY;
    *kept = entry;
    isti_lock_acquire(&books->lock);
    ist_status status = isti_pointer_map_reserve(&books->live);
    if (status == IST_OK)
        insert(books, block, kept);
    else
        free(kept);
    isti_lock_release(&books->lock);
    return status;
}

/* Null means misuse, and the message is set. */
static isti_entry *take(isti_books *books, const void *block, size_t bytes) {
    isti_lock_acquire(&books->lock);
    isti_entry *entry = isti_pointer_map_find(&books->live, block);
    bool is_valid = isti_check_free(books->self, block, bytes, entry ? entry->bytes : 0) == IST_OK;
    if (is_valid)
        isti_pointer_map_remove(&books->live, block);
    isti_lock_release(&books->lock);
    return is_valid ? entry : NULL;
}

/* A map is at most half full, so the entry fits even if the map cannot grow. */
static void put_back(isti_books *books, const void *block, isti_entry *entry) {
    isti_lock_acquire(&books->lock);
    isti_pointer_map_reserve(&books->live);
    insert(books, block, entry);
    isti_lock_release(&books->lock);
}

ist_status isti_books_strike(isti_books *books, const void *block, size_t bytes, isti_entry *out) {
    isti_entry *entry = take(books, block, bytes);
    if (!entry)
        return IST_INVALID_ARGUMENT;
    *out = *entry;
    free(entry);
    return IST_OK;
}

ist_status isti_books_allocate(isti_books *books, ist_resource *upstream, size_t bytes, size_t alignment,
                               ist_stream *stream, void **out) {
    void *block = NULL;
    IST_TRY(ist_allocate(upstream, bytes, alignment, stream, &block));
    ist_status status = isti_books_enter(books, block, (isti_entry){bytes, upstream});
    if (status == IST_OK)
        *out = block;
    else
        ist_deallocate_upstream(upstream, block, bytes, stream);
    return status;
}

/* The entry goes first, since another thread may get the address as soon as the upstream has it. */
ist_status isti_books_deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    isti_entry *entry = take(state, block, bytes);
    if (!entry)
        return IST_INVALID_ARGUMENT;
    ist_status status = ist_deallocate_upstream(entry->upstream, block, bytes, stream);
    if (status == IST_OK)
        free(entry);
    else
        put_back(state, block, entry);
    return status;
}

ist_status isti_books_block_size(void *state, const void *block, size_t *bytes) {
    isti_books *books = state;
    isti_lock_acquire(&books->lock);
    const isti_entry *entry = isti_pointer_map_find(&books->live, block);
    size_t requested = entry ? entry->bytes : 0;
    isti_lock_release(&books->lock);
    return isti_give_block_size(books->self, block, requested, bytes);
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
