/* Tables as CSV, and images as VTK's files and as pictures. */
#include "binding.h"

ISTP_FUNCTION(csv_load) {
    const char *path = NULL;
    const ist_type *row = NULL;
    ist_array_options placement;
    ist_csv_load_options options = {.array = &placement, .progress = istp_heed_signals};
    int has_no_header = 0, totals = 0;
    if (!PyArg_ParseTuple(arguments, "yO&O&bbIpiII", &path, istp_to_type, &row, istp_to_array_options,
                          &placement, &options.delimiter, &options.decimal_mark, &options.header_line,
                          &has_no_header, &totals, &options.max_text_bytes, &options.threads))
        return NULL;
    options.has_no_header = has_no_header;
    options.totals = (ist_csv_totals)totals;
    ist_array *array = NULL;
    istp_pause pause = istp_pause_begin();
    options.progress_context = &pause;
    ist_status status = ist_csv_load(path, row, &options, NULL, &array);
    return istp_pause_end_handle(&pause, status, (istp_owner){.kind = &istp_array, .pointer = array});
}

ISTP_FUNCTION(csv_save) {
    const char *path = NULL;
    ist_array *array = NULL;
    uint32_t threads = 0;
    if (!PyArg_ParseTuple(arguments, "yO&I", &path, istp_to_array, &array, &threads))
        return NULL;
    istp_pause pause = istp_pause_begin();
    ist_csv_save_options options = {threads, istp_heed_signals, &pause};
    return istp_pause_end_none(&pause, ist_csv_save(path, array, &options, NULL));
}

/* It also gives what the file holds and the image does not. */
ISTP_FUNCTION(image_load) {
    const char *path = NULL;
    const ist_type *voxel = NULL;
    ist_array_options placement;
    int centering = 0;
    if (!PyArg_ParseTuple(arguments, "yO&O&i", &path, istp_to_type, &voxel, istp_to_array_options, &placement,
                          &centering))
        return NULL;
    ist_image *image = NULL;
    ist_image_file_info info = {0};
    istp_pause pause = istp_pause_begin();
    ist_image_load_options options = {&placement, voxel, (ist_centering)centering, istp_heed_signals, &pause};
    ist_status status = ist_image_load(path, &options, NULL, &image, &info);
    PyObject *handle =
        istp_pause_end_handle(&pause, status, (istp_owner){.kind = &istp_image, .pointer = image});
    return handle ? Py_BuildValue("NN", handle, istp_from_text(info.left_out)) : NULL;
}

ISTP_FUNCTION(image_save) {
    const char *path = NULL;
    ist_image *image = NULL;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, istp_to_image, &image))
        return NULL;
    istp_pause pause = istp_pause_begin();
    ist_image_save_options options = {istp_heed_signals, &pause};
    return istp_pause_end_none(&pause, ist_image_save(path, image, &options, NULL));
}

ISTP_FUNCTION(picture_save) {
    const char *path = NULL;
    ist_part part;
    int axis = 0;
    uint64_t index = 0;
    ist_picture_save_options options = {0};
    if (!PyArg_ParseTuple(arguments, "yO&iO&ddI", &path, istp_to_part, &part, &axis, istp_to_size, &index,
                          &options.black, &options.white, &options.zoom))
        return NULL;
    istp_pause pause = istp_pause_begin();
    return istp_pause_end_none(&pause, ist_picture_save(path, part, (ist_axis)axis, index, &options, NULL));
}

PyMethodDef istp_file_functions[] = {
    ISTP_ENTRY(csv_load),   ISTP_ENTRY(csv_save),     ISTP_ENTRY(image_load),
    ISTP_ENTRY(image_save), ISTP_ENTRY(picture_save), {NULL},
};
