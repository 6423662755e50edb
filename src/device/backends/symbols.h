/* Taking the functions of a library that was opened at run time. */
#ifndef ISTI_DEVICE_BACKENDS_SYMBOLS_H
#define ISTI_DEVICE_BACKENDS_SYMBOLS_H

#include <dlfcn.h>
#include <string.h>

typedef struct isti_symbol {
    const char *name;
    void *member; /* the pointer to set */
} isti_symbol;

/* Gives the first name that the library lacks, or null. */
static inline const char *isti_find_symbols(void *library, const isti_symbol *symbols, size_t count) {
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        memcpy(symbols[i].member, &address, sizeof address);
        if (!address && !missing)
            missing = symbols[i].name;
    }
    return missing;
}

#endif
