/* Properties, bandwidth and block sizes on cpu, emu and the fake driver. */
#include <isthmus/isthmus.h>
#include <isthmus/program.h>

#include "base/internal.h"
#include "fake_cuda.h"
#include "scramble.h"

#include <dlfcn.h>

#define ATTRIBUTE(name) ISTI_CU_DEVICE_ATTRIBUTE_##name

static fake_cuda_controls *load(const char *driver) {
    void *library = dlopen(driver, RTLD_NOW);
    CHECK(library != NULL);
    return dlsym(library, "fake_cuda");
}

static ist_device_properties properties_of(const char *name) {
    ist_device_properties properties;
    CHECK_OK(ist_device_read_properties(get_device(name), &properties));
    return properties;
}

/* Each call loads the program afresh. The fake never reads an image. */
static ist_kernel *load_scramble(void) {
    static ist_program programs[4];
    static ist_module *modules[4];
    static size_t used;
    programs[used] = (ist_program){"copy", device_test_program()->entries, "", &modules[used]};
    return get_kernel(get_device("cuda"), &programs[used++], "scramble");
}

static void cpu_and_emu_have_their_limits_and_no_made_up_hardware(void) {
    ist_device_properties cpu = properties_of("cpu"), emu = properties_of("emu");
    CHECK(cpu.warp_size == IST_ABSENT && cpu.cores == IST_ABSENT && cpu.ecc == IST_ABSENT && !cpu.uuid[0]);
    CHECK(emu.clock_hz == IST_ABSENT && emu.peak_bytes_per_second == IST_ABSENT && !emu.driver_version[0]);
    CHECK(cpu.max_block_size == 1024 && emu.max_block_threads[2] == 64 &&
          emu.max_grid_blocks[0] == INT32_MAX);
    CHECK(cpu.memory_pools == 0 && cpu.pageable_access == 1 && cpu.reserved[0] == 0);
    CHECK(emu.memory_pools == 1 && emu.pageable_access == 0 && emu.virtual_memory == 1);
    CHECK_OK(ist_emu_configure(get_device("emu"), &(ist_emu_options){.has_no_virtual_memory = true}));
    CHECK_EQUAL(properties_of("emu").virtual_memory, 0);
}

static void figures_are_derived_as_for_an_h100(void) {
    fake_cuda_controls *fake = load(FAKE_DRIVER);
    fake->device_count = 2;
    fake->driver_version = 12080;
    fake->attributes[ATTRIBUTE(MULTIPROCESSOR_COUNT)] = 132;
    fake->attributes[ATTRIBUTE(MEMORY_CLOCK_RATE)] = 2619000;
    fake->attributes[ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH)] = 5120;
    ist_device_properties p = properties_of("cuda:1");
    CHECK_EQUAL(p.cores, 16896);                         /* both as on NVIDIA's data sheet */
    CHECK_EQUAL(p.peak_bytes_per_second, 3352320000000); /* 3.35 TB/s */
    CHECK(strcmp(p.driver_version, "12.8") == 0 && strcmp(p.pci_address, "0000:3c:00.0") == 0);
    CHECK(strcmp(p.uuid, "01122334-4556-6778-899a-abbccddeef00") == 0);
    CHECK(strcmp(p.compute_mode, "exclusive process") == 0);
    fake->lacking_attribute = ATTRIBUTE(MEMORY_CLOCK_RATE);
    p = properties_of("cuda:1");
    CHECK(p.memory_clock_hz == IST_ABSENT && p.peak_bytes_per_second == IST_ABSENT);
}

static void what_an_old_driver_refuses_is_absent(void) {
    fake_cuda_controls *fake = load(OLD_DRIVER);
    ist_device_properties p = properties_of("cuda");
    CHECK(!p.uuid[0] && p.memory_pools == 0 && p.virtual_memory == 0);
    fake->first_unknown_attribute = ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
    fake->architecture = 75;
    p = properties_of("cuda");
    CHECK(p.memory_pools == IST_ABSENT && p.virtual_memory == IST_ABSENT &&
          p.max_blocks_per_sm == IST_ABSENT);
    CHECK_EQUAL(p.l2_cache_bytes, ATTRIBUTE(L2_CACHE_SIZE));
    ist_occupancy result;
    CHECK_OK(ist_device_occupancy(get_device("cuda"), &(ist_occupancy_options){.block_size = 32}, &result));
    CHECK(result.blocks_per_sm == 16 && result.allocated_shared_bytes == 0);
}

