#include "device/backends/nvrtc.h"

#include "base/failure.h"
#include "base/float_mode.h"
#include "base/settings.h"
#include "device/backends/cuda.h"
#include "device/backends/symbols.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>

#define OLDEST_MAJOR 12
/* Where the search starts when there is no driver to ask. */
#define NEWEST_MAJOR 15
#define MAX_ARCHITECTURES 256

ist_status isti_nvrtc_target_of(ist_device *device, isti_nvrtc_target *out) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    int major = 0, minor = 0, driver = 0, handle = scope.device->handle;
    cu_result result = isti_cuda.cuDriverGetVersion(&driver);
    if (result == ISTI_CUDA_SUCCESS)
        result =
            isti_cuda.cuDeviceGetAttribute(&major, ISTI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle);
    if (result == ISTI_CUDA_SUCCESS)
        result =
            isti_cuda.cuDeviceGetAttribute(&minor, ISTI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle);
    *out = (isti_nvrtc_target){(uint32_t)(10 * major + minor), driver / 1000};
    return isti_gpu_leave(scope, result, "read its architecture");
}

static bool supports(const isti_nvrtc *nvrtc, uint32_t architecture) {
    int count = 0, supported[MAX_ARCHITECTURES];
    if (nvrtc->functions.nvrtcGetNumSupportedArchs(&count) != ISTI_NVRTC_SUCCESS ||
        count > MAX_ARCHITECTURES || nvrtc->functions.nvrtcGetSupportedArchs(supported) != ISTI_NVRTC_SUCCESS)
        return false;
    for (int i = 0; i < count; i++)
        if ((uint32_t)supported[i] == architecture)
            return true;
    return false;
}

/* NVRTC asks the loader for this library by name, which fails off the library path unless it is loaded. */
static void load_builtins(const isti_nvrtc *nvrtc) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d",
             (int)(strrchr(nvrtc->path, '/') - nvrtc->path), nvrtc->path, nvrtc->major, nvrtc->minor);
    dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

static ist_status adopt(void *library, const char *name, isti_nvrtc_target target, isti_nvrtc *out) {
#define SYMBOL(symbol, parameters) {#symbol, &out->functions.symbol},
    const isti_symbol symbols[] = {ISTI_NVRTC_FUNCTIONS(SYMBOL)};
    const char *missing = isti_find_symbols(library, symbols, ISTI_LENGTH(symbols));
    if (missing)
        return ist_fail(IST_UNAVAILABLE, "%s lacks %s", name, missing);
    Dl_info place;
    if (!dladdr(dlsym(library, "nvrtcVersion"), &place) || !realpath(place.dli_fname, out->path) ||
        out->functions.nvrtcVersion(&out->major, &out->minor) != ISTI_NVRTC_SUCCESS)
        return ist_fail(IST_UNAVAILABLE, "%s does not say which NVRTC it is", name);
    if (out->major < OLDEST_MAJOR || (target.driver_major && out->major > target.driver_major))
        return ist_fail(IST_UNAVAILABLE, "%s is of CUDA %d", out->path, out->major);
    if (!supports(out, target.architecture))
        return ist_fail(IST_UNAVAILABLE, "%s, of CUDA %d.%d, does not support that architecture", out->path,
                        out->major, out->minor);
    load_builtins(out);
    return IST_OK;
}

static ist_status open_chosen(const char *path, isti_nvrtc_target target, isti_nvrtc *out) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    return library ? adopt(library, path, target, out)
                   : ist_fail(IST_UNAVAILABLE, "ISTHMUS_NVRTC: %s", dlerror());
}

