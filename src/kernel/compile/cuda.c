/* NVRTC as a compiler of programs. It makes machine code, which needs no PTX compiler in the driver. */
#include <isthmus/type.h>

#include "base/checked.h"
#include "kernel/compile/cubin.h"
#include "kernel/compile/nvrtc/isthmus_kernels.h"
#include "kernel/compile/workspace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first five are those of ist_add_kernels(). The next puts the prelude's descriptors in the cubin.
 * Without the last, NVRTC changes the whole process's limit while it runs. */
static const char *const own_flags[] = {"-std=c++17",
                                        "-fmad=false",
                                        "-ftz=false",
                                        "-prec-div=true",
                                        "-prec-sqrt=true",
                                        "-default-device",
                                        "-modify-stack-limit=false"};

/* A flag of ours, and one of another name that takes its place. */
static const char *const synonyms[][2] = {{"-arch", "-gpu-architecture"},
                                          {"-lineinfo", "-generate-line-info"},
                                          {"-default-device", "-device-as-default-execution-space"},
                                          {"-fmad", "-use_fast_math"},
                                          {"-ftz", "-use_fast_math"},
                                          {"-prec-div", "-use_fast_math"},
                                          {"-prec-sqrt", "-use_fast_math"}};

/* The toolkit's headers, from NVRTC's folder. CUDA 13 moved CUB and libcu++ to the second. */
static const char *const toolkit_folders[] = {"/../include", "/../include/cccl"};

/* False if this NVRTC came without headers, or if the source may not use them. */
static bool find_toolkit(const isti_nvrtc *nvrtc, const isti_request *request, char home[PATH_MAX]) {
    char header[PATH_MAX + 32];
    snprintf(home, PATH_MAX, "%.*s", (int)(strrchr(nvrtc->path, '/') - nvrtc->path), nvrtc->path);
    snprintf(header, sizeof header, "%s%s/cuda_fp16.h", home, toolkit_folders[0]);
    return request->options.language == IST_LANGUAGE_CUDA && access(header, R_OK) == 0;
}

static ist_status cuda_find(const isti_request *request, isti_sha256 *hash, isti_tool *out) {
    IST_TRY(isti_nvrtc_open(request->target, &out->nvrtc));
    isti_sha256_add_number(hash, (uint64_t)out->nvrtc.major << 32 | (uint32_t)out->nvrtc.minor);
    isti_hash_tool(hash, out->nvrtc.path, own_flags, ISTI_LENGTH(own_flags));
    char home[PATH_MAX], folder[PATH_MAX + 32];
    bool has_toolkit = find_toolkit(&out->nvrtc, request, home);
    for (size_t i = 0; has_toolkit && i < ISTI_LENGTH(toolkit_folders); i++) {
        snprintf(folder, sizeof folder, "%s%s", home, toolkit_folders[i]);
        isti_hash_tool(hash, folder, NULL, 0);
    }
    return IST_OK;
}

static bool have_one_name(const char *a, const char *b) {
    a += strspn(a, "-");
    b += strspn(b, "-");
    return strcspn(a, "=") == strcspn(b, "=") && strncmp(a, b, strcspn(a, "=")) == 0;
}

static bool replaces(const char *given, const char *own) {
    for (size_t i = 0; i < ISTI_LENGTH(synonyms); i++)
        if (have_one_name(own, synonyms[i][0]) && have_one_name(given, synonyms[i][1]))
            return true;
    return have_one_name(given, own);
}

/* NVRTC may refuse an option that is given twice, so the user's takes the place of ours. */
static void add_unless_given(const ist_compile_options *options, const char *flag, isti_command *out) {
    for (size_t i = 0; i < options->cuda_flag_count; i++)
        if (replaces(options->cuda_flags[i], flag))
            return;
    isti_command_join(out, flag, "", "");
}

static void list_options(const isti_nvrtc *nvrtc, const isti_request *request, const char *workspace,
                         isti_command *out) {
    const ist_compile_options *options = &request->options;
    char architecture[32], home[PATH_MAX];
    snprintf(architecture, sizeof architecture, "-arch=sm_%u", request->target.architecture);
    add_unless_given(options, architecture, out);
    for (size_t i = 0; i < ISTI_LENGTH(own_flags); i++)
        add_unless_given(options, own_flags[i], out);
    if (!options->is_debug)
        add_unless_given(options, "-DNDEBUG", out);
    else if (nvrtc->major > 12 || nvrtc->minor > 0) /* 12.0 crashes on a cooperative kernel */
        add_unless_given(options, "-lineinfo", out);
    /* From 12.9 on NVRTC has a cache of its own, for which it starts the driver. */
    if (nvrtc->major > 12 || nvrtc->minor >= 9)
        add_unless_given(options, "-no-cache", out);
    isti_command_join(out, "-I", workspace, "/nvrtc");
    isti_command_add_folders(out, workspace, options);
    bool has_toolkit = find_toolkit(nvrtc, request, home);
    for (size_t i = 0; has_toolkit && i < ISTI_LENGTH(toolkit_folders); i++)
        isti_command_join(out, "-I", home, toolkit_folders[i]);
    isti_command_add(out, options->cuda_flags, options->cuda_flag_count);
}

