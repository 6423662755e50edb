/* Making and describing meshes. */
#include "binding.h"

#include <string.h>

static void release_mesh(istp_owner *owner) {
    ist_mesh_release(owner->pointer);
}

const istp_kind istp_mesh = {"a mesh", release_mesh, .release_is_slow = true};

static PyObject *end_with_mesh(istp_pause *pause, ist_status status, ist_mesh *mesh) {
    return istp_pause_end_handle(pause, status, (istp_owner){.kind = &istp_mesh, .pointer = mesh});
}

ISTP_FUNCTION(mesh_create) {
    ist_triples vertices, triangles;
    istp_strings names = {0};
    const uint32_t *of_triangle = NULL;
    ist_stream *stream = NULL;
    int builder = 0;
    uint32_t threads = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&iIO&", istp_to_triples, &vertices, istp_to_triples, &triangles,
                          istp_to_address, &of_triangle, istp_to_stream, &stream, &builder, &threads,
                          istp_to_strings, &names))
        return NULL;
    ist_surfaces surfaces = {names.items, (uint32_t)Py_MIN(names.count, UINT32_MAX), of_triangle};
    ist_mesh_options options = {&surfaces, stream, (ist_tree_builder)builder, threads};
    ist_mesh *mesh = NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status = ist_mesh_create(vertices, triangles, &options, &mesh);
    free(names.items);
    return end_with_mesh(&pause, status, mesh);
}

ISTP_FUNCTION(mesh_refit) {
    ist_mesh *source = NULL, *moved = NULL;
    ist_triples vertices;
    ist_stream *stream = NULL;
    int rebuilds = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&p", istp_to_mesh, &source, istp_to_triples, &vertices,
                          istp_to_stream, &stream, &rebuilds))
        return NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status =
        ist_mesh_create_refitted(source, vertices, &(ist_mesh_refit_options){stream, rebuilds}, &moved);
    return end_with_mesh(&pause, status, moved);
}

ISTP_FUNCTION(mesh_load) {
    istp_strings paths = {0};
    int surfaces_by = 0, keeps_depths = 0, builder = 0;
    uint32_t threads = 0;
    if (!PyArg_ParseTuple(arguments, "O&ipiI", istp_to_strings, &paths, &surfaces_by, &keeps_depths, &builder,
                          &threads))
        return NULL;
    ist_mesh *mesh = NULL;
    istp_pause pause = istp_pause_begin();
    ist_mesh_load_options options = {
        istp_heed_signals,         &pause, (ist_surfaces_by)surfaces_by, keeps_depths,
        (ist_tree_builder)builder, threads};
    ist_status status = ist_mesh_load_many(paths.items, paths.count, &options, &mesh);
    free(paths.items);
    return end_with_mesh(&pause, status, mesh);
}

static PyObject *names_of(const ist_mesh *mesh) {
    PyObject *list = PyList_New(0);
    for (uint32_t k = 0; list && k < ist_mesh_surface_count(mesh); k++)
        if (!istp_append(list, istp_from_text(ist_mesh_surface_name(mesh, k))))
            Py_CLEAR(list);
    return list;
}

ISTP_FUNCTION(mesh_outline) {
    ist_mesh *mesh = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_mesh, &mesh))
        return NULL;
    return Py_BuildValue("KKN", ist_mesh_vertex_count(mesh), ist_mesh_triangle_count(mesh), names_of(mesh));
}

ISTP_FUNCTION(mesh_arrays) {
    ist_mesh *mesh = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_mesh, &mesh))
        return NULL;
    istp_pause pause = istp_pause_begin();
    if (!istp_pause_end(&pause, ist_mesh_fetch(mesh)))
        return NULL;
    return Py_BuildValue("NNN", PyLong_FromVoidPtr((void *)ist_mesh_vertices(mesh).data),
                         PyLong_FromVoidPtr((void *)ist_mesh_triangles(mesh).data),
                         PyLong_FromVoidPtr((void *)ist_mesh_surfaces(mesh).of_triangle));
}

ISTP_FUNCTION(mesh_describe) {
    ist_mesh *mesh = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_mesh, &mesh))
        return NULL;
    ist_mesh_info info;
    istp_pause pause = istp_pause_begin();
    if (!istp_pause_end(&pause, ist_mesh_describe(mesh, &info)))
        return NULL;
    const double *low = info.bounds[0], *high = info.bounds[1];
    return Py_BuildValue("d((ddd)(ddd))NK", info.area, low[0], low[1], low[2], high[0], high[1], high[2],
                         PyBool_FromLong(info.is_closed), info.negated_vertices);
}

/* It is prepared first, since that can be cancelled. Preferring then deals with any other failure. */
ISTP_FUNCTION(mesh_prefer) {
    ist_mesh *mesh = NULL;
    const char *device = NULL;
    uint64_t queries = 0;
    if (!PyArg_ParseTuple(arguments, "O&sO&", istp_to_mesh, &mesh, &device, istp_to_size, &queries))
        return NULL;
    if (strcmp(device, "auto") == 0 && ist_mesh_holder(mesh) != ist_device_cpu())
        device = ist_device_name(ist_mesh_holder(mesh));
    istp_pause pause = istp_pause_begin();
    ist_mesh_prepare_options options = {istp_heed_signals, &pause, .expected_queries = queries};
    ist_location home;
    ist_status status = ist_device_choose(device, NULL, &home);
    if (status == IST_OK && ist_mesh_prepare(mesh, home.device, &options) != IST_CANCELLED)
        status = ist_mesh_prefer(mesh, device);
    return istp_pause_end_none(&pause, status);
}

ISTP_FUNCTION(mesh_location) {
    ist_mesh *mesh = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_mesh, &mesh))
        return NULL;
    ist_location location;
    istp_pause pause = istp_pause_begin();
    return istp_pause_end(&pause, ist_mesh_location(mesh, &location)) ? istp_from_location(&location) : NULL;
}

static void release_vector(istp_owner *owner) {
    ist_vector_release(owner->pointer);
}

static const istp_kind vector_kind = {"a vector", release_vector};

ISTP_FUNCTION(mesh_defects) {
    ist_mesh *mesh = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_mesh, &mesh))
        return NULL;
    ist_vector *defects = NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status = ist_mesh_defects(mesh, &defects);
    PyObject *handle =
        istp_pause_end_handle(&pause, status, (istp_owner){.kind = &vector_kind, .pointer = defects});
    return handle ? Py_BuildValue("NNNK", handle, istp_from_type(IST_TYPE(ist_defect)),
                                  PyLong_FromVoidPtr(ist_vector_data(defects)), ist_vector_count(defects))
                  : NULL;
}

ISTP_FUNCTION(mesh_close_gaps) {
    ist_mesh *mesh = NULL, *closed = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_mesh, &mesh))
        return NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status = ist_mesh_close_gaps(mesh, &closed, NULL);
    return end_with_mesh(&pause, status, closed);
}

PyMethodDef istp_mesh_functions[] = {
    ISTP_ENTRY(mesh_create),
    ISTP_ENTRY(mesh_load),
    ISTP_ENTRY(mesh_refit),
    ISTP_ENTRY(mesh_outline),
    ISTP_ENTRY(mesh_arrays),
    ISTP_ENTRY(mesh_describe),
    ISTP_ENTRY(mesh_prefer),
    ISTP_ENTRY(mesh_location),
    ISTP_ENTRY(mesh_defects),
    ISTP_ENTRY(mesh_close_gaps),
    {NULL},
};
