/* The table of functions behind each kind of device, and the objects that they work on.
 *
 * The callers in device/ and kernel/ check arguments, resolve null streams and refuse a device that is gone,
 * so a back end does none of that. Functions that return nothing leave ist_last_error() as it was. */
#ifndef ISTI_DEVICE_BACKEND_H
#define ISTI_DEVICE_BACKEND_H

#include <isthmus/program.h>
#include <isthmus/progress.h>
#include <isthmus/properties.h>

#include "base/sha256.h"
#include "base/text.h"
#include "device/capture.h"
#include "device/driver_pool.h"
#include "device/multiprocessor.h"
#include "device/range.h"
#include "device/raw.h"

/* The most items that a block may hold on any device. */
#define ISTI_MAX_BLOCK_SIZE 1024

/* The most along x, y and z on any device. They are those of every NVIDIA GPU since 3.0. */
static const uint32_t isti_most_blocks[3] = {INT32_MAX, 65535, 65535},
                      isti_most_threads[3] = {1024, 1024, 64};

/* A block's shared memory on cpu and emu: 227 KiB, as on an H100. */
#define ISTI_HOST_SHARED_BYTES (227 << 10)

/* The most that a kernel in CUDA C++ may have. */
#define ISTI_MAX_PARAMETERS 64

typedef struct isti_backend isti_backend;

struct ist_event {
    ist_device *device;
    bool timed;
    _Atomic bool recorded;
    _Atomic uint64_t capture; /* that it was last recorded in, or 0 */
    void *handle;
};

typedef struct isti_traffic {
    _Atomic uint64_t copies, bytes;
} isti_traffic;

/* The first member of a back end's own record of a device. */
struct ist_device {
    const isti_backend *backend;
    char name[24];
    ist_stream default_stream;
    isti_timeline default_timeline;
    _Atomic uint64_t held_bytes;
    isti_traffic uploads, downloads, from_peers;
};

typedef struct ist_kernel {
    ist_device *device;
    const ist_program_entry *entry;
    uint32_t max_block_size;
    void *handle;
    const ist_type *arguments; /* the entry's, interned */
    uint32_t static_shared_bytes, max_shared_bytes;
    uint32_t registers, local_bytes; /* of a thread on a GPU */
    uint32_t default_block_size;
} ist_kernel;

/* Sets the kernel's two sizes from those of its static memory and of a block's. A launch's memory follows the
 * static, at a multiple of 16. */
static inline void isti_kernel_share(ist_kernel *kernel, uint32_t static_bytes, uint32_t block_bytes) {
    kernel->static_shared_bytes = static_bytes;
    kernel->max_shared_bytes = (block_bytes - static_bytes) & ~15u;
}

/* The kinds are as the stream's device sees them: what another back end pinned is IST_MEMORY_HOST. */
typedef struct isti_copy {
    const void *source;
    void *destination;
    size_t bytes;
    ist_memory_kind source_kind, destination_kind;
} isti_copy;

/* Counts a copy that was queued, if it crosses the bus. */
void isti_device_note_copy(const isti_copy *copy, ist_stream *stream);

/* An ist_grid that has been checked. */
typedef struct isti_grid {
    uint32_t blocks[3], block_size[3], shared_bytes;
} isti_grid;

typedef struct isti_launch {
    const ist_kernel *kernel;
    const void *arguments; /* a copy, which no kernel can overwrite */
    uint64_t count;        /* of items, or of a grid's blocks */
    uint32_t block_size;
    uint32_t threads;
    isti_grid grid;                  /* for a kernel that takes one */
    const ist_type *type;            /* of the arguments, interned */
    ist_progress_function *progress; /* only for a back end that runs the launch before it returns */
    void *progress_context;
} isti_launch;

/* A program to load for good. The back end sets the handle and the limits of each kernel. */
typedef struct isti_load {
    ist_device *device;
    const ist_program *program;
    ist_kernel *kernels;
    size_t kernel_count;
    const void *code; /* the program's CUDA image, its source as one text, or what the builder made of that */
    isti_text *log;   /* for what a compiler says of that source */
} isti_load;

