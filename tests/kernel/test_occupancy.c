/* Occupancy by compute capability. tests/device has the tests with a driver. */
#include <isthmus/occupancy.h>

#include "base/internal.h"
#include "base/random.h"
#include "check.h"

#include <limits.h>

static ist_occupancy occupancy_of(uint32_t architecture, uint32_t threads, uint32_t registers,
                                  uint64_t shared) {
    ist_occupancy result;
    CHECK_OK(ist_architecture_occupancy(architecture, &(ist_occupancy_options){threads, registers, shared},
                                        &result));
    CHECK((result.blocks_per_sm == 0) == (result.reason[0] != '\0'));
    return result;
}

#ifdef HAS_TOOLKIT
#include <cuda_occupancy.h>

#define RANDOM_CASES 2000

/* What the header expects a driver to tell it. The figures are from NVIDIA's occupancy spreadsheet, libcu++'s
 * architecture traits, deviceQuery's listings and ptxas, which tests/cli/test_occupancy.py asks afresh; 10.1
 * has those of 11.0. Where there is no shared memory here, the header's own largest carve-out serves. */
static const struct gpu {
    int architecture, threads, registers, block_registers, shared_bytes;
} gpus[] = {
    {30, 2048, 65536, 65536, 49152},   {32, 2048, 65536, 32768, 49152}, {35, 2048, 65536, 65536, 49152},
    {37, 2048, 131072, 65536, 114688}, {50, 2048, 65536, 65536, 65536}, {52, 2048, 65536, 65536, 98304},
    {53, 2048, 65536, 32768, 65536},   {60, 2048, 65536, 65536, 65536}, {61, 2048, 65536, 65536, 98304},
    {62, 2048, 65536, 32768, 65536},   {70, 2048, 65536, 65536},        {72, 2048, 65536, 65536},
    {75, 1024, 65536, 65536},          {80, 2048, 65536, 65536},        {86, 1536, 65536, 65536},
    {87, 1536, 65536, 65536},          {88, 1536, 65536, 65536},        {89, 1536, 65536, 65536},
    {90, 2048, 65536, 65536},          {100, 2048, 65536, 65536},       {101, 1536, 65536, 65536},
    {103, 2048, 65536, 65536},         {110, 1536, 65536, 65536},       {120, 1536, 65536, 65536},
    {121, 1536, 65536, 65536},
};

static size_t largest_carve_out(const cudaOccDeviceProp *device) {
    for (size_t bytes = 1 << 20; bytes > 0; bytes -= 1024) {
        size_t rounded = bytes;
        if (cudaOccAlignUpShmemSizeVoltaPlus(&rounded, device) == CUDA_OCC_SUCCESS)
            return bytes;
    }
    return 0;
}

/* False if this toolkit does not know the GPU. */
static bool describe(const struct gpu *gpu, cudaOccDeviceProp *out) {
    *out = (cudaOccDeviceProp){.computeMajor = gpu->architecture / 10,
                               .computeMinor = gpu->architecture % 10,
                               .maxThreadsPerBlock = 1024,
                               .maxThreadsPerMultiprocessor = gpu->threads,
                               .regsPerBlock = gpu->block_registers,
                               .regsPerMultiprocessor = gpu->registers,
                               .warpSize = 32,
                               .sharedMemPerBlock = 49152,
                               .sharedMemPerMultiprocessor = (size_t)gpu->shared_bytes,
                               .numSms = 1,
                               .sharedMemPerBlockOptin = 49152,
                               .reservedSharedMemPerBlock = gpu->architecture >= 80 ? 1024 : 0};
    if (gpu->shared_bytes == 0) {
        out->sharedMemPerMultiprocessor = largest_carve_out(out);
        out->sharedMemPerBlockOptin = out->sharedMemPerMultiprocessor - out->reservedSharedMemPerBlock;
    }
    return out->sharedMemPerMultiprocessor > 0;
}

static int as_the_header(uint32_t blocks) {
    return blocks == UINT32_MAX ? INT_MAX : (int)blocks;
}

