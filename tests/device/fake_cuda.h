/* The controls of the fake driver, which exports them as `fake_cuda`. */
#ifndef TESTS_DEVICE_FAKE_CUDA_H
#define TESTS_DEVICE_FAKE_CUDA_H

#include "device/backends/cuda_api.h"

#include <stdbool.h>
#include <stdint.h>

#define FAKE_MAX_DEVICES 2
#define FAKE_MEMORY_BYTES ((size_t)64 << 20)
#define FAKE_MAX_BLOCK_SIZE 256
#define FAKE_LOCAL_BYTES 24
#define FAKE_ATTRIBUTES 128
#define FAKE_STATIC_SHARED_BYTES 1000 /* of the kernel "tiles", which takes a grid and does nothing */

typedef struct fake_cuda_controls {
    int device_count, driver_version;
    int architecture; /* as in 90, if not 0 */
    cu_result init_result, load_result, find_result, access_result, retain_result,
        context_results[FAKE_MAX_DEVICES];
    cu_enum lacking_attribute;
    cu_enum first_unknown_attribute; /* if not 0, it and all after it are refused, as by an old driver */
    int attributes[FAKE_ATTRIBUTES]; /* a 0 stands for the attribute's own number */
    int registers, max_block_size;   /* of every kernel */
    size_t device_address_offset;
    bool skips_kernels, captures_are_ruined;
    void (*in_a_wait)(void);        /* if not null, each wait for a stream calls it first */
    bool has_links;                 /* between its GPUs */
    _Atomic uint64_t direct_copies; /* that could use one */
    _Atomic size_t device_bytes;
    _Atomic uint64_t open_allocations, access_grants, capture_queries, mode_exchanges;
    _Atomic uint64_t loads, unloads, managed_allocations;
    _Atomic uint64_t launches, launched_items, launched_end; /* the end is that of the latest launch */
    _Atomic unsigned block_size;                             /* of the latest launch */
    int block_shared_bytes, allowed_shared_bytes; /* the card's most, and what "tiles" has opted in to */
    unsigned grid[7];                             /* the latest blocks, threads and shared bytes of "tiles" */
} fake_cuda_controls;

#endif
