/* Drill holes. A call that can warn returns its result and the warnings, one in each line. */
#include "binding.h"

#include <isthmus/holes.h>

#include <math.h>
#include <stdio.h>

static void release_holes(istp_owner *owner) {
    ist_holes_release(owner->pointer);
}

static const istp_kind holes_kind = {"drill holes", release_holes};

static int to_holes(PyObject *handle, void *out) {
    return istp_convert_pointer(handle, &holes_kind, out);
}

/* Warnings are heard without the GIL. All zeros is none. */
typedef struct warnings {
    char *lines;
    size_t length;
    bool is_lost;
} warnings;

static void note_warning(void *context, const char *message) {
    warnings *heard = context;
    size_t room = strlen(message) + 2;
    char *lines = realloc(heard->lines, heard->length + room);
    heard->is_lost |= !lines;
    if (!lines)
        return;
    heard->lines = lines;
    heard->length += (size_t)snprintf(lines + heard->length, room, "%s\n", message);
}

/* Consumes both. The result is null after a failure. */
static PyObject *with_warnings(PyObject *result, warnings *heard) {
    if (result && heard->is_lost) {
        Py_CLEAR(result);
        PyErr_NoMemory();
    }
    PyObject *pair =
        result ? Py_BuildValue("NN", result, istp_from_text(heard->lines ? heard->lines : "")) : NULL;
    free(heard->lines);
    return pair;
}

/* From (name or None, the address of numbers, a list of texts that may be empty). Free its texts afterwards.
 */
static int to_column(PyObject *tuple, void *out) {
    ist_hole_column *column = out;
    istp_strings texts = {0};
    if (!PyArg_ParseTuple(tuple, "zO&O&", &column->name, istp_to_address, &column->numbers, istp_to_strings,
                          &texts))
        return 0;
    column->texts = texts.count ? texts.items : NULL;
    if (!column->texts)
        free(texts.items);
    return 1;
}

/* A path or a frame, and a choice of columns. All zeros is no table. */
typedef struct table {
    const char *path, *choice;
    ist_hole_frame frame;
} table;

static void release_table(table *source) {
    for (uint64_t k = 0; k < source->frame.column_count; k++)
        free((void *)source->frame.columns[k].texts);
    free((void *)source->frame.columns);
}

/* From None, or (a path or (columns, rows), a choice). Release it even after a failure. */
static int to_table(PyObject *object, void *out) {
    table *source = out;
    PyObject *content = NULL, *list = NULL;
    if (object == Py_None)
        return 1;
    if (!PyArg_ParseTuple(object, "Oz", &content, &source->choice))
        return 0;
    if (PyBytes_Check(content))
        return PyArg_Parse(content, "y", &source->path);
    if (!PyArg_ParseTuple(content, "O!O&", &PyList_Type, &list, istp_to_size, &source->frame.row_count))
        return 0;
    Py_ssize_t count = PyList_Size(list);
    ist_hole_column *columns = calloc((size_t)count + 1, sizeof *columns);
    if (!columns) {
        PyErr_NoMemory();
        return 0;
    }
    source->frame.columns = columns;
    source->frame.column_count = (uint64_t)count;
    for (Py_ssize_t k = 0; k < count; k++)
        if (!to_column(PyList_GetItem(list, k), &columns[k]))
            return 0;
    return 1;
}

static PyObject *load(const table *collars, const table *surveys, int inclination_from,
                      ist_holes_options options) {
    ist_hole_tables tables = {.collars_path = collars->path,
                              .surveys_path = surveys->path,
                              .collar_columns = collars->choice,
                              .survey_columns = surveys->choice,
                              .inclination_from = (ist_inclination_from)inclination_from,
                              .has_no_surveys = !surveys->path && !surveys->frame.columns,
                              .collars_frame = collars->path ? NULL : &collars->frame,
                              .surveys_frame = surveys->frame.columns ? &surveys->frame : NULL};
    ist_holes *holes = NULL;
    warnings heard = {0};
    istp_pause pause = istp_pause_begin();
    options.warn = note_warning;
    options.warn_context = &heard;
    options.progress = istp_heed_signals;
    options.progress_context = &pause;
    ist_status status = ist_holes_load(&tables, &options, &holes);
    return with_warnings(
        istp_pause_end_handle(&pause, status, (istp_owner){.kind = &holes_kind, .pointer = holes}), &heard);
}

ISTP_FUNCTION(holes_load) {
    table collars = {0}, surveys = {0};
    int inclination_from = 0, down = 0, ending = 0, names_all = 0;
    double length = 0;
    PyObject *result = NULL;
    if (PyArg_ParseTuple(arguments, "O&O&ii(id)p", to_table, &collars, to_table, &surveys, &inclination_from,
                         &down, &ending, &length, &names_all))
        result = load(&collars, &surveys, inclination_from,
                      (ist_holes_options){(ist_dip_sign)down, (ist_hole_ending)ending, length,
                                          .max_named = names_all ? UINT64_MAX : 0});
    release_table(&collars);
    release_table(&surveys);
    return result;
}

ISTP_FUNCTION(holes_describe) {
    ist_holes *holes = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_holes, &holes))
        return NULL;
    ist_holes_info info;
    ist_holes_describe(holes, &info);
    return Py_BuildValue("KKiK", info.holes, info.stations, (int)info.down, info.id_column);
}

ISTP_FUNCTION(holes_ids) {
    ist_holes *holes = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_holes, &holes))
        return NULL;
    PyObject *list = PyList_New(0);
    for (uint64_t k = 0; list && ist_holes_id(holes, k); k++)
        if (!istp_append(list, istp_from_text(ist_holes_id(holes, k))))
            Py_CLEAR(list);
    return list;
}

