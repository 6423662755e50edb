/* The rules that every resource keeps. */
#include "rig.h"

#include "base/random.h"
#include "base/threads.h"

static const char *const specs[] = {
    "@",
    "pinned(@)",
    "managed(@)",
    "pool(@)",
    "pool(pinned(@))",
    "pool(managed(@))",
    "pool(pool(@))",
    "pool(@, max=16MiB)",
};

static ist_device *device;
static ist_resource *resource;

static void zero_bytes_give_a_null_pointer_that_may_be_freed(void) {
    void *block = &block;
    CHECK_OK(ist_allocate(resource, 0, 0, NULL, &block));
    CHECK(block == NULL);
    ist_deallocate(resource, NULL, 0, NULL);
}

static void a_block_lies_in_the_resources_space(void) {
    char *block = allocate(resource, 1000, NULL);
    CHECK(ist_space_of(block + 999).device == ist_resource_space(resource).device);
    CHECK_EQUAL(ist_space_of(block + 999).kind, ist_resource_space(resource).kind);
    ist_deallocate(resource, block, 1000, NULL);
}

static void blocks_are_aligned_as_asked_and_keep_their_contents(void) {
    static const size_t alignments[] = {0, 1, 8, 64, 0, 256, 512, 4096, 0, 65536, MIB, 2};
    size_t least = device == ist_device_cpu() ? 64 : 256;
    void *blocks[ISTI_LENGTH(alignments)];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        CHECK_OK(ist_allocate(resource, 1 + 777 * i, alignments[i], NULL, &blocks[i]));
        CHECK_EQUAL((uintptr_t)blocks[i] % (alignments[i] > least ? alignments[i] : least), 0);
        CHECK_OK(ist_fill((uint8_t)i, 1 + 777 * i, NULL, blocks[i]));
    }
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        CHECK(holds_only(blocks[i], 1 + 777 * i, (uint8_t)i, NULL));
        ist_deallocate(resource, blocks[i], 1 + 777 * i, NULL);
    }
}

static void impossible_requests_are_refused(void) {
    static const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 255, SIZE_MAX / 2 + 1, ((size_t)1 << 56) + 1,
                                   (size_t)1 << 46};
    void *block = NULL;
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++)
        CHECK_FAILS(ist_allocate(resource, sizes[i], 0, NULL, &block), IST_OUT_OF_MEMORY, " bytes");
    CHECK_FAILS(ist_allocate(resource, 1, (size_t)1 << 63, NULL, &block), IST_OUT_OF_MEMORY, "aligned to");
    CHECK_FAILS(ist_allocate(resource, 1, 48, NULL, &block), IST_INVALID_ARGUMENT,
                "48 is not a power of two");
    CHECK_FAILS(ist_allocate(resource, 1, 0, NULL, NULL), IST_INVALID_ARGUMENT, "'out' is null");
}

static void only_host_memory_takes_another_devices_stream(void) {
    ist_stream *foreign = ist_stream_default(get_device("emu:1"));
    void *block = NULL;
    ist_status status = ist_allocate(resource, 1, 0, foreign, &block);
    CHECK_EQUAL(status, device == ist_device_cpu() ? IST_OK : IST_INVALID_ARGUMENT);
    ist_deallocate(resource, block, 1, foreign);
}

static char complaint[1024];

static void keep_complaint(void *buffer, const char *message) {
    snprintf(buffer, sizeof complaint, "%s", message);
}

static bool complained_of(const char *words) {
    bool found = strstr(complaint, words) != NULL;
    complaint[0] = '\0';
    return found;
}

static void misuse_reaches_the_handler_and_changes_nothing(void) {
    ist_misuse_set_handler(keep_complaint, complaint);
    char *block = allocate(resource, 1000, NULL);
    ist_deallocate(resource, block, 999, NULL);
    CHECK(complained_of("allocated with 1000 bytes but freed with 999"));
    ist_deallocate(resource, block + 256, 1000, NULL);
    CHECK(complained_of("is not a live block"));
    ist_deallocate(NULL, block, 1000, NULL);
    CHECK(complained_of("null resource"));
    if (ist_resource_upstream(resource, 0)) {
        ist_resource_release(resource);
        CHECK(complained_of("released while 1 of its blocks are live"));
    }
    ist_deallocate(resource, block, 1000, NULL);
    CHECK_EQUAL(complaint[0], '\0');
    ist_misuse_set_handler(NULL, NULL);
    ist_deallocate(resource, block, 1000, NULL);
    CHECK(strstr(ist_last_error(), "freed already"));
    ist_misuse_set_handler(forbid_misuse, NULL);
}

static void trimming_spares_live_blocks(void) {
    void *freed = allocate(resource, 5000, NULL), *kept = allocate(resource, 5000, NULL);
    CHECK_OK(ist_fill(7, 5000, NULL, kept));
    ist_deallocate(resource, freed, 5000, NULL);
    CHECK_OK(ist_resource_trim(resource, 0));
    CHECK(holds_only(kept, 5000, 7, NULL));
    ist_deallocate(resource, kept, 5000, NULL);
}

/* The last fill is still queued at each free, and would spoil the next owner's block. */
static void churn(void *unused, uint32_t worker) {
    (void)unused;
    ist_stream *stream = new_stream(device);
    uint64_t seed = worker;
    for (int round = 0; round < 25; round++) {
        size_t bytes = 1 + isti_random(&seed) % (32 * KIB);
        void *block = allocate(resource, bytes, stream);
        CHECK_OK(ist_fill((uint8_t)worker, bytes, stream, block));
        CHECK(holds_only(block, bytes, (uint8_t)worker, stream));
        CHECK_OK(ist_fill(0xff, bytes, stream, block));
        ist_deallocate(resource, block, bytes, stream);
        if (round % 10 == 9)
            CHECK_OK(ist_resource_trim(resource, 0));
    }
    ist_stream_release(stream);
}

static void threads_never_share_a_block(void) {
    isti_run_workers(4, churn, NULL);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        printf("# %s\n", specs[i]);
        resource = resource_from(specs[i], device);
        RUN(zero_bytes_give_a_null_pointer_that_may_be_freed);
        RUN(a_block_lies_in_the_resources_space);
        RUN(blocks_are_aligned_as_asked_and_keep_their_contents);
        RUN(impossible_requests_are_refused);
        RUN(only_host_memory_takes_another_devices_stream);
        RUN(misuse_reaches_the_handler_and_changes_nothing);
        RUN(trimming_spares_live_blocks);
        RUN(threads_never_share_a_block);
        ist_resource_release(resource);
        CHECK(!is_emulated(device) || counters_of(device).held_bytes == 0);
    }
}
