/* Compiling kernels while the program runs. docs/compiling.md has the compilers, the cache and their
 * settings. Every function here is thread-safe. */
#ifndef ISTHMUS_COMPILE_H
#define ISTHMUS_COMPILE_H

#include <isthmus/kernel.h>
#include <isthmus/scalar.h>

typedef enum ist_language {
    IST_LANGUAGE_PORTABLE = 0, /* the language of prelude.h, for any device */
    IST_LANGUAGE_CUDA = 1      /* CUDA C++ with __global__ functions, for `cuda` only */
} ist_language;

/* A macro for the source. The functions below make one; it borrows their strings. */
typedef struct ist_substitution {
    const char *name;
    const char *text;
    uint32_t kind;
    uint64_t bits;
} ist_substitution;

/* The C type of a scalar, such as int32_t. Any other type is given as text. */
IST_API ist_substitution ist_substitute_type(const char *name, ist_scalar type);

/* Integer constants, which #if can test. Each is 32 bits wide if it fits, and 64 otherwise. */
IST_API ist_substitution ist_substitute_integer(const char *name, int64_t value);
IST_API ist_substitution ist_substitute_unsigned(const char *name, uint64_t value);

/* Numbers with the very same bits. An infinity or a NaN is no constant expression. */
IST_API ist_substitution ist_substitute_float(const char *name, float value);
IST_API ist_substitution ist_substitute_double(const char *name, double value);

/* Any tokens, on any number of lines. */
IST_API ist_substitution ist_substitute_text(const char *name, const char *text);

/* A header that is no file. Its name is a relative path without `.` or `..`, such as "physics/units.h". */
typedef struct ist_header {
    const char *name;
    const char *text;
} ist_header;

typedef struct ist_compile_options {
    const char *name; /* of the source in messages, formed like a header's; "kernel.c" or "kernel.cu" */
    ist_language language;
    bool is_debug; /* leaves NDEBUG undefined, and keeps line numbers for debuggers */

    const ist_substitution *substitutions;
    size_t substitution_count;
    const ist_header *headers;
    size_t header_count;
    const char *const *include_folders; /* searched after `headers` */
    size_t include_folder_count;

    /* For CUDA C++, the kernels to compile, each as C++ names it: "scale", "blas::axpy<float, 4>".
     * ist_module_find takes the same spelling. */
    const char *const *kernels;
    size_t kernel_count;

    /* One argument each, for the host's compiler and for NVRTC. They override the library's own. */
    const char *const *host_flags;
    size_t host_flag_count;
    const char *const *cuda_flags;
    size_t cuda_flag_count;

    uint64_t reserved[12];
} ist_compile_options;

/* Compiles `source` for the device, or finds it compiled, and loads it. The prelude is included already. The
 * code stays until the process ends, and compiling the same again gives the same module.
 *
 * A mistake in the source gives IST_BAD_DATA, with the first errors in the message. A missing compiler gives
 * IST_UNAVAILABLE and says what to install. */
IST_API ist_status ist_module_compile(ist_device *device, const char *source,
                                      const ist_compile_options *options, ist_module **out);

/* The same without a device, to check a source or to fill the cache. `architecture` is that of
 * ist_device_info: 90 for compute capability 9.0, or 0 for `cpu` and `emu`. */
IST_API ist_status ist_module_precompile(uint32_t architecture, const char *source,
                                         const ist_compile_options *options);

/* All that the compiler said about the source of this thread's latest call to those two, warnings included.
 * It is never null, and is valid until the thread's next such call. */
IST_API const char *ist_compile_log(void);

typedef struct ist_compile_cache_info {
    char folder[4096];  /* empty if the cache is off or has no home */
    char problem[1024]; /* why the folder cannot be used; empty if it can */
    uint64_t max_bytes;
    /* How this process's sources were served so far. */
    uint64_t compilations, disk_hits, memory_hits;
    uint64_t reserved[16];
} ist_compile_cache_info;

/* Creates the folder if it is missing. A cache that cannot be used fails no call, and shows only here. */
IST_API ist_status ist_compile_cache_describe(ist_compile_cache_info *out);

#endif
