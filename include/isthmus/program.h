/* The layout of a program. The code that ist_add_kernels() generates fills it in; no other code needs to. */
#ifndef ISTHMUS_PROGRAM_H
#define ISTHMUS_PROGRAM_H

#include <isthmus/kernel.h>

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
    uint64_t reserved[6];
} ist_program_entry;

struct ist_program {
    const char *name;
    const ist_program_entry *entries; /* one for each kernel */
    /* PTX that ends in a zero byte, or a fat binary; null if the build had no compiler for either. Each
     * kernel is ist_kernel_NAME(arguments, uint64_t first_item, uint32_t item_count). */
    const void *cuda_image;
    /* Points to a null pointer, where the library lists the program's modules. Keeping the list here means
     * that it cannot outlive a plug-in and be taken for that of another program at the same address. */
    ist_module **modules;
    uint64_t reserved[12];
};

#endif
