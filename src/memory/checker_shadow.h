/* The checkers that keep a shadow of the host's addresses: AddressSanitizer and Valgrind's Memcheck. */
#ifndef ISTI_MEMORY_CHECKER_SHADOW_H
#define ISTI_MEMORY_CHECKER_SHADOW_H

#include <stdbool.h>
#include <stddef.h>

bool isti_shadow_is_present(void);

void isti_shadow_forbid(void *start, size_t bytes);
void isti_shadow_allow(void *start, size_t bytes);

/* Also has Memcheck report a use of any byte that was not written afterwards. */
void isti_shadow_allow_unwritten(void *start, size_t bytes);

#endif
