/* Where buddy, bins and contiguous put their blocks. A maximum keeps a memory checker's gaps out of it. */
#include "memory/rig.h"

#include "base/internal.h"

static ist_device *device;
static size_t granule;

static void buddy_halves_a_chunk_and_joins_only_buddies(void) {
    ist_resource *buddy = resource_from("buddy(@, chunk=16KiB, smallest=4KiB, max=16KiB)", device);
    char *blocks[4];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        blocks[i] = allocate(buddy, 1, NULL);
        CHECK(blocks[i] == blocks[0] + i * 4 * KIB);
    }
    static const size_t order[] = {1, 2, 3, 0}, largest[] = {4 * KIB, 4 * KIB, 8 * KIB, 16 * KIB};
    for (size_t i = 0; i < ISTI_LENGTH(order); i++) {
        ist_deallocate(buddy, blocks[order[i]], 1, NULL);
        CHECK_EQUAL(stats_of(buddy).largest_free_bytes, largest[i]);
    }
    ist_resource_release(buddy);
}

static void buddy_keeps_and_splits_the_chunk_of_a_large_request(void) {
    ist_resource *buddy = resource_from("buddy(@, chunk=4KiB, max=1MiB)", device);
    char *large = allocate(buddy, 100 * KIB, NULL);
    ist_deallocate(buddy, large, 100 * KIB, NULL);
    CHECK(allocate(buddy, 8 * KIB, NULL) == large);
    CHECK_EQUAL(stats_of(buddy).reserved_bytes, 128 * KIB);
    ist_deallocate(buddy, large, 8 * KIB, NULL);
    ist_resource_release(buddy);
}

static void bins_round_up_to_a_power_of_two_and_reuse_the_latest_block(void) {
    ist_resource *bins = resource_from("bins(@, smallest=1KiB, max=1MiB)", device);
    static const size_t sizes[] = {1, 1025, 4096}, strides[] = {1024, 2048, 4096};
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        char *lower = allocate(bins, sizes[i], NULL), *upper = allocate(bins, strides[i], NULL);
        CHECK(upper == lower + strides[i]);
        ist_deallocate(bins, upper, strides[i], NULL);
        CHECK(allocate(bins, sizes[i], NULL) == upper);
        ist_deallocate(bins, upper, sizes[i], NULL);
        ist_deallocate(bins, lower, sizes[i], NULL);
    }
    ist_resource_release(bins);
}

static void bins_of_one_size_pass_larger_requests_to_the_upstream(void) {
    ist_resource *bins = resource_from("bins(@, block=3KiB, slab=10KiB)", device);
    char *lower = allocate(bins, 1, NULL), *upper = allocate(bins, 3 * KIB, NULL);
    CHECK(upper == lower + 3 * KIB);
    CHECK_EQUAL(stats_of(bins).reserved_bytes, 9 * KIB);
    size_t bytes = 3 * KIB + 1, told = 0;
    void *large = allocate(bins, bytes, NULL);
    CHECK_OK(ist_resource_block_bytes(ist_resource_upstream(bins, 0), large, &told));
    CHECK_EQUAL(told, bytes);
    CHECK_EQUAL(stats_of(bins).live_bytes, 1 + 3 * KIB + bytes);
    ist_deallocate(bins, large, bytes, NULL);
    CHECK_EQUAL(stats_of(bins).reserved_bytes, 9 * KIB);
    ist_deallocate(bins, lower, 1, NULL);
    ist_deallocate(bins, upper, 3 * KIB, NULL);
    ist_resource_release(bins);
}

static void bins_let_two_streams_have_a_block_each(void) {
    ist_resource *bins = resource_from("bins(@)", device);
    ist_stream *streams[2] = {new_stream(device), new_stream(device)};
    void *blocks[4];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        blocks[i] = allocate(bins, KIB, streams[i % 2]);
        ist_deallocate(bins, blocks[i], KIB, streams[i % 2]);
    }
    CHECK(blocks[2] == blocks[0] && blocks[3] == blocks[1]);
    CHECK(device == ist_device_cpu() || blocks[0] != blocks[1]);
    ist_stream_release(streams[0]);
    ist_stream_release(streams[1]);
    ist_resource_release(bins);
}

static void check_extent(ist_resource *contiguous, const void *start, size_t bytes) {
    void *told_start = &told_start;
    size_t told_bytes = SIZE_MAX;
    CHECK_OK(ist_contiguous_extent(contiguous, &told_start, &told_bytes));
    CHECK(told_start == start);
    CHECK_EQUAL(told_bytes, bytes);
}

static void one_copy_moves_all_contiguous_blocks(void) {
    ist_resource *contiguous = resource_from("contiguous(@)", device);
    check_extent(contiguous, NULL, 0);
    static const size_t sizes[] = {1024, 1, 1000};
    size_t offsets[] = {0, 1024, 1024 + granule}, extent = offsets[2] + sizes[2];
    char *blocks[3], copy[4096];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        blocks[i] = allocate(contiguous, sizes[i], NULL);
        CHECK(blocks[i] == blocks[0] + offsets[i]);
        CHECK_OK(ist_fill((uint8_t)(i + 1), sizes[i], NULL, blocks[i]));
    }
    check_extent(contiguous, blocks[0], extent);
    CHECK_OK(ist_copy(blocks[0], extent, NULL, copy));
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        CHECK_EQUAL(copy[offsets[i] + sizes[i] - 1], i + 1);
    ist_deallocate(contiguous, blocks[0], sizes[0], NULL);
    check_extent(contiguous, blocks[1], extent - 1024);
    ist_deallocate(contiguous, blocks[2], sizes[2], NULL);
    check_extent(contiguous, blocks[1], 1);
    ist_deallocate(contiguous, blocks[1], sizes[1], NULL);
    check_extent(contiguous, NULL, 0);
    CHECK_FAILS(ist_contiguous_extent(ist_resource_upstream(contiguous, 0), &(void *){0}, &extent),
                IST_INVALID_ARGUMENT, "is no contiguous resource");
    ist_resource_release(contiguous);
}

static void contiguous_never_grows_and_starts_over_once_all_is_freed(void) {
    static const char *const specs[] = {"contiguous(@, size=3KiB)", "contiguous(pinned(@), size=3KiB)"};
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        ist_resource *contiguous = resource_from(specs[i], device);
        void *lower = allocate(contiguous, KIB, NULL), *upper = allocate(contiguous, KIB, NULL),
             *refused = NULL;
        ist_deallocate(contiguous, upper, KIB, NULL);
        CHECK_FAILS(ist_allocate(contiguous, 2 * KIB, 0, NULL, &refused), IST_OUT_OF_MEMORY,
                    "largest free block of 1024");
        ist_deallocate(contiguous, lower, KIB, NULL);
        CHECK(allocate(contiguous, KIB, NULL) == lower);
        ist_deallocate(contiguous, lower, KIB, NULL);
        ist_resource_release(contiguous);
    }
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    granule = device == ist_device_cpu() ? 64 : 256;
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(buddy_halves_a_chunk_and_joins_only_buddies);
    RUN(buddy_keeps_and_splits_the_chunk_of_a_large_request);
    RUN(bins_round_up_to_a_power_of_two_and_reuse_the_latest_block);
    RUN(bins_of_one_size_pass_larger_requests_to_the_upstream);
    RUN(bins_let_two_streams_have_a_block_each);
    RUN(one_copy_moves_all_contiguous_blocks);
    RUN(contiguous_never_grows_and_starts_over_once_all_is_freed);
}
