/* Building and launching kernels. Their pointers travel as words of a struct, where no driver sees them, so a
 * kernel is told that it may touch any block. */
#include "base/checked.h"
#include "base/process.h"
#include "device/backends/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps an item's index within 32 bits. */
#define MAX_LAUNCH_ITEMS ((uint64_t)1 << 30)

/* That of the vectors in which a launch's shared memory is declared. */
#define SHARED_ALIGNMENT 16

#define MAX_SYMBOL_BYTES 512

/* Some drivers would print their warnings. */
#define BUILD_OPTIONS "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt -w"

typedef struct built_kernel {
    ocl_kernel handle;
    uint64_t block_changes; /* the device's, when the kernel was last given the list of blocks */
} built_kernel;

void isti_opencl_finish_launches(isti_opencl_device *device) {
    while (device->launch_count) {
        ocl_event event = device->launches[--device->launch_count].event;
        isti_opencl.clWaitForEvents(1, &event);
        isti_opencl.clReleaseEvent(event);
    }
}

static bool is_cpu(const isti_opencl_device *device) {
    return isti_opencl_number(device->id, ISTI_CL_DEVICE_TYPE) & ISTI_CL_DEVICE_TYPE_CPU;
}

static isti_fork_guard exit_owner;

static void finish_every_device(void) {
    isti_opencl_device *device = NULL;
    for (uint32_t i = 0;
         !isti_fork_guard_is_inherited(&exit_owner) && (device = isti_opencl_listed_device(i)) != NULL; i++) {
        pthread_mutex_lock(&device->mutex);
        if (is_cpu(device))
            isti_opencl_finish_launches(device);
        pthread_mutex_unlock(&device->mutex);
    }
}

/* A driver for the CPU compiles and runs kernels on threads of this process, which would fault once the exit
 * had taken its compiler apart. Any build may have added handlers that do so, and the latest runs first. */
static void finish_at_exit(void) {
    isti_fork_guard_claim(&exit_owner);
    atexit(finish_every_device);
}

