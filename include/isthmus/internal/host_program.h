/* Turns a kernel source into a program's code for the host. It comes before the prelude in the C files that
 * ist_add_kernels() and ist_module_compile generate; no other code needs it. */
#ifndef ISTHMUS_INTERNAL_HOST_PROGRAM_H
#define ISTHMUS_INTERNAL_HOST_PROGRAM_H

#include <isthmus/compile.h>
#include <isthmus/program.h>

/* Comes before the source, and defines `const ist_program *function(void)`. */
#define ISTI_DEFINE_PROGRAM(attributes, function, title, image, texts)                                       \
    static ist_module *isti_generated_modules;                                                               \
    static ist_program isti_generated_program = {                                                            \
        .name = (title), .cuda_image = (image), .modules = &isti_generated_modules, .sources = (texts)};     \
    attributes IST_DECLARE_PROGRAM(function);                                                                \
    IST_DECLARE_PROGRAM(function) {                                                                          \
        return &isti_generated_program;                                                                      \
    }

/* C cannot gather a list while it compiles, so each kernel adds itself when the program starts. The priority
 * puts that before any constructor of the user's. */
#define ISTI_ADD_ENTRY(kernel, type, ...)                                                                    \
    _Static_assert(sizeof(IST_RECEIVED(type)) <= IST_ARGUMENTS_MAX_BYTES,                                    \
                   "the arguments of kernel " #kernel " pass IST_ARGUMENTS_MAX_BYTES");                      \
    __attribute__((constructor(101))) static void isti_list_##kernel(void) {                                 \
        static ist_program_entry isti_entry = {.name = #kernel,                                              \
                                               .arguments = IST_TYPE(type),                                  \
                                               .argument_bytes = sizeof(IST_RECEIVED(type)),                 \
                                               __VA_ARGS__};                                                 \
        isti_entry.next = isti_generated_program.entries;                                                    \
        isti_generated_program.entries = &isti_entry;                                                        \
    }

#define ISTI_TARGET_ENTRY(attributes, kernel, type)                                                          \
    static void isti_run_##kernel(const void *isti_bytes, uint64_t isti_begin, uint64_t isti_end) {          \
        IST_RECEIVED(type) isti_arguments;                                                                   \
        __builtin_memcpy(&isti_arguments, isti_bytes, sizeof isti_arguments);                                \
        for (uint64_t isti_item = isti_begin; isti_item < isti_end; isti_item++)                             \
            isti_body_##kernel(isti_arguments, isti_item);                                                   \
    }                                                                                                        \
    ISTI_ADD_ENTRY(kernel, type, .run = isti_run_##kernel)

#define ISTI_TARGET_BLOCK_ENTRY(attributes, kernel, type, shared_type, static_bytes)                         \
    static void isti_run_##kernel(const void *isti_bytes, const ist_block *isti_current,                     \
                                  void *isti_static) {                                                       \
        IST_RECEIVED(type) isti_arguments;                                                                   \
        __builtin_memcpy(&isti_arguments, isti_bytes, sizeof isti_arguments);                                \
        isti_body_##kernel(isti_arguments, *isti_current, isti_static);                                      \
    }                                                                                                        \
    ISTI_ADD_ENTRY(kernel, type, .run_block = isti_run_##kernel, .static_shared_bytes = (static_bytes),      \
                   .takes_grid = true)

#endif
