#include <isthmus/profiler.h>

#include "base/failure.h"
#include "device/backend.h"
#include "device/raw.h"
#include "kernel/arguments.h"

#include <inttypes.h>

static const ist_launch_options default_options;

/* Checks what the two forms share, and queues the launch unless it is empty. */
static ist_status queue(isti_launch *launch, const ist_type *type, const void *arguments,
                        const ist_launch_options *options, ist_stream *stream) {
    ist_device *device = launch->kernel->device;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_launch_options));
    IST_TRY(isti_stream_resolve(device, stream, &stream));
    IST_TRY(isti_device_check(device));
    isti_arguments opened;
    IST_TRY(isti_arguments_open(launch->kernel, type, arguments, options, stream, &opened));
    if (launch->count == 0) {
        isti_arguments_drop(&opened);
        return IST_OK;
    }
    launch->arguments = opened.received;
    launch->type = opened.type;
    launch->threads = options->threads;
    launch->progress = options->progress;
    launch->progress_context = options->progress_context;
    ist_profiler_push("%s", launch->kernel->entry->name);
    ist_status status = isti_arguments_close(&opened, device->backend->launch(launch, stream), stream);
    ist_profiler_pop();
    return status; /* NOLINT(clang-analyzer-core.StackAddressEscape): the callers are done with `launch` */
}

ist_status ist_launch(ist_kernel *kernel, uint64_t count, const ist_type *type, const void *arguments,
                      const ist_launch_options *options, ist_stream *stream) {
    ISTI_REQUIRE(kernel);
    ISTI_REQUIRE(type);
    ISTI_REQUIRE(arguments);
    if (!options)
        options = &default_options;
    const ist_program_entry *entry = kernel->entry;
    if (entry->takes_grid)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "kernel '%s' is %s and finds its own items, so no count can bound it; use "
                        "ist_launch_grid",
                        entry->name, entry->parameters ? "CUDA C++" : "cooperative");
    if (options->block_size > kernel->max_block_size)
        return ist_fail(IST_INVALID_ARGUMENT, "kernel '%s' allows blocks of at most %u items on %s, not %u",
                        entry->name, kernel->max_block_size, kernel->device->name, options->block_size);
    isti_launch launch = {kernel, .count = count, .block_size = options->block_size};
    if (launch.block_size == 0)
        launch.block_size = kernel->default_block_size;
    return queue(&launch, type, arguments, options, stream);
}

/* A 0 in y or z is more often a size left out than an empty grid, so it is refused and not guessed at. */
static ist_status read_sizes(const ist_kernel *kernel, const char *what, const uint64_t sizes[3],
                             uint32_t least_x, const uint32_t most[3], uint32_t out[3]) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t least = axis == 0 ? least_x : 1;
        if (sizes[axis] < least || sizes[axis] > most[axis])
            return ist_fail(IST_INVALID_ARGUMENT, "kernel '%s' takes %u to %u %s along %c, not %" PRIu64 "%s",
                            kernel->entry->name, least, most[axis], what, "xyz"[axis], sizes[axis],
                            sizes[axis] ? "" : "; give 1 for an axis that is not used");
        out[axis] = (uint32_t)sizes[axis];
    }
    return IST_OK;
}

static ist_status read_grid(const ist_grid *given, isti_launch *launch) {
    const ist_kernel *kernel = launch->kernel;
    isti_grid *grid = &launch->grid;
    IST_TRY(ISTI_CHECK_RESERVED(given, ist_grid));
    IST_TRY(read_sizes(kernel, "blocks", given->blocks, 0, isti_most_blocks, grid->blocks));
    IST_TRY(read_sizes(kernel, "threads", given->block_size, 1, isti_most_threads, grid->block_size));
    launch->count = given->blocks[0] * given->blocks[1] * given->blocks[2];
    launch->block_size = grid->block_size[0] * grid->block_size[1] * grid->block_size[2];
    if (launch->block_size > kernel->max_block_size)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "kernel '%s' allows blocks of at most %u threads on %s, not %u x %u x %u",
                        kernel->entry->name, kernel->max_block_size, kernel->device->name,
                        grid->block_size[0], grid->block_size[1], grid->block_size[2]);
    if (given->shared_bytes > kernel->max_shared_bytes)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "kernel '%s' allows at most %u bytes of shared memory on %s beside its own %u, not "
                        "%" PRIu64,
                        kernel->entry->name, kernel->max_shared_bytes, kernel->device->name,
                        kernel->static_shared_bytes, given->shared_bytes);
    grid->shared_bytes = (uint32_t)given->shared_bytes;
    return IST_OK;
}

ist_status ist_launch_grid(ist_kernel *kernel, const ist_grid *grid, const ist_type *type,
                           const void *arguments, const ist_launch_options *options, ist_stream *stream) {
    ISTI_REQUIRE(kernel);
    ISTI_REQUIRE(grid);
    ISTI_REQUIRE(type);
    ISTI_REQUIRE(arguments);
    if (!options)
        options = &default_options;
    if (!kernel->entry->takes_grid)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "kernel '%s' has independent items and takes a count, not a grid; use ist_launch",
                        kernel->entry->name);
    if (options->block_size != 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "kernel '%s': the grid sizes the blocks, so the option block_size must be 0, not %u",
                        kernel->entry->name, options->block_size);
    isti_launch launch = {kernel};
    IST_TRY(read_grid(grid, &launch));
    return queue(&launch, type, arguments, options, stream);
}

ist_status ist_kernel_describe(const ist_kernel *kernel, ist_kernel_info *out) {
    ISTI_REQUIRE(kernel);
    ISTI_REQUIRE(out);
    *out = (ist_kernel_info){.takes_grid = kernel->entry->takes_grid,
                             .max_block_size = kernel->max_block_size,
                             .static_shared_bytes = kernel->static_shared_bytes,
                             .max_shared_bytes = kernel->max_shared_bytes,
                             .name = kernel->entry->name,
                             .default_block_size = kernel->default_block_size,
                             .registers = kernel->registers,
                             .local_bytes = kernel->local_bytes,
                             .arguments = kernel->arguments,
                             .parameters = kernel->entry->parameters};
    return IST_OK;
}
