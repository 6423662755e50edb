/* Loading and launching kernels. prelude.h says how to write one. */
#ifndef ISTHMUS_KERNEL_H
#define ISTHMUS_KERNEL_H

#include <isthmus/pipeline.h>
#include <isthmus/ref.h>

/* One source file's kernels, compiled for every target and embedded in the program. In CMake,
 *
 *     ist_add_kernels(solver solver_program kernels.c)
 *
 * adds the function solver_program() to the target `solver`, which does not list kernels.c itself. Declare it
 * with IST_DECLARE_PROGRAM(solver_program), and pass its result to ist_kernel_load. Without CMake, compile.h
 * makes a program at run time. For a __global__ function of your own, see ist_view_on_device. */
typedef struct ist_program ist_program;

#ifdef __cplusplus
#define IST_DECLARE_PROGRAM(name) extern "C" const ist_program *name(void)
#else
#define IST_DECLARE_PROGRAM(name) const ist_program *name(void)
#endif

/* A program that is loaded on one device. */
typedef struct ist_module ist_module;

/* Belongs to its module. */
typedef struct ist_kernel ist_kernel;

/* Loading a program again on the same device is cheap. If the build had no compiler for the device, this
 * gives IST_UNAVAILABLE and says what to install. */
IST_API ist_status ist_module_load(ist_device *device, const ist_program *program, ist_module **out);

/* Launches that are queued still run. Null is ignored. */
IST_API void ist_module_release(ist_module *module);

IST_API ist_status ist_module_find(ist_module *module, const char *name, ist_kernel **out);

/* The module's kernels, from index 0, and then null. */
IST_API ist_kernel *ist_module_kernel(ist_module *module, size_t index);

/* Loads a program and finds one kernel, which lasts as long as the program. */
IST_API ist_status ist_kernel_load(ist_device *device, const ist_program *program, const char *name,
                                   ist_kernel **out);

typedef struct ist_launch_options {
    uint32_t block_size; /* items in a GPU block; 0 is the kernel's default, and ist_launch_grid needs 0 */
    uint32_t threads;    /* the most host threads that the CPU uses; 0 means all */
    ist_progress_function *progress; /* counts items, or a grid's blocks; only the CPU calls it */
    void *progress_context;
    /* A view takes records of any name, at any depth, if their fields and layout are those that it declares.
     */
    bool ignores_record_names;
    uint64_t reserved[4];
} ist_launch_options;

/* Queues the kernel for items 0 to `count` - 1, in no order:
 *
 *     ist_launch(kernel, count, IST_TYPED(saxpy_arguments, &arguments), NULL, stream)
 *
 * The arguments are copied before the call returns. They are refused if their fields are not the kernel's, or
 * if a reference cannot give the view that the kernel takes. A cancelled launch has run some items, each to
 * its end. */
IST_API ist_status ist_launch(ist_kernel *kernel, uint64_t count, const ist_type *type, const void *arguments,
                              const ist_launch_options *options, ist_stream *stream);

/* Sizes along x, y and z, with 1 for an axis that is not used. The same limits hold on every device. */
typedef struct ist_grid {
    uint64_t blocks[3];     /* at most 2^31 - 1, 65535 and 65535; x may be 0, and then nothing is queued */
    uint64_t block_size[3]; /* in threads: at most 1024, 1024 and 64, and max_block_size in all */
    uint64_t shared_bytes;  /* for each block, beside the kernel's static shared memory */
    uint64_t reserved[5];
} ist_grid;

/* Queues a cooperative kernel, or one in CUDA C++, for each block of a grid, in no order:
 *
 *     ist_grid grid = {.blocks = {tiles, 1, 1}, .block_size = {256, 1, 1}};
 *     ist_launch_grid(kernel, &grid, IST_TYPED(sum_arguments, &arguments), NULL, stream)
 *
 * The arguments are treated as by ist_launch. */
IST_API ist_status ist_launch_grid(ist_kernel *kernel, const ist_grid *grid, const ist_type *type,
                                   const void *arguments, const ist_launch_options *options,
                                   ist_stream *stream);

/* A kernel's needs and limits on its device. */
typedef struct ist_kernel_info {
    bool takes_grid;              /* it needs ist_launch_grid, and not ist_launch */
    uint32_t max_block_size;      /* in threads; below 1024 on a GPU if it needs many registers */
    uint64_t static_shared_bytes; /* what each block has without asking; a compiler may drop what is unused */
    uint64_t max_shared_bytes;    /* the most that a grid may add */
    const char *name;             /* lasts as long as the kernel */
    uint32_t default_block_size;  /* ist_launch's; on a GPU, the best_block_size of occupancy.h */
    uint32_t registers;           /* of a thread; 0 on cpu and emu */
    uint64_t local_bytes;         /* a thread's stack and spilled registers; 0 on cpu and emu */
    const ist_type *arguments;    /* interned, and serves a launch; null for CUDA C++ */
    /* Null, or for CUDA C++ the parameters' types and then null. They last as long as the kernel. The `item`
     * of a pointer to void is null, and such a descriptor serves no other call. */
    const ist_type *const *parameters;
    uint64_t reserved[6];
} ist_kernel_info;

IST_API ist_status ist_kernel_describe(const ist_kernel *kernel, ist_kernel_info *out);

/* Runs a tiny built-in kernel and checks its result. A failure says why kernels cannot run on the device. */
IST_API ist_status ist_device_probe(ist_device *device);

#endif
