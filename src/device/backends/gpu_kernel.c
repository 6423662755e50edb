/* Loading and launching kernels. */
#include "base/checked.h"
#include "device/backends/gpu.h"

#include <stdio.h>
#include <string.h>

/* Keeps a thread's index within 32 bits, and the grid within its limit at any block size. */
#define MAX_LAUNCH_ITEMS ((uint64_t)1 << 30)

/* What a block may have on every GPU, and without asking. */
#define PLAIN_SHARED_BYTES (48 << 10)

#define MAX_SYMBOL_BYTES 512
#define JIT_LOG_BYTES 512

/* Asks once for all the shared memory that the card allows. A launch still takes only what it names. */
static cu_result allow_shared_memory(isti_gpu_scope scope, ist_kernel *kernel) {
    int static_bytes = 0, block_bytes = 0;
    cu_result result = scope.calls->cuFuncGetAttribute(
        &static_bytes, ISTI_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->handle);
    if (result == ISTI_CUDA_SUCCESS)
        result = scope.calls->cuDeviceGetAttribute(
            &block_bytes, ISTI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, scope.device->handle);
    isti_kernel_share(kernel, (uint32_t)static_bytes,
                      (uint32_t)isti_max((uint32_t)block_bytes, PLAIN_SHARED_BYTES));
    if (result != ISTI_CUDA_SUCCESS || block_bytes <= PLAIN_SHARED_BYTES || !scope.calls->cuFuncSetAttribute)
        return result;
    return scope.calls->cuFuncSetAttribute(
        kernel->handle, ISTI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)kernel->max_shared_bytes);
}

static cu_result read_needs(isti_gpu_scope scope, ist_kernel *kernel) {
    static const cu_enum attributes[] = {ISTI_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                         ISTI_CU_FUNC_ATTRIBUTE_NUM_REGS,
                                         ISTI_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES};
    uint32_t *fields[] = {&kernel->max_block_size, &kernel->registers, &kernel->local_bytes};
    cu_result result = ISTI_CUDA_SUCCESS;
    for (size_t i = 0; result == ISTI_CUDA_SUCCESS && i < ISTI_LENGTH(attributes); i++) {
        int value = 0;
        result = scope.calls->cuFuncGetAttribute(&value, attributes[i], kernel->handle);
        *fields[i] = (uint32_t)value;
    }
    return result;
}

static cu_result find_kernel(isti_gpu_scope scope, cu_module module, ist_kernel *kernel) {
    char symbol[MAX_SYMBOL_BYTES];
    snprintf(symbol, sizeof symbol, "ist_entry_%s", kernel->entry->name);
    cu_function function = NULL;
    cu_result result = scope.calls->cuModuleGetFunction(
        &function, module, kernel->entry->cuda_symbol ? kernel->entry->cuda_symbol : symbol);
    kernel->handle = function;
    if (result == ISTI_CUDA_SUCCESS)
        result = read_needs(scope, kernel);
    return result == ISTI_CUDA_SUCCESS && kernel->entry->takes_grid ? allow_shared_memory(scope, kernel)
                                                                    : result;
}

ist_status isti_gpu_load(const isti_load *load) {
    const ist_program *program = load->program;
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(load->device, &scope));
    char log[JIT_LOG_BYTES] = "";
    cu_enum options[] = {ISTI_CU_JIT_ERROR_LOG_BUFFER, ISTI_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1)};
    cu_module module = NULL;
    cu_result result =
        scope.calls->cuModuleLoadDataEx(&module, load->code, ISTI_LENGTH(options), options, values);
    if (result != ISTI_CUDA_SUCCESS)
        return isti_gpu_leave(scope, result, "load program '%s'%s%.*s", program->name, log[0] ? ": " : "",
                              (int)strcspn(log, "\n"), log);
    for (size_t i = 0; i < load->kernel_count; i++) {
        result = find_kernel(scope, module, &load->kernels[i]);
        if (result != ISTI_CUDA_SUCCESS) {
            scope.calls->cuModuleUnload(module);
            return isti_gpu_leave(
                scope, result, "load kernel '%s' of program '%s'%s", load->kernels[i].entry->name,
                program->name,
                result == ISTI_CUDA_ERROR_NOT_FOUND && !load->log ? ", whose PTX may be stale" : "");
        }
    }
    isti_gpu_leave_quietly(scope, result);
    return IST_OK;
}

static cu_result launch_grid(isti_gpu_scope scope, const isti_launch *launch, ist_stream *stream) {
    const isti_grid *grid = &launch->grid;
    void *parameters[ISTI_MAX_PARAMETERS];
    parameters[0] = (void *)launch->arguments;
    parameters[1] = (void *)&grid->shared_bytes;
    /* A kernel in CUDA C++ takes each field as a parameter. */
    for (uint32_t k = 0; launch->kernel->entry->parameters && k < launch->type->field_count; k++)
        parameters[k] = (char *)launch->arguments + launch->type->fields[k].offset;
    return scope.calls->cuLaunchKernel(
        launch->kernel->handle, grid->blocks[0], grid->blocks[1], grid->blocks[2], grid->block_size[0],
        grid->block_size[1], grid->block_size[2], grid->shared_bytes, stream->handle, parameters, NULL);
}

static cu_result launch_items(isti_gpu_scope scope, const isti_launch *launch, ist_stream *stream) {
    cu_result result = ISTI_CUDA_SUCCESS;
    for (uint64_t first = 0; result == ISTI_CUDA_SUCCESS && first < launch->count;) {
        uint32_t items = (uint32_t)isti_min(launch->count - first, MAX_LAUNCH_ITEMS);
        unsigned blocks = (unsigned)isti_divide_up(items, launch->block_size);
        void *parameters[] = {(void *)launch->arguments, &first, &items};
        result = scope.calls->cuLaunchKernel(launch->kernel->handle, blocks, 1, 1, launch->block_size, 1, 1,
                                             0, stream->handle, parameters, NULL);
        first += items;
    }
    return result;
}

ist_status isti_gpu_launch(const isti_launch *launch, ist_stream *stream) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter_to_queue(stream->device, &scope));
    cu_result result = launch->kernel->entry->takes_grid ? launch_grid(scope, launch, stream)
                                                         : launch_items(scope, launch, stream);
    return isti_gpu_leave(scope, result, "launch kernel '%s'", launch->kernel->entry->name);
}
