#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"
#include "device/raw.h"
#include "kernel/arguments.h"

/* Four warps: small enough to fit beside any number of registers, large enough to fill a multiprocessor. */
#define DEFAULT_BLOCK_SIZE 128

ist_status ist_launch(ist_kernel *kernel, uint64_t count, const ist_type *type, const void *arguments,
                      const ist_launch_options *options, ist_stream *stream) {
    static const ist_launch_options defaults;
    ISTI_REQUIRE(kernel);
    ISTI_REQUIRE(type);
    ISTI_REQUIRE(arguments);
    if (!options)
        options = &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_launch_options));
    const ist_program_entry *entry = kernel->entry;
    if (entry->parameters)
        return ist_fail(
            IST_INVALID_ARGUMENT,
            "kernel '%s' is CUDA C++ and finds its own items, so no count can bound it; use ist_launch_grid",
            entry->name);
    if (options->block_size > kernel->max_block_size)
        return ist_fail(IST_INVALID_ARGUMENT, "kernel '%s' allows blocks of at most %u items on %s, not %u",
                        entry->name, kernel->max_block_size, kernel->device->name, options->block_size);
    IST_TRY(isti_stream_resolve(kernel->device, stream, &stream));
    IST_TRY(isti_device_check(kernel->device));
    isti_arguments opened;
    IST_TRY(isti_arguments_open(kernel, type, arguments, &opened));
    if (count == 0)
        return IST_OK;
    isti_launch launch = {kernel, opened.received, count, options->block_size, options->threads};
    if (launch.block_size == 0)
        launch.block_size = (uint32_t)isti_min(DEFAULT_BLOCK_SIZE, kernel->max_block_size);
    ist_status status = kernel->device->backend->launch(&launch, stream);
    isti_arguments_mark(&opened, stream);
    return status;
}
