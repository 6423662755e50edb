/* Documents, and the params that they hold. */
#include "binding.h"

static void release_document(istp_owner *owner) {
    ist_document_release(owner->pointer);
}

static void release_params(istp_owner *owner) {
    ist_params_release(owner->pointer);
}

static ist_ref refer_to_params(const void *params) {
    return ist_params_ref(params);
}

static const istp_kind document_kind = {"a document", release_document};
static const istp_kind params_kind = {"params", release_params, refer_to_params};

static int to_document(PyObject *handle, void *out) {
    return istp_convert_pointer(handle, &document_kind, out);
}

static int to_params(PyObject *handle, void *out) {
    return istp_convert_pointer(handle, &params_kind, out);
}

/* From (name, container). */
static bool read_entry(PyObject *tuple, ist_document_entry *entry) {
    istp_owner *owner = NULL;
    if (!PyArg_ParseTuple(tuple, "sO&", &entry->name, istp_to_owner, &owner))
        return false;
    const istp_kind *kind = owner ? owner->kind : NULL;
    entry->array = kind == &istp_array ? owner->pointer : NULL;
    entry->image = kind == &istp_image ? owner->pointer : NULL;
    entry->params = kind == &params_kind ? owner->pointer : NULL;
    return true;
}

ISTP_FUNCTION(document_save) {
    const char *path = NULL;
    PyObject *list = NULL;
    if (!PyArg_ParseTuple(arguments, "yO!", &path, &PyList_Type, &list))
        return NULL;
    Py_ssize_t count = PyList_Size(list), read = 0;
    ist_document_entry *entries = PyMem_Calloc((size_t)count, sizeof *entries);
    if (!entries)
        return PyErr_NoMemory();
    while (read < count && read_entry(PyList_GetItem(list, read), &entries[read]))
        read++;
    PyObject *result = NULL;
    if (read == count) {
        istp_pause pause = istp_pause_begin();
        ist_document_save_options options = {istp_heed_signals, &pause};
        result = istp_pause_end_none(&pause, ist_document_save(path, entries, (size_t)count, &options, NULL));
    }
    PyMem_Free(entries);
    return result;
}

ISTP_FUNCTION(document_open) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    ist_document *document = NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status = ist_document_open(path, &document);
    return istp_pause_end_handle(&pause, status, (istp_owner){.kind = &document_kind, .pointer = document});
}

static PyObject *describe_entry(const ist_document *document, size_t index) {
    ist_document_entry_info info;
    PyObject *shape = istp_check(ist_document_describe(document, index, &info)) ? PyList_New(0) : NULL;
    for (uint32_t k = 0; shape && k < info.rank; k++)
        if (!istp_append(shape, PyLong_FromUnsignedLongLong(info.shape[k])))
            Py_CLEAR(shape);
    return shape ? Py_BuildValue("NiNNN", istp_from_text(info.name), (int)info.kind, shape,
                                 istp_from_type(info.type), istp_from_text(info.reason))
                 : NULL;
}

ISTP_FUNCTION(document_describe) {
    ist_document *document = NULL;
    PyObject *list = PyArg_ParseTuple(arguments, "O&", to_document, &document) ? PyList_New(0) : NULL;
    for (size_t k = 0; list && k < ist_document_count(document); k++)
        if (!istp_append(list, describe_entry(document, k)))
            Py_CLEAR(list);
    return list ? Py_BuildValue("IN", ist_document_version(document), list) : NULL;
}

ISTP_FUNCTION(document_verify) {
    ist_document *document = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_document, &document))
        return NULL;
    istp_pause pause = istp_pause_begin();
    return istp_pause_end_none(&pause, ist_document_verify(document));
}

static PyObject *load(const ist_document *document, const char *name, bool is_image,
                      ist_document_load_options options) {
    ist_array *array = NULL;
    ist_image *image = NULL;
    istp_pause pause = istp_pause_begin();
    options.progress = istp_heed_signals;
    options.progress_context = &pause;
    ist_status status = is_image ? ist_document_load_image(document, name, &options, NULL, &image)
                                 : ist_document_load_array(document, name, &options, NULL, &array);
    return istp_pause_end_handle(&pause, status,
                                 is_image ? (istp_owner){.kind = &istp_image, .pointer = image}
                                          : (istp_owner){.kind = &istp_array, .pointer = array});
}

