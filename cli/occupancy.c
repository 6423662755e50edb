/* isthmus occupancy */
#include "arguments.h"
#include "occupancy_report.h"

#include <isthmus/compile.h>
#include <isthmus/geometry.h>
#include <isthmus/inspect.h>
#include <isthmus/program.h>

#include "base/ascii.h"
#include "base/checked.h"
#include "base/number.h"
#include "base/settings.h"
#include "base/text.h"
#include "io/input.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_SOURCE_BYTES ((size_t)16 << 20)

static const cli_option arch_option = {"arch", 0, "CAPABILITY", "such as 9.0, 90 or sm_90; it needs no GPU"};
static const cli_option device_option = {"device", 0, "NAME", "a GPU, in place of --arch (default: auto)"};
static const cli_option threads_option = {"threads", 0, "N", "of a block (default: the best block size)"};
static const cli_option registers_option = {"registers", 0, "N",
                                            "of a thread (default: the kernel's, or not counted)"};
static const cli_option shared_option = {
    "shared", 0, "SIZE", "of a block, beside a kernel's static memory, such as 48KiB (default: 0)"};
static const cli_option sweep_option = {"sweep", 0, "WHAT", "chart threads, registers or shared"};
static const cli_option kernel_option = {"kernel", 0, "NAME", "one kernel of SOURCE, or else of the library"};
static const cli_option builtin_option = {"builtin", 0, NULL,
                                          "the library's own kernels, in place of SOURCE"};
static const cli_option include_option = {"include", 'I', "FOLDER",
                                          "for SOURCE's headers, after its own folder"};

typedef struct kernel_list {
    ist_device *device;
    const char *wanted; /* null for all */
    cli_occupancy_subject *kernels;
    size_t count, capacity;
} kernel_list;

static ist_status find_gpu(const cli_arguments *arguments, bool has_kernels, ist_device **out) {
    const char *name = cli_value(arguments, &device_option);
    const char *advice = has_kernels ? "only a GPU can load a kernel, but --arch with --registers needs none"
                                     : "give a compute capability, as in --arch 9.0";
    ist_occupancy unused;
    IST_TRY(ist_device_get(name, out));
    ist_status status = ist_device_occupancy(*out, NULL, &unused);
    if (status != IST_UNAVAILABLE)
        return status;
    if (name && strcmp(name, "auto") != 0)
        return ist_fail(status, "%s has no multiprocessors; %s", ist_device_name(*out), advice);
    if (isti_preset_device())
        return ist_fail(status, "ISTHMUS_DEVICE names %s, which has no multiprocessors; %s",
                        ist_device_name(*out), advice);
    return ist_fail(status, "no GPU can be used, and 'isthmus devices' says why; %s", advice);
}

/* A kernel of the library's answers to NAME and to PROGRAM/NAME. */
static bool is_wanted(const char *wanted, const char *program, const char *name) {
    size_t length = program ? strlen(program) : 0;
    if (wanted && program && strncmp(wanted, program, length) == 0 && wanted[length] == '/')
        wanted += length + 1;
    return !wanted || strcmp(wanted, name) == 0;
}

static ist_status add_kernels(kernel_list *list, ist_module *module, const char *program) {
    const ist_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = ist_module_kernel(module, i)) != NULL; i++) {
        ist_kernel_info info;
        IST_TRY(ist_kernel_describe(kernel, &info));
        if (!is_wanted(list->wanted, program, info.name))
            continue;
        cli_occupancy_subject *kernels = isti_grow(list->kernels, list->count + 1, sizeof *kernels,
                                                   "the list of kernels", &list->capacity);
        if (!kernels)
            return IST_OUT_OF_MEMORY;
        list->kernels = kernels;
        kernels[list->count++] = (cli_occupancy_subject){0, list->device, kernel, program};
    }
    return IST_OK;
}

/* Loading may compile, so a program is loaded only if it has a kernel that is wanted. */
static ist_status add_programs(kernel_list *list, const ist_program *(*program_at)(size_t)) {
    const ist_program *program = NULL;
    for (size_t i = 0; (program = program_at(i)) != NULL; i++) {
        const ist_program_entry *entry = program->entries;
        while (entry && !is_wanted(list->wanted, program->name, entry->name))
            entry = entry->next;
        ist_module *module = NULL;
        if (entry)
            IST_TRY(ist_module_load(list->device, program, &module));
        IST_TRY(add_kernels(list, module, program->name));
    }
    return IST_OK;
}