static ist_status search(isti_nvrtc_target target, isti_nvrtc *out) {
    const char *homes[] = {"", isti_setting("CUDA_HOME"), isti_setting("CUDA_PATH"), "/usr/local/cuda"};
    ist_fail(IST_UNAVAILABLE, "none that fits is on the library path, or under CUDA_HOME or /usr/local/cuda");
    for (int major = target.driver_major ? target.driver_major : NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        for (size_t i = 0; i < ISTI_LENGTH(homes); i++) {
            if (!homes[i])
                continue;
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s%slibnvrtc.so.%d", homes[i], *homes[i] ? "/lib64/" : "", major);
            void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
            if (library && adopt(library, path, target, out) == IST_OK)
                return IST_OK;
        }
    return IST_UNAVAILABLE;
}

ist_status isti_nvrtc_open(isti_nvrtc_target target, isti_nvrtc *out) {
    const char *chosen = isti_setting("ISTHMUS_NVRTC");
    if ((chosen ? open_chosen(chosen, target, out) : search(target, out)) == IST_OK)
        return IST_OK;
    char limit[64] = "";
    if (target.driver_major)
        snprintf(limit, sizeof limit, ", but no later than the driver's CUDA %d", target.driver_major);
    return ist_fail(
        IST_UNAVAILABLE,
        "no NVRTC compiles for sm_%u: %s; install NVRTC %d or later%s (it is in the CUDA toolkit, "
        "and in conda-forge's cuda-nvrtc), or give the library's path in ISTHMUS_NVRTC",
        target.architecture, ist_last_error(), OLDEST_MAJOR, limit);
}

static nvrtc_result fetch(nvrtc_program program, nvrtc_result (*measure)(nvrtc_program, size_t *),
                          nvrtc_result (*copy)(nvrtc_program, char *), isti_text *out) {
    size_t bytes = 0;
    nvrtc_result result = measure(program, &bytes);
    if (result != ISTI_NVRTC_SUCCESS || bytes == 0)
        return result;
    char *room = isti_text_extend(out, bytes);
    return room ? copy(program, room) : ISTI_NVRTC_ERROR_OUT_OF_MEMORY;
}

static nvrtc_result run(const isti_nvrtc_functions *nvrtc, nvrtc_program program, const isti_nvrtc_job *job,
                        isti_text *cubin, isti_text *symbols) {
    nvrtc_result result = ISTI_NVRTC_SUCCESS;
    for (size_t i = 0; result == ISTI_NVRTC_SUCCESS && i < job->expression_count; i++)
        result = nvrtc->nvrtcAddNameExpression(program, job->expressions[i]);
    if (result == ISTI_NVRTC_SUCCESS)
        result = nvrtc->nvrtcCompileProgram(program, (int)job->option_count, job->options);
    for (size_t i = 0; result == ISTI_NVRTC_SUCCESS && i < job->expression_count; i++) {
        const char *symbol = NULL;
        result = nvrtc->nvrtcGetLoweredName(program, job->expressions[i], &symbol);
        if (result == ISTI_NVRTC_SUCCESS)
            isti_text_add(symbols, symbol, strlen(symbol) + 1);
    }
    return result == ISTI_NVRTC_SUCCESS
               ? fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, cubin)
               : result;
}

/* NVRTC reads and folds constants on this thread. Version 12.0 also leaves the process's LC_NUMERIC at "C".
 */
static nvrtc_result run_shielded(const isti_nvrtc_functions *nvrtc, nvrtc_program program,
                                 const isti_nvrtc_job *job, isti_text *cubin, isti_text *symbols) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return ISTI_NVRTC_ERROR_OUT_OF_MEMORY;
    char numeric[NAME_MAX + 1];
    snprintf(numeric, sizeof numeric, "%s", setlocale(LC_NUMERIC, NULL));
    locale_t previous = uselocale(plain);
    isti_float_mode mode = isti_float_mode_reset();
    nvrtc_result result = run(nvrtc, program, job, cubin, symbols);
    isti_float_mode_restore(mode);
    uselocale(previous);
    freelocale(plain);
    if (strcmp(numeric, "C") != 0 && strcmp(setlocale(LC_NUMERIC, NULL), "C") == 0)
        setlocale(LC_NUMERIC, numeric);
    return result;
}

static ist_status explain(const isti_nvrtc *nvrtc, nvrtc_result result) {
    switch (result) {
    case ISTI_NVRTC_SUCCESS:
        return IST_OK;
    case ISTI_NVRTC_ERROR_COMPILATION:
        return ist_fail(IST_BAD_DATA, "NVRTC rejects the source");
    case ISTI_NVRTC_ERROR_INVALID_OPTION:
        return ist_fail(IST_INVALID_ARGUMENT, "NVRTC rejects a flag");
    case ISTI_NVRTC_ERROR_OUT_OF_MEMORY:
        return ist_fail(IST_OUT_OF_MEMORY, "NVRTC ran out of memory");
    case ISTI_NVRTC_ERROR_BUILTIN_OPERATION_FAILURE:
        return ist_fail(IST_UNAVAILABLE, "install libnvrtc-builtins.so.%d.%d beside %s", nvrtc->major,
                        nvrtc->minor, nvrtc->path);
    default:
        return ist_fail(IST_DEVICE_ERROR, "NVRTC failed with error %u", result);
    }
}

ist_status isti_nvrtc_compile(const isti_nvrtc *nvrtc, const isti_nvrtc_job *job, isti_text *cubin,
                              isti_text *symbols, isti_text *log) {
    const isti_nvrtc_functions *functions = &nvrtc->functions;
    nvrtc_program program = NULL;
    IST_TRY(explain(nvrtc, functions->nvrtcCreateProgram(&program, job->source, job->path, 0, NULL, NULL)));
    nvrtc_result result = run_shielded(functions, program, job, cubin, symbols);
    fetch(program, functions->nvrtcGetProgramLogSize, functions->nvrtcGetProgramLog, log);
    log->length = strlen(isti_text_string(log));
    functions->nvrtcDestroyProgram(&program);
    IST_TRY(explain(nvrtc, result));
    if (cubin->length == 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "NVRTC made no machine code, so a flag must have asked for another form");
    return isti_text_check(symbols, "the kernels' names");
}
