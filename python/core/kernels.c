/* Compiling modules, and describing their kernels. */
#include "binding.h"

static void release_module(istp_owner *owner) {
    ist_module_release(owner->pointer);
}

static const istp_kind module_kind = {"a module", release_module};
const istp_kind istp_kernel = {"a kernel"};

/* From a name, the code by which Python's struct module knows the value's type, and the value. */
static bool read_substitution(PyObject *tuple, ist_substitution *out) {
    const char *name = NULL, *text = NULL;
    int code = 0;
    PyObject *value = NULL;
    if (!PyArg_ParseTuple(tuple, "sCO", &name, &code, &value))
        return false;
    if (code == 'q')
        *out = ist_substitute_integer(name, PyLong_AsLongLong(value));
    else if (code == 'Q')
        *out = ist_substitute_unsigned(name, PyLong_AsUnsignedLongLong(value));
    else if (code == 'f')
        *out = ist_substitute_float(name, (float)PyFloat_AsDouble(value));
    else if (code == 'd')
        *out = ist_substitute_double(name, PyFloat_AsDouble(value));
    else if (PyArg_Parse(value, "s", &text))
        *out = ist_substitute_text(name, text);
    return !PyErr_Occurred();
}

/* Each keeps the module. */
static PyObject *kernels_of(PyObject *module) {
    istp_owner *owner = istp_owner_of(module, &module_kind);
    PyObject *list = owner ? PyList_New(0) : NULL;
    ist_kernel *kernel = NULL;
    for (size_t k = 0; list && (kernel = ist_module_kernel(owner->pointer, k)); k++)
        if (!istp_append(list, istp_handle_new(
                                   (istp_owner){.kind = &istp_kernel, .pointer = kernel, .needs = {owner}})))
            Py_CLEAR(list);
    return list;
}

/* `texts` has each header's name and then its text. */
static PyObject *compile(ist_device *device, const char *source, PyObject *defines, istp_strings texts,
                         ist_compile_options options) {
    options.substitution_count = (size_t)PyList_Size(defines);
    options.header_count = texts.count / 2;
    ist_substitution *substitutions = PyMem_Calloc(options.substitution_count, sizeof *substitutions);
    ist_header *headers = PyMem_Calloc(options.header_count, sizeof *headers);
    bool is_read = substitutions && headers;
    if (!is_read)
        PyErr_NoMemory();
    for (size_t k = 0; is_read && k < options.substitution_count; k++)
        is_read = read_substitution(PyList_GetItem(defines, (Py_ssize_t)k), &substitutions[k]);
    for (size_t k = 0; is_read && k < options.header_count; k++)
        headers[k] = (ist_header){texts.items[2 * k], texts.items[2 * k + 1]};
    options.substitutions = substitutions;
    options.headers = headers;
    PyObject *handle = NULL;
    if (is_read) {
        ist_module *module = NULL;
        istp_pause pause = istp_pause_begin();
        ist_status status = ist_module_compile(device, source, &options, &module);
        handle = istp_pause_end_handle(&pause, status, (istp_owner){.kind = &module_kind, .pointer = module});
    }
    PyMem_Free(substitutions);
    PyMem_Free(headers);
    return handle;
}

/* Gives the module's kernels. */
ISTP_FUNCTION(module_compile) {
    ist_device *device = NULL;
    const char *source = NULL, *name = NULL;
    int language = 0, debug = 0;
    PyObject *defines = NULL;
    istp_strings headers = {0}, folders = {0}, kernels = {0}, host_flags = {0}, cuda_flags = {0};
    if (!PyArg_ParseTuple(arguments, "O&szipO!O&O&O&O&O&", istp_to_device, &device, &source, &name, &language,
                          &debug, &PyList_Type, &defines, istp_to_strings, &headers, istp_to_strings,
                          &folders, istp_to_strings, &kernels, istp_to_strings, &host_flags, istp_to_strings,
                          &cuda_flags))
        return NULL;
    ist_compile_options options = {.name = name,
                                   .language = (ist_language)language,
                                   .is_debug = debug,
                                   .include_folders = folders.items,
                                   .include_folder_count = folders.count,
                                   .kernels = kernels.items,
                                   .kernel_count = kernels.count,
                                   .host_flags = host_flags.items,
                                   .host_flag_count = host_flags.count,
                                   .cuda_flags = cuda_flags.items,
                                   .cuda_flag_count = cuda_flags.count};
    PyObject *module = compile(device, source, defines, headers, options);
    PyObject *list = module ? kernels_of(module) : NULL;
    Py_XDECREF(module);
    free(headers.items);
    free(folders.items);
    free(kernels.items);
    free(host_flags.items);
    free(cuda_flags.items);
    return list;
}

ISTP_FUNCTION(compile_log) {
    return PyArg_ParseTuple(arguments, "") ? istp_from_text(ist_compile_log()) : NULL;
}

/* For each: whether it is a pointer, whether that is read-only, and its item or else its own type. */
static PyObject *describe_parameters(const ist_type *const *parameters) {
    PyObject *list = PyList_New(0);
    for (; list && parameters && *parameters; parameters++) {
        const ist_type *type = *parameters;
        bool is_pointer = type->kind == IST_TYPE_POINTER;
        if (!istp_append(list, Py_BuildValue("NNN", PyBool_FromLong(is_pointer),
                                             PyBool_FromLong(type->is_read_only),
                                             istp_from_type(is_pointer ? type->item : type))))
            Py_CLEAR(list);
    }
    return list;
}

ISTP_FUNCTION(kernel_describe) {
    ist_kernel *kernel = NULL;
    ist_kernel_info info;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_kernel, &kernel) ||
        !istp_check(ist_kernel_describe(kernel, &info)))
        return NULL;
    return Py_BuildValue("NNIIIKKKNN", istp_from_text(info.name), PyBool_FromLong(info.takes_grid),
                         info.default_block_size, info.max_block_size, info.registers, info.local_bytes,
                         info.static_shared_bytes, info.max_shared_bytes, istp_from_type(info.arguments),
                         describe_parameters(info.parameters));
}

PyMethodDef istp_kernel_functions[] = {
    ISTP_ENTRY(module_compile), ISTP_ENTRY(compile_log), ISTP_ENTRY(kernel_describe), {NULL}};