/* A compiler whose code the library caches. A mistake in the source gives IST_BAD_DATA. */
typedef struct isti_builder_table {
    /* Adds all that decides the code besides the source. If not all is known, nothing is cached. */
    ist_status (*identify)(ist_device *device, isti_sha256 *hash, bool *is_known);
    ist_status (*compile)(ist_device *device, const char *source, isti_text *code, isti_text *log);
} isti_builder_table;

/* Virtual memory, for the device's own kind of memory. See range.h. */
typedef struct isti_range_table {
    size_t (*granule)(ist_device *device, bool huge_pages);
    ist_status (*reserve)(isti_range *range);
    void (*release)(const isti_range *range);
    ist_status (*map)(const isti_range *range, char *start, size_t bytes, size_t piece_bytes);
    void (*unmap)(const isti_range *range, char *start, size_t bytes);
} isti_range_table;

typedef enum isti_capture_state {
    ISTI_CAPTURE_NONE,
    ISTI_CAPTURE_ACTIVE,
    ISTI_CAPTURE_BROKEN, /* it has no number, and lasts until it is ended */
    ISTI_CAPTURE_NEARBY  /* the default stream, while one that it would wait for is capturing */
} isti_capture_state;

/* Captures and graphs. Captured work reaches the back end through the usual functions. With only `find`,
 * every capture counts as broken. */
typedef struct isti_graph_table {
    /* Sets `capture` if it is active. A failure counts as no capture, and surfaces at the next call. */
    isti_capture_state (*find)(ist_stream *stream, uint64_t *capture);
    ist_status (*begin)(ist_stream *stream, uint64_t *capture);
    /* Ends the capture, even if it fails. */
    ist_status (*end)(ist_stream *stream, void **graph);
    /* One thread at a time launches a graph. The launch follows the graph's earlier ones. */
    ist_status (*launch)(void *graph, ist_stream *stream);
    void (*release)(ist_device *device, void *graph);
    /* Optional. isti_capture_on_release, for a capture that the library did not begin. */
    ist_status (*on_release)(ist_stream *stream, isti_release_callback *callback, void *context);
} isti_graph_table;

/* Pinning the user's memory. See pinned.h. The first two are optional together. */
typedef struct isti_pinning_table {
    ist_status (*pin)(ist_device *device, void *start, size_t bytes, bool read_only);
    void (*unpin)(ist_device *device, void *start);
    /* Optional. Turns the host's address of any pinned memory into the device's. IST_UNAVAILABLE
     * means that only copies reach any. */
    ist_status (*translate)(ist_device *device, void **pointer);
} isti_pinning_table;

/* Steering managed memory. See managed.h. The others are called only once `check` has passed. */
typedef struct isti_migration_table {
    ist_status (*check)(ist_device *device);
    ist_status (*prefetch)(const void *start, size_t bytes, ist_side to, ist_stream *stream);
    ist_status (*advise)(ist_device *device, const void *start, size_t bytes, ist_advice advice,
                         ist_side accessed_by);
} isti_migration_table;

/* The driver's stream-ordered pools. See driver_pool.h. Either `locate` or the ledger must know the blocks.
 */
typedef struct isti_driver_pool_table {
    ist_status (*create)(isti_driver_pool *pool, size_t release_threshold);
    void (*release)(isti_driver_pool pool);
    /* The back end keeps the block in the ledger. */
    ist_status (*allocate)(isti_driver_pool pool, size_t bytes, ist_stream *stream, void **out);
    void (*free)(isti_driver_pool pool, void *block, ist_stream *stream_or_null);
    /* Gives back unused memory, but may stop at any total of `least_bytes` or more. */
    ist_status (*trim)(isti_driver_pool pool, size_t least_bytes);
    ist_status (*measure)(isti_driver_pool pool, isti_driver_pool_usage *out);
} isti_driver_pool_table;

struct isti_backend {
    const char *name;
    bool is_gpu;                /* a driver serves it, with memory of its own */
    bool takes_source;          /* it has no use for a program's CUDA image */
    bool has_separate_contexts; /* a device cannot reach another's pinned or managed memory */