static void compare(const cudaOccDeviceProp *device, int threads, int registers, size_t shared) {
    cudaOccFuncAttributes kernel = {.maxThreadsPerBlock = 1024,
                                    .numRegs = registers,
                                    .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                    .maxDynamicSharedSizeBytes = device->sharedMemPerBlockOptin};
    cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult theirs;
    CHECK_EQUAL(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, device, &kernel, &state, threads, shared),
                0);
    uint32_t architecture = (uint32_t)(10 * device->computeMajor + device->computeMinor);
    ist_occupancy ours = occupancy_of(architecture, (uint32_t)threads, (uint32_t)registers, shared);
    const uint32_t *allowed = ours.blocks_allowed;
    bool agrees = (int)ours.blocks_per_sm == theirs.activeBlocksPerMultiprocessor &&
                  as_the_header(allowed[IST_SM_WARPS]) == theirs.blockLimitWarps &&
                  as_the_header(allowed[IST_SM_REGISTERS]) == theirs.blockLimitRegs &&
                  as_the_header(allowed[IST_SM_SHARED_MEMORY]) == theirs.blockLimitSharedMem &&
                  as_the_header(allowed[IST_SM_BLOCKS]) == theirs.blockLimitBlocks;
    if (!agrees)
        printf("sm_%u, %d threads, %d registers, %zu bytes\n", architecture, threads, registers, shared);
    CHECK(agrees);
    if (ours.blocks_per_sm == 0)
        return;
    CHECK_EQUAL(ours.allocated_registers, theirs.allocatedRegistersPerBlock);
    CHECK_EQUAL(ours.allocated_shared_bytes, theirs.allocatedSharedMemPerBlock);

    /* The header prefers the largest of the best sizes, so only what they achieve is compared. */
    int blocks = 0, size = 0;
    CHECK_EQUAL(cudaOccMaxPotentialOccupancyBlockSize(&blocks, &size, device, &kernel, &state, NULL, shared),
                0);
    ist_occupancy best = occupancy_of(architecture, 0, (uint32_t)registers, shared);
    CHECK_EQUAL(best.block_size, ours.best_block_size);
    CHECK_EQUAL(best.warps_per_sm * 32, blocks * size);
}

static void compare_grid(const cudaOccDeviceProp *device, int most_registers) {
    uint64_t seed = 1;
    size_t most_shared = device->sharedMemPerBlockOptin;
    for (int threads = 32; threads <= 1024 + 32; threads += 32)
        for (int registers = 0; registers < most_registers + 8; registers += 8)
            compare(device, threads, registers < most_registers ? registers : most_registers, 0);
    for (size_t shared = 0; shared <= most_shared; shared += 1024)
        for (size_t more = 0; more < 2; more++)
            compare(device, 64, 16, shared + more);
    for (int i = 0; i < RANDOM_CASES; i++) {
        int threads = 1 + (int)(isti_random(&seed) % 1030);
        int registers = 1 + (int)(isti_random(&seed) % (uint64_t)most_registers);
        size_t shared = isti_random(&seed) % (most_shared + 512);
        compare(device, threads, registers, shared >> (i % 6));
    }
}

static void a_grid_of_blocks_gives_what_the_toolkits_header_gives(void) {
    size_t compared = 0;
    for (const struct gpu *gpu = gpus; gpu < gpus + ISTI_LENGTH(gpus); gpu++) {
        cudaOccDeviceProp device;
        if (!describe(gpu, &device)) {
            printf("  skipped: this toolkit does not know sm_%d\n", gpu->architecture);
            continue;
        }
        /* The header does not know that an instruction of 3.0 can name only 63 registers. */
        compare_grid(&device, gpu->architecture == 30 ? 63 : 255);
        compared++;
    }
    CHECK(compared > ISTI_LENGTH(gpus) / 2);
}
#else
static void a_grid_of_blocks_gives_what_the_toolkits_header_gives(void) {
    puts("  skipped: the CUDA toolkit's headers were not found");
}
#endif

