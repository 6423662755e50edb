/* Printing and comparing data, occupancy, a mesh's tree, and ranges for a profiler. */
#include "binding.h"

static PyObject *take_text(char *text) {
    PyObject *result = istp_from_text(text);
    free(text);
    return result;
}

ISTP_FUNCTION(part_print) {
    ist_part part;
    int is_json = 0;
    ist_print_options options = {0};
    ist_stream *stream = NULL;
    if (!PyArg_ParseTuple(arguments, "O&pzO&O&O&O&", istp_to_part, &part, &is_json, &options.name,
                          istp_to_size, &options.first, istp_to_size, &options.count, istp_to_device,
                          &options.copy, istp_to_stream, &stream))
        return NULL;
    options.is_json = is_json;
    char *text = NULL;
    istp_pause pause = istp_pause_begin();
    return istp_pause_end(&pause, ist_part_print_to_string(part, &options, stream, &text)) ? take_text(text)
                                                                                           : NULL;
}

ISTP_FUNCTION(parts_compare) {
    ist_part a, b;
    ist_compare_options options = {0};
    ist_stream *stream = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&z(O&O&)ddO&", istp_to_part, &a, istp_to_part, &b, &options.name,
                          istp_to_device, &options.copies[0], istp_to_device, &options.copies[1],
                          &options.absolute_tolerance, &options.relative_tolerance, istp_to_stream, &stream))
        return NULL;
    ist_comparison c;
    istp_pause pause = istp_pause_begin();
    if (!istp_pause_end(&pause, ist_parts_compare(a, b, &options, stream, &c)))
        return NULL;
    return Py_BuildValue("KKKN(NN)NN", c.count, c.differing_count, c.index, istp_from_text(c.path),
                         istp_from_text(c.values[0]), istp_from_text(c.values[1]), istp_from_text(c.hint),
                         istp_from_text(c.text));
}

static ist_status find_occupancy(ist_kernel *kernel, ist_device *device, const char *text,
                                 const ist_occupancy_options *options, ist_occupancy *out) {
    if (kernel)
        return ist_kernel_occupancy(kernel, options, out);
    if (device)
        return ist_device_occupancy(device, options, out);
    uint32_t architecture = 0;
    IST_TRY(ist_architecture_parse(text, &architecture));
    return ist_architecture_occupancy(architecture, options, out);
}

/* For a kernel, or else a device, or else a compute capability. */
ISTP_FUNCTION(occupancy) {
    ist_kernel *kernel = NULL;
    ist_device *device = NULL;
    const char *architecture = NULL;
    ist_occupancy_options options = {0};
    ist_occupancy o = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&zIIO&", istp_to_kernel, &kernel, istp_to_device, &device,
                          &architecture, &options.block_size, &options.registers, istp_to_size,
                          &options.shared_bytes) ||
        !istp_check(find_occupancy(kernel, device, architecture, &options, &o)))
        return NULL;
    const uint32_t *allowed = o.blocks_allowed;
    return Py_BuildValue("(IIII)NdIIIIIIKI", allowed[IST_SM_WARPS], allowed[IST_SM_REGISTERS],
                         allowed[IST_SM_SHARED_MEMORY], allowed[IST_SM_BLOCKS], istp_from_text(o.reason),
                         o.occupancy, o.blocks_per_sm, o.warps_per_sm, o.max_warps_per_sm, o.best_block_size,
                         o.block_size, o.registers, o.shared_bytes, o.architecture);
}

/* Gives one view of the tree as a text, which is None if it went to a path, and the check's message or None.
 */
ISTP_FUNCTION(mesh_inspect_tree) {
    ist_mesh *mesh = NULL;
    ist_device *device = NULL;
    int view = 0, is_json = 0;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&ip|y", istp_to_mesh, &mesh, istp_to_device, &device, &view,
                          &is_json, &path))
        return NULL;
    ist_mesh_tree_write_options options = {.view = (ist_mesh_tree_view)view, .is_json = is_json};
    ist_mesh_tree *tree = NULL;
    char *text = NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status =
        ist_mesh_prepare(mesh, device, &(ist_mesh_prepare_options){istp_heed_signals, &pause});
    if (status == IST_OK)
        status = ist_mesh_tree_read(mesh, device, NULL, &tree);
    if (status == IST_OK)
        status = path ? ist_mesh_tree_write(tree, path, &options)
                      : ist_mesh_tree_write_to_string(tree, &options, &text);
    bool is_faulty = status == IST_OK && ist_mesh_tree_check(tree) != IST_OK;
    ist_mesh_tree_release(tree);
    PyObject *result =
        istp_pause_end(&pause, status)
            ? Py_BuildValue("NN", istp_from_text(text), istp_from_text(is_faulty ? ist_last_error() : NULL))
            : NULL;
    free(text);
    return result;
}

ISTP_FUNCTION(profiler_push) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    ist_profiler_push("%s", name);
    Py_RETURN_NONE;
}

ISTP_FUNCTION(profiler_pop) {
    if (!PyArg_ParseTuple(arguments, ""))
        return NULL;
    ist_profiler_pop();
    Py_RETURN_NONE;
}

PyMethodDef istp_inspection_functions[] = {
    ISTP_ENTRY(part_print),
    ISTP_ENTRY(parts_compare),
    ISTP_ENTRY(occupancy),
    ISTP_ENTRY(mesh_inspect_tree),
    ISTP_ENTRY(profiler_push),
    ISTP_ENTRY(profiler_pop),
    {NULL},
};
