/* What a process holds, apart from the blocks of its resources. */
#ifndef TESTS_STRESS_CENSUS_H
#define TESTS_STRESS_CENSUS_H

#include <stdint.h>

/* In use from malloc, a driver's included. A sanitizer has its own allocator, and this is then 0. */
uint64_t count_heap_bytes(void);

uint64_t count_descriptors(void);
uint64_t count_threads(void);

/* Made through the public API, by the library too, and not yet released. */
uint64_t count_streams(void);
uint64_t count_events(void);

#endif
