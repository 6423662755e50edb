/* Whole pages of the host's address space, straight from the system. */
#ifndef ISTI_DEVICE_BACKENDS_PAGES_H
#define ISTI_DEVICE_BACKENDS_PAGES_H

#include <isthmus/status.h>

#define ISTI_HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Addresses that fault, to be released with munmap. `bytes` and `alignment` are multiples of the page size.
 * The message of a failure here is a bare reason, for the caller to add to. */
ist_status isti_pages_reserve(size_t bytes, size_t alignment, char **out);

/* Makes reserved pages readable and writable. Huge pages are a wish that the system may ignore. */
ist_status isti_pages_open(char *start, size_t bytes, bool huge_pages);

/* Gives the memory back to the system, and keeps the addresses reserved. */
void isti_pages_discard(char *start, size_t bytes);

#endif