static void read_log(const isti_opencl_device *device, ocl_program program, isti_text *log) {
    size_t bytes = 0;
    isti_opencl.clGetProgramBuildInfo(program, device->id, ISTI_CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *room = bytes ? isti_text_extend(log, bytes) : NULL;
    bool is_read = room && isti_opencl.clGetProgramBuildInfo(program, device->id, ISTI_CL_PROGRAM_BUILD_LOG,
                                                             bytes, room, NULL) == ISTI_CL_SUCCESS;
    isti_text_cut(log, is_read ? strnlen(room, bytes) : 0);
}

static ocl_result allow_all_usm(const isti_opencl_device *device, ocl_kernel kernel) {
    static const uint32_t kinds[] = {ISTI_CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                                     ISTI_CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                     ISTI_CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL};
    const uint32_t yes = true;
    ocl_result result = ISTI_CL_SUCCESS;
    for (size_t i = 0; result == ISTI_CL_SUCCESS && i < ISTI_LENGTH(kinds) - !device->has_managed_memory; i++)
        result = isti_opencl.clSetKernelExecInfo(kernel, kinds[i], sizeof yes, &yes);
    return result;
}

static ocl_result read_limits(const isti_opencl_device *device, ocl_kernel handle, ist_kernel *kernel) {
    size_t threads = 0;
    uint64_t own_bytes = 0, block_bytes = isti_opencl_number(device->id, ISTI_CL_DEVICE_LOCAL_MEM_SIZE);
    ocl_result result = isti_opencl.clGetKernelWorkGroupInfo(
        handle, device->id, ISTI_CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads, NULL);
    kernel->max_block_size = (uint32_t)isti_min(threads, ISTI_MAX_BLOCK_SIZE);
    if (result != ISTI_CL_SUCCESS || !kernel->entry->takes_grid)
        return result;
    /* A driver may take some for itself, and counts that as the kernel's. */
    result = isti_opencl.clGetKernelWorkGroupInfo(handle, device->id, ISTI_CL_KERNEL_LOCAL_MEM_SIZE,
                                                  sizeof own_bytes, &own_bytes, NULL);
    own_bytes = isti_align_up(isti_max(own_bytes, kernel->static_shared_bytes), SHARED_ALIGNMENT);
    uint64_t room = (block_bytes - isti_min(own_bytes, block_bytes)) / SHARED_ALIGNMENT * SHARED_ALIGNMENT;
    kernel->max_shared_bytes = (uint32_t)isti_min(kernel->max_shared_bytes, room);
    return result;
}

static ist_status find_kernel(isti_opencl_device *device, ocl_program program, built_kernel *built,
                              ist_kernel *kernel) {
    char symbol[MAX_SYMBOL_BYTES];
    snprintf(symbol, sizeof symbol, "ist_entry_%s", kernel->entry->name);
    ocl_result result = ISTI_CL_SUCCESS;
    built->handle = isti_opencl.clCreateKernel(program, symbol, &result);
    /* PoCL makes the name of each built-in function a macro, which also renames a kernel such as `step`. */
    if (result == ISTI_CL_INVALID_KERNEL_NAME) {
        snprintf(symbol, sizeof symbol, "ist_entry__cl_%s", kernel->entry->name);
        built->handle = isti_opencl.clCreateKernel(program, symbol, &result);
    }
    kernel->handle = built;
    if (result == ISTI_CL_SUCCESS)
        result = read_limits(device, built->handle, kernel);
    if (result == ISTI_CL_SUCCESS && device->model == ISTI_OPENCL_USM)
        result = allow_all_usm(device, built->handle);
    return isti_opencl_check(&device->base, result, "load kernel '%s'", kernel->entry->name);
}

static ist_status find_kernels(const isti_load *load, ocl_program program) {
    if (load->kernel_count == 0)
        return IST_OK;
    built_kernel *built = isti_new(load->kernel_count, sizeof *built, "a module's kernels");
    if (!built)
        return IST_OUT_OF_MEMORY;
    ist_status status = IST_OK;
    for (size_t i = 0; status == IST_OK && i < load->kernel_count; i++)
        status = find_kernel(isti_opencl_device_of(load->device), program, &built[i], &load->kernels[i]);
    if (status == IST_OK)
        return IST_OK;
    for (size_t i = 0; i < load->kernel_count && built[i].handle; i++)
        isti_opencl.clReleaseKernel(built[i].handle);
    free(built);
    return status;
}

/* The kernels keep the program alive. */
ist_status isti_opencl_load(const isti_load *load) {
    const isti_opencl_device *device = isti_opencl_device_of(load->device);
    const char *source = load->code;
    ocl_result result = ISTI_CL_SUCCESS;
    ocl_program program = isti_opencl.clCreateProgramWithSource(device->context, 1, &source, NULL, &result);
    IST_TRY(isti_opencl_check(load->device, result, "take the source"));
    result = isti_opencl.clBuildProgram(program, 1, &device->id, BUILD_OPTIONS, NULL, NULL);
    if (result != ISTI_CL_SUCCESS)
        read_log(device, program, load->log);
    ist_status status = isti_opencl_check(load->device, result, "compile");
    if (status == IST_OK)
        status = find_kernels(load, program);
    isti_opencl.clReleaseProgram(program);
    if (is_cpu(device))
        finish_at_exit();
    return status;
}

static ocl_result name_all_svm(isti_opencl_device *device, built_kernel *kernel) {
    if (device->model == ISTI_OPENCL_USM || kernel->block_changes == device->block_changes)
        return ISTI_CL_SUCCESS;
    if (!device->anchor)
        device->anchor =
            isti_opencl.clSVMAlloc(device->context, ISTI_CL_MEM_READ_WRITE, ISTI_RAW_ALIGNMENT, 0);
    void **bases = device->anchor ? malloc((device->listed.count + 1) * sizeof *bases) : NULL;
    if (!bases)
        return ISTI_CL_OUT_OF_HOST_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < device->listed.count; i++)
        if (!device->listed.blocks[i].handle)
            bases[count++] = device->listed.blocks[i].start;
    /* A list may not be empty, and the one before names blocks that are gone. */
    bases[count++] = device->anchor;
    ocl_result result = isti_opencl.clSetKernelExecInfo(kernel->handle, ISTI_CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                        count * sizeof *bases, bases);
    free(bases);
    if (result == ISTI_CL_SUCCESS)
        kernel->block_changes = device->block_changes;
    return result;
}

/* Forgets the launches that have finished, and gives the place for the queue's latest; null without memory.
 */
