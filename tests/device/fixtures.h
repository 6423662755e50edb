/* Shorthand for the device and kernel tests. Each function ends the test if a call fails. */
#ifndef TESTS_DEVICE_FIXTURES_H
#define TESTS_DEVICE_FIXTURES_H

#include <isthmus/kernel.h>

#include "check.h"
#include "device/features.h"
#include "device/raw.h"

#include <sys/wait.h>
#include <unistd.h>

static inline ist_device *get_device(const char *name) {
    ist_device *device = NULL;
    CHECK_OK(ist_device_get(name, &device));
    return device;
}

static inline ist_stream *new_stream(ist_device *device) {
    ist_stream *stream = NULL;
    CHECK_OK(ist_stream_create(device, &stream));
    return stream;
}

static inline ist_stream *borrow_stream(ist_device *device, void *handle, bool outlives_wrapper) {
    ist_stream *stream = NULL;
    ist_stream_borrow_options options = {.outlives_wrapper = outlives_wrapper};
    CHECK_OK(ist_stream_borrow(device, handle, &options, &stream));
    return stream;
}

static inline ist_event *new_event(ist_device *device, bool timed) {
    ist_event *event = NULL;
    ist_event_options options = {.is_timed = timed};
    CHECK_OK(ist_event_create(device, &options, &event));
    return event;
}

static inline void *new_block(ist_device *device, ist_memory_kind kind, size_t bytes) {
    void *block = NULL;
    CHECK_OK(isti_raw_allocate((ist_space){device, kind}, bytes, &block));
    return block;
}

static inline void free_block(void *block, size_t bytes) {
    isti_raw_free(ist_space_of(block), block, bytes);
}

static inline ist_kernel *get_kernel(ist_device *device, const ist_program *program, const char *name) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(device, program, name, &kernel));
    return kernel;
}

/* Runs `work` in a forked child, which then ends by `end`, and gives the status from waitpid. */
static inline int status_of_child(void (*work)(void), void (*end)(int)) {
    fflush(stdout);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        work();
        end(0);
    }
    int status = 0;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    return status;
}

/* For a test that needs a process in which no device has been used. It includes the process's exit. */
#define RUN_ALONE(test)                                                                                      \
    do {                                                                                                     \
        printf("%s\n", #test);                                                                               \
        CHECK_EQUAL(status_of_child(test, exit), 0);                                                         \
    } while (0)

#endif
