/* How many blocks of a kernel fit on one of a GPU's multiprocessors (SMs) at once. */
#ifndef ISTHMUS_OCCUPANCY_H
#define ISTHMUS_OCCUPANCY_H

#include <isthmus/kernel.h>

/* What a block asks for. */
typedef struct ist_occupancy_options {
    uint32_t block_size;   /* in threads; 0 means the best */
    uint32_t registers;    /* of a thread; 0 means the kernel's own, and without a kernel too few to matter */
    uint64_t shared_bytes; /* beside a kernel's static shared memory, as in ist_grid */
    uint64_t reserved[6];
} ist_occupancy_options;

/* What an SM can run out of. */
typedef enum ist_sm_resource {
    IST_SM_WARPS = 0,
    IST_SM_REGISTERS = 1,
    IST_SM_SHARED_MEMORY = 2,
    IST_SM_BLOCKS = 3
} ist_sm_resource;

typedef struct ist_occupancy {
    uint32_t blocks_per_sm; /* 0 if the block cannot launch */
    uint32_t warps_per_sm;
    double occupancy; /* warps_per_sm over max_warps_per_sm */
    char reason[200]; /* why it cannot launch; empty if it can */

    /* The blocks that each ist_sm_resource has room for, or UINT32_MAX if a block takes none of it. Those
     * that equal blocks_per_sm are the limiting ones. */
    uint32_t blocks_allowed[8];

    /* Of the sizes in whole warps that keep the most warps resident, the largest up to 256 threads, or else
     * the smallest; 0 if no size can launch. It does not depend on the option `block_size`. */
    uint32_t best_block_size;

    /* The block, with the defaults and the kernel's own needs filled in. */
    uint32_t block_size, registers;
    uint64_t shared_bytes;
    /* What it takes of the SM, after rounding and the driver's share; 0 for what passes a limit below. */
    uint64_t allocated_registers, allocated_shared_bytes;

    uint32_t architecture, warp_size, max_warps_per_sm;
    /* The most that each option may be, taken alone. */
    uint32_t max_block_size, max_registers;
    uint64_t max_shared_bytes;
    uint64_t reserved[16];
} ist_occupancy;

/* Reads a compute capability written as "9.0", "90", "sm_90", "sm_90a" or "compute_90", and gives 90. A bare
 * "10" to "13" is refused, since "12" may mean 12.0 or 1.2. */
IST_API ist_status ist_architecture_parse(const char *text, uint32_t *out);

/* For a compute capability from 1.0 to 12.1, times ten. It needs no GPU. One that the library does not know
 * is refused with a list of those that it does. A block that cannot launch is no failure. */
IST_API ist_status ist_architecture_occupancy(uint32_t architecture, const ist_occupancy_options *options,
                                              ist_occupancy *out);

/* The same from the limits that a GPU's driver gives, so it also serves for one that is newer than the
 * library. cpu and emu have no SMs, and give IST_UNAVAILABLE. */
IST_API ist_status ist_device_occupancy(ist_device *device, const ist_occupancy_options *options,
                                        ist_occupancy *out);

/* The same for a kernel on its device, with its own registers, static shared memory and limits. */
IST_API ist_status ist_kernel_occupancy(const ist_kernel *kernel, const ist_occupancy_options *options,
                                        ist_occupancy *out);

#endif
