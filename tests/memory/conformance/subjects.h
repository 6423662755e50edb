/* The resources that the conformance suite runs on. A new form needs a line in one of subjects.c's tables. */
#ifndef TESTS_MEMORY_CONFORMANCE_SUBJECTS_H
#define TESTS_MEMORY_CONFORMANCE_SUBJECTS_H

#include "memory/adaptors/probe.h"

enum {
    MAY_REFUSE = 1 << 0,   /* it has a bound, or fails on purpose, so a modest request may get no memory */
    BRANCHES = 1 << 1,     /* its figures may count one upstream twice */
    KEEPS_MEMORY = 1 << 2, /* what a trim leaves it is not the library's choice */
    IS_SLOW_ON_GPU = 1 << 3,
    IS_FOR_CPU = 1 << 4,
    NEEDS_DRIVER_POOL = 1 << 5,
    NEEDS_STEERING = 1 << 6,
    /* These two hold for a composition only if they do for its outermost part. */
    OWNS_BLOCKS = 1 << 7, /* its last release is misuse while a block is live */
    CACHES = 1 << 8,
};

typedef struct subject {
    ist_device *device;
    char spec[8192]; /* @ is the device, and braces enclose each innermost resource */
    unsigned traits;
    bool is_random;
    ist_resource *resource; /* made from the spec */
} subject;

static inline bool is_gpu(const ist_device *device) {
    return device != ist_device_cpu() && !is_emulated(device);
}

/* Defines the names that the specs use, and makes a folder for their files. */
void subjects_set_up(ist_device *chosen);
void subjects_tear_down(void);

/* Gives each innermost resource alone, then each other form over each kind of memory. False past the last.
 * One that the device cannot have gets an empty spec. */
bool subject_at(size_t index, subject *out);

#define RANDOM_DEPTHS (IST_RESOURCE_MAX_DEPTH - 3)

/* The seeds run through the depths, from the limit down to 4. */
void subject_from_seed(uint64_t seed, subject *out);

ist_status subject_build(const subject *s, ist_resource **out);

/* Checks the status of a build. An initial size may be more than a bounded upstream will give. */
bool subject_was_built(const subject *s, ist_status status);

/* Builds it with each innermost resource replaced by a user's of the same space, which obeys the dials. */
ist_status subject_build_on_probes(const subject *s, probe_dials *dials, ist_resource **out);

/* Releases the subject's resource, and checks that nothing is left of its memory. */
void subject_release(subject *s);

/* Checks that the subjects so far have used every form that the device can have. */
void subjects_check_coverage(void);

#endif
