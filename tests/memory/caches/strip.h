/* An upstream for tests of caches. Its blocks adjoin, it accepts only exact frees, and it counts its calls.
 */
#ifndef TESTS_MEMORY_CACHES_STRIP_H
#define TESTS_MEMORY_CACHES_STRIP_H

#include "memory/rig.h"

#include "base/checked.h"

#define STRIP_BYTES (16 * MIB)
#define STRIP_MOST_BLOCKS 256

typedef struct strip {
    size_t limit_bytes;      /* of the live blocks; 0 means none */
    void (*hook)(void);      /* called once, at the next request */
    void (*free_hook)(void); /* and at the next free */
    ist_resource *resource;
    char *memory;
    size_t top, live_bytes, count;
    struct {
        void *start; /* null once freed */
        size_t bytes;
    } blocks[STRIP_MOST_BLOCKS];
} strip;

static inline void strip_call_once(void (**pending)(void)) {
    void (*hook)(void) = *pending;
    *pending = NULL;
    if (hook)
        hook();
}

static inline ist_status strip_allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream,
                                        void **out) {
    (void)stream;
    strip *s = state;
    strip_call_once(&s->hook);
    size_t offset = isti_align_up((uintptr_t)s->memory + s->top, alignment) - (uintptr_t)s->memory;
    if (offset + bytes > STRIP_BYTES || (s->limit_bytes && s->live_bytes + bytes > s->limit_bytes))
        return ist_fail(IST_OUT_OF_MEMORY, "the strip is full");
    CHECK(s->count < STRIP_MOST_BLOCKS);
    s->blocks[s->count].start = *out = s->memory + offset;
    s->blocks[s->count++].bytes = bytes;
    s->top = offset + bytes;
    s->live_bytes += bytes;
    return IST_OK;
}

static inline ist_status strip_deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    (void)stream;
    strip *s = state;
    strip_call_once(&s->free_hook);
    size_t i = 0;
    while (i < s->count && s->blocks[i].start != block)
        i++;
    CHECK(i < s->count);
    CHECK_EQUAL(bytes, s->blocks[i].bytes);
    s->blocks[i].start = NULL;
    s->live_bytes -= bytes;
    return IST_OK;
}

/* The first block starts one default alignment past a page, so that no stricter one comes by luck. */
static inline ist_resource *strip_open(strip *s, size_t limit_bytes) {
    static const ist_resource_table table = {"strip", strip_allocate, strip_deallocate};
    *s = (strip){limit_bytes, .memory = aligned_alloc(4096, STRIP_BYTES), .top = 64};
    CHECK(s->memory != NULL);
    CHECK_OK(ist_resource_create(&table, s, (ist_space){ist_device_cpu(), IST_MEMORY_HOST}, NULL, 0,
                                 &s->resource));
    return s->resource;
}

/* Releases the cache above it, which must give everything back. */
static inline void strip_close(strip *s, ist_resource *cache) {
    ist_resource_release(cache);
    CHECK_EQUAL(s->live_bytes, 0);
    ist_resource_release(s->resource);
    free(s->memory);
}

typedef enum cache_kind {
    BUDDY,
    BINS,
    ARENA,
    CONTIGUOUS,
    CACHE_KINDS
} cache_kind;

/* `step_bytes` is the size of the first chunk, and `max_bytes` also that of a contiguous resource. */
static inline ist_resource *new_cache(cache_kind kind, ist_resource *upstream, size_t step_bytes,
                                      size_t max_bytes) {
    ist_resource *made = NULL;
    if (kind == BUDDY)
        CHECK_OK(ist_buddy_create(upstream, &(ist_buddy_options){step_bytes, .max_bytes = max_bytes}, &made));
    else if (kind == BINS)
        CHECK_OK(ist_bins_create(upstream, &(ist_bins_options){.slab_bytes = step_bytes, max_bytes}, &made));
    else if (kind == ARENA)
        CHECK_OK(ist_arena_create(upstream, &(ist_arena_options){step_bytes, max_bytes}, &made));
    else
        CHECK_OK(ist_contiguous_create(upstream, &(ist_contiguous_options){max_bytes}, &made));
    return made;
}

#endif