static ist_status add_builtin_kernels(const cli_arguments *arguments, kernel_list *list) {
    IST_TRY(find_gpu(arguments, true, &list->device));
    IST_TRY(add_programs(list, ist_builtin_program));
    IST_TRY(add_programs(list, ist_geometry_program));
    if (list->wanted && list->count == 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "the library has no kernel '%.128s'; --builtin lists its kernels", list->wanted);
    if (list->wanted && list->count > 1)
        return ist_fail(IST_INVALID_ARGUMENT, "%zu programs have a kernel '%s'; name one, as in %s/%s",
                        list->count, list->wanted, list->kernels[0].program, list->wanted);
    return IST_OK;
}

static ist_status read_source(isti_input *input, isti_text *text) {
    isti_span all;
    IST_TRY(isti_input_begin_text(input));
    IST_TRY(isti_input_peek(input, MAX_SOURCE_BYTES + 1, &all));
    if (all.length > MAX_SOURCE_BYTES)
        return ist_fail(IST_OVER_LIMIT, "%s: a source has at most %zu bytes", input->name, MAX_SOURCE_BYTES);
    if (memchr(all.text, 0, all.length))
        return ist_fail(IST_BAD_DATA, "%s has a zero byte, so it is no source text", input->name);
    isti_text_add(text, all.text, all.length);
    return isti_text_check(text, input->name);
}

static ist_status compile(const cli_arguments *arguments, const char *source, kernel_list *list) {
    const char *path = arguments->operands[0], *slash = strrchr(path, '/');
    isti_text folder = {0};
    isti_text_print(&folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    const char *folders[] = {isti_text_string(&folder), cli_value(arguments, &include_option)};
    bool is_cuda = isti_has_extension(path, ".cu");
    ist_compile_options options = {.name = slash ? slash + 1 : cli_path(path),
                                   .language = is_cuda ? IST_LANGUAGE_CUDA : IST_LANGUAGE_PORTABLE,
                                   .include_folders = folders,
                                   .include_folder_count = folders[1] ? 2 : 1,
                                   .kernels = is_cuda ? &list->wanted : NULL,
                                   .kernel_count = is_cuda};
    ist_module *module = NULL;
    ist_status status = isti_text_check(&folder, path);
    if (status == IST_OK)
        status = ist_module_compile(list->device, source, &options, &module);
    isti_text_release(&folder);
    IST_TRY(status);
    ist_kernel *kernel = NULL;
    if (list->wanted)
        IST_TRY(ist_module_find(module, list->wanted, &kernel)); /* its failure lists the kernels */
    return add_kernels(list, module, NULL);
}

static ist_status add_source_kernels(const cli_arguments *arguments, kernel_list *list) {
    isti_input input;
    isti_text source = {0};
    ist_status status = isti_input_open(cli_path(arguments->operands[0]), &input);
    if (status == IST_OK)
        status = read_source(&input, &source);
    isti_input_close(&input);
    if (status == IST_OK)
        status = find_gpu(arguments, true, &list->device);
    if (status == IST_OK)
        status = compile(arguments, isti_text_string(&source), list);
    isti_text_release(&source);
    return status;
}

static ist_status report_kernels(const cli_arguments *arguments, const cli_occupancy_request *request) {
    kernel_list list = {.wanted = cli_value(arguments, &kernel_option)};
    ist_status status =
        arguments->operands[0] ? add_source_kernels(arguments, &list) : add_builtin_kernels(arguments, &list);
    if (status == IST_OK)
        status = list.wanted ? cli_report_occupancy(list.kernels, request)
                             : cli_report_kernels(list.kernels, list.count, request);
    free(list.kernels);
    return status;
}

/* Unlike a size in a resource's spec, it may be 0, and its unit may be cut to a letter. */
static ist_status read_shared_bytes(const char *text, uint64_t *out) {
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"", 0}, {"b", 0}, {"k", 10}, {"kib", 10}, {"m", 20}, {"mib", 20}};
    if (!text)
        return IST_OK;
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits + strspn(text + digits, " ");
    int64_t count = 0;
    for (size_t i = 0; i < ISTI_LENGTH(units); i++)
        if (isti_spells(unit, strlen(unit), units[i].name) && isti_parse_integer(text, digits, &count) &&
            count <= UINT32_MAX >> units[i].shift) {
            *out = (uint64_t)count << units[i].shift;
            return IST_OK;
        }
    return ist_fail(IST_INVALID_ARGUMENT,
                    "--shared must be a size below 4 GiB, such as 49152, 48KiB or 48K, not '%s'", text);
}

