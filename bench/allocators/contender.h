/* An allocator under test. Every one is reached through the same indirect calls, and any failure ends the
 * program. */
#ifndef BENCH_ALLOCATORS_CONTENDER_H
#define BENCH_ALLOCATORS_CONTENDER_H

#include <isthmus/device.h>

enum {
    MAX_STREAMS = 8
};

typedef struct setup {
    const char *spec;
    ist_device *device;
} setup;

/* Streams are numbered. One contender is open at a time. */
typedef struct contender {
    const char *name;
    void (*open)(const setup *with, int streams); /* with nothing cached, and a peak of zero */
    void (*close)(void);                          /* returns all memory to the driver */
    void *(*allocate)(size_t bytes, int stream);
    void (*deallocate)(void *block, size_t bytes, int stream);
    void (*deallocate_elsewhere)(void *block, size_t bytes, int stream); /* not on the allocation's stream */
    void (*order)(int earlier, int later); /* records an event on one stream, for which the other waits */
    uint64_t (*peak_reserved_bytes)(void);
} contender;

extern const contender on_own_streams, on_borrowed_streams, on_promised_streams, driver_pool, torch_cache;

#endif
