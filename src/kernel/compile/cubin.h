/* The initialized variables of a cubin, as host memory. A pointer from one to another is turned into the
 * host's address, and any other pointer into null. So the host can read descriptors that NVRTC compiled. */
#ifndef ISTI_KERNEL_COMPILE_CUBIN_H
#define ISTI_KERNEL_COMPILE_CUBIN_H

#include "base/text.h"

#include <elf.h>

typedef struct isti_cubin {
    const isti_text *file;
    Elf64_Ehdr head;
    Elf64_Shdr symbols, names;
    size_t data_index, data_bytes;
    char *data; /* the caller frees it, also after a failure */
} isti_cubin;

/* Fills in a zeroed struct, which borrows the file. */
ist_status isti_cubin_read(const isti_text *file, isti_cubin *cubin);

/* Finds the next variable of `bytes` whose name begins with `prefix`; null after the last. `cursor` starts at
 * 0. */
void *isti_cubin_next(const isti_cubin *cubin, const char *prefix, size_t bytes, size_t *cursor);

#endif