static void the_first_two_generations_give_the_worked_examples(void) {
    static const struct {
        uint32_t architecture, threads, registers, shared, blocks;
        ist_sm_resource limit;
    } examples[] = {
        {10, 256, 10, 0, 3, IST_SM_WARPS},            /* 3 x 2560 registers of 8192, and all 768 threads */
        {10, 256, 11, 0, 2, IST_SM_REGISTERS},        /* 3 x 2816 is too many */
        {11, 128, 12, 0, 5, IST_SM_REGISTERS},        /* 8192 / 1536 */
        {11, 96, 12, 0, 5, IST_SM_REGISTERS},         /* three warps take the registers of four */
        {11, 64, 17, 0, 6, IST_SM_REGISTERS},         /* 1088 rounds to 1280 */
        {11, 32, 4, 0, 8, IST_SM_BLOCKS},             /* 24 warps would fit */
        {11, 512, 17, 0, 0, IST_SM_REGISTERS},        /* 8704 */
        {11, 64, 4, 2049, 6, IST_SM_SHARED_MEMORY},   /* 16384 / 2560 */
        {12, 512, 16, 0, 2, IST_SM_REGISTERS},        /* exactly the file of 16384 */
        {12, 512, 17, 0, 1, IST_SM_REGISTERS},        /* 8704 */
        {13, 64, 33, 0, 6, IST_SM_REGISTERS},         /* 2112 rounds to 2560, not to 2304 */
        {13, 192, 8, 0, 5, IST_SM_WARPS},             /* 32 / 6 */
        {13, 513, 1, 0, 0, IST_SM_WARPS},             /* a block has 512 at most */
        {20, 256, 20, 0, 6, IST_SM_WARPS},            /* all 1536 threads */
        {20, 512, 32, 0, 2, IST_SM_REGISTERS},        /* exactly the file of 32768 */
        {20, 512, 33, 0, 1, IST_SM_REGISTERS},        /* 2 x (16384 / 1088) is 30 warps */
        {20, 96, 63, 0, 5, IST_SM_REGISTERS},         /* 16 warps; unlike on 1.x, three take those of three */
        {20, 160, 40, 0, 4, IST_SM_REGISTERS},        /* each half holds 12 warps, though the whole has 25 */
        {21, 352, 21, 0, 3, IST_SM_REGISTERS},        /* 672 rounds to 768, for 42 warps; 704 would give 46 */
        {21, 1024, 33, 0, 0, IST_SM_REGISTERS},       /* 34816 */
        {21, 32, 64, 0, 0, IST_SM_REGISTERS},         /* a thread has 63 at most */
        {21, 128, 8, 9728, 5, IST_SM_SHARED_MEMORY},  /* 76 units of 128, of which there are 384 */
        {21, 128, 8, 9729, 4, IST_SM_SHARED_MEMORY},  /* 77 */
        {21, 128, 8, 49153, 0, IST_SM_SHARED_MEMORY}, /* 48 KiB at most */
    };
    for (size_t i = 0; i < ISTI_LENGTH(examples); i++) {
        ist_occupancy result = occupancy_of(examples[i].architecture, examples[i].threads,
                                            examples[i].registers, examples[i].shared);
        CHECK_EQUAL(result.blocks_per_sm, examples[i].blocks);
        CHECK_EQUAL(result.blocks_allowed[examples[i].limit], examples[i].blocks);
    }
    CHECK(occupancy_of(11, 128, 12, 0).occupancy == 20.0 / 24);
    CHECK_EQUAL(occupancy_of(13, 64, 33, 0).allocated_registers, 2560);
}

/* The figures are libcu++'s, of CUDA 13.5. The header's largest carve-out for it needs a special mode. */
static void capability_10_7_has_half_the_threads_and_blocks_of_10_3(void) {
    CHECK_EQUAL(occupancy_of(107, 256, 16, 0).blocks_per_sm, 4);
    CHECK_EQUAL(occupancy_of(107, 32, 16, 0).blocks_per_sm, 16);
}

static void of_the_best_sizes_the_largest_up_to_256_is_chosen(void) {
    CHECK_EQUAL(occupancy_of(90, 0, 32, 0).block_size, 256);
    CHECK_EQUAL(occupancy_of(90, 0, 56, 0).block_size, 192); /* 36 warps are 6 blocks of 6, or 4 of 9 */
    CHECK_EQUAL(occupancy_of(90, 0, 72, 0).block_size, 224); /* 28 are 4 of 7 */
    CHECK_EQUAL(occupancy_of(90, 0, 96, 0).block_size, 160); /* 20 are 2 of 10, or 4 of 5 */
    CHECK_EQUAL(occupancy_of(90, 0, 32, 100 << 10).block_size, 1024); /* only two blocks fit */
}

