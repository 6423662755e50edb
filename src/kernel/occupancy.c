/* Each resource of a multiprocessor has room for some number of blocks, and the least of these is resident.
 */
#include "kernel/occupancy.h"

#include <isthmus/occupancy.h>

#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* On an H200, half as many threads bind a light kernel to the rate at which blocks start, and saxpy takes a
 * third longer. More threads slow uneven work, since a block keeps its place until its slowest warp ends. */
#define PREFERRED_BLOCK_SIZE 256

#define ANY_NUMBER UINT32_MAX

/* A block, whatever its size, and the limits that it must keep. */
typedef struct block_needs {
    isti_multiprocessor sm;
    const ist_kernel *kernel; /* or null */
    uint32_t registers, max_threads;
    uint64_t static_shared_bytes, shared_bytes, max_shared_bytes; /* the last two leave out the first */
} block_needs;

static uint64_t registers_of_warp(const block_needs *needs) {
    uint32_t count = needs->registers, unit = needs->sm.register_unit;
    /* 2.x doubles its unit for 21, 22, 29, 30, 37, 38, 45 and 46 registers. */
    if (needs->sm.architecture / 10 == 2 && count >= 21 && count <= 46 && (count % 8 == 5 || count % 8 == 6))
        unit *= 2;
    return isti_align_up((size_t)count * needs->sm.warp_size, unit);
}

static uint64_t registers_to_launch(const block_needs *needs, uint64_t warps) {
    const isti_multiprocessor *sm = &needs->sm;
    warps = isti_align_up(warps, sm->warp_multiple);
    return sm->register_parts ? warps * registers_of_warp(needs)
                              : isti_align_up(warps * sm->warp_size * needs->registers, sm->register_unit);
}

static uint64_t fit_registers(const block_needs *needs, uint64_t warps, uint64_t *allocated) {
    const isti_multiprocessor *sm = &needs->sm;
    if (needs->registers == 0)
        return ANY_NUMBER;
    if (needs->registers > sm->thread_registers)
        return 0;
    uint64_t to_launch = registers_to_launch(needs, warps), of_warp = registers_of_warp(needs);
    *allocated = sm->register_parts ? warps * of_warp : to_launch;
    if (to_launch > sm->block_registers)
        return 0;
    if (sm->register_parts == 0)
        return sm->registers / to_launch;
    uint64_t warps_in_part = sm->registers / sm->register_parts / of_warp;
    return warps_in_part * sm->register_parts / warps;
}

static uint64_t fit_shared_memory(const block_needs *needs, uint64_t *allocated) {
    const isti_multiprocessor *sm = &needs->sm;
    if (needs->shared_bytes > needs->max_shared_bytes)
        return 0;
    *allocated = isti_align_up(needs->static_shared_bytes + needs->shared_bytes + sm->reserved_shared_bytes,
                               sm->shared_unit);
    return *allocated ? sm->shared_bytes / *allocated : ANY_NUMBER;
}

/* Sets the results that depend on the block's size. */
static void fit(const block_needs *needs, uint32_t threads, ist_occupancy *out) {
    const isti_multiprocessor *sm = &needs->sm;
    uint32_t warps = (uint32_t)isti_divide_up(threads, sm->warp_size), *allowed = out->blocks_allowed;
    for (size_t i = 0; i < ISTI_LENGTH(out->blocks_allowed); i++)
        allowed[i] = ANY_NUMBER;
    allowed[IST_SM_REGISTERS] = (uint32_t)fit_registers(needs, warps, &out->allocated_registers);
    allowed[IST_SM_SHARED_MEMORY] = (uint32_t)fit_shared_memory(needs, &out->allocated_shared_bytes);
    allowed[IST_SM_BLOCKS] = sm->blocks;
    /* A kernel's own limit mostly follows from its registers, and then they take the blame. */
    uint32_t max_threads = allowed[IST_SM_REGISTERS] ? needs->max_threads : sm->block_threads;
    allowed[IST_SM_WARPS] = threads > max_threads ? 0 : sm->threads / sm->warp_size / warps;
    out->blocks_per_sm = ANY_NUMBER;
    for (size_t i = 0; i < ISTI_LENGTH(out->blocks_allowed); i++)
        out->blocks_per_sm = (uint32_t)isti_min(out->blocks_per_sm, allowed[i]);
    out->block_size = threads;
    out->warps_per_sm = out->blocks_per_sm * warps;
}

/* 0 if no size can launch. */
static uint32_t best_block_size(const block_needs *needs) {
    uint32_t best = 0, most_warps = 0, step = (uint32_t)isti_min(needs->sm.warp_size, needs->max_threads);
    for (uint32_t threads = step; threads > 0 && threads <= needs->max_threads; threads += step) {
        ist_occupancy tried;
        fit(needs, threads, &tried);
        bool is_preferred = best && threads <= PREFERRED_BLOCK_SIZE;
        if (tried.warps_per_sm > most_warps || (tried.warps_per_sm == most_warps && is_preferred)) {
            best = threads;
            most_warps = tried.warps_per_sm;
        }
    }
    return best;
}

static void explain(const block_needs *needs, ist_occupancy *out) {
    const isti_multiprocessor *sm = &needs->sm;
    const uint32_t *allowed = out->blocks_allowed;
    const char *block = needs->kernel ? "a block of this kernel" : "a block";
    if (allowed[IST_SM_WARPS] == 0)
        snprintf(out->reason, sizeof out->reason, "%s has at most %u threads, not %u", block,
                 needs->max_threads, out->block_size);
    else if (needs->registers > sm->thread_registers)
        snprintf(out->reason, sizeof out->reason, "a thread has at most %u registers, not %u",
                 sm->thread_registers, needs->registers);
    else if (allowed[IST_SM_REGISTERS] == 0)
        snprintf(out->reason, sizeof out->reason,
                 "%u threads of %u registers need %" PRIu64 " after rounding, and a block has at most %u",
                 out->block_size, needs->registers,
                 registers_to_launch(needs, isti_divide_up(out->block_size, sm->warp_size)),
                 sm->block_registers);
    else
        snprintf(out->reason, sizeof out->reason,
                 "%s may ask for at most %" PRIu64 " bytes of shared memory, not %" PRIu64, block,
                 needs->max_shared_bytes, needs->shared_bytes);
}

