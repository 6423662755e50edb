/* Segments, rays and points against a mesh. Each call gives the number of those that are not finite. */
#include "binding.h"

typedef struct query {
    ist_mesh *mesh;
    ist_triples starts, ends;
    istp_owner *stream;
    ist_intersect_options options;
    ist_device_list devices;
    ist_intersect_summary summary;
    istp_pause pause;
} query;

static int to_query(PyObject *tuple, void *out) {
    query *q = out;
    *q = (query){.options = {.progress = istp_heed_signals, .progress_context = &q->pause}};
    int has_open_ends = 0, are_rays = 0;
    if (!PyArg_ParseTuple(tuple, "O&O&O&O&IppO&", istp_to_mesh, &q->mesh, istp_to_triples, &q->starts,
                          istp_to_triples, &q->ends, istp_to_stream_owner, &q->stream, &q->options.threads,
                          &has_open_ends, &are_rays, istp_to_device_list, &q->devices))
        return 0;
    q->options.devices = q->devices.count ? &q->devices : NULL;
    q->options.stream = istp_pointer(q->stream);
    q->options.has_open_ends = has_open_ends;
    q->options.are_rays = are_rays;
    return 1;
}

static PyObject *end_query(query *q, ist_status status) {
    return istp_pause_end(&q->pause, status) ? PyLong_FromUnsignedLongLong(q->summary.non_finite) : NULL;
}

static PyObject *end_with_rows(query *q, ist_status status, ist_jagged *rows) {
    PyObject *handle = istp_pause_end_handle(
        &q->pause, status, (istp_owner){.kind = &istp_jagged, .pointer = rows, .needs = {q->stream}});
    return handle ? Py_BuildValue("NK", handle, q->summary.non_finite) : NULL;
}

typedef struct output {
    const char *name;
    ist_strided *items;
} output;

/* From a dict of addresses. The list of outputs ends with a null name. */
static bool read_outputs(PyObject *addresses, const output *outputs) {
    for (; outputs->name; outputs++) {
        PyObject *address = PyDict_GetItemString(addresses, outputs->name);
        if (address && !istp_to_address(address, &outputs->items->data))
            return false;
    }
    return true;
}

ISTP_FUNCTION(mesh_intersect) {
    query q;
    int mode = 0;
    PyObject *addresses = NULL;
    ist_intersect_outputs o = {0};
    const output outputs[] = {{"hit", &o.hit},
                              {"count", &o.count},
                              {"triangle", &o.triangle},
                              {"t", &o.t},
                              {"distance", &o.distance},
                              {"point", &o.point},
                              {"u", &o.u},
                              {"v", &o.v},
                              {"normal", &o.normal},
                              {"surface", &o.surface},
                              {NULL}};
    if (!PyArg_ParseTuple(arguments, "O&iO!", to_query, &q, &mode, &PyDict_Type, &addresses) ||
        !read_outputs(addresses, outputs))
        return NULL;
    q.options.mode = (ist_intersect_mode)mode;
    q.pause = istp_pause_begin();
    return end_query(&q, ist_mesh_intersect(q.mesh, q.starts, q.ends, &q.options, &o, &q.summary));
}

ISTP_FUNCTION(mesh_locate) {
    query q;
    PyObject *addresses = NULL;
    ist_locate_outputs o = {0};
    const output outputs[] = {
        {"contains", &o.contains}, {"where", &o.where}, {"surface", &o.surface}, {NULL}};
    if (!PyArg_ParseTuple(arguments, "O&O!", to_query, &q, &PyDict_Type, &addresses) ||
        !read_outputs(addresses, outputs))
        return NULL;
    q.pause = istp_pause_begin();
    return end_query(&q, ist_mesh_locate(q.mesh, q.starts, &q.options, &o, &q.summary));
}

ISTP_FUNCTION(mesh_intersect_all) {
    query q;
    const ist_type *item = NULL;
    ist_resource *resource = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_query, &q, istp_to_type, &item, istp_to_resource,
                          &resource))
        return NULL;
    ist_jagged *rows = NULL;
    q.pause = istp_pause_begin();
    ist_status status =
        ist_mesh_intersect_all(q.mesh, q.starts, q.ends, item, resource, &q.options, &rows, &q.summary);
    return end_with_rows(&q, status, rows);
}

ISTP_FUNCTION(mesh_intervals) {
    query q;
    ist_resource *resource = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_query, &q, istp_to_resource, &resource))
        return NULL;
    ist_jagged *rows = NULL;
    q.pause = istp_pause_begin();
    ist_status status = ist_mesh_intervals(q.mesh, q.starts, q.ends, resource, &q.options, &rows, &q.summary);
    return end_with_rows(&q, status, rows);
}

/* It gives the number of segments with a contact and the seconds of the queries too. */
ISTP_FUNCTION(rsi_intersect) {
    query q;
    int mode = 0;
    const ist_type *distance = NULL, *point = NULL;
    ist_rsi_outputs o = {0};
    if (!PyArg_ParseTuple(arguments, "O&iO&|O&O&O&O&O&O&", to_query, &q, &mode, istp_to_address, &o.results,
                          istp_to_address, &o.segments, istp_to_address, &o.distances, istp_to_address,
                          &o.triangles, istp_to_address, &o.points, istp_to_type, &distance, istp_to_type,
                          &point))
        return NULL;
    if (distance && point) {
        o.distance_type = distance->scalar;
        o.point_type = point->scalar;
    }
    ist_rsi_summary summary;
    q.pause = istp_pause_begin();
    ist_status status =
        ist_rsi_intersect(q.mesh, q.starts, q.ends, (ist_rsi_mode)mode, &q.options, &o, &summary);
    if (!istp_pause_end(&q.pause, status))
        return NULL;
    return Py_BuildValue("KKd", summary.non_finite, summary.with_contact, summary.seconds);
}

PyMethodDef istp_query_functions[] = {
    ISTP_ENTRY(mesh_intersect), ISTP_ENTRY(mesh_locate),   ISTP_ENTRY(mesh_intersect_all),
    ISTP_ENTRY(mesh_intervals), ISTP_ENTRY(rsi_intersect), {NULL},
};
