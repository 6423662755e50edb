/* Between Python's values and the library's small structs. */
#include "binding.h"

int istp_to_owner(PyObject *handle, void *out) {
    return istp_convert_owner(handle, NULL, out);
}

int istp_to_size(PyObject *integer, void *out) {
    _Static_assert(sizeof(size_t) == sizeof(uint64_t), "one converter serves both");
    PyObject *index = PyNumber_Index(integer);
    size_t value = index ? PyLong_AsSize_t(index) : SIZE_MAX;
    Py_XDECREF(index);
    memcpy(out, &value, sizeof value);
    return value != SIZE_MAX || !PyErr_Occurred();
}

int istp_to_address(PyObject *integer, void *out) {
    return istp_to_size(integer, out);
}

int istp_to_ref(PyObject *object, void *out) {
    ist_ref *ref = out;
    if (PyTuple_Check(object)) {
        const ist_type *item = NULL;
        void *items = NULL;
        uint64_t count = 0;
        if (!PyArg_ParseTuple(object, "O&O&O&", istp_to_type, &item, istp_to_address, &items, istp_to_size,
                              &count))
            return 0;
        *ref = ist_span_ref(item, items, count);
        return 1;
    }
    const istp_owner *owner = istp_owner_of(object, NULL);
    if (!owner)
        return 0;
    if (!owner->kind->ref) {
        PyErr_Format(PyExc_TypeError, "%s is no container", owner->kind->name);
        return 0;
    }
    *ref = owner->kind->ref(owner->pointer);
    return 1;
}

int istp_to_part(PyObject *tuple, void *out) {
    ist_part *part = out;
    if (PyTuple_Size(tuple) == 2)
        return PyArg_ParseTuple(tuple, "O&z", istp_to_ref, &part->whole, &part->path);
    const ist_type *item = NULL;
    void *items = NULL;
    uint64_t count = 0, components = 0;
    Py_ssize_t stride = 0;
    if (!PyArg_ParseTuple(tuple, "O&O&O&O&n", istp_to_type, &item, istp_to_address, &items, istp_to_size,
                          &count, istp_to_size, &components, &stride))
        return 0;
    *part = ist_strided_part(item, items, count, components, stride);
    return 1;
}

int istp_to_triples(PyObject *tuple, void *out) {
    const ist_type *item = NULL;
    ist_triples *triples = out;
    uint64_t components = 0;
    if (!PyArg_ParseTuple(tuple, "O&O&O&O&n", istp_to_type, &item, istp_to_address, &triples->data,
                          istp_to_size, &triples->count, istp_to_size, &components, &triples->stride))
        return 0;
    triples->type = item && components == 3 ? item->scalar : (ist_scalar)0;
    return 1;
}

int istp_to_strings(PyObject *list, void *out) {
    istp_strings *strings = out;
    Py_ssize_t count = list ? PyList_Size(list) : -1; /* it is null when a later argument has failed */
    free(strings->items);
    *strings = (istp_strings){0};
    if (count < 0)
        return 0;
    *strings = (istp_strings){calloc((size_t)count + 1, sizeof(char *)), (size_t)count};
    if (!strings->items) {
        PyErr_NoMemory();
        return 0;
    }
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_Parse(PyList_GetItem(list, k), "y", &strings->items[k]))
            return istp_to_strings(NULL, strings);
    return Py_CLEANUP_SUPPORTED;
}

int istp_to_device_list(PyObject *tuple, void *out) {
    ist_device_list *list = out;
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > IST_DEVICE_LIST_MAX_COUNT)
        return istp_check(
            ist_fail(IST_OVER_LIMIT, "a list has at most %d devices", IST_DEVICE_LIST_MAX_COUNT));
    for (list->count = 0; list->count < count; list->count++)
        if (!istp_to_device(PyTuple_GetItem(tuple, list->count), &list->devices[list->count]))
            return 0;
    return count >= 0;
}

int istp_to_grid(PyObject *tuple, void *out) {
    ist_voxel_grid *grid = out;
    return PyArg_ParseTuple(tuple, "(O&O&O&)(ddd)(ddd)", istp_to_size, &grid->size[0], istp_to_size,
                            &grid->size[1], istp_to_size, &grid->size[2], &grid->spacing[0],
                            &grid->spacing[1], &grid->spacing[2], &grid->origin[0], &grid->origin[1],
                            &grid->origin[2]);
}

int istp_to_array_options(PyObject *tuple, void *out) {
    ist_array_options *options = out;
    *options = (ist_array_options){0};
    int leaves_unset = 0;
    if (!PyArg_ParseTuple(tuple, "zzO&O&p", &options->preferred_device, &options->label, istp_to_resource,
                          &options->host_resource, istp_to_resource, &options->device_resource,
                          &leaves_unset))
        return 0;
    options->leaves_unset = leaves_unset;
    return 1;
}

PyObject *istp_from_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_NewRef(Py_None);
}

PyObject *istp_from_device(ist_device *device) {
    return device ? istp_handle_new((istp_owner){.kind = &istp_device, .pointer = device})
                  : Py_NewRef(Py_None);
}

PyObject *istp_from_type(const ist_type *type) {
    if (!type)
        Py_RETURN_NONE;
    if (!istp_check(ist_type_intern(type, &type)))
        return NULL;
    return istp_handle_new((istp_owner){.kind = &istp_type, .pointer = (void *)type});
}

PyObject *istp_from_location(const ist_location *location) {
    return Py_BuildValue("NNN", istp_from_text(location->text), istp_from_device(location->device),
                         PyBool_FromLong(location->is_preferred));
}

bool istp_append(PyObject *list, PyObject *item) {
    bool is_appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return is_appended;
}
