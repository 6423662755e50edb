/* Turns a kernel source into a program's code for the host. It comes before the prelude in the C files that
 * ist_add_kernels() and ist_module_compile generate; no other code needs it. */
#ifndef ISTHMUS_INTERNAL_HOST_PROGRAM_H
#define ISTHMUS_INTERNAL_HOST_PROGRAM_H

#include <isthmus/compile.h>
#include <isthmus/program.h>

/* Comes before the source, and defines `const ist_program *function(void)`. */
#define ISTI_DEFINE_PROGRAM(attributes, function, title, image, texts)                                       \
    static ist_module *ist_generated_modules;                                                                \
    static ist_program ist_generated_program = {                                                             \
        .name = (title), .cuda_image = (image), .modules = &ist_generated_modules, .sources = (texts)};      \
    attributes IST_DECLARE_PROGRAM(function);                                                                \
    IST_DECLARE_PROGRAM(function) {                                                                          \
        return &ist_generated_program;                                                                       \
    }

/* C cannot gather a list while it compiles, so each kernel adds itself when the program starts. The priority
 * puts that before any constructor of the user's. */
#define ISTI_ADD_ENTRY(kernel, type, ...)                                                                    \
    _Static_assert(sizeof(IST_RECEIVED(type)) <= IST_MAX_ARGUMENT_BYTES,                                     \
                   "the arguments of kernel " #kernel " pass IST_MAX_ARGUMENT_BYTES");                       \
    __attribute__((constructor(101))) static void ist_list_##kernel(void) {                                  \
        static ist_program_entry ist_entry = {.name = #kernel,                                               \
                                              .arguments = IST_TYPE(type),                                   \
                                              .argument_bytes = sizeof(IST_RECEIVED(type)),                  \
                                              __VA_ARGS__};                                                  \
        ist_entry.next = ist_generated_program.entries;                                                      \
        ist_generated_program.entries = &ist_entry;                                                          \
    }

#define ISTI_TARGET_ENTRY(attributes, kernel, type)                                                          \
    static void ist_run_##kernel(const void *ist_bytes, uint64_t ist_begin, uint64_t ist_end) {              \
        IST_RECEIVED(type) ist_arguments;                                                                    \
        __builtin_memcpy(&ist_arguments, ist_bytes, sizeof ist_arguments);                                   \
        for (uint64_t ist_item = ist_begin; ist_item < ist_end; ist_item++)                                  \
            isti_body_##kernel(ist_arguments, ist_item);                                                     \
    }                                                                                                        \
    ISTI_ADD_ENTRY(kernel, type, .run = ist_run_##kernel)

#define ISTI_TARGET_BLOCK_ENTRY(attributes, kernel, type, shared_type, static_bytes)                         \
    static void ist_run_##kernel(const void *ist_bytes, const ist_block *ist_current, void *ist_static) {    \
        IST_RECEIVED(type) ist_arguments;                                                                    \
        __builtin_memcpy(&ist_arguments, ist_bytes, sizeof ist_arguments);                                   \
        isti_body_##kernel(ist_arguments, *ist_current, ist_static);                                         \
    }                                                                                                        \
    ISTI_ADD_ENTRY(kernel, type, .run_block = ist_run_##kernel, .static_shared_bytes = (static_bytes),       \
                   .takes_grid = true)

#endif