static void print_main(const isti_request *request, isti_text *out) {
    isti_text_print(out, "#include <isthmus_kernels.h>\n");
    /* libcu++ defines the macros of stdint.h again, in other words. */
    if (request->options.language == IST_LANGUAGE_CUDA)
        isti_text_print(out, "#pragma nv_diag_suppress 47\n");
    isti_request_print(request, "source/", out);
    for (size_t i = 0; i < request->options.kernel_count; i++)
        isti_text_print(out, "#line 1 \"<kernels[%zu]>\"\nISTI_LIST_CUDA_KERNEL(%zu, %s)\n", i, i,
                        request->options.kernels[i]);
}

static ist_status cuda_run(const isti_tool *tool, const isti_request *request, const char *workspace,
                           isti_product *out) {
    char path[PATH_MAX], **words = NULL;
    snprintf(path, sizeof path, "%s/main.cu", workspace);
    isti_text text = {0};
    isti_command command = {0};
    print_main(request, &text);
    list_options(&tool->nvrtc, request, workspace, &command);
    ist_status status = isti_text_check(&text, "a source");
    if (status == IST_OK)
        status = isti_command_finish(&command, &words);
    isti_nvrtc_job job = {path,
                          text.bytes,
                          (const char *const *)words,
                          command.count,
                          request->options.kernels,
                          request->options.kernel_count};
    if (status == IST_OK)
        status = isti_nvrtc_compile(&tool->nvrtc, &job, &out->code, &out->symbols, &out->log);
    isti_command_release(&command);
    isti_text_release(&text);
    return status;
}

/* A program, and all that it points to. */
typedef struct opened {
    ist_program program;
    ist_module *modules;
    isti_text code, symbols, names, entries;
    char *variables;
} opened;

static void cuda_close(isti_opened given) {
    opened *o = given.handle;
    isti_text_release(&o->code);
    isti_text_release(&o->symbols);
    isti_text_release(&o->names);
    isti_text_release(&o->entries);
    free(o->variables);
    free(o);
}

static const char *string_at(const isti_text *strings, size_t place) {
    const char *string = strings->bytes;
    while (place--)
        string += strlen(string) + 1;
    return string;
}

/* A pointer may be to void, so it has no descriptor that could be interned. Its item has. */
static ist_status intern_parameters(const isti_listing *listing) {
    for (size_t k = 0; listing->parameters[k]; k++) {
        const ist_type **type = &listing->parameters[k];
        if ((*type)->kind == IST_TYPE_POINTER)
            type = &((ist_type *)*type)->item;
        if (*type)
            IST_TRY(ist_type_intern(*type, type));
    }
    return IST_OK;
}

static ist_status add_entry(opened *o, const isti_listing *listing) {
    ist_program_entry entry = {
        .name = listing->name, .arguments = listing->arguments, .takes_grid = listing->takes_grid};
    if (listing->parameters) {
        IST_TRY(intern_parameters(listing));
        entry.name = string_at(&o->names, 1 + listing->place);
        entry.cuda_symbol = string_at(&o->symbols, listing->place);
        entry.parameters = listing->parameters;
    } else {
        IST_TRY(ist_type_intern(entry.arguments, &entry.arguments));
        entry.argument_bytes = entry.arguments->bytes;
    }
    if (entry.argument_bytes > IST_ARGUMENTS_MAX_BYTES)
        return ist_fail(IST_BAD_DATA, "the %zu bytes of arguments of kernel %s pass IST_ARGUMENTS_MAX_BYTES",
                        entry.argument_bytes, entry.name);
    isti_text_add(&o->entries, &entry, sizeof entry);
    return isti_text_check(&o->entries, "a program's kernels");
}

static ist_status describe(opened *o, const ist_compile_options *options) {
    isti_text_add(&o->names, options->name, strlen(options->name) + 1);
    for (size_t i = 0; i < options->kernel_count; i++)
        isti_text_add(&o->names, options->kernels[i], strlen(options->kernels[i]) + 1);
    IST_TRY(isti_text_check(&o->names, "the kernels' names"));
    isti_cubin cubin = {0};
    ist_status status = isti_cubin_read(&o->code, &cubin);
    o->variables = cubin.data;
    IST_TRY(status);
    size_t cursor = 0;
    for (const isti_listing *each;
         (each = isti_cubin_next(&cubin, ISTI_LISTING_PREFIX, sizeof *each, &cursor));)
        IST_TRY(add_entry(o, each));
    ist_program_entry *entries = (ist_program_entry *)(void *)o->entries.bytes;
    for (size_t i = 1; i < o->entries.length / sizeof *entries; i++)
        entries[i - 1].next = &entries[i];
    o->program = (ist_program){
        .name = o->names.bytes, .entries = entries, .cuda_image = o->code.bytes, .modules = &o->modules};
    return IST_OK;
}

static ist_status cuda_open(const isti_request *request, const char *key, isti_product *product,
                            isti_opened *out) {
    (void)key;
    opened *o = isti_new(1, sizeof *o, "a compiled program");
    if (!o)
        return IST_OUT_OF_MEMORY;
    *o = (opened){.code = product->code, .symbols = product->symbols};
    product->code = product->symbols = (isti_text){0};
    *out = (isti_opened){&o->program, o};
    ist_status status = describe(o, &request->options);
    if (status != IST_OK)
        cuda_close(*out);
    return status;
}

const isti_compiler isti_cuda_compiler = {cuda_find, cuda_run, cuda_open, cuda_close};
