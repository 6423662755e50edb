/* NVIDIA's GPUs: the back end's table, and the few parts of it that hip does not share. */
#include "device/backends/cuda.h"

#include <pthread.h>

static isti_gpu_driver driver = {.backend = &isti_cuda_backend,
                                 .calls = &isti_cuda,
                                 .default_stream = ISTI_CU_STREAM_LEGACY,
                                 .stages_uploads = true,
                                 .open = isti_cuda_driver_open,
                                 .fail = isti_cuda_fail};

static void start(void) {
    isti_gpu_start(&driver);
}

static ist_status cuda_count(uint32_t *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return isti_gpu_count(&driver, count);
}

static uint32_t cuda_count_for_auto(void) {
    uint32_t count = 0;
    return cuda_count(&count) == IST_OK ? count : 0;
}

static ist_status cuda_open(uint32_t ordinal, ist_device **out) {
    return isti_gpu_open(&driver, ordinal, out);
}

bool isti_cuda_is_gone(void) {
    return isti_gpu_is_gone(&driver);
}

/* The query needs no context, and leaves zeros for an address that the driver does not know. */
static bool cuda_locate(const void *pointer, ist_space *out) {
    if (!isti_gpu_started_device(&driver, 0))
        return false;
    cu_context context = NULL;
    unsigned type = 0, is_managed = 0;
    int ordinal = 0;
    cu_enum attributes[] = {ISTI_CU_POINTER_ATTRIBUTE_CONTEXT, ISTI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                            ISTI_CU_POINTER_ATTRIBUTE_IS_MANAGED, ISTI_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&context, &type, &is_managed, &ordinal};
    if (isti_cuda.cuPointerGetAttributes(ISTI_LENGTH(attributes), attributes, values,
                                         isti_gpu_address(pointer)) != ISTI_CUDA_SUCCESS)
        return false;
    if (is_managed)
        out->kind = IST_MEMORY_MANAGED;
    else if (type == ISTI_CU_MEMORYTYPE_DEVICE)
        out->kind = IST_MEMORY_DEVICE;
    else if (type == ISTI_CU_MEMORYTYPE_HOST && context)
        out->kind = IST_MEMORY_PINNED;
    else
        return false;
    out->device = isti_gpu_started_device(&driver, ordinal);
    return out->device != NULL;
}

static ist_status refuse_context(const ist_device *device, cu_context context) {
    ist_device *other = NULL;
    for (int ordinal = 0; (other = isti_gpu_started_device(&driver, ordinal)) != NULL; ordinal++)
        if (isti_gpu_device_of(other)->context == context)
            break;
    return ist_fail(IST_INVALID_ARGUMENT, "%s cannot borrow a stream that belongs to %s", device->name,
                    other ? other->name : "a context other than its primary one");
}

/* The driver does not promise that a capture survives a question about the stream's context. */
static ist_status cuda_stream_borrow(ist_stream *stream) {
    uint64_t capture = 0;
    if (!isti_cuda.cuStreamGetCtx || isti_cuda_graphs.find(stream, &capture) != ISTI_CAPTURE_NONE)
        return IST_OK;
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    cu_context context = NULL;
    IST_TRY(isti_gpu_leave(scope, isti_cuda.cuStreamGetCtx(stream->handle, &context), "borrow a stream"));
    return context == scope.device->context ? IST_OK : refuse_context(stream->device, context);
}

static ist_status cuda_load(const isti_load *load) {
    if (!load->code)
        return ist_fail(IST_UNAVAILABLE,
                        "%s: program '%s' was built without GPU kernels; install clang 14 or later, or nvcc, "
                        "and build again with IST_KERNEL_COMPILER=auto",
                        load->device->name, load->program->name);
    return isti_gpu_load(load);
}

const isti_backend isti_cuda_backend = {
    .name = "cuda",
    .is_gpu = true,
    .count = cuda_count,
    .count_for_auto = cuda_count_for_auto,
    .open = cuda_open,
    .describe = isti_cuda_describe,
    .read_properties = isti_cuda_read_properties,
    .multiprocessor = isti_cuda_multiprocessor,
    .is_gone = isti_cuda_is_gone,
    .locate = cuda_locate,
    .stream_create = isti_gpu_stream_create,
    .stream_release = isti_gpu_stream_release,
    .stream_borrow = cuda_stream_borrow,
    .event_record = isti_gpu_event_record,
    .load = cuda_load,
    .launch = isti_gpu_launch,
    .ranges = &isti_cuda_ranges,
    .graphs = &isti_cuda_graphs,
    .pools = &isti_cuda_pools,
    ISTI_GPU_ENTRIES,
};