static block_needs needs_of(isti_multiprocessor sm, const ist_kernel *kernel) {
    if (!kernel)
        return (block_needs){sm, .max_threads = sm.block_threads, .max_shared_bytes = sm.block_shared_bytes};
    return (block_needs){sm,
                         kernel,
                         .registers = kernel->registers,
                         .max_threads = (uint32_t)isti_min(kernel->max_block_size, sm.block_threads),
                         .static_shared_bytes = kernel->static_shared_bytes,
                         .max_shared_bytes = kernel->max_shared_bytes};
}

static ist_status compute(block_needs needs, const ist_occupancy_options *options, ist_occupancy *out) {
    static const ist_occupancy_options defaults;
    if (!options)
        options = &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_occupancy_options));
    if (options->registers)
        needs.registers = options->registers;
    needs.shared_bytes = options->shared_bytes;
    uint32_t best = best_block_size(&needs), threads = options->block_size ? options->block_size : best;
    *out = (ist_occupancy){.best_block_size = best,
                           .registers = needs.registers,
                           .architecture = needs.sm.architecture,
                           .warp_size = needs.sm.warp_size,
                           .max_warps_per_sm = needs.sm.threads / needs.sm.warp_size,
                           .max_block_size = needs.max_threads,
                           .max_registers = needs.sm.thread_registers,
                           .max_shared_bytes = needs.max_shared_bytes};
    if (!isti_add(needs.static_shared_bytes, needs.shared_bytes, &out->shared_bytes))
        out->shared_bytes = UINT64_MAX;
    /* If no size can launch, the smallest shows why. */
    fit(&needs, threads ? threads : needs.sm.warp_size, out);
    out->occupancy = (double)out->warps_per_sm / out->max_warps_per_sm;
    if (out->blocks_per_sm == 0)
        explain(&needs, out);
    return IST_OK;
}

ist_status ist_architecture_occupancy(uint32_t architecture, const ist_occupancy_options *options,
                                      ist_occupancy *out) {
    ISTI_REQUIRE(out);
    isti_multiprocessor sm;
    IST_TRY(isti_multiprocessor_find(architecture, &sm));
    return compute(needs_of(sm, NULL), options, out);
}

static ist_status compute_on(ist_device *device, const ist_kernel *kernel,
                             const ist_occupancy_options *options, ist_occupancy *out) {
    IST_TRY(isti_device_check(device));
    if (!device->backend->multiprocessor)
        return ist_fail(IST_UNAVAILABLE,
                        "%s has no multiprocessors of NVIDIA's, and so no occupancy; name a GPU of cuda or a "
                        "compute capability",
                        device->name);
    return compute(needs_of(device->backend->multiprocessor(device), kernel), options, out);
}

ist_status ist_device_occupancy(ist_device *device, const ist_occupancy_options *options,
                                ist_occupancy *out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    return compute_on(device, NULL, options, out);
}

ist_status ist_kernel_occupancy(const ist_kernel *kernel, const ist_occupancy_options *options,
                                ist_occupancy *out) {
    ISTI_REQUIRE(kernel);
    ISTI_REQUIRE(out);
    return compute_on(kernel->device, kernel, options, out);
}

void isti_choose_block_sizes(ist_device *device, ist_kernel *kernels, size_t count) {
    for (size_t i = 0; i < count; i++)
        kernels[i].default_block_size = (uint32_t)isti_min(PREFERRED_BLOCK_SIZE, kernels[i].max_block_size);
    if (!device->backend->multiprocessor)
        return;
    isti_multiprocessor sm = device->backend->multiprocessor(device);
    for (size_t i = 0; i < count; i++) {
        block_needs needs = needs_of(sm, &kernels[i]);
        uint32_t best = best_block_size(&needs);
        /* The driver loaded the kernel, so if no size seems to fit, the guess at a new GPU is at fault. */
        if (best)
            kernels[i].default_block_size = best;
    }
}

static const char *skip_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

ist_status ist_architecture_parse(const char *text, uint32_t *out) {
    static const char digits[] = "0123456789";
    ISTI_REQUIRE(text);
    ISTI_REQUIRE(out);
    const char *number = skip_prefix(text, text[0] == 's' ? "sm_" : "compute_");
    size_t length = strspn(number, digits);
    const char *rest = number + length;
    bool has_minor = rest[0] == '.' && strspn(rest + 1, digits) == 1;
    rest += has_minor ? 2 : 0;
    /* These letters choose instructions, and change no limit. */
    rest += rest[0] == 'a' || rest[0] == 'f';
    size_t all_digits = length + has_minor;
    if (*rest || number[0] == '0' || all_digits < 2 || all_digits > 3)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "'%.64s' is no compute capability; write one as 9.0, 90 or sm_90", text);
    uint32_t value = (uint32_t)strtoul(number, NULL, 10);
    if (number == text && !has_minor && value <= 13)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "the compute capability '%s' is ambiguous; write %.2s.0 or 1.%c", text, text,
                        text[1]);
    *out = has_minor ? 10 * value + (uint32_t)(number[length + 1] - '0') : value;
    return IST_OK;
}
