/* A base class that gives the buffer protocol, which before Python 3.12 only C can. */
#include "binding.h"

/* The protocol demands a BufferError, where NumPy and a refused export raise a ValueError. */
static void recast_refusal(void) {
    if (!PyErr_ExceptionMatches(PyExc_ValueError))
        return;
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyErr_Format(PyExc_BufferError, "%S", value);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
}

/* The buffer is that of the NumPy array from `_as_buffer`, which keeps the memory alive. */
static int get_buffer(PyObject *self, Py_buffer *buffer, int flags) {
    buffer->obj = NULL;
    PyObject *array = PyObject_CallMethod(self, "_as_buffer", "N", PyBool_FromLong(flags & PyBUF_WRITABLE));
    int result = array ? PyObject_GetBuffer(array, buffer, flags) : -1;
    Py_XDECREF(array);
    if (result != 0)
        recast_refusal();
    return result;
}

bool istp_add_exporter_type(PyObject *module) {
    PyType_Slot slots[] = {{Py_bf_getbuffer, __extension__(void *) get_buffer}, {0}};
    PyType_Spec spec = {"isthmus._core.Exporter", sizeof(PyObject), 0, Py_TPFLAGS_BASETYPE, slots};
    PyObject *type = PyType_FromSpec(&spec);
    bool is_added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return is_added;
}
