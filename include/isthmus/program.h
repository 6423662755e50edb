/* The layout of a program. The code that ist_add_kernels() generates fills it in; no other code needs to. */
#ifndef ISTHMUS_PROGRAM_H
#define ISTHMUS_PROGRAM_H

#include <isthmus/descriptor.h>

struct ist_block;
struct ist_header;
struct ist_module;

typedef struct ist_program_entry {
    const struct ist_program_entry *next;
    const char *name;
    const ist_type *arguments;
    size_t argument_bytes; /* as received */
    /* Runs items `begin` to `end` - 1 on the calling thread. `arguments` need not be aligned. */
    void (*run)(const void *arguments, uint64_t begin, uint64_t end);
    /* Only a kernel in CUDA C++ has these, and of the above only a name. Its parameters end with a null. A
     * pointer's `item` is null for void, and every other descriptor is interned. */
    const char *cuda_symbol;
    const ist_type *const *parameters;
    /* A cooperative kernel has these in place of `run`. The function runs one block on the calling thread. */
    void (*run_block)(const void *arguments, const struct ist_block *block, void *static_shared);
    uint32_t static_shared_bytes;
    bool takes_grid; /* it is cooperative, or in CUDA C++ */
    uint64_t reserved[4];
} ist_program_entry;

typedef struct ist_program {
    const char *name;
    const ist_program_entry *entries; /* one for each kernel */
    /* PTX that ends in a zero byte, or a fat binary; null if the build had no compiler for either. Each
     * kernel is ist_entry_NAME(arguments, uint64_t first_item, uint32_t item_count), or if it is
     * cooperative ist_entry_NAME(arguments, uint32_t shared_bytes). */
    const void *cuda_image;
    /* Points to a null pointer, where the library lists the program's modules. Keeping the list here means
     * that it cannot outlive a plug-in and be taken for that of another program at the same address. */
    struct ist_module **modules;
    /* For the devices that compile kernels when they load them, or null. The first text includes the others,
     * and the last has a null name. A first text alone includes nothing, not even the prelude. */
    const struct ist_header *sources;
    uint64_t reserved[11];
} ist_program;

#endif
