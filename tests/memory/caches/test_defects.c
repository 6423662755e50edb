/* Defects that were reproduced in the caches of vecmem 1.28, each tried on every cache of ours. */
#include "memory/rig.h"
#include "strip.h"

static cache_kind kind;
static strip below;

static void a_loop_of_large_blocks_reuses_its_memory_and_keeps_the_maximum(void) {
    ist_resource *cache = new_cache(kind, strip_open(&below, 0), 2 * MIB, 4 * MIB);
    for (int round = 0; round < 100; round++)
        ist_deallocate(cache, allocate(cache, MIB, NULL), MIB, NULL);
    CHECK_EQUAL(below.count, 1);
    void *blocks[4], *refused = NULL;
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(cache, MIB, NULL);
    CHECK_FAILS(ist_allocate(cache, MIB, 0, NULL, &refused), IST_OUT_OF_MEMORY, "at most 4194304");
    CHECK_EQUAL(stats_of(cache).peak_reserved_bytes, 4 * MIB);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(cache, blocks[i], MIB, NULL);
    strip_close(&below, cache);
}

static void a_request_above_the_initial_size_gets_a_block_or_an_error(void) {
    ist_resource *cache = new_cache(kind, strip_open(&below, 0), MIB, kind == CONTIGUOUS ? MIB : 0);
    void *block = NULL;
    if (kind == CONTIGUOUS) {
        CHECK_FAILS(ist_allocate(cache, 2 * MIB, 0, NULL, &block), IST_OUT_OF_MEMORY, "no room for 2097152");
    } else {
        CHECK_OK(ist_allocate(cache, 2 * MIB, 0, NULL, &block));
        memset(block, 1, 2 * MIB);
        CHECK(below.live_bytes >= 2 * MIB);
    }
    ist_deallocate(cache, block, 2 * MIB, NULL);
    strip_close(&below, cache);
}

static bool lies_in_one_upstream_block(const char *block, size_t bytes) {
    for (size_t i = 0; i < below.count; i++) {
        const char *start = below.blocks[i].start;
        if (start && start <= block && block + bytes <= start + below.blocks[i].bytes)
            return true;
    }
    return false;
}

/* The second round runs on what the first has freed. The strip checks the size of each block given back. */
static void adjacent_upstream_blocks_are_neither_overlapped_nor_joined(void) {
    ist_resource *cache = new_cache(kind, strip_open(&below, 0), MIB, 12 * MIB);
    for (size_t round = 0; round < 2; round++) {
        char *blocks[12];
        size_t sizes[ISTI_LENGTH(blocks)];
        for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
            sizes[i] = i > 0 ? 192 * KIB : 512 * KIB + round * MIB;
            blocks[i] = allocate(cache, sizes[i], NULL);
            CHECK(lies_in_one_upstream_block(blocks[i], sizes[i]));
            for (size_t j = 0; j < i; j++)
                CHECK(blocks[i] + sizes[i] <= blocks[j] || blocks[j] + sizes[j] <= blocks[i]);
        }
        for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
            ist_deallocate(cache, blocks[i], sizes[i], NULL);
    }
    CHECK(kind == CONTIGUOUS || below.blocks[1].start == below.memory + 64 + MIB);
    strip_close(&below, cache);
}

static void alignment_is_honoured_in_a_chunk_that_is_less_aligned(void) {
    ist_resource *cache = new_cache(kind, strip_open(&below, 0), 64 * KIB, 0);
    void *blocks[21] = {allocate(cache, 256, NULL)};
    CHECK_EQUAL((uintptr_t)below.blocks[0].start % 128, 64);
    for (size_t i = 1; i < ISTI_LENGTH(blocks); i++) {
        CHECK_OK(ist_allocate(cache, 256, (size_t)1 << i, NULL, &blocks[i]));
        CHECK_EQUAL((uintptr_t)blocks[i] % ((size_t)1 << i), 0);
        CHECK(lies_in_one_upstream_block(blocks[i], 256));
    }
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(cache, blocks[i], 256, NULL);
    strip_close(&below, cache);
}

static void zero_bytes_succeed_and_take_nothing(void) {
    ist_resource *cache = new_cache(kind, strip_open(&below, 0), 0, 0);
    void *block = &block;
    CHECK_OK(ist_allocate(cache, 0, 0, NULL, &block));
    CHECK(block == NULL);
    ist_deallocate(cache, block, 0, NULL);
    CHECK_EQUAL(below.count, 0);
    strip_close(&below, cache);
}

int main(void) {
    ist_misuse_set_handler(forbid_misuse, NULL);
    for (kind = 0; kind < CACHE_KINDS; kind++) {
        printf("# kind %d\n", kind);
        RUN(a_loop_of_large_blocks_reuses_its_memory_and_keeps_the_maximum);
        RUN(a_request_above_the_initial_size_gets_a_block_or_an_error);
        RUN(adjacent_upstream_blocks_are_neither_overlapped_nor_joined);
        RUN(alignment_is_honoured_in_a_chunk_that_is_less_aligned);
        RUN(zero_bytes_succeed_and_take_nothing);
    }
}
