/* The library's NVTX against NVIDIA's headers, and its caches before a fake tool, on the fake driver. */
#include "memory/rig.h"

#ifdef FAKE_TOOL

#include "base/internal.h"
#include "device/backends/nvtx_api.h"
#include "device/range.h"
#include "fake_nvtx.h"
#include "memory/checker.h"

#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include <nvtx3/nvToolsExtMem.h>

#define CHECK_CONSTANT(name, value) CHECK_EQUAL(ISTI_##name, name);

static void constants_are_nvidias(void) {
    ISTI_NVTX_CONSTANTS(CHECK_CONSTANT)
}

#define SAME_FIELD(ours, our_field, theirs, their_field)                                                     \
    CHECK(sizeof(ours) == sizeof(theirs) && offsetof(ours, our_field) == offsetof(theirs, their_field))

/* The fake tool reads every other field through NVIDIA's types. */
static void the_fields_that_stay_zero_are_in_nvidias_places(void) {
    SAME_FIELD(nvtx_extension, get_export, nvtxExtModuleInfo_t, getExportFunction);
    SAME_FIELD(nvtx_extension, private_data, nvtxExtModuleInfo_t, extInfo);
    SAME_FIELD(nvtx_heap, category, nvtxMemHeapDesc_t, category);
    SAME_FIELD(nvtx_heap, message, nvtxMemHeapDesc_t, message);
    SAME_FIELD(nvtx_new_regions, handles, nvtxMemRegionsRegisterBatch_t, regionHandleElementsOut);
}

static void the_fake_tool_accepts_the_calls_of_nvidias_header(void) {
    static char memory[64];
    nvtxDomainHandle_t domain = nvtxDomainCreateA("test");
    nvtxMemVirtualRangeDesc_t whole = {64, memory}, part = {8, memory + 16};
    nvtxMemHeapDesc_t description = {
        NVTX_EXT_COMPATID_MEM,         sizeof description, 0,     NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
        NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof whole,       &whole};
    nvtxMemHeapHandle_t heap = nvtxMemHeapRegister(domain, &description);
    nvtxMemRegionsRegisterBatch_t added = {
        NVTX_EXT_COMPATID_MEM, sizeof added, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1, sizeof part, &part};
    nvtxMemRegionsRegister(domain, &added);
    CHECK(fake_nvtx_allows(memory + 23) && !fake_nvtx_allows(memory + 24));
    nvtxMemRegionRef_t reference = {memory + 16};
    nvtxMemRegionsUnregisterBatch_t removed = {
        NVTX_EXT_COMPATID_MEM, sizeof removed, NVTX_MEM_REGION_REF_TYPE_POINTER, 1,
        sizeof reference,      &reference};
    nvtxMemRegionsUnregister(domain, &removed);
    CHECK(!fake_nvtx_allows(memory + 16));
    nvtxMemHeapUnregister(domain, heap);
    CHECK_EQUAL(fake_nvtx_count_heaps(), 0);
}

static void check_blocks_are_regions(const char *spec, size_t alignment) {
    ist_resource *resource = resource_from(spec, NULL);
    for (int round = 0; round < 2; round++) {
        char *blocks[3];
        for (size_t i = 0; i < 3; i++)
            CHECK_OK(ist_allocate(resource, KIB, alignment, NULL, (void **)&blocks[i]));
        for (size_t i = 0; i < 3; i++) {
            CHECK(fake_nvtx_allows(blocks[i]) && fake_nvtx_allows(blocks[i] + KIB - 1));
            CHECK(!fake_nvtx_allows(blocks[i] + KIB));
            ist_deallocate(resource, blocks[i], KIB, NULL);
            CHECK(!fake_nvtx_allows(blocks[i]));
        }
        if (round == 0)
            CHECK_OK(ist_resource_trim(resource, 0));
    }
    ist_resource_release(resource);
    CHECK_EQUAL(fake_nvtx_count_heaps(), 0);
}

static void only_live_blocks_may_be_touched_however_caches_nest(void) {
    check_blocks_are_regions("pool(cuda)", 0);
    check_blocks_are_regions("pool(cuda)", 64 * KIB);
    check_blocks_are_regions("pool(stats(cuda))", 0);
    check_blocks_are_regions("pool(pool(pool(cuda)))", 0);
    check_blocks_are_regions("bins(buddy(cuda))", 0);
    check_blocks_are_regions("buddy(arena(cuda))", 0);
}

static void guards_around_a_chunk_stay_in_reach(void) {
    const char *specs[] = {"pool(debug(cuda))", "pool(debug(pool(cuda)))"};
    for (size_t i = 0; i < 2; i++) {
        ist_resource *resource = resource_from(specs[i], NULL);
        char *block = allocate(resource, KIB, NULL);
        CHECK(fake_nvtx_allows(block) && fake_nvtx_allows(block - 1));
        ist_deallocate(resource, block, KIB, NULL);
        ist_resource_release(resource);
    }
}

