/* The upstreams' options, and the steering of managed memory. The argument names the device. */
#include "base/internal.h"
#include "memory/rig.h"
#include "scramble.h"

static ist_device *device;
static ist_stream *stream;

static void options_print_back_and_tell_upstreams_apart(void) {
    static const char *const specs[] = {
        "host",
        "host(huge_pages)",
        "pinned(emu:0)",
        "pinned(emu:0, mapped)",
        "pinned(emu:0, mapped, write_combined)",
        "managed(emu:0, prefetch=device)",
        "managed(emu:0, prefetch=host, advice=read_mostly)",
        "managed(emu:0, advice=prefer_host, accessed_by=device)",
        "managed(emu:0, advice=prefer_host)",
        "managed(emu:0, advice=prefer_device)",
    };
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++)
        for (size_t j = 0; j <= i; j++) {
            ist_resource *a = resource_from(specs[i], NULL), *b = resource_from(specs[j], NULL);
            CHECK(strcmp(ist_resource_spec(a), specs[i]) == 0);
            CHECK_EQUAL(ist_resource_is_equivalent(a, b), i == j);
            ist_resource_release(a);
            ist_resource_release(b);
        }
}

static void options_that_do_not_fit_are_refused_or_on_the_cpu_dropped(void) {
    ist_device *emu = get_device("emu");
    static const struct {
        ist_memory_kind kind;
        ist_upstream_options options;
        const char *words;
    } cases[] = {
        {IST_MEMORY_DEVICE,
         {.huge_pages = true},
         "huge_pages is for host memory, not for device memory of emu:0"},
        {IST_MEMORY_MANAGED, {.write_combined = true}, "for pinned memory"},
        {IST_MEMORY_HOST, {.advice = IST_ADVICE_READ_MOSTLY}, "for managed memory"},
        {IST_MEMORY_MANAGED, {.advice = (ist_advice)4}, "4 is not an ist_advice"},
        {IST_MEMORY_MANAGED, {.prefetch = (ist_side)3}, "3 is not an ist_side"},
        {IST_MEMORY_MANAGED, {.accessed_by = (ist_side)-1}, "-1 is not an ist_side"},
        {IST_MEMORY_HOST, {.reserved = {1}}, "reserved"},
    };
    ist_resource *resource = NULL;
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++)
        CHECK_FAILS(ist_upstream_create((ist_space){emu, cases[i].kind}, &cases[i].options, &resource),
                    IST_INVALID_ARGUMENT, cases[i].words);
    resource = resource_from("managed(cpu, prefetch=device)", NULL);
    CHECK(strcmp(ist_resource_spec(resource), "host") == 0);
    ist_resource_release(resource);
}

/* Whether the system has noted the wish for huge pages at an address. */
static bool wishes_huge_pages(const void *address) {
    FILE *maps = fopen("/proc/self/smaps", "r");
    CHECK(maps != NULL);
    char line[512], *rest = NULL;
    bool is_inside = false, wishes = false;
    while (fgets(line, sizeof line, maps)) {
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            is_inside = start <= (uintptr_t)address && (uintptr_t)address < strtoull(rest + 1, NULL, 16);
        else if (is_inside && strncmp(line, "VmFlags:", 8) == 0)
            wishes = strstr(line, " hg") != NULL;
    }
    fclose(maps);
    return wishes;
}

static void a_block_of_huge_pages_is_aligned_and_whole(void) {
    ist_resource *huge = resource_from("host(huge_pages)", NULL);
    ist_resource_stats stats;
    void *block = allocate(huge, 2 * MIB + 1, NULL), *aligned = NULL, *refused = NULL;
    CHECK_OK(ist_resource_measure(huge, &stats));
    CHECK_EQUAL(stats.reserved_bytes, 4 * MIB);
    CHECK_OK(ist_allocate(huge, MIB, 16 * MIB, NULL, &aligned));
    CHECK((uintptr_t)block % (2 * MIB) == 0 && (uintptr_t)aligned % (16 * MIB) == 0);
    memset(block, 1, 2 * MIB + 1);
    memset(aligned, 1, MIB);
    if (!TESTS_UNDER_QEMU && access("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", F_OK) == 0)
        CHECK(wishes_huge_pages(block));
    else
        puts("  skipped in part: this system has no transparent huge pages");
    CHECK_FAILS(ist_allocate(huge, (size_t)1 << 55, 0, NULL, &refused), IST_OUT_OF_MEMORY, "the host has");
    ist_deallocate(huge, block, 2 * MIB + 1, NULL);
    ist_deallocate(huge, aligned, MIB, NULL);
    ist_resource_release(huge);
}