/* The aliases are a list in which each path is followed by its stored name. */
ISTP_FUNCTION(document_load) {
    ist_document *document = NULL;
    const char *name = NULL;
    int is_image = 0;
    istp_strings names = {0};
    ist_array_options placement;
    ist_conversion_options conversion = {0};
    ist_document_load_options options = {.conversion = &conversion, .array = &placement};
    if (!PyArg_ParseTuple(arguments, "O&spO&O&O&O&", to_document, &document, &name, &is_image, istp_to_type,
                          &options.type, istp_to_strings, &names, istp_to_address, &conversion.defaults,
                          istp_to_array_options, &placement))
        return NULL;
    conversion.alias_count = names.count / 2;
    ist_conversion_alias *aliases = PyMem_Calloc(conversion.alias_count, sizeof *aliases);
    for (size_t k = 0; aliases && k < conversion.alias_count; k++)
        aliases[k] = (ist_conversion_alias){names.items[2 * k], names.items[2 * k + 1]};
    conversion.aliases = aliases;
    PyObject *handle = aliases ? load(document, name, is_image, options) : PyErr_NoMemory();
    PyMem_Free(aliases);
    free(names.items);
    return handle;
}

/* Params */

ISTP_FUNCTION(document_load_params) {
    ist_document *document = NULL;
    const char *name = NULL;
    ist_resource *resource = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&", to_document, &document, &name, istp_to_resource, &resource))
        return NULL;
    ist_params *params = NULL;
    istp_pause pause = istp_pause_begin();
    ist_document_load_options options = {.progress = istp_heed_signals, .progress_context = &pause};
    ist_status status = ist_document_load_params(document, name, &options, resource, NULL, &params);
    return istp_pause_end_handle(&pause, status, (istp_owner){.kind = &params_kind, .pointer = params});
}

static bool read_member(PyObject *arguments, ist_params **params, const char **path, ist_params_member *out) {
    return PyArg_ParseTuple(arguments, "O&s", to_params, params, path) &&
           istp_check(ist_params_describe_member(*params, *path, out));
}

ISTP_FUNCTION(params_inspect) {
    ist_params *params = NULL;
    const char *path = NULL;
    ist_params_member member;
    if (!read_member(arguments, &params, &path, &member))
        return NULL;
    return Py_BuildValue("NNKN", istp_from_type(member.item), PyLong_FromVoidPtr((void *)member.items),
                         member.count, PyBool_FromLong(member.index != NULL));
}

/* A name or None for each item of a collection. */
ISTP_FUNCTION(params_names) {
    ist_params *params = NULL;
    const char *path = NULL, *name = NULL;
    ist_params_member member;
    PyObject *list = read_member(arguments, &params, &path, &member) ? PyList_New(0) : NULL;
    for (int64_t wide = 0; list && member.index && (uint64_t)wide < member.count; wide++) {
        int32_t narrow = (int32_t)wide;
        const void *id = member.index->bytes == sizeof wide ? (void *)&wide : (void *)&narrow;
        if (!istp_check(ist_params_name(params, path, member.index, id, &name)) ||
            !istp_append(list, istp_from_text(name)))
            Py_CLEAR(list);
    }
    return list;
}

static ist_status copy_member(const ist_params *params, const char *path, ist_params_builder *whole) {
    ist_params_member member;
    ist_params_builder *target = NULL;
    IST_TRY(ist_params_describe_member(params, path, &member));
    IST_TRY(ist_params_builder_member(whole, path, &target));
    return member.index
               ? ist_params_builder_append(target, member.item, member.items, member.count, NULL, NULL)
               : ist_params_builder_set(target, member.item, member.items);
}

/* The paths are those of all collections and values. The copy lacks the items' names. */
ISTP_FUNCTION(params_copy) {
    ist_params *params = NULL, *copy = NULL;
    ist_resource *resource = NULL;
    istp_strings paths = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_params, &params, istp_to_resource, &resource,
                          istp_to_strings, &paths))
        return NULL;
    ist_params_builder *builder = NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status = ist_params_builder_create(ist_params_type(params), &builder);
    for (size_t k = 0; status == IST_OK && k < paths.count; k++)
        status = copy_member(params, paths.items[k], builder);
    if (status == IST_OK)
        status = ist_params_create(builder, resource, NULL, &copy);
    ist_params_builder_release(builder);
    free(paths.items);
    return istp_pause_end_handle(&pause, status, (istp_owner){.kind = &params_kind, .pointer = copy});
}

PyMethodDef istp_document_functions[] = {
    ISTP_ENTRY(document_save),     ISTP_ENTRY(document_open),
    ISTP_ENTRY(document_describe), ISTP_ENTRY(document_verify),
    ISTP_ENTRY(document_load),     ISTP_ENTRY(document_load_params),
    ISTP_ENTRY(params_inspect),    ISTP_ENTRY(params_names),
    ISTP_ENTRY(params_copy),       {NULL},
};