static isti_opencl_launched *find_place(isti_opencl_device *device, ocl_queue queue) {
    for (size_t i = 0; i < device->launch_count; i++)
        if (device->launches[i].queue == queue)
            return &device->launches[i];
    for (size_t i = device->launch_count; i-- > 0;)
        if (isti_opencl_state_of(device->launches[i].event) <= ISTI_CL_COMPLETE) {
            isti_opencl.clReleaseEvent(device->launches[i].event);
            device->launches[i] = device->launches[--device->launch_count];
        }
    isti_opencl_launched *launches = isti_grow(device->launches, device->launch_count + 1, sizeof *launches,
                                               "a list of launches", &device->launch_capacity);
    if (!launches)
        return NULL;
    device->launches = launches;
    return &launches[device->launch_count];
}

/* `values` and `bytes` are those of the two parameters that follow the arguments. */
typedef struct command {
    const void *values[2];
    size_t bytes[2];
    uint32_t axes;
    size_t items[3], group[3];
} command;

static ocl_result enqueue(isti_opencl_device *device, ocl_kernel kernel, const command *c, ocl_queue queue) {
    isti_opencl_launched *place = find_place(device, queue);
    ocl_result result = place ? ISTI_CL_SUCCESS : ISTI_CL_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; result == ISTI_CL_SUCCESS && i < ISTI_LENGTH(c->values); i++)
        result = isti_opencl.clSetKernelArg(kernel, 1 + i, c->bytes[i], c->values[i]);
    ocl_event event = NULL;
    if (result == ISTI_CL_SUCCESS)
        result = isti_opencl.clEnqueueNDRangeKernel(queue, kernel, c->axes, NULL, c->items, c->group, 0, NULL,
                                                    &event);
    if (result != ISTI_CL_SUCCESS)
        return result;
    if (place == device->launches + device->launch_count)
        device->launch_count++;
    else
        isti_opencl.clReleaseEvent(place->event);
    *place = (isti_opencl_launched){queue, event};
    return isti_opencl.clFlush(queue);
}

/* OpenCL refuses shared memory of no size. */
static ocl_result launch_grid(isti_opencl_device *device, ocl_kernel kernel, const isti_grid *grid,
                              ocl_queue queue) {
    size_t shared_bytes = isti_align_up(isti_max(grid->shared_bytes, 1), SHARED_ALIGNMENT);
    command c = {{&grid->shared_bytes, NULL}, {sizeof grid->shared_bytes, shared_bytes}, 3};
    for (size_t axis = 0; axis < 3; axis++) {
        c.group[axis] = grid->block_size[axis];
        c.items[axis] = c.group[axis] * grid->blocks[axis];
    }
    return enqueue(device, kernel, &c, queue);
}

static ocl_result launch_items(isti_opencl_device *device, ocl_kernel kernel, const isti_launch *launch,
                               ocl_queue queue) {
    ocl_result result = ISTI_CL_SUCCESS;
    for (uint64_t first = 0; result == ISTI_CL_SUCCESS && first < launch->count;) {
        uint32_t items = (uint32_t)isti_min(launch->count - first, MAX_LAUNCH_ITEMS);
        size_t threads = isti_divide_up(items, launch->block_size) * launch->block_size;
        command c = {{&first, &items}, {sizeof first, sizeof items}, 1, {threads}, {launch->block_size}};
        result = enqueue(device, kernel, &c, queue);
        first += items;
    }
    return result;
}

ist_status isti_opencl_launch(const isti_launch *launch, ist_stream *stream) {
    isti_opencl_device *device = isti_opencl_device_of(stream->device);
    const ist_program_entry *entry = launch->kernel->entry;
    built_kernel *kernel = launch->kernel->handle;
    uint64_t words[IST_ARGUMENTS_MAX_BYTES / sizeof(uint64_t)] = {0};
    memcpy(words, launch->arguments, entry->argument_bytes);
    pthread_mutex_lock(&device->mutex);
    ocl_result result = name_all_svm(device, kernel);
    if (result == ISTI_CL_SUCCESS)
        result = isti_opencl.clSetKernelArg(kernel->handle, 0,
                                            isti_align_up(entry->argument_bytes, sizeof *words), words);
    if (result == ISTI_CL_SUCCESS)
        result = entry->takes_grid ? launch_grid(device, kernel->handle, &launch->grid, stream->handle)
                                   : launch_items(device, kernel->handle, launch, stream->handle);
    pthread_mutex_unlock(&device->mutex);
    return isti_opencl_check(stream->device, result, "launch kernel '%s'", entry->name);
}
