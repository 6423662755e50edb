/* NVIDIA's multiprocessors, by compute capability. */
#include "device/multiprocessor.h"

#include "base/text.h"

/* Registers and shared memory count 1024s. The shared memory is the most that the L1 cache can give up. */
static const struct capability {
    uint16_t architecture, cores, threads, blocks, registers, block_registers, shared, block_shared;
} capabilities[] = {
    /* clang-format off */
    {10,    8,  768,  8,   8,  8,  16,  16},
    {11,    8,  768,  8,   8,  8,  16,  16},
    {12,    8, 1024,  8,  16, 16,  16,  16},
    {13,    8, 1024,  8,  16, 16,  16,  16},
    {20,   32, 1536,  8,  32, 32,  48,  48},
    {21,   48, 1536,  8,  32, 32,  48,  48},
    {30,  192, 2048, 16,  64, 64,  48,  48},
    {32,  192, 2048, 16,  64, 32,  48,  48},
    {35,  192, 2048, 16,  64, 64,  48,  48},
    {37,  192, 2048, 16, 128, 64, 112,  48},
    {50,  128, 2048, 32,  64, 64,  64,  48},
    {52,  128, 2048, 32,  64, 64,  96,  48},
    {53,  128, 2048, 32,  64, 32,  64,  48},
    {60,   64, 2048, 32,  64, 64,  64,  48},
    {61,  128, 2048, 32,  64, 64,  96,  48},
    {62,  128, 2048, 32,  64, 32,  64,  48},
    {70,   64, 2048, 32,  64, 64,  96,  96},
    {72,   64, 2048, 32,  64, 64,  96,  96},
    {75,   64, 1024, 16,  64, 64,  64,  64},
    {80,   64, 2048, 32,  64, 64, 164, 163},
    {86,  128, 1536, 16,  64, 64, 100,  99},
    {87,  128, 1536, 16,  64, 64, 164, 163},
    {88,    0, 1536, 16,  64, 64, 100,  99},
    {89,  128, 1536, 24,  64, 64, 100,  99},
    {90,  128, 2048, 32,  64, 64, 228, 227},
    {100, 128, 2048, 32,  64, 64, 228, 227},
    {101, 128, 1536, 24,  64, 64, 228, 227}, /* CUDA 12's name for 11.0 */
    {103, 128, 2048, 32,  64, 64, 228, 227},
    {107,   0, 1024, 16,  64, 64, 228, 227},
    {110, 128, 1536, 24,  64, 64, 228, 227},
    {120, 128, 1536, 24,  64, 64, 100,  99},
    {121, 128, 1536, 24,  64, 64, 100,  99},
    /* clang-format on */
};

/* The rules change with the generation. */
static void set_rules(uint32_t architecture, isti_multiprocessor *sm) {
    uint32_t major = architecture / 10;
    sm->warp_size = 32;
    sm->block_threads = major == 1 ? 512 : 1024;
    sm->thread_registers = major == 1 ? 124 : architecture <= 30 ? 63 : 255;
    sm->reserved_shared_bytes = major >= 8 ? 1024 : 0;
    sm->register_unit = major == 2 ? 64 : architecture == 12 || architecture == 13 ? 512 : 256;
    sm->shared_unit = major == 1 ? 512 : major == 2 || major >= 8 ? 128 : 256;
    sm->register_parts = major == 1 ? 0 : major == 2 || architecture == 60 ? 2 : 4;
    /* 6.0 has two parts, but launches only what the other Pascals would. */
    sm->warp_multiple = major <= 2 ? 2 : 4;
}

static const struct capability *latest_up_to(uint32_t architecture) {
    size_t i = ISTI_LENGTH(capabilities) - 1;
    while (i > 0 && capabilities[i].architecture > architecture)
        i--;
    return &capabilities[i];
}

isti_multiprocessor isti_multiprocessor_guess(uint32_t architecture) {
    const struct capability *known = latest_up_to(architecture);
    isti_multiprocessor sm = {.architecture = architecture,
                              .cores = known->architecture == architecture ? known->cores : 0,
                              .threads = known->threads,
                              .blocks = known->blocks,
                              .registers = known->registers * 1024u,
                              .shared_bytes = known->shared * 1024u,
                              .block_registers = known->block_registers * 1024u,
                              .block_shared_bytes = known->block_shared * 1024u};
    set_rules(known->architecture, &sm);
    return sm;
}

ist_status isti_multiprocessor_find(uint32_t architecture, isti_multiprocessor *out) {
    *out = isti_multiprocessor_guess(architecture);
    if (latest_up_to(architecture)->architecture == architecture)
        return IST_OK;
    isti_text list = {0};
    for (size_t i = 0; i < ISTI_LENGTH(capabilities); i++)
        isti_text_print(&list, "%s%d.%d", i ? ", " : "", capabilities[i].architecture / 10,
                        capabilities[i].architecture % 10);
    ist_fail(IST_INVALID_ARGUMENT, "unknown compute capability %u.%u: the choices are %s", architecture / 10,
             architecture % 10, isti_text_string(&list));
    isti_text_release(&list);
    return IST_INVALID_ARGUMENT;
}