static void the_tool_needs_chunks_and_leaves_a_range_in_reach(void) {
    ist_space space = {get_device("cuda"), IST_MEMORY_DEVICE};
    isti_checker *checker = isti_checker_create(space);
    CHECK(isti_checker_needs_chunks(checker) && !isti_checker_needs_chunks(NULL));
    size_t granule = isti_range_granule(space, false);
    isti_range range = {space, .bytes = 4 * granule};
    CHECK_OK(isti_range_reserve(&range));
    CHECK_OK(isti_range_map(&range, range.start, granule, granule));
    isti_checker_add_memory(checker, range.start, granule, ist_stream_default(ist_device_cpu()));
    CHECK(fake_nvtx_allows(range.start));
    isti_checker_remove_memory(checker, range.start, granule);
    isti_range_unmap(&range, range.start, granule);
    isti_range_release(&range);
    isti_checker_release(checker);
}

static void check_has_no_checker(void) {
    CHECK(!isti_checker_create((ist_space){get_device("cuda"), IST_MEMORY_DEVICE}));
}

static void a_profiler_is_no_checker(void) {
    fake_nvtx_set_mood(FAKE_NVTX_ONLY_PROFILES);
    check_has_no_checker();
}

static void a_tool_that_refuses_is_no_checker(void) {
    fake_nvtx_set_mood(FAKE_NVTX_REFUSES);
    check_has_no_checker();
}

static void a_missing_library_is_no_checker(void) {
    setenv("NVTX_INJECTION64_PATH", FAKE_TOOL ".absent", 1);
    check_has_no_checker();
}

static void the_setting_turns_it_off(void) {
    setenv("ISTHMUS_CHECKERS", "0", 1);
    check_has_no_checker();
}

static void push_and_pop(void) {
    ist_profiler_push("%s %d", "step", 3);
    ist_profiler_push("%0254d\xc3\xa9", 0);
    ist_profiler_pop();
    ist_profiler_pop();
}

static void expect_no_ranges(void) {
    push_and_pop();
    CHECK(strcmp(fake_nvtx_take_ranges(), "") == 0);
}

static void a_tool_that_refuses_gets_no_ranges(void) {
    fake_nvtx_set_mood(FAKE_NVTX_REFUSES);
    expect_no_ranges();
}

static void ranges_nest_and_are_cut_between_characters_and_a_child_has_none(void) {
    char expected[300];
    snprintf(expected, sizeof expected, "step 3(%0254d())", 0);
    push_and_pop();
    CHECK(strcmp(fake_nvtx_take_ranges(), expected) == 0);
    CHECK_EQUAL(status_of_child(expect_no_ranges, _exit), 0);
}

static void the_library_names_its_own_work_and_ends_its_ranges_after_failures(void) {
    ist_array *array = NULL;
    ist_device *emu = get_device("emu");
    CHECK_OK(ist_array_create(IST_TYPE(float), 10, &(ist_array_options){"emu", "dose"}, NULL, &array));
    CHECK_OK(ist_device_probe(emu));
    CHECK_OK(ist_part_fill(1, NULL, ist_array_part(array, NULL)));
    CHECK_OK(ist_array_prefer(array, "cpu", NULL));
    ist_array_release(array);
    const float corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    const uint32_t indices[] = {0, 1, 2};
    ist_triples vertices = {corners, IST_FLOAT32, 3};
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create(vertices, (ist_triples){indices, IST_UINT32, 1}, NULL, &mesh));
    CHECK_OK(ist_mesh_intersect(mesh, vertices, vertices, &(ist_intersect_options){.device = emu},
                                &(ist_intersect_outputs){0}, NULL));
    ist_mesh_release(mesh);
    void *none = NULL;
    ist_resource *raw = resource_from("emu", NULL);
    CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.capacity_bytes = MIB}));
    CHECK(ist_allocate(raw, 2 * MIB, 0, NULL, &none) == IST_OUT_OF_MEMORY);
    ist_resource_release(raw);
    const char *ranges = fake_nvtx_take_ranges();
    const char *const expected[] = {"square()",
                                    "download the array 'dose'()",
                                    "build a tree of 1 triangles()",
                                    "place a mesh on emu:0(",
                                    "3 queries of a mesh(pipeline of 3 items on emu:0(",
                                    "take 2097152 bytes of device memory from emu:0()"};
    for (size_t i = 0; i < ISTI_LENGTH(expected); i++)
        if (!strstr(ranges, expected[i]))
            check_failed(__FILE__, __LINE__, ranges);
}

int main(void) {
    setenv("NVTX_INJECTION64_PATH", FAKE_TOOL, 1);
    unsetenv("ISTHMUS_CHECKERS");
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(constants_are_nvidias);
    RUN(the_fields_that_stay_zero_are_in_nvidias_places);
    RUN_ALONE(the_fake_tool_accepts_the_calls_of_nvidias_header);
    RUN_ALONE(a_profiler_is_no_checker);
    RUN_ALONE(a_tool_that_refuses_is_no_checker);
    RUN_ALONE(a_missing_library_is_no_checker);
    RUN_ALONE(the_setting_turns_it_off);
    RUN_ALONE(a_tool_that_refuses_gets_no_ranges);
    RUN_ALONE(ranges_nest_and_are_cut_between_characters_and_a_child_has_none);
    RUN_ALONE(the_library_names_its_own_work_and_ends_its_ranges_after_failures);
    RUN(only_live_blocks_may_be_touched_however_caches_nest);
    RUN(guards_around_a_chunk_stay_in_reach);
    RUN(the_tool_needs_chunks_and_leaves_a_range_in_reach);
}

#else

int main(void) {
    skip_because("NVTX's headers with the memory extension were not found");
}

#endif