    /* Starts the driver, and finds at least one device or fails with the reason. */
    ist_status (*count)(uint32_t *count);
    /* Optional. How many of the first devices `auto` may choose. It starts no driver where there can be none.
     */
    uint32_t (*count_for_auto)(void);
    ist_status (*open)(uint32_t ordinal, ist_device **out);
    ist_status (*describe)(ist_device *device, ist_device_info *zeroed);
    /* Sets only those that the device has. */
    ist_status (*read_properties)(ist_device *device, ist_device_properties *absent);
    /* Optional. Without it the device has no occupancy. */
    isti_multiprocessor (*multiprocessor)(ist_device *device);
    /* Optional. See isti_device_is_gone. */
    bool (*is_gone)(void);

    /* Optional. Recognizes memory that the ledger lacks, such as another library's. It never starts the
     * driver. */
    bool (*locate)(const void *pointer, ist_space *out);
    ist_status (*allocate)(ist_space space, isti_pinning pinning, size_t bytes, void **out);
    void (*free)(ist_space space, void *block, size_t bytes);
    ist_status (*copy)(const isti_copy *copy, ist_stream *stream);
    /* Optional. Queues a copy from the own memory of another of its devices, which is idle, to that of the
     * stream's. */
    ist_status (*copy_from_peer)(const isti_copy *copy, ist_device *source, ist_stream *stream);
    ist_status (*fill)(uint8_t value, size_t bytes, ist_stream *stream, void *destination);

    /* Each `create` sets the object's handle. */
    ist_status (*stream_create)(ist_stream *stream);
    void (*stream_release)(ist_stream *stream);
    /* Optional. Checks the handle that the stream has been given. */
    ist_status (*stream_borrow)(ist_stream *stream);
    /* Optional. Undoes a borrow, though the handle may be dead. */
    void (*stream_return)(ist_stream *stream);
    /* Optional. The driver's name for the calling thread's stream. Without it, each thread gets a new one. */
    void *per_thread_handle;
    ist_status (*stream_wait)(ist_stream *stream);
    ist_status (*stream_wait_event)(ist_stream *stream, ist_event *of_this_back_end);

    ist_status (*event_create)(ist_event *event);
    void (*event_release)(ist_event *event);
    ist_status (*event_record)(ist_event *event, ist_stream *stream);
    ist_status (*event_wait)(ist_event *event);
    ist_status (*event_query)(ist_event *event, bool *finished);
    /* Both events have finished. */
    ist_status (*event_elapsed)(ist_event *start, ist_event *end, double *seconds);

    /* Optional. */
    ist_status (*load)(const isti_load *load);
    /* Optional. Whether the host's preprocessor must expand the source first, as OpenCL C. */
    bool (*lacks_variadic_macros)(ist_device *device);
    ist_status (*launch)(const isti_launch *launch, ist_stream *stream);

    /* Each of these is optional as a whole. */
    const isti_builder_table *builder;
    const isti_range_table *ranges;
    const isti_graph_table *graphs;
    const isti_pinning_table *pinning;
    const isti_migration_table *migration;
    const isti_driver_pool_table *pools;
};

extern const isti_backend isti_cpu_backend, isti_emu_backend, isti_cuda_backend, isti_hip_backend,
    isti_opencl_backend;

/* The id of the CPU's default stream, which exists before any code runs. */
#define ISTI_FIRST_STREAM_ID 1

uint64_t isti_stream_new_id(void);

/* Names a device after its back end, and gives it a default stream. */
void isti_device_set_up(ist_device *device, const isti_backend *backend, uint32_t ordinal,
                        void *default_stream_handle);

/* Fails with the reason if the back end is gone. `subject` begins the message. */
ist_status isti_backend_check(const isti_backend *backend, const char *subject);

static inline ist_status isti_device_check(const ist_device *device) {
    return isti_backend_check(device->backend, device->name);
}

/* 0 for one that has no `count_for_auto`, or is gone. */
uint32_t isti_backend_count_for_auto(const isti_backend *backend);

/* Asks every back end's `locate`. */
bool isti_backends_locate(const void *pointer, ist_space *out);

#endif
