#ifndef TESTS_MEMORY_CACHES_FIGURES_H
#define TESTS_MEMORY_CACHES_FIGURES_H

#include "memory/rig.h"

static inline ist_resource_stats figures_of(ist_resource *resource) {
    ist_resource_stats stats;
    CHECK_OK(ist_resource_measure(resource, &stats));
    return stats;
}

#endif
