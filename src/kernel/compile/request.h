/* What is to be compiled, and the compilers that do it. */
#ifndef ISTI_KERNEL_COMPILE_REQUEST_H
#define ISTI_KERNEL_COMPILE_REQUEST_H

#include <isthmus/compile.h>
#include <isthmus/program.h>

#include "base/sha256.h"
#include "base/text.h"
#include "device/backends/nvrtc.h"

typedef struct isti_request {
    const char *source;
    ist_compile_options options; /* checked, and with a name */
    isti_nvrtc_target target;    /* all zeros for the host */
    isti_text substitutions;     /* as #define lines */
} isti_request;

/* Checks the options and fills in a zeroed request. Release `substitutions`, also after a failure. */
ist_status isti_request_make(const char *source, const ist_compile_options *given, isti_nvrtc_target target,
                             isti_request *request);

/* Adds what the request itself holds for its target. */
void isti_request_hash(const isti_request *request, isti_sha256 *hash);

/* Adds the path, size and time of a compiler or of its headers' folder, and the library's flags for it. */
void isti_hash_tool(isti_sha256 *hash, const char *path, const char *const *flags, size_t flag_count);

/* Adds the lines that include the prelude, define the substitutions and include the source from `folder`. */
void isti_request_print(const isti_request *request, const char *folder, isti_text *out);

/* Adds a #define line. */
ist_status isti_substitution_print(const ist_substitution *substitution, isti_text *out);

/* Adds every file that the source might include. `is_complete` turns false if a macro names one, or a flag
 * may. */
ist_status isti_includes_hash(const isti_request *request, isti_sha256 *hash, bool *is_complete);

/* What a compiler made, and what the cache keeps. */
typedef struct isti_product {
    isti_text code;    /* a shared object or a cubin */
    isti_text symbols; /* of the request's `kernels`, each with its terminator */
    isti_text log;
} isti_product;

static inline void isti_product_release(isti_product *product) {
    isti_text_release(&product->code);
    isti_text_release(&product->symbols);
    isti_text_release(&product->log);
}

/* What `find` found. */
typedef union isti_tool {
    char path[PATH_MAX];
    isti_nvrtc nvrtc;
} isti_tool;

/* Code that is ready for ist_module_load. */
typedef struct isti_opened {
    const ist_program *program;
    void *handle;
} isti_opened;

typedef struct isti_compiler {
    /* Also adds the tool's identity and the library's flags to the hash. */
    ist_status (*find)(const isti_request *request, isti_sha256 *hash, isti_tool *out);
    /* After a failure the product's log may say more than the message. */
    ist_status (*run)(const isti_tool *tool, const isti_request *request, const char *workspace,
                      isti_product *out);
    /* May take the product's code and symbols. `key` is unique to the code. */
    ist_status (*open)(const isti_request *request, const char *key, isti_product *product, isti_opened *out);
    /* For code that no module was loaded from. */
    void (*close)(isti_opened opened);
} isti_compiler;

extern const isti_compiler isti_host_compiler, isti_cuda_compiler, isti_driver_compiler;

/* Runs the host's preprocessor on a flat text, as OpenCL C. The product's code is the new text. */
ist_status isti_host_expand_opencl(const isti_text *source, isti_product *out);

/* ist_module_precompile, which also gives the program. */
ist_status isti_compile(const char *source, const ist_compile_options *options, isti_nvrtc_target target,
                        const ist_program **out);

#endif
