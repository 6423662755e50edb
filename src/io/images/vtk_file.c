#include "io/images/vtk_file.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/number.h"
#include "io/csv/number.h"
#include "io/images/channels.h"
#include "io/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static uint64_t line_of(const isti_vtk_file *file, const char *place) {
    const char *end = file->content.text + file->content.length;
    uint64_t line = 1;
    for (const char *c = file->content.text; c < place && c + 1 < end; c++)
        line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return line;
}

ist_status isti_vtk_fail(const isti_vtk_file *file, const char *place, const char *format, ...) {
    char cause[ISTI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    isti_input input = {.name = file->name};
    if (place) {
        input.place_is_a_byte = file->is_binary;
        input.byte = file->skipped_bytes + (size_t)(place - file->content.text);
        input.line = line_of(file, place);
    }
    return isti_input_fail(&input, "%s", cause);
}

void isti_vtk_leave_out(isti_vtk_file *file, const char *kind, const char *name) {
    static const char more[] = "...";
    char *list = file->info.left_out;
    size_t length = strlen(list), room = sizeof file->info.left_out - length;
    if ((size_t)snprintf(list + length, room, "%s%s '%s'", length ? ", " : "", kind, name) >= room)
        memcpy(list + sizeof file->info.left_out - sizeof more, more, sizeof more);
}

/* Only UTF-8 could be saved again. */
static ist_status make_name_utf8(const isti_vtk_file *file, isti_vtk_array *array) {
    isti_span name = {array->name, strlen(array->name)};
    isti_text room = {0};
    ist_status status = isti_make_utf8(&name, &room);
    if (room.length > 0)
        array->name[0] = '\0';
    for (size_t i = 0; status == IST_OK && i < room.length; i++)
        status = isti_vtk_lengthen_name(file, array, room.bytes[i]);
    isti_text_release(&room);
    return status;
}

ist_status isti_vtk_add_array(isti_vtk_file *file, isti_vtk_array *array) {
    IST_TRY(make_name_utf8(file, array));
    if (!array->centering || !array->scalar) {
        isti_vtk_leave_out(file, array->centering ? "strings" : "field data", array->name);
        return IST_OK;
    }
    if (file->array_count == ISTI_MAX_CHANNELS) {
        isti_vtk_fail(file, array->place, "the file passes the limit of %d arrays", ISTI_MAX_CHANNELS);
        return IST_OVER_LIMIT;
    }
    isti_vtk_array *arrays = isti_grow(file->arrays, file->array_count + 1, sizeof *arrays, "a file's arrays",
                                       &file->array_capacity);
    if (!arrays)
        return IST_OUT_OF_MEMORY;
    file->arrays = arrays;
    arrays[file->array_count++] = *array;
    return IST_OK;
}

ist_status isti_vtk_lengthen_name(const isti_vtk_file *file, isti_vtk_array *array, char byte) {
    size_t length = strlen(array->name);
    if (byte == '\0')
        return isti_vtk_fail(file, array->place, "there is a NUL in a name, after '%s'", array->name);
    if (length == IST_TYPE_MAX_NAME_BYTES) {
        isti_vtk_fail(file, array->place, "the name '%.40s...' passes the limit of %d bytes", array->name,
                      IST_TYPE_MAX_NAME_BYTES);
        return IST_OVER_LIMIT;
    }
    array->name[length] = byte;
    array->name[length + 1] = '\0';
    return IST_OK;
}

const char *isti_vtk_type_name(ist_scalar scalar) {
    static const char *const names[] = {
        [IST_INT8] = "Int8",       [IST_UINT8] = "UInt8",     [IST_INT16] = "Int16", [IST_UINT16] = "UInt16",
        [IST_INT32] = "Int32",     [IST_UINT32] = "UInt32",   [IST_INT64] = "Int64", [IST_UINT64] = "UInt64",
        [IST_FLOAT32] = "Float32", [IST_FLOAT64] = "Float64",
    };
    return names[scalar];
}

ist_status isti_vtk_read_type(const isti_vtk_file *file, isti_span word, isti_vtk_array *array) {
    /* A legacy file has 32 bits for an id, whatever the program that wrote it had. */
    static const struct {
        const char *name;
        ist_scalar scalar;
    } legacy[] = {
        {"char", IST_INT8},
        {"signed_char", IST_INT8},
        {"unsigned_char", IST_UINT8},
        {"short", IST_INT16},
        {"unsigned_short", IST_UINT16},
        {"vtkidtype", IST_INT32},
        {"int", IST_INT32},
        {"unsigned_int", IST_UINT32},
        {"float", IST_FLOAT32},
        {"long", IST_INT64},
        {"unsigned_long", IST_UINT64},
        {"double", IST_FLOAT64},
        {"bit", IST_UINT8},
        {"string", 0},
        {"utf8_string", 0},
    };
    static const char sized[] = "vtktype"; /* as in vtktypeint64 */
    array->is_bits = isti_word_is(word, "bit");
    for (size_t i = 0; i < ISTI_LENGTH(legacy); i++) {
        array->scalar = legacy[i].scalar;
        if (isti_word_is(word, legacy[i].name))
            return IST_OK;
    }
    bool is_sized = word.length > strlen(sized) && isti_spells(word.text, strlen(sized), sized);
    for (array->scalar = IST_INT8; array->scalar <= IST_FLOAT64; array->scalar++)
        if (isti_word_is(isti_span_from(word, is_sized ? strlen(sized) : 0), ist_scalar_name(array->scalar)))
            return IST_OK;
    if (word.length == 0)
        return isti_vtk_fail(file, word.text, "the type of '%s' is missing", array->name);
    return isti_vtk_fail(file, word.text, "'%s' has the type '%.*s', which is not supported", array->name,
                         ISTI_QUOTE(word));
}

isti_span isti_vtk_next_word(isti_span *text) {
    isti_span_skip_space(text);
    isti_span word = {text->text, 0};
    while (word.length < text->length && !isti_is_space(word.text[word.length]))
        word.length++;
    *text = isti_span_from(*text, word.length);
    return word;
}

static ist_status refuse_word(const isti_vtk_file *file, isti_span word, const char *what) {
    if (word.length == 0)
        return isti_vtk_fail(file, word.text, "%s is cut off", what);
    return isti_vtk_fail(file, word.text, "expected %s, but found '%.*s'", what, ISTI_QUOTE(word));
}

ist_status isti_vtk_next_integer(const isti_vtk_file *file, isti_span *text, const char *what, int64_t least,
                                 int64_t most, int64_t *out) {
    isti_span word = isti_vtk_next_word(text);
    if (!isti_parse_integer(word.text, word.length, out))
        return refuse_word(file, word, what);
    if (*out < least || *out > most)
        return isti_vtk_fail(file, word.text, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
                             what, least, most, *out);
    return IST_OK;
}

/* Fortran prints an exponent of three digits in the place of its letter, as in 0.25-100. */
static bool parse_long_exponent(isti_span word, double *out) {
    const size_t exponent_bytes = strlen("-100");
    char text[64];
    if (word.length <= exponent_bytes || word.length + 1 >= sizeof text ||
        !memchr(word.text, '.', word.length))
        return false;
    isti_span exponent = isti_span_from(word, word.length - exponent_bytes);
    if ((exponent.text[0] != '-' && exponent.text[0] != '+') || exponent.text[1] == '0')
        return false;
    snprintf(text, sizeof text, "%.*se%.4s", (int)(exponent.text - word.text), word.text, exponent.text);
    return isti_parse_double(text, strlen(text), '.', out);
}

bool isti_vtk_parse_double(isti_span word, double *out) {
    static const struct {
        const char *prefix;
        double value;
    } windows[] = {{"nan(", NAN}, {"1.#QNAN", NAN}, {"1.#SNAN", NAN}, {"1.#IND", NAN}, {"1.#INF", INFINITY}};
    if (isti_parse_double(word.text, word.length, '.', out) || parse_long_exponent(word, out))
        return true;
    isti_csv_number number;
    if (isti_csv_parse_number(word, &number)) {
        *out = number.value;
        return number.mark != ',' && !number.has_groups;
    }
    bool is_negative = isti_span_take_prefix(&word, "-");
    for (size_t i = 0; i < ISTI_LENGTH(windows); i++)
        if (isti_span_has_prefix(word, windows[i].prefix)) {
            *out = is_negative ? -windows[i].value : windows[i].value;
            return true;
        }
    return false;
}

ist_status isti_vtk_next_doubles(const isti_vtk_file *file, isti_span *text, const char *what, size_t count,
                                 double *out) {
    for (size_t i = 0; i < count; i++) {
        isti_span word = isti_vtk_next_word(text);
        if (!isti_vtk_parse_double(word, &out[i]))
            return refuse_word(file, word, what);
    }
    return IST_OK;
}

ist_status isti_vtk_next_extent(isti_vtk_file *file, isti_span *text) {
    for (int axis = 0; axis < 3; axis++) {
        int64_t *ends = file->extent[axis];
        IST_TRY(isti_vtk_next_integer(file, text, "the extent's start", INT32_MIN, INT32_MAX, &ends[0]));
        IST_TRY(isti_vtk_next_integer(file, text, "the extent's end", ends[0], INT32_MAX, &ends[1]));
    }
    return IST_OK;
}

ist_status isti_vtk_grid(const isti_vtk_file *file, ist_centering centering, ist_voxel_grid *out) {
    for (int axis = 0; axis < 3; axis++) {
        const int64_t *ends = file->extent[axis];
        int64_t lowest = ends[file->spacing[axis] < 0], steps = ends[1] - ends[0];
        double spacing = fabs(file->spacing[axis]), origin = file->origin[axis];
        if (lowest != 0)
            origin += (double)lowest * file->spacing[axis];
        /* A flat axis has no use for its spacing, so programs write anything. Its cells have no thickness,
         * and lie at the centres of their voxels as points do. */
        if (steps == 0 && spacing == 0)
            spacing = 1;
        bool is_centre = centering == IST_POINT_DATA || steps == 0;
        out->size[axis] = (uint64_t)steps + is_centre;
        out->spacing[axis] = spacing;
        out->origin[axis] = is_centre ? origin - spacing / 2 : origin;
    }
    ist_status status = ist_voxel_grid_check(out);
    if (status != IST_OK)
        isti_vtk_fail(file, NULL, "%s", ist_last_error());
    return isti_as_bad_data(status);
}

ist_status isti_vtk_count_voxels(const isti_vtk_file *file, ist_centering centering, uint64_t *out) {
    ist_voxel_grid grid;
    IST_TRY(isti_vtk_grid(file, centering, &grid));
    *out = grid.size[0] * grid.size[1] * grid.size[2];
    return IST_OK;
}
