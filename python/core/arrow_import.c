/* Arrow's capsules, as the trees that _arrow_import.py reads. */
#include "binding.h"

#include "arrow_abi.h"

#include <errno.h>

#define MAX_DEPTH 64

static PyObject *refuse(const char *message) {
    istp_check(ist_fail(IST_BAD_DATA, "%s", message));
    return NULL;
}

/* (format, name, children, dictionary) */
static PyObject *tree_of_schema(const istp_arrow_schema *schema, int depth) {
    if (!schema || !schema->release || !schema->format || depth > MAX_DEPTH)
        return refuse("its Arrow schema is missing, released or nested too deeply");
    PyObject *children = PyList_New(0);
    for (int64_t k = 0; children && k < schema->n_children; k++)
        if (!istp_append(children, tree_of_schema(schema->children[k], depth + 1)))
            Py_CLEAR(children);
    if (!children)
        return NULL;
    return Py_BuildValue("ssNN", schema->format, schema->name ? schema->name : "", children,
                         schema->dictionary ? tree_of_schema(schema->dictionary, depth + 1)
                                            : Py_NewRef(Py_None));
}

/* (length, nulls, offset, addresses, children, dictionary) */
static PyObject *tree_of_array(const istp_arrow_array *array, int depth) {
    if (!array || !array->release || depth > MAX_DEPTH)
        return refuse("its Arrow array is missing, released or nested too deeply");
    PyObject *addresses = PyList_New(0), *children = addresses ? PyList_New(0) : NULL;
    for (int64_t k = 0; children && k < array->n_buffers; k++)
        if (!istp_append(addresses, PyLong_FromVoidPtr((void *)array->buffers[k])))
            Py_CLEAR(children);
    for (int64_t k = 0; children && k < array->n_children; k++)
        if (!istp_append(children, tree_of_array(array->children[k], depth + 1)))
            Py_CLEAR(children);
    if (!children) {
        Py_XDECREF(addresses);
        return NULL;
    }
    return Py_BuildValue("LLLNNN", array->length, array->null_count, array->offset, addresses, children,
                         array->dictionary ? tree_of_array(array->dictionary, depth + 1)
                                           : Py_NewRef(Py_None));
}

static void release_chunk(istp_owner *owner) {
    istp_arrow_array *array = owner->pointer;
    if (array->release)
        array->release(array);
    free(array);
}

static const istp_kind chunk_kind = {"an Arrow array", release_chunk};

/* Moves or releases the array, and gives its Handle and its tree. */
static PyObject *take_chunk(istp_arrow_array *array) {
    istp_arrow_array *moved = malloc(sizeof *moved);
    if (!moved) {
        if (array->release)
            array->release(array);
        return PyErr_NoMemory();
    }
    *moved = *array;
    array->release = NULL;
    PyObject *handle = istp_handle_new((istp_owner){.kind = &chunk_kind, .pointer = moved});
    return handle ? Py_BuildValue("NN", handle, tree_of_array(moved, 0)) : NULL;
}

static void *open_capsule(PyObject *capsule, const char *name) {
    if (PyCapsule_IsValid(capsule, name))
        return PyCapsule_GetPointer(capsule, name);
    istp_check(ist_fail(IST_INVALID_ARGUMENT, "it gave no capsule named '%s'", name));
    return NULL;
}

/* Each of the two gives the schema and a list of chunks. */

ISTP_FUNCTION(arrow_import_schema) {
    PyObject *capsule = NULL;
    const istp_arrow_schema *schema =
        PyArg_ParseTuple(arguments, "O", &capsule) ? open_capsule(capsule, ISTP_SCHEMA_CAPSULE) : NULL;
    return schema ? tree_of_schema(schema, 0) : NULL;
}

ISTP_FUNCTION(arrow_import_array) {
    PyObject *first = NULL, *second = NULL;
    if (!PyArg_ParseTuple(arguments, "(OO)", &first, &second))
        return NULL;
    const istp_arrow_schema *schema = open_capsule(first, ISTP_SCHEMA_CAPSULE);
    istp_arrow_array *array = schema ? open_capsule(second, ISTP_ARRAY_CAPSULE) : NULL;
    PyObject *tree = array ? tree_of_schema(schema, 0) : NULL;
    return tree ? Py_BuildValue("N[N]", tree, take_chunk(array)) : NULL;
}

static ist_status status_of(istp_arrow_stream *stream, int error) {
    if (error == 0)
        return IST_OK;
    const char *message = stream->get_last_error(stream);
    return ist_fail(error == ENOMEM ? IST_OUT_OF_MEMORY : IST_BAD_DATA, "its Arrow stream failed: %s",
                    message ? message : strerror(error));
}

static PyObject *read_chunks(istp_arrow_stream *stream) {
    PyObject *chunks = PyList_New(0);
    while (chunks) {
        istp_arrow_array array = {0};
        istp_pause pause = istp_pause_begin();
        bool is_read = istp_pause_end(&pause, status_of(stream, stream->get_next(stream, &array)));
        if (is_read && !array.release)
            break;
        if (!is_read || !istp_append(chunks, take_chunk(&array)) || PyErr_CheckSignals() != 0)
            Py_CLEAR(chunks);
    }
    return chunks;
}

/* The capsule releases the stream, and the chunks outlive it. */
ISTP_FUNCTION(arrow_import_stream) {
    PyObject *capsule = NULL;
    istp_arrow_stream *stream =
        PyArg_ParseTuple(arguments, "O", &capsule) ? open_capsule(capsule, ISTP_STREAM_CAPSULE) : NULL;
    if (!stream)
        return NULL;
    if (!stream->release)
        return refuse("its Arrow stream has been released");
    istp_arrow_schema schema = {0};
    istp_pause pause = istp_pause_begin();
    if (!istp_pause_end(&pause, status_of(stream, stream->get_schema(stream, &schema))))
        return NULL;
    PyObject *tree = tree_of_schema(&schema, 0);
    if (schema.release)
        schema.release(&schema);
    return tree ? Py_BuildValue("NN", tree, read_chunks(stream)) : NULL;
}

PyMethodDef istp_arrow_import_functions[] = {
    ISTP_ENTRY(arrow_import_schema), ISTP_ENTRY(arrow_import_array), ISTP_ENTRY(arrow_import_stream), {NULL}};
