/* Devices, and the spaces of memory that belong to them. */
#ifndef ISTHMUS_DEVICE_H
#define ISTHMUS_DEVICE_H

#include <isthmus/status.h>

/* The largest struct that a kernel may receive, on any device. */
#define IST_ARGUMENTS_MAX_BYTES 1024

/* A device lives until the process ends and has one handle, so handles compare with == and are never
 * released. Every call on a device, a stream or an event is thread-safe. */
typedef struct ist_device ist_device;

/* Finds "cpu", "emu[:N]", "cuda[:N]", "hip[:N]", "opencl[:N]" or "auto"; null means "auto". That is the
 * device that ISTHMUS_DEVICE names, else the first GPU that opens, else the CPU. The first call for a GPU
 * starts its driver, which takes about a quarter of a second. An absent device gives IST_UNAVAILABLE with the
 * reason. */
IST_API ist_status ist_device_get(const char *name, ist_device **out);

/* The same for one of several processes on a machine. "auto", and a back end's name with no number, mean its
 * device number `local_rank`, modulo as many as the process sees. No other device is opened. */
IST_API ist_status ist_device_get_for_rank(const char *name, uint32_t local_rank, ist_device **out);

#define IST_DEVICE_LIST_MAX_COUNT 64

/* Devices that share a job. None may be in it twice. */
typedef struct ist_device_list {
    uint32_t count;
    ist_device *devices[IST_DEVICE_LIST_MAX_COUNT];
} ist_device_list;

/* Finds devices by names between commas, as in "cuda:0,cuda:1". The name "all" stands for every GPU that
 * opens. A list that would then be empty has the CPU. */
IST_API ist_status ist_device_list_get(const char *names, ist_device_list *out);

/* Refuses a list that is empty or too long, or that has a null device or one twice. */
IST_API ist_status ist_device_list_check(const ist_device_list *list);

/* The CPU, which is always there. */
IST_API ist_device *ist_device_cpu(void);

/* The full name, such as "cpu" or "cuda:0". */
IST_API const char *ist_device_name(const ist_device *device);

typedef struct ist_device_info {
    char model[128];
    uint64_t memory_bytes;
    uint64_t free_bytes;    /* at the time of the call */
    uint32_t compute_units; /* multiprocessors, or the threads that the CPU uses by default */
    uint32_t architecture;  /* CUDA's compute capability times ten, as in 90; otherwise 0 */
    uint64_t reserved[32];
} ist_device_info;

IST_API ist_status ist_device_describe(ist_device *device, ist_device_info *out);

/* Receives a device, or a null device and the reason why `name` has none. The strings last for the call. */
typedef void ist_device_visitor(void *context, const char *name, ist_device *device, const char *reason);

/* Visits the CPU, emu:0, every GPU, and each back end or GPU that cannot be used. It starts the drivers. */
IST_API void ist_device_enumerate(ist_device_visitor *visit, void *context);

typedef enum ist_memory_kind {
    IST_MEMORY_HOST = 0,   /* ordinary pageable memory; its device is the CPU */
    IST_MEMORY_DEVICE = 1, /* only the device may touch it */
    IST_MEMORY_PINNED = 2, /* host memory that the device copies at the speed of the bus, asynchronously */
    IST_MEMORY_MANAGED = 3 /* migrates to whichever side touches it */
} ist_memory_kind;

/* All of the CPU's memory is IST_MEMORY_HOST, whichever kind was asked for. */
typedef struct ist_space {
    ist_device *device;
    ist_memory_kind kind;
} ist_space;

/* Where `pointer` lies, whoever allocated it. Only drivers that this process has started through
 * ist_device_get are asked; what none of them claims is host memory. */
IST_API ist_space ist_space_of(const void *pointer);

#endif