static void a_gpu_newer_than_the_table_has_the_occupancy_of_its_attributes(void) {
    fake_cuda_controls *fake = load(FAKE_DRIVER);
    fake->architecture = 150;
    fake->attributes[ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR)] = 4096;
    fake->attributes[ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR)] = 48;
    fake->attributes[ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR)] = 131072;
    fake->attributes[ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)] = 400 << 10;
    fake->attributes[ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK)] = 2048;
    ist_occupancy result;
    CHECK_OK(ist_device_occupancy(get_device("cuda"), &(ist_occupancy_options){256, 40, 18 << 10}, &result));
    const uint32_t expected[] = {16, 12, 20, 48};
    CHECK(memcmp(result.blocks_allowed, expected, sizeof expected) == 0);
    CHECK(result.architecture == 150 && result.occupancy == 0.75);
    CHECK_EQUAL(properties_of("cuda").cores, IST_ABSENT);
}

static void a_launch_takes_the_best_block_size_that_the_kernel_allows(void) {
    static const struct {
        int registers, most, best;
    } cases[] = {{32, 1024, 256}, {72, 896, 224}, {32, 100, 64}, {32, 20, 20}};
    fake_cuda_controls *fake = load(FAKE_DRIVER);
    fake->skips_kernels = true;
    scramble_arguments arguments = {new_block(get_device("cuda"), IST_MEMORY_DEVICE, 1), 0};
    for (size_t i = 0; i < ISTI_LENGTH(cases); i++) {
        fake->registers = cases[i].registers;
        fake->max_block_size = cases[i].most;
        ist_kernel *kernel = load_scramble();
        fake->first_unknown_attribute = 1; /* the choice has been made */
        ist_kernel_info info;
        CHECK_OK(ist_kernel_describe(kernel, &info));
        CHECK_OK(ist_launch(kernel, 1000, IST_TYPED(scramble_arguments, &arguments), NULL, NULL));
        CHECK_EQUAL(fake->block_size, cases[i].best);
        CHECK_EQUAL(info.default_block_size, cases[i].best);
        CHECK(info.registers == (uint32_t)cases[i].registers && info.local_bytes == FAKE_LOCAL_BYTES);
        fake->first_unknown_attribute = 0;
    }
}

static void a_kernel_brings_its_own_needs_and_limits(void) {
    static const ist_program_entry entry = {
        .name = "tiles", .arguments = IST_TYPE(scramble_arguments), .takes_grid = true};
    static ist_module *modules;
    static const ist_program program = {"tiled", &entry, "", &modules};
    load(FAKE_DRIVER)->registers = 40;
    ist_kernel *tiles = get_kernel(get_device("cuda"), &program, "tiles");
    CHECK(ist_module_kernel(modules, 0) == tiles && !ist_module_kernel(modules, 1));
    ist_occupancy result;
    CHECK_OK(ist_kernel_occupancy(tiles, NULL, &result));
    CHECK(result.block_size == 256 && result.blocks_per_sm == 6 &&
          result.shared_bytes == FAKE_STATIC_SHARED_BYTES);
    CHECK_OK(ist_kernel_occupancy(tiles, &(ist_occupancy_options){.registers = 64}, &result));
    CHECK_EQUAL(result.blocks_per_sm, 4);
    /* Half of 228 KiB, less the driver's and the static memory. */
    const uint64_t half = (113 << 10) - FAKE_STATIC_SHARED_BYTES;
    for (uint32_t more = 0; more < 2; more++) {
        CHECK_OK(ist_kernel_occupancy(tiles, &(ist_occupancy_options){.shared_bytes = half + more}, &result));
        CHECK_EQUAL(result.blocks_per_sm, 2 - more);
    }
    CHECK_OK(ist_kernel_occupancy(tiles, &(ist_occupancy_options){.block_size = 257}, &result));
    CHECK(result.blocks_per_sm == 0 && strstr(result.reason, "this kernel has at most 256 threads"));
    CHECK_OK(ist_kernel_occupancy(load_scramble(), &(ist_occupancy_options){.shared_bytes = 1}, &result));
    CHECK(result.blocks_per_sm == 0 && strstr(result.reason, "at most 0 bytes"));
}