/* As _holes.COLLAR. */
typedef struct plain_collar {
    double position[3], length, azimuth, dip;
    int64_t row;
} plain_collar;

/* Fills the collars, and as many stations as there is room for. It returns the number of stations. */
ISTP_FUNCTION(holes_read) {
    ist_holes *holes = NULL;
    plain_collar *collars = NULL;
    ist_station *stations = NULL;
    uint64_t room = 0, total = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_holes, &holes, istp_to_address, &collars, istp_to_address,
                          &stations, istp_to_size, &room))
        return NULL;
    for (uint64_t k = 0; ist_holes_id(holes, k); k++) {
        ist_collar collar;
        uint64_t count = 0, filled = Py_MIN(total, room);
        if (!istp_check(
                ist_holes_get(holes, k, room - filled, &collar, room ? stations + filled : NULL, &count)))
            return NULL;
        collars[k] = (plain_collar){{collar.position[0], collar.position[1], collar.position[2]},
                                    collar.length,
                                    collar.azimuth,
                                    collar.dip,
                                    ist_holes_row(holes, k)};
        total += count;
    }
    return PyLong_FromUnsignedLongLong(total);
}

/* The inverse of holes_read. Holes of no length and endless ones come from options that exclude each other.
 */
ISTP_FUNCTION(holes_restore) {
    const plain_collar *plain = NULL;
    const ist_station *stations = NULL;
    uint64_t station_count = 0;
    istp_strings ids = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", istp_to_strings, &ids, istp_to_address, &plain,
                          istp_to_address, &stations, istp_to_size, &station_count))
        return NULL;
    ist_collar *collars = calloc(ids.count + 1, sizeof *collars);
    if (!collars) {
        free(ids.items);
        return PyErr_NoMemory();
    }
    ist_holes_options options = {IST_DIP_SIGN_POSITIVE, IST_HOLE_ENDS_AT_LAST_STATION};
    for (size_t k = 0; k < ids.count; k++, plain++) {
        collars[k] = (ist_collar){ids.items[k],
                                  {plain->position[0], plain->position[1], plain->position[2]},
                                  isinf(plain->length) ? 0 : plain->length,
                                  plain->azimuth,
                                  plain->dip,
                                  .has_direction = true};
        if (isinf(plain->length))
            options.ending = IST_HOLE_ENDS_NEVER;
    }
    ist_holes *holes = NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status = ist_holes_create(collars, ids.count, stations, station_count, &options, &holes);
    free(collars);
    free(ids.items);
    return istp_pause_end_handle(&pause, status, (istp_owner){.kind = &holes_kind, .pointer = holes});
}

ISTP_FUNCTION(holes_find) {
    ist_holes *holes = NULL;
    uint64_t count = 0;
    int64_t *indices = NULL;
    ist_hole_column ids = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_holes, &holes, istp_to_size, &count, istp_to_address,
                          &indices, to_column, &ids))
        return NULL;
    istp_pause pause = istp_pause_begin();
    ist_status status = ist_holes_find(holes, &ids, count, indices);
    free((void *)ids.texts);
    return istp_pause_end_none(&pause, status);
}

/* A hole is followed once for each run of its index. */
ISTP_FUNCTION(holes_positions) {
    ist_holes *holes = NULL;
    const int64_t *indices = NULL;
    const double *depths = NULL;
    double *points = NULL;
    uint64_t count = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", to_holes, &holes, istp_to_address, &indices,
                          istp_to_address, &depths, istp_to_size, &count, istp_to_address, &points))
        return NULL;
    ist_status status = IST_OK;
    istp_pause pause = istp_pause_begin();
    for (uint64_t first = 0, end = 0;
         status == IST_OK && first < count && istp_heed_signals(&pause, first, count); first = end) {
        while (end < count && indices[end] == indices[first])
            end++;
        status = ist_holes_positions(holes, (uint64_t)indices[first], depths + first, end - first,
                                     points + 3 * first);
    }
    return istp_pause_end_none(&pause, status);
}

ISTP_FUNCTION(holes_query) {
    ist_holes *holes = NULL;
    ist_mesh *mesh = NULL;
    int gives_intervals = 0;
    warnings heard = {0};
    ist_hole_query_options options = {
        .progress = istp_heed_signals, .warn = note_warning, .warn_context = &heard};
    ist_device_list devices;
    if (!PyArg_ParseTuple(arguments, "O&O&pdIO&O&", to_holes, &holes, istp_to_mesh, &mesh, &gives_intervals,
                          &options.tolerance, &options.threads, istp_to_device, &options.device,
                          istp_to_device_list, &devices))
        return NULL;
    options.devices = devices.count ? &devices : NULL;
    ist_jagged *rows = NULL;
    istp_pause pause = istp_pause_begin();
    options.progress_context = &pause;
    ist_status status = (gives_intervals ? ist_holes_intervals : ist_holes_crossings)(holes, mesh, NULL,
                                                                                      &options, &rows, NULL);
    return with_warnings(
        istp_pause_end_handle(&pause, status, (istp_owner){.kind = &istp_jagged, .pointer = rows}), &heard);
}

PyMethodDef istp_hole_functions[] = {
    ISTP_ENTRY(holes_load),      ISTP_ENTRY(holes_describe), ISTP_ENTRY(holes_ids),
    ISTP_ENTRY(holes_read),      ISTP_ENTRY(holes_restore),  ISTP_ENTRY(holes_find),
    ISTP_ENTRY(holes_positions), ISTP_ENTRY(holes_query),    {NULL},
};
