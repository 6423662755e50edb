/* A resource as a user would write it. It passes calls on, counts them, and fails those that it is told to.
 */
#ifndef TESTS_MEMORY_ADAPTORS_PROBE_H
#define TESTS_MEMORY_ADAPTORS_PROBE_H

#include "memory/rig.h"

#include "base/internal.h"

#include <stdatomic.h>

/* Several probes may share one. */
typedef struct probe_dials {
    _Atomic uint64_t requests, live_blocks, destructions;
    uint64_t first_failure, last_failure; /* by the count of requests; 0 means none */
    ist_status failure;                   /* 0 means a lack of memory */
    bool refuses_frees;
} probe_dials;

typedef struct probe {
    ist_resource *upstream;
    probe_dials *dials;
} probe;

static inline ist_status probe_allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream,
                                        void **out) {
    const probe *p = state;
    CHECK(bytes != 0 && bytes <= (size_t)1 << 56 && alignment >= 64 && stream != NULL);
    uint64_t number = ++p->dials->requests;
    if (p->dials->first_failure <= number && number <= p->dials->last_failure)
        return ist_fail(p->dials->failure ? p->dials->failure : IST_OUT_OF_MEMORY,
                        "%zu bytes: the probe says no", bytes);
    IST_TRY(ist_allocate(p->upstream, bytes, alignment, stream, out));
    p->dials->live_blocks++;
    return IST_OK;
}

static inline ist_status probe_deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    const probe *p = state;
    if (p->dials->refuses_frees)
        return ist_fail(IST_INVALID_ARGUMENT, "the probe takes nothing back");
    IST_TRY(ist_deallocate_upstream(p->upstream, block, bytes, stream));
    p->dials->live_blocks--;
    return IST_OK;
}

static inline ist_status probe_block_size(void *state, const void *block, size_t *bytes) {
    return ist_resource_block_bytes(((const probe *)state)->upstream, block, bytes);
}

static inline void probe_destroy(void *state) {
    ((probe *)state)->dials->destructions++;
    free(state);
}

/* A factory, whose context is the dials. */
static inline ist_status probe_create(void *dials, ist_resource *const *upstreams, size_t count,
                                      ist_resource **out) {
    static const ist_resource_table table = {"probe", probe_allocate, probe_deallocate, probe_block_size,
                                             .destroy = probe_destroy};
    if (count != 1)
        return ist_fail(IST_INVALID_ARGUMENT, "a probe has one upstream, not %zu", count);
    probe *p = zeroed(sizeof *p);
    *p = (probe){upstreams[0], dials};
    ist_status status = ist_resource_create(&table, p, (ist_space){0}, upstreams, 1, out);
    if (status != IST_OK)
        free(p);
    return status;
}

/* A misuse handler that leaves the message to ist_last_error(). */
static inline void count_misuse(void *count, const char *message) {
    (void)message;
    ++*(int *)count;
}

#define CHECK_MISUSE(call, words)                                                                            \
    do {                                                                                                     \
        int complaints = 0;                                                                                  \
        ist_misuse_set_handler(count_misuse, &complaints);                                                   \
        call;                                                                                                \
        ist_misuse_set_handler(forbid_misuse, NULL);                                                         \
        CHECK_EQUAL(complaints, 1);                                                                          \
        check_status(__FILE__, __LINE__, #call, IST_OK, IST_OK, words);                                      \
    } while (0)

#endif