static const ist_bandwidth_options small = {.bytes = 4096};

static ist_emu_counters counters_of(ist_device *emu) {
    ist_emu_counters counters;
    CHECK_OK(ist_emu_read_counters(emu, &counters));
    return counters;
}

static void emu_moves_data_every_way_and_is_marked(void) {
    ist_device *emu = get_device("emu");
    ist_bandwidth b;
    CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.capacity_bytes = 100000}));
    CHECK_OK(ist_device_measure_bandwidth(emu, NULL, &b));
    CHECK(b.is_emulated && b.bytes == 24992 && !b.reason[0]);
    const ist_transfer_rates all[] = {b.pageable, b.pinned, b.write_combined, b.mapped};
    for (size_t i = 0; i < ISTI_LENGTH(all); i++)
        CHECK(all[i].upload > 0 && all[i].download > 0);
    CHECK(counters_of(emu).launches >= 8);
    CHECK_FAILS(ist_device_measure_bandwidth(ist_device_cpu(), NULL, &b), IST_UNAVAILABLE, "no transfers");
    CHECK_FAILS(ist_device_measure_bandwidth(emu, &(ist_bandwidth_options){.bytes = 100}, &b),
                IST_INVALID_ARGUMENT, "multiple of 16");
    CHECK_FAILS(ist_device_measure_bandwidth(emu, &(ist_bandwidth_options){.bytes = (uint64_t)1 << 62}, &b),
                IST_OUT_OF_MEMORY, "");
}

static void a_failed_measurement_leaves_nothing(void) {
    ist_device *emu = get_device("emu");
    for (int of_copies = 0; of_copies < 2; of_copies++) {
        ist_status status = IST_DEVICE_ERROR;
        uint32_t nth = 0;
        while (status != IST_OK) {
            ist_emu_options options = {0};
            *(of_copies ? &options.fail_copy : &options.fail_allocation) = ++nth;
            CHECK_OK(ist_emu_configure(emu, &options));
            ist_bandwidth unused;
            status = ist_device_measure_bandwidth(emu, &small, &unused);
            ist_device_info info;
            CHECK_OK(ist_device_describe(emu, &info));
            CHECK(info.free_bytes == info.memory_bytes && nth < 1000);
        }
        CHECK(nth > 4);
    }
}

static void bytes_that_do_not_arrive_are_an_error_and_no_kernel_is_no_rate(void) {
    fake_cuda_controls *fake = load(FAKE_DRIVER);
    ist_device *gpu = get_device("cuda");
    ist_bandwidth b;
    fake->load_result = ISTI_CUDA_ERROR_JIT_COMPILATION_DISABLED;
    CHECK_OK(ist_device_measure_bandwidth(gpu, &small, &b));
    CHECK(!b.is_emulated && b.pinned.upload > 0 && b.mapped.upload == IST_ABSENT &&
          b.mapped.download == IST_ABSENT);
    if (!device_test_program()->cuda_image) {
        puts("  skipped the rest: this build has no kernels for GPUs");
        return;
    }
    CHECK(strstr(b.reason, "CUDA_DISABLE_PTX_JIT"));
    fake->load_result = ISTI_CUDA_SUCCESS;
    fake->skips_kernels = true;
    CHECK_FAILS(ist_device_measure_bandwidth(gpu, &small, &b), IST_DEVICE_ERROR,
                "a mapped upload of 4096 bytes gave 0x00 for");
    CHECK_EQUAL(fake->device_bytes, 0);
}

int main(void) {
    RUN_ALONE(cpu_and_emu_have_their_limits_and_no_made_up_hardware);
    RUN_ALONE(figures_are_derived_as_for_an_h100);
    RUN_ALONE(what_an_old_driver_refuses_is_absent);
    RUN_ALONE(a_gpu_newer_than_the_table_has_the_occupancy_of_its_attributes);
    RUN_ALONE(a_launch_takes_the_best_block_size_that_the_kernel_allows);
    RUN_ALONE(a_kernel_brings_its_own_needs_and_limits);
    RUN_ALONE(emu_moves_data_every_way_and_is_marked);
    RUN_ALONE(a_failed_measurement_leaves_nothing);
    RUN_ALONE(bytes_that_do_not_arrive_are_an_error_and_no_kernel_is_no_rate);
    return 0;
}