static void a_block_that_cannot_launch_says_why(void) {
    static const struct {
        uint32_t architecture, threads, registers;
        uint64_t shared;
        const char *reason;
    } cases[] = {
        {90, 1025, 0, 0, "a block has at most 1024 threads, not 1025"},
        {90, 32, 256, 0, "a thread has at most 255 registers, not 256"},
        {30, 0, 64, 0, "a thread has at most 63 registers, not 64"},
        {90, 1024, 65, 0,
         "1024 threads of 65 registers need 73728 after rounding, and a block has at most 65536"},
        {86, 0, 0, 101377, "a block may ask for at most 101376 bytes of shared memory, not 101377"},
        {121, UINT32_MAX, UINT32_MAX, UINT64_MAX, "a block has at most 1024 threads, not 4294967295"},
        {10, UINT32_MAX, 124, UINT64_MAX, "a block has at most 512 threads, not 4294967295"},
    };
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        ist_occupancy result =
            occupancy_of(cases[i].architecture, cases[i].threads, cases[i].registers, cases[i].shared);
        CHECK(strcmp(result.reason, cases[i].reason) == 0 && result.occupancy == 0);
        CHECK(cases[i].threads || result.best_block_size == 0);
    }
}

static void a_capability_has_several_spellings(void) {
    static const char *const good[] = {"12.0", "120", "sm_120", "sm_120a", "sm_120f", "compute_120", "12.0a"};
    static const char *const bad[] = {"",     "9",   "9.",   ".9",  "9.00", "0.9",   "090", "sm_",
                                      "sm90", "-90", "90aa", "90 ", "9,0",  "123.0", "1e2", "4294967386"};
    uint32_t architecture = 0;
    for (size_t i = 0; i < ISTI_LENGTH(good); i++) {
        CHECK_OK(ist_architecture_parse(good[i], &architecture));
        CHECK_EQUAL(architecture, 120);
    }
    for (size_t i = 0; i < ISTI_LENGTH(bad); i++)
        CHECK_FAILS(ist_architecture_parse(bad[i], &architecture), IST_INVALID_ARGUMENT,
                    "no compute capability");
    CHECK_FAILS(ist_architecture_parse("10", &architecture), IST_INVALID_ARGUMENT, "write 10.0 or 1.0");
    CHECK_FAILS(ist_architecture_parse("13", &architecture), IST_INVALID_ARGUMENT, "write 13.0 or 1.3");
    static const char *const oldest[] = {"1.2", "sm_12", "compute_12"};
    for (size_t i = 0; i < ISTI_LENGTH(oldest); i++) {
        CHECK_OK(ist_architecture_parse(oldest[i], &architecture));
        CHECK_EQUAL(architecture, 12);
    }
}

static void what_has_no_answer_is_refused(void) {
    ist_occupancy result;
    CHECK_FAILS(ist_architecture_occupancy(40, NULL, &result), IST_INVALID_ARGUMENT,
                "4.0: the choices are 1.0, 1.1");
    CHECK_FAILS(ist_architecture_occupancy(0, NULL, &result), IST_INVALID_ARGUMENT, "unknown");
    CHECK_FAILS(ist_architecture_occupancy(90, &(ist_occupancy_options){.reserved = {1}}, &result),
                IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(ist_device_occupancy(ist_device_cpu(), NULL, &result), IST_UNAVAILABLE, "no multiprocessors");
    CHECK_FAILS(ist_kernel_occupancy(NULL, NULL, &result), IST_INVALID_ARGUMENT, "'kernel' is null");
}

int main(void) {
    RUN(a_grid_of_blocks_gives_what_the_toolkits_header_gives);
    RUN(the_first_two_generations_give_the_worked_examples);
    RUN(capability_10_7_has_half_the_threads_and_blocks_of_10_3);
    RUN(of_the_best_sizes_the_largest_up_to_256_is_chosen);
    RUN(a_block_that_cannot_launch_says_why);
    RUN(a_capability_has_several_spellings);
    RUN(what_has_no_answer_is_refused);
    return 0;
}
