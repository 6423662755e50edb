/* Launching a kernel whose arguments are known only by their descriptor. */
#include "binding.h"

/* A view holds a pointer at least. */
#define MAX_VIEWS (IST_ARGUMENTS_MAX_BYTES / sizeof(void *))

/* A view among the arguments. It is of a mesh, of a placed part if it has an `item`, or else of `ref`. */
typedef struct slot {
    size_t offset;
    ist_ref ref;
    ist_mesh *mesh;
    const ist_type *item;
} slot;

typedef struct launch {
    ist_kernel *kernel;
    const ist_type *type;
    char *sent;
    size_t sent_bytes, slot_count, part_count;
    slot slots[MAX_VIEWS];
    ist_part_request parts[MAX_VIEWS];
    uint64_t count;
    bool has_grid;
    ist_grid grid;
    ist_launch_options options;
    ist_stream *stream;
} launch;

/* From (offset, a mesh or a reference), or (offset, a part, the type of the view's items, the access). */
static bool read_slot(PyObject *tuple, launch *l) {
    slot *s = &l->slots[l->slot_count++];
    PyObject *source = NULL;
    int access = 0;
    if (!PyArg_ParseTuple(tuple, "O&O|O&i", istp_to_size, &s->offset, &source, istp_to_type, &s->item,
                          &access))
        return false;
    if (s->offset > l->sent_bytes || l->sent_bytes - s->offset < sizeof(ist_ref)) {
        PyErr_SetString(PyExc_ValueError, "a view lies outside the arguments");
        return false;
    }
    if (s->item) {
        ist_part_request *request = &l->parts[l->part_count++];
        *request = (ist_part_request){.device = ist_stream_device(l->stream), .access = (ist_access)access};
        return istp_to_part(source, &request->part);
    }
    if (!PyTuple_Check(source) && istp_to_mesh(source, &s->mesh))
        return true;
    PyErr_Clear();
    return istp_to_ref(source, &s->ref);
}

static bool read_views(PyObject *list, launch *l) {
    Py_ssize_t count = PyList_Size(list);
    if (count > (Py_ssize_t)MAX_VIEWS)
        return istp_check(ist_fail(IST_OVER_LIMIT, "a kernel takes at most %zu views", MAX_VIEWS));
    for (Py_ssize_t k = 0; k < count; k++)
        if (!read_slot(PyList_GetItem(list, k), l))
            return false;
    return true;
}

/* From None, or the blocks, the threads and the shared bytes. */
static int to_grid(PyObject *tuple, void *out) {
    launch *l = out;
    ist_grid *g = &l->grid;
    l->has_grid = tuple != Py_None;
    return !l->has_grid ||
           PyArg_ParseTuple(tuple, "KKKKKKK", &g->blocks[0], &g->blocks[1], &g->blocks[2], &g->block_size[0],
                            &g->block_size[1], &g->block_size[2], &g->shared_bytes);
}

static ist_status prepare_meshes(launch *l, istp_pause *pause) {
    ist_device *device = ist_stream_device(l->stream);
    for (slot *s = l->slots; s < l->slots + l->slot_count; s++) {
        if (!s->mesh)
            continue;
        IST_TRY(ist_mesh_prepare(s->mesh, device, &(ist_mesh_prepare_options){istp_heed_signals, pause}));
        IST_TRY(ist_mesh_ref(s->mesh, device, &s->ref));
    }
    return IST_OK;
}

/* The parts are dense, and share one lease, so that several may be of one array. */
static ist_status run(launch *l) {
    ist_strided_view views[MAX_VIEWS] = {0};
    ist_lease *lease = NULL;
    if (l->part_count)
        IST_TRY(ist_parts_acquire(l->parts, l->part_count, l->stream, views, &lease));
    const ist_strided_view *view = views;
    for (slot *s = l->slots; s < l->slots + l->slot_count; s++) {
        if (s->item) {
            uint64_t bytes = view->count * view->components * view->item_bytes;
            s->ref = ist_span_ref(s->item, view->data, bytes / s->item->bytes);
            view++;
        }
        memcpy(l->sent + s->offset, &s->ref, sizeof s->ref);
    }
    ist_status status = l->has_grid
                            ? ist_launch_grid(l->kernel, &l->grid, l->type, l->sent, &l->options, l->stream)
                            : ist_launch(l->kernel, l->count, l->type, l->sent, &l->options, l->stream);
    if (status == IST_OK)
        return ist_lease_release(lease);
    ist_lease_abandon(lease);
    return status;
}

/* The values are the struct that the host sends, with room for its references. The stream is not None. */
ISTP_FUNCTION(kernel_launch) {
    launch l = {.options = {.progress = istp_heed_signals, .ignores_record_names = true}};
    const char *values = NULL;
    Py_ssize_t bytes = 0;
    PyObject *views = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&y#O!O&IO&IO&", istp_to_kernel, &l.kernel, istp_to_type, &l.type,
                          &values, &bytes, &PyList_Type, &views, istp_to_size, &l.count,
                          &l.options.block_size, to_grid, &l, &l.options.threads, istp_to_stream, &l.stream))
        return NULL;
    l.sent_bytes = (size_t)bytes;
    if (!read_views(views, &l))
        return NULL;
    l.sent = malloc(l.sent_bytes);
    if (!l.sent)
        return PyErr_NoMemory();
    memcpy(l.sent, values, l.sent_bytes);
    istp_pause pause = istp_pause_begin();
    l.options.progress_context = &pause;
    ist_status status = prepare_meshes(&l, &pause);
    if (status == IST_OK)
        status = run(&l);
    free(l.sent);
    return istp_pause_end_none(&pause, status);
}

ISTP_FUNCTION(ref_bytes) {
    return PyArg_ParseTuple(arguments, "") ? PyLong_FromSize_t(sizeof(ist_ref)) : NULL;
}

ISTP_FUNCTION(part_is_dense) {
    ist_part part;
    if (!PyArg_ParseTuple(arguments, "O&", istp_to_part, &part))
        return NULL;
    ist_part_info info;
    istp_pause pause = istp_pause_begin();
    if (!istp_pause_end(&pause, ist_part_describe(part, &info)))
        return NULL;
    const ist_strided_view *v = &info.layout;
    return PyBool_FromLong(v->count <= 1 || (uint64_t)v->stride == v->components * v->item_bytes);
}

PyMethodDef istp_launch_functions[] = {
    ISTP_ENTRY(kernel_launch), ISTP_ENTRY(ref_bytes), ISTP_ENTRY(part_is_dense), {NULL}};
