/* DLPack's capsules. */
#include "binding.h"

/* A consumer renames a capsule when it takes over the tensor. */
static const char versioned[] = "dltensor_versioned", used_versioned[] = "used_dltensor_versioned";
static const char legacy[] = "dltensor", used_legacy[] = "used_dltensor";

static void delete_unless_used(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned))
        ist_dlpack_release(PyCapsule_GetPointer(capsule, versioned));
    else if (PyCapsule_IsValid(capsule, legacy))
        ist_dlpack_release_legacy(PyCapsule_GetPointer(capsule, legacy));
}

/* Takes over the tensor. */
static PyObject *make_capsule(struct DLManagedTensorVersioned *managed, bool is_versioned) {
    struct DLManagedTensor *old = NULL;
    PyObject *capsule = NULL;
    if (is_versioned)
        capsule = PyCapsule_New(managed, versioned, delete_unless_used);
    else if (istp_check(ist_dlpack_to_legacy(managed, &old)))
        capsule = PyCapsule_New(old, legacy, delete_unless_used);
    if (!capsule && old)
        ist_dlpack_release_legacy(old);
    else if (!capsule)
        ist_dlpack_release(managed);
    return capsule;
}

static bool read_axes(PyObject *shape, PyObject *strides, ist_tensor *tensor) {
    tensor->rank = (uint32_t)PyTuple_Size(shape);
    for (uint32_t k = 0; k < tensor->rank && k < IST_TENSOR_MAX_RANK; k++) {
        PyObject *stride = PyTuple_GetItem(strides, k);
        if (!stride || !PyArg_Parse(stride, "n", &tensor->strides[k]) ||
            !istp_to_size(PyTuple_GetItem(shape, k), &tensor->shape[k]))
            return false;
    }
    return true;
}

ISTP_FUNCTION(dlpack_export) {
    istp_owner *owner = NULL;
    ist_tensor tensor = {0};
    PyObject *shape = NULL, *strides = NULL;
    const char *type_string = NULL;
    int kind = 0, is_writable = 0, is_copy = 0, is_versioned = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O!O!sO&ippp", istp_to_owner, &owner, istp_to_address, &tensor.data,
                          &PyTuple_Type, &shape, &PyTuple_Type, &strides, &type_string, istp_to_device,
                          &tensor.space.device, &kind, &is_writable, &is_copy, &is_versioned) ||
        !read_axes(shape, strides, &tensor))
        return NULL;
    snprintf(tensor.type_string, sizeof tensor.type_string, "%s", type_string);
    tensor.space.kind = (ist_memory_kind)kind;
    tensor.is_writable = is_writable;
    tensor.is_copy = is_copy;
    struct DLManagedTensorVersioned *managed = NULL;
    if (!istp_check(ist_dlpack_export(&tensor, istp_owner_release, owner, &managed)))
        return NULL;
    istp_owner_retain(owner);
    return make_capsule(managed, is_versioned);
}

static void release_tensor(istp_owner *owner) {
    ist_dlpack_release(owner->pointer);
}

static const istp_kind tensor_kind = {"a tensor", release_tensor, .is_foreign = true};

static struct DLManagedTensorVersioned *take_tensor(PyObject *capsule) {
    struct DLManagedTensorVersioned *managed = NULL;
    if (PyCapsule_IsValid(capsule, versioned)) {
        managed = PyCapsule_GetPointer(capsule, versioned);
        PyCapsule_SetName(capsule, used_versioned);
    } else if (!PyCapsule_IsValid(capsule, legacy)) {
        istp_check(ist_fail(IST_INVALID_ARGUMENT, "it gave no DLPack capsule, or one that is used"));
    } else if (istp_check(ist_dlpack_from_legacy(PyCapsule_GetPointer(capsule, legacy), &managed))) {
        PyCapsule_SetName(capsule, used_legacy);
    }
    return managed;
}

static PyObject *axes_of(const ist_tensor *tensor) {
    PyObject *list = PyList_New(0);
    for (uint32_t k = 0; list && k < tensor->rank; k++)
        if (!istp_append(list, Py_BuildValue("Kn", tensor->shape[k], tensor->strides[k])))
            Py_CLEAR(list);
    return list;
}

ISTP_FUNCTION(dlpack_import) {
    PyObject *capsule = NULL;
    struct DLManagedTensorVersioned *managed =
        PyArg_ParseTuple(arguments, "O", &capsule) ? take_tensor(capsule) : NULL;
    PyObject *handle =
        managed ? istp_handle_new((istp_owner){.kind = &tensor_kind, .pointer = managed}) : NULL;
    ist_tensor tensor;
    if (!handle || !istp_check(ist_dlpack_describe(managed, &tensor))) {
        Py_XDECREF(handle);
        return NULL;
    }
    return Py_BuildValue("NNNsNiNN", handle, PyLong_FromVoidPtr(tensor.data), axes_of(&tensor),
                         tensor.type_string, istp_from_device(tensor.space.device), (int)tensor.space.kind,
                         PyBool_FromLong(tensor.is_writable), PyBool_FromLong(tensor.is_copy));
}

ISTP_FUNCTION(dlpack_device) {
    ist_device *device = NULL;
    int kind = 0;
    int32_t type = 0, id = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", istp_to_device, &device, &kind) ||
        !istp_check(ist_dlpack_device((ist_space){device, (ist_memory_kind)kind}, &type, &id)))
        return NULL;
    return Py_BuildValue("ii", type, id);
}

ISTP_FUNCTION(dlpack_find_device) {
    int type = 0, id = 0;
    if (!PyArg_ParseTuple(arguments, "ii", &type, &id))
        return NULL;
    ist_device *device = NULL;
    istp_pause pause = istp_pause_begin();
    return istp_pause_end(&pause, ist_dlpack_find_device(type, id, &device)) ? istp_from_device(device)
                                                                             : NULL;
}

PyMethodDef istp_dlpack_functions[] = {
    ISTP_ENTRY(dlpack_export),
    ISTP_ENTRY(dlpack_import),
    ISTP_ENTRY(dlpack_device),
    ISTP_ENTRY(dlpack_find_device),
    {NULL},
};