static ist_status read_request(const cli_arguments *arguments, cli_occupancy_request *out) {
    uint64_t threads = 0, registers = 0, shared_bytes = 0;
    size_t sweep = CLI_NO_SWEEP;
    IST_TRY(cli_count(arguments, &threads_option, 1, UINT32_MAX, &threads));
    IST_TRY(cli_count(arguments, &registers_option, 0, UINT32_MAX, &registers));
    IST_TRY(read_shared_bytes(cli_value(arguments, &shared_option), &shared_bytes));
    IST_TRY(cli_choice(arguments, &sweep_option, cli_sweep_names, CLI_NO_SWEEP, &sweep));
    *out = (cli_occupancy_request){{(uint32_t)threads, (uint32_t)registers, shared_bytes},
                                   (cli_sweep)sweep,
                                   cli_value(arguments, &cli_json_option) != NULL};
    return IST_OK;
}

static ist_status check_usage(const cli_arguments *arguments, bool has_kernels) {
    const char *source = arguments->operands[0], *kernel = cli_value(arguments, &kernel_option);
    bool has_arch = cli_value(arguments, &arch_option) != NULL;
    uint32_t architecture = 0;
    if (source && access(source, F_OK) != 0 && ist_architecture_parse(source, &architecture) == IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "there is no source '%s'; for a compute capability, write --arch %s", source, source);
    if (has_arch && cli_value(arguments, &device_option))
        return ist_fail(IST_INVALID_ARGUMENT, "--arch cannot be used with --device");
    if (has_arch && has_kernels)
        return ist_fail(
            IST_INVALID_ARGUMENT,
            "a kernel is loaded on a GPU, so it cannot be used with --arch; give its --registers instead");
    if (source && cli_value(arguments, &builtin_option))
        return ist_fail(IST_INVALID_ARGUMENT, "--builtin cannot be used with SOURCE");
    if (!source && cli_value(arguments, &include_option))
        return ist_fail(IST_INVALID_ARGUMENT, "--include needs a SOURCE");
    if (source && !kernel && isti_has_extension(source, ".cu"))
        return ist_fail(IST_INVALID_ARGUMENT, "CUDA C++ needs --kernel, with the name as C++ spells it");
    if (has_kernels && !kernel && cli_value(arguments, &sweep_option))
        return ist_fail(IST_INVALID_ARGUMENT, "--sweep charts one kernel; name it with --kernel");
    return IST_OK;
}

static ist_status run(const cli_arguments *arguments) {
    bool has_kernels = arguments->operands[0] || cli_value(arguments, &kernel_option) ||
                       cli_value(arguments, &builtin_option);
    cli_occupancy_request request;
    IST_TRY(read_request(arguments, &request));
    IST_TRY(check_usage(arguments, has_kernels));
    if (has_kernels)
        return report_kernels(arguments, &request);
    cli_occupancy_subject subject = {0};
    const char *architecture = cli_value(arguments, &arch_option);
    IST_TRY(architecture ? ist_architecture_parse(architecture, &subject.architecture)
                         : find_gpu(arguments, false, &subject.device));
    return cli_report_occupancy(&subject, &request);
}

const cli_command cli_occupancy = {
    .name = "occupancy",
    .summary = "Find how many blocks fit on a GPU's multiprocessor, and what limits them",
    .operands = {{"SOURCE", "kernels to compile for the GPU: portable, or CUDA C++ in a .cu file",
                  .is_optional = true}},
    .options = {&arch_option, &device_option, &threads_option, &registers_option, &shared_option,
                &sweep_option, &kernel_option, &builtin_option, &include_option, &cli_json_option},
    .run = run,
};
