/* Short forms of the calls that tests of memory and transfers make all the time. Each checks its result. */
#ifndef TESTS_MEMORY_RIG_H
#define TESTS_MEMORY_RIG_H

#include "device/fixtures.h"

#include <isthmus/isthmus.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline bool is_emulated(const ist_device *device) {
    return strncmp(ist_device_name(device), "emu", 3) == 0;
}

static inline ist_emu_counters counters_of(ist_device *emu) {
    ist_emu_counters counters;
    CHECK_OK(ist_emu_read_counters(emu, &counters));
    return counters;
}

/* Each @ in the spec stands for the device's name. */
static inline ist_resource *resource_from(const char *spec, const ist_device *device) {
    char full[IST_SPEC_MAX_BYTES], *end = full;
    for (; *spec; spec++)
        end = *spec == '@' ? stpcpy(end, ist_device_name(device)) : mempcpy(end, spec, 1);
    *end = '\0';
    ist_resource *resource = NULL;
    CHECK_OK(ist_resource_parse(full, &resource));
    return resource;
}

static inline void *allocate(ist_resource *resource, size_t bytes, ist_stream *stream) {
    void *block = NULL;
    CHECK_OK(ist_allocate(resource, bytes, 0, stream, &block));
    CHECK(block != NULL);
    return block;
}

static inline ist_resource_stats stats_of(ist_resource *resource) {
    ist_resource_stats stats;
    CHECK_OK(ist_resource_measure(resource, &stats));
    return stats;
}

static inline void *zeroed(size_t bytes) {
    void *memory = calloc(1, bytes);
    CHECK(memory != NULL);
    return memory;
}

/* Whether every byte of a block in any space has this value, after the work on `stream`. */
static inline bool holds_only(const void *block, size_t bytes, uint8_t value, ist_stream *stream) {
    uint8_t *copy = zeroed(bytes);
    CHECK_OK(ist_copy(block, bytes, stream, copy));
    bool holds = copy[0] == value && memcmp(copy, copy + 1, bytes - 1) == 0;
    free(copy);
    return holds;
}

/* A misuse handler for tests that commit none. */
static inline void forbid_misuse(void *context, const char *message) {
    (void)context;
    check_failed(__FILE__, __LINE__, message);
}

#endif
