/* What the harnesses of the manual's pages share. Each defines run_page, and frees nothing of its own. */
#ifndef TESTS_DOCS_HARNESS_H
#define TESTS_DOCS_HARNESS_H

#include <isthmus/prelude.h>

#ifndef KERNELS
#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include "check.h"

#include <math.h>

IST_DECLARE_PROGRAM(PAGE_PROGRAM);

/* The GPU under test, a stream of its own, and its default resource. */
static ist_device *device;
static ist_stream *stream;
static ist_resource *resource;

static ist_status run_page(void);

static inline ist_resource *parsed(const char *spec) {
    ist_resource *made = NULL;
    CHECK_OK(ist_resource_parse(spec, &made));
    return made;
}

static inline void *allocated(ist_resource *from, size_t bytes) {
    void *block = NULL;
    CHECK_OK(ist_allocate(from, bytes, 0, stream, &block));
    return block;
}

static inline void *uploaded(const void *data, size_t bytes) {
    void *block = allocated(resource, bytes);
    CHECK_OK(ist_copy(data, bytes, stream, block));
    CHECK_OK(ist_stream_wait(stream));
    return block;
}

static inline uint64_t live_bytes(ist_resource *of) {
    ist_resource_stats stats;
    CHECK_OK(ist_resource_measure(of, &stats));
    return stats.live_bytes;
}

static inline double sum_of(ist_part part) {
    double sum = 0;
    CHECK_OK(ist_part_sum(part, stream, &sum));
    return sum;
}

/* samples.py has the shapes of the files. */
static inline ist_mesh *sample_mesh(const char *path) {
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_load(path, NULL, &mesh));
    return mesh;
}

static inline ist_kernel *page_kernel(const char *name) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(device, PAGE_PROGRAM(), name, &kernel));
    return kernel;
}

/* For a message that the page shows as output. */
static inline void print_failure(ist_status status) {
    CHECK(status != IST_OK);
    puts(ist_last_error());
}

int main(void) {
    CHECK_OK(ist_device_get("auto", &device));
    CHECK_OK(ist_stream_create(device, &stream));
    ist_space space = {device, IST_MEMORY_DEVICE};
    CHECK_OK(ist_resource_default(space, &resource));
    CHECK_OK(run_page());
    CHECK_OK(ist_stream_wait(stream));
    return 0;
}
#endif

#endif
