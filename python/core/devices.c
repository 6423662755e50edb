/* Devices, what they tell of themselves, and emu's controls. */
#include "binding.h"

#include "io/device_figures.h"

const istp_kind istp_device = {"a device"};

ISTP_FUNCTION(device_get) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    ist_device *device = NULL;
    istp_pause pause = istp_pause_begin();
    return istp_pause_end(&pause, ist_device_get(name, &device)) ? istp_from_device(device) : NULL;
}

ISTP_FUNCTION(device_list_get) {
    const char *names = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &names))
        return NULL;
    ist_device_list found;
    istp_pause pause = istp_pause_begin();
    PyObject *list = istp_pause_end(&pause, ist_device_list_get(names, &found)) ? PyList_New(0) : NULL;
    for (uint32_t k = 0; list && k < found.count && !PyErr_Occurred(); k++)
        istp_append(list, istp_from_device(found.devices[k]));
    if (PyErr_Occurred())
        Py_CLEAR(list);
    return list;
}

ISTP_FUNCTION(device_name) {
    ist_device *device = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_device, &device))
        return NULL;
    return istp_from_text(ist_device_name(device));
}

static void list_device(void *list, const char *Py_UNUSED(name), ist_device *device,
                        const char *Py_UNUSED(reason)) {
    if (device && !PyErr_Occurred())
        istp_append(list, istp_from_device(device));
}

ISTP_FUNCTION(device_enumerate) {
    PyObject *list = PyArg_ParseTuple(arguments, "") ? PyList_New(0) : NULL;
    if (list)
        ist_device_enumerate(list_device, list);
    if (PyErr_Occurred())
        Py_CLEAR(list);
    return list;
}

ISTP_FUNCTION(device_describe) {
    ist_device *device = NULL;
    ist_device_info info;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_device, &device) ||
        !istp_check(ist_device_describe(device, &info)))
        return NULL;
    return Py_BuildValue("NKKII", istp_from_text(info.model), info.memory_bytes, info.free_bytes,
                         info.compute_units, info.architecture);
}

static PyObject *value_of(const isti_figure *figure, const isti_device_figures *all) {
    const char *text = isti_figure_text(figure, all);
    if (figure->form == ISTI_FIGURE_TEXT)
        return istp_from_text(*text ? text : NULL);
    const int64_t *numbers = isti_figure_numbers(figure, all);
    if (numbers[0] == IST_ABSENT)
        Py_RETURN_NONE;
    if (figure->form == ISTI_FIGURE_AXES)
        return Py_BuildValue("LLL", numbers[0], numbers[1], numbers[2]);
    return figure->form == ISTI_FIGURE_FLAG ? PyBool_FromLong(numbers[0]) : PyLong_FromLongLong(numbers[0]);
}

ISTP_FUNCTION(device_read_properties) {
    ist_device *device = NULL;
    isti_device_figures all = {0};
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_device, &device) ||
        !istp_check(ist_device_read_properties(device, &all.properties)))
        return NULL;
    PyObject *list = PyList_New(0);
    for (const isti_figure *figure = isti_figures(); list && figure->label; figure++)
        if (isti_figure_is_property(figure) &&
            !istp_append(list, Py_BuildValue("sN", figure->key, value_of(figure, &all))))
            Py_CLEAR(list);
    return list;
}

ISTP_FUNCTION(device_read_counters) {
    ist_device *device = NULL;
    ist_device_counters counters;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_device, &device) ||
        !istp_check(ist_device_read_counters(device, &counters)))
        return NULL;
    return Py_BuildValue("KKKKKKK", counters.held_bytes, counters.uploads, counters.uploaded_bytes,
                         counters.downloads, counters.downloaded_bytes, counters.peer_copies,
                         counters.peer_copied_bytes);
}

ISTP_FUNCTION(emu_configure) {
    ist_device *device = NULL;
    ist_emu_options options = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", istp_to_device, &device, istp_to_size,
                          &options.capacity_bytes, istp_to_size, &options.seed, istp_to_size,
                          &options.fail_allocation, istp_to_size, &options.fail_copy) ||
        !istp_check(ist_emu_configure(device, &options)))
        return NULL;
    Py_RETURN_NONE;
}

ISTP_FUNCTION(space_of) {
    void *address = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_address, &address))
        return NULL;
    ist_space space = ist_space_of(address);
    return Py_BuildValue("Ni", istp_from_device(space.device), (int)space.kind);
}

PyMethodDef istp_device_functions[] = {
    ISTP_ENTRY(device_get),
    ISTP_ENTRY(device_list_get),
    ISTP_ENTRY(device_name),
    ISTP_ENTRY(device_enumerate),
    ISTP_ENTRY(device_describe),
    ISTP_ENTRY(device_read_properties),
    ISTP_ENTRY(device_read_counters),
    ISTP_ENTRY(emu_configure),
    ISTP_ENTRY(space_of),
    {NULL},
};
