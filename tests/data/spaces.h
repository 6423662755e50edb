/* Shorthand for the containers' tests. Each function ends the test if a call fails. */
#ifndef TESTS_DATA_SPACES_H
#define TESTS_DATA_SPACES_H

#include <isthmus/isthmus.h>

#include "device/fixtures.h"

/* Host, device, pinned and managed memory, in the order of ist_memory_kind. */
#define SPACES 4

/* A pool of its own, so that leaks show and its blocks are soon reused. */
static inline ist_resource *new_pool(ist_device *device, ist_memory_kind kind) {
    static const char *const forms[SPACES] = {"pool(host)", "pool(%s)", "pool(pinned(%s))",
                                              "pool(managed(%s))"};
    char spec[64];
    snprintf(spec, sizeof spec, forms[device == ist_device_cpu() ? IST_MEMORY_HOST : kind],
             ist_device_name(device));
    ist_resource *resource = NULL;
    CHECK_OK(ist_resource_parse(spec, &resource));
    return resource;
}

/* Every block must have been freed. */
static inline void release_pool(ist_resource *resource) {
    ist_resource_stats stats = {0};
    CHECK_OK(ist_resource_trim(resource, 0));
    CHECK_OK(ist_resource_measure(resource, &stats));
    CHECK_EQUAL(stats.live_blocks, 0);
    ist_resource_release(resource);
}

#endif
