/* What a resource knows of its blocks. */
#include "rules.h"

static ist_resource_stats consistent_stats_of(const subject *s) {
    ist_resource_stats stats = stats_of(s->resource);
    CHECK(stats.live_bytes <= stats.reserved_bytes && stats.reserved_bytes <= stats.peak_reserved_bytes);
    CHECK(stats.largest_free_bytes <= stats.reserved_bytes);
    return stats;
}

static void it_knows_the_size_of_a_block_while_that_is_live(const subject *s) {
    block b = take(s, 1001, NULL);
    size_t bytes = 0;
    if (!b.start)
        return;
    CHECK_OK(ist_resource_block_bytes(s->resource, b.start, &bytes));
    CHECK_EQUAL(bytes, 1001);
    CHECK_FAILS(ist_resource_block_bytes(s->resource, b.start + 256, &bytes), IST_INVALID_ARGUMENT, "");
    give(s, b, NULL);
    CHECK_FAILS(ist_resource_block_bytes(s->resource, b.start, &bytes), IST_INVALID_ARGUMENT, "");
}

static void check_free_is_misuse(const subject *s, block b) {
    char address[32];
    snprintf(address, sizeof address, "%p", (void *)b.start);
    CHECK_MISUSE(give(s, b, NULL), address);
}

static void misuse_reaches_the_handler_and_changes_nothing(const subject *s) {
    char foreign[1];
    check_free_is_misuse(s, (block){foreign, 1});
    block b = take(s, 1000, NULL);
    if (!b.start)
        return;
    fill(b, 3, NULL);
    ist_resource_stats before = consistent_stats_of(s);
    CHECK_MISUSE(give(s, (block){b.start, 999}, NULL), "freed with 999");
    CHECK_MISUSE(give(s, (block){b.start, 0}, NULL), "freed with 0");
    CHECK_MISUSE(give(s, (block){b.start, SIZE_MAX}, NULL), "freed with 18446744073709551615");
    check_free_is_misuse(s, (block){b.start + 256, 1000});
    CHECK_MISUSE(ist_deallocate(NULL, b.start, 1000, NULL), "null resource");
    if (s->traits & OWNS_BLOCKS)
        CHECK_MISUSE(ist_resource_release(s->resource), "released while 1 of its blocks are live");
    CHECK(consistent_stats_of(s).live_blocks == before.live_blocks &&
          consistent_stats_of(s).live_bytes == before.live_bytes);
    CHECK(has_kept(b, 3, NULL));
    give(s, b, NULL);
    check_free_is_misuse(s, b);
}

static void its_figures_follow_the_live_blocks(const subject *s) {
    block blocks[3];
    size_t count = 0, bytes = 0;
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        blocks[i] = take(s, 100 + 3000 * i, NULL);
        count += blocks[i].start != NULL;
        bytes += blocks[i].start ? blocks[i].bytes : 0;
        ist_resource_stats stats = consistent_stats_of(s);
        CHECK(stats.live_blocks >= count && stats.live_bytes >= bytes);
        CHECK(s->traits & BRANCHES || (stats.live_blocks == count && stats.live_bytes == bytes));
    }
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        give(s, blocks[i], NULL);
    CHECK(s->traits & BRANCHES ||
          (consistent_stats_of(s).live_blocks == 0 && consistent_stats_of(s).live_bytes == 0));
}

static void a_cache_serves_its_largest_free_block_without_growing(const subject *s) {
    block kept = take(s, 3000, NULL);
    give(s, take(s, 3000, NULL), NULL);
    CHECK_OK(ist_stream_wait(ist_stream_default(s->device)));
    ist_resource_stats before = consistent_stats_of(s);
    size_t bytes = before.largest_free_bytes;
    CHECK(bytes >= 3000 || s->traits & MAY_REFUSE);
    if (bytes != 0) {
        void *largest = allocate(s->resource, bytes, NULL);
        CHECK(consistent_stats_of(s).reserved_bytes <= before.reserved_bytes);
        ist_deallocate(s->resource, largest, bytes, NULL);
    }
    give(s, kept, NULL);
}

static void a_trim_spares_live_blocks_and_returns_all_else(const subject *s) {
    block freed = take(s, 5000, NULL), kept = take(s, 5000, NULL);
    fill(kept, 7, NULL);
    give(s, freed, NULL);
    uint64_t reserved_bytes = consistent_stats_of(s).reserved_bytes;
    CHECK_OK(ist_resource_trim(s->resource, SIZE_MAX));
    CHECK(s->traits & KEEPS_MEMORY || consistent_stats_of(s).reserved_bytes == reserved_bytes);
    CHECK_OK(ist_resource_trim(s->resource, 0));
    CHECK(has_kept(kept, 7, NULL));
    give(s, kept, NULL);
    CHECK_OK(ist_resource_trim(s->resource, 0));
    CHECK_EQUAL(consistent_stats_of(s).live_blocks, 0);
    if (!(s->traits & KEEPS_MEMORY))
        CHECK_EQUAL(consistent_stats_of(s).reserved_bytes, 0);
}

void check_books(const subject *s) {
    it_knows_the_size_of_a_block_while_that_is_live(s);
    misuse_reaches_the_handler_and_changes_nothing(s);
    its_figures_follow_the_live_blocks(s);
    if (s->traits & CACHES)
        a_cache_serves_its_largest_free_block_without_growing(s);
    a_trim_spares_live_blocks_and_returns_all_else(s);
}