static void kernels_and_the_host_share_blocks_with_any_options(void) {
    static const char *const specs[] = {
        "pinned(@, mapped)",
        "pinned(@, write_combined)",
        "pinned(@, mapped, write_combined)",
        "managed(@, prefetch=device, advice=prefer_device)",
        "managed(@, prefetch=host, advice=read_mostly)",
        "managed(@, advice=prefer_host, accessed_by=device)",
        "pool(managed(@, accessed_by=host), max=4MiB)",
    };
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        if (strstr(specs[i], "managed") ? !steers_managed_memory(device)
                                        : !has_kind(device, IST_MEMORY_PINNED))
            continue;
        ist_resource *resource = resource_from(specs[i], device);
        uint32_t *words = allocate(resource, 4 * KIB, stream);
        void *address = NULL;
        words[1] = 5;
        CHECK_OK(ist_device_address(device, words + 1, &address));
        scramble(address, 1, 2, stream);
        CHECK_OK(ist_fill(1, sizeof *words, stream, words));
        CHECK_OK(ist_stream_wait(stream));
        CHECK(words[0] == 0x01010101 && words[1] == scrambled(5, 2));
        ist_deallocate(resource, words, 4 * KIB, stream);
        ist_resource_release(resource);
    }
}

static void steering_keeps_the_contents_and_checks_its_arguments(void) {
    char *managed = new_block(device, IST_MEMORY_MANAGED, MIB);
    memset(managed, 9, MIB);
    CHECK_OK(ist_managed_advise(managed + KIB, 64 * KIB, IST_ADVICE_READ_MOSTLY, IST_SIDE_NONE));
    CHECK_OK(ist_managed_prefetch(managed, MIB, IST_SIDE_DEVICE, stream));
    CHECK_OK(ist_managed_prefetch(managed + 1, KIB, IST_SIDE_HOST, NULL));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK(holds_only(managed, MIB, 9, stream));
    CHECK_OK(ist_managed_prefetch(NULL, 0, IST_SIDE_HOST, NULL));
    CHECK_FAILS(ist_managed_prefetch(NULL, 1, IST_SIDE_HOST, NULL), IST_INVALID_ARGUMENT, "is null");
    CHECK_FAILS(ist_managed_prefetch(managed, 1, (ist_side)7, NULL), IST_INVALID_ARGUMENT, "7 is not");
    CHECK_FAILS(ist_managed_advise(managed, 1, (ist_advice)7, IST_SIDE_NONE), IST_INVALID_ARGUMENT,
                "7 is not");
    free_block(managed, MIB);
}

static void only_managed_ranges_are_steered_and_not_in_a_capture(void) {
    void *managed = new_block(device, IST_MEMORY_MANAGED, KIB),
         *pinned = new_block(device, IST_MEMORY_PINNED, KIB);
    ist_graph *graph = NULL;
    CHECK_FAILS(ist_managed_prefetch(pinned, 1, IST_SIDE_HOST, NULL), IST_INVALID_ARGUMENT,
                "pinned memory, not managed");
    CHECK_FAILS(ist_managed_advise(managed, KIB + 1, IST_ADVICE_NONE, IST_SIDE_NONE), IST_INVALID_ARGUMENT,
                "room for 1024");
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_FAILS(ist_managed_prefetch(managed, 1, IST_SIDE_HOST, stream), IST_INVALID_ARGUMENT,
                "cannot prefetch while");
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    ist_graph_release(graph);
    free_block(managed, KIB);
    free_block(pinned, KIB);
}

static void emu_counts_the_prefetch_of_a_new_block(void) {
    ist_resource *resource = resource_from("managed(@, prefetch=device)", device);
    uint64_t before = counters_of(device).prefetched_bytes;
    ist_deallocate(resource, allocate(resource, 3000, stream), 3000, stream);
    CHECK_EQUAL(counters_of(device).prefetched_bytes - before, 3000);
    ist_resource_release(resource);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    stream = new_stream(device);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(kernels_and_the_host_share_blocks_with_any_options);
    RUN_IF(steers_managed_memory(device), steering_keeps_the_contents_and_checks_its_arguments);
    if (device == ist_device_cpu()) {
        RUN(options_print_back_and_tell_upstreams_apart);
        RUN(options_that_do_not_fit_are_refused_or_on_the_cpu_dropped);
        RUN(a_block_of_huge_pages_is_aligned_and_whole);
    } else {
        RUN_IF(has_graphs(device), only_managed_ranges_are_steered_and_not_in_a_capture);
    }
    if (is_emulated(device))
        RUN(emu_counts_the_prefetch_of_a_new_block);
    return 0;
}
