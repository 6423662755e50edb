/* What the fake driver's files share. */
#ifndef TESTS_DEVICE_FAKE_CUDA_STATE_H
#define TESTS_DEVICE_FAKE_CUDA_STATE_H

#include "cuda_reports.h"
#include "fake_cuda.h"

#include <isthmus/device.h>
#include <isthmus/program.h>

#include <stdlib.h>
#include <string.h>

/* gcc 12's leak checker can crash on thread-local storage that is allocated after dlopen. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define DECLARE(symbol, parameters) cu_result symbol parameters;
ISTI_CUDA_ALL_FUNCTIONS(DECLARE)
REPORT_FUNCTIONS(DECLARE)

struct CUctx_st {
    int device;
    _Atomic cu_result sticky;
    bool reaches_peer;
};

typedef struct fake_block {
    char *start;
    size_t bytes;
    cu_context context;
    ist_memory_kind kind;
    unsigned flags;
    cu_pool pool;
    int range_attributes[ISTI_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION + 1];
    bool is_piece, has_peer; /* it is mapped in a range, and the other GPU has access to it */
} fake_block;

struct CUstream_st {
    cu_context context;
    bool is_blocking;
    cu_graph capture;
    struct CUstream_st *next_in_capture;
    bool has_loose_work;
};

struct CUevent_st {
    cu_context context;
    _Atomic(cu_stream) captured_on; /* by the latest recording */
};

/* A kernel, a copy, or with neither a fill. */
typedef struct fake_work {
    const ist_program_entry *kernel;
    char arguments[32];
    uint64_t first;
    size_t count;
    const void *source;
    void *destination;
    unsigned char value;
} fake_work;

extern fake_cuda_controls fake_cuda;
extern const ist_program_entry fake_tiles, fake_stranger;
extern PER_THREAD bool fake_is_drivers_thread;
extern _Atomic int fake_blocking_captures;

_Noreturn void fake_object_to(const char *mistake);

static inline void fake_insist(bool condition, const char *mistake) {
    if (!condition)
        fake_object_to(mistake);
}

cu_context fake_current(void);

/* The current context's sticky error. */
cu_result fake_state(void);

/* The same, for a call that a capture forbids unless the thread's mode is relaxed. */
cu_result fake_state_if_relaxed(void);

/* The block that holds an address, or all zeros. */
fake_block fake_find(cu_address address);
void fake_add(fake_block block);
fake_block fake_remove(const void *start);

/* The stream behind a handle of the current context, which the call is about to use. */
cu_stream fake_stream(cu_stream handle);

void fake_run(const fake_work *work);
void fake_capture(cu_stream stream, const fake_work *work);
void fake_join(cu_stream stream, cu_stream joined);

#endif
