/* The devices of the OpenCL back end, and the entries of its table. */
#ifndef ISTI_DEVICE_BACKENDS_OPENCL_H
#define ISTI_DEVICE_BACKENDS_OPENCL_H

#include "device/backend.h"
#include "device/backends/opencl_api.h"
#include "device/block_list.h"

/* How a device gives out pointers, from the most able way to the least. */
typedef enum isti_opencl_model {
    ISTI_OPENCL_USM,
    ISTI_OPENCL_FINE_SVM,
    ISTI_OPENCL_COARSE_SVM /* no memory is both the host's and the kernels' */
} isti_opencl_model;

typedef struct isti_opencl_launched {
    ocl_queue queue; /* it may have been released */
    ocl_event event;
} isti_opencl_launched;

typedef struct isti_opencl_device {
    ist_device base;
    ocl_device id;

    /* These are set before `is_open`, and never change. */
    ocl_context context;
    ocl_queue own_queue; /* for mapping, which then waits for no other work */
    isti_opencl_model model;
    isti_usm_functions usm;
    bool has_managed_memory;
    uint64_t memory_bytes, max_block_bytes;
    _Atomic bool is_open;

    _Atomic uint64_t held_bytes; /* of device and managed memory */
    pthread_mutex_t block_mutex; /* NVIDIA's driver fails an allocation that races with a free */
    pthread_mutex_t event_mutex; /* for the handle of each event */

    pthread_mutex_t mutex; /* for all below, and for each kernel's arguments */
    /* As the driver gave them, before they were aligned. A handle is the buffer that is mapped there, for
     * pinned memory under coarse SVM. */
    isti_block_list listed;
    uint64_t block_changes;
    void *anchor;                   /* a block of SVM that is never freed */
    isti_opencl_launched *launches; /* each queue's latest, unless it is known to have finished */
    size_t launch_count, launch_capacity;
} isti_opencl_device;

static inline isti_opencl_device *isti_opencl_device_of(ist_device *device) {
    return (isti_opencl_device *)device;
}

/* opencl_loader.c */

extern isti_opencl_functions isti_opencl;

/* Fills in isti_opencl. Call it once. The loader is never closed. */
ist_status isti_opencl_open_loader(void);

/* Reports a `result` other than success as "DEVICE: cannot ACTION: reason". */
ist_status isti_opencl_check(const ist_device *device, ocl_result result, const char *action, ...)
    __attribute__((format(printf, 3, 4)));

/* opencl_device.c */

ist_status isti_opencl_count(uint32_t *count);
uint32_t isti_opencl_count_for_auto(void);
ist_status isti_opencl_open(uint32_t ordinal, ist_device **out);
bool isti_opencl_is_gone(void);

/* OpenCL C need not have variadic macros, and of today's drivers only NVIDIA's lacks them. */
bool isti_opencl_is_nvidias(ist_device *device);

/* Null past the last. It starts nothing. */
isti_opencl_device *isti_opencl_listed_device(uint32_t ordinal);

/* opencl_properties.c */

/* An integer of any width, or 0 if the device does not tell. */
uint64_t isti_opencl_number(ocl_device device, uint32_t name);

/* Sets the model and the sizes, or fails with the first feature that the device lacks. */
ist_status isti_opencl_qualify(isti_opencl_device *device);

ist_status isti_opencl_describe(ist_device *base, ist_device_info *info);
ist_status isti_opencl_read_properties(ist_device *base, ist_device_properties *out);

/* opencl_memory.c */

extern const isti_pinning_table isti_opencl_pinning;

bool isti_opencl_locate(const void *pointer, ist_space *out);
ist_status isti_opencl_allocate(ist_space space, isti_pinning pinning, size_t bytes, void **out);
void isti_opencl_free(ist_space space, void *block, size_t bytes);
ist_status isti_opencl_copy(const isti_copy *copy, ist_stream *stream);
ist_status isti_opencl_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination);

/* opencl_stream.c */

ist_status isti_opencl_create_queue(isti_opencl_device *device, ocl_queue *out);

/* Retains a caller's queue, or refuses one that cannot be a stream of the device. */
ist_status isti_opencl_take_queue(isti_opencl_device *device, ocl_queue queue);

/* Flushes a queue that has just taken a command. Until then a driver need not begin it. */
static inline ocl_result isti_opencl_submit(ocl_result of_command, ocl_queue queue) {
    return of_command == ISTI_CL_SUCCESS ? isti_opencl.clFlush(queue) : of_command;
}

/* Zero once the command has finished, more until then, and a negative result if it failed. */
ocl_result isti_opencl_state_of(ocl_event event);

ist_status isti_opencl_stream_create(ist_stream *stream);
ist_status isti_opencl_stream_borrow(ist_stream *stream);
void isti_opencl_stream_release(ist_stream *stream);
ist_status isti_opencl_stream_wait(ist_stream *stream);
ist_status isti_opencl_stream_wait_event(ist_stream *stream, ist_event *event);

ist_status isti_opencl_event_create(ist_event *event);
void isti_opencl_event_release(ist_event *event);
ist_status isti_opencl_event_record(ist_event *event, ist_stream *stream);
ist_status isti_opencl_event_wait(ist_event *event);
ist_status isti_opencl_event_query(ist_event *event, bool *finished);
ist_status isti_opencl_event_elapsed(ist_event *start, ist_event *end, double *seconds);

/* opencl_kernel.c */

ist_status isti_opencl_load(const isti_load *load);
ist_status isti_opencl_launch(const isti_launch *launch, ist_stream *stream);

/* Waits for every kernel that has been launched. The caller holds the device's mutex. */
void isti_opencl_finish_launches(isti_opencl_device *device);

#endif
