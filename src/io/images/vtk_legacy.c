/* VTK's legacy format: three lines of header, and then keywords, each with its operands and values. */
#include "base/number.h"
#include "io/binary.h"
#include "io/images/vtk_file.h"

#include <inttypes.h>

#define NEWEST_VERSION 5 /* its major number */
#define DOS_END_OF_FILE '\x1a'

typedef struct parser {
    isti_vtk_file *file;
    isti_span rest;
    bool lines_end_in_cr; /* alone, so that an LF after one is data */
    bool has_extent, has_origin, has_spacing;
    ist_centering centering; /* of the latest POINT_DATA or CELL_DATA, which gave `tuples` */
    int64_t tuples;
} parser;

/* Removes the next word if it is `keyword`. */
static bool take_word(isti_span *text, const char *keyword) {
    isti_span rest = *text;
    if (!isti_word_is(isti_vtk_next_word(&rest), keyword))
        return false;
    *text = rest;
    return true;
}

static isti_span next_line(parser *p) {
    isti_span line = {p->rest.text, 0};
    while (line.length < p->rest.length && line.text[line.length] != '\n' && line.text[line.length] != '\r')
        line.length++;
    p->rest = isti_span_from(p->rest, line.length);
    if (!isti_span_take_prefix(&p->rest, "\r") || !p->lines_end_in_cr)
        isti_span_take_prefix(&p->rest, "\n");
    return line;
}

static bool take_signature(isti_span *text) {
    bool has_vtk = take_word(text, "#vtk") || (take_word(text, "#") && take_word(text, "vtk"));
    return has_vtk && take_word(text, "datafile");
}

bool isti_is_legacy_vtk(isti_span start) {
    return take_signature(&start);
}

static ist_status read_version(parser *p) {
    take_signature(&p->rest);
    isti_span line = next_line(p);
    p->lines_end_in_cr = p->rest.text[-1] == '\r';
    take_word(&line, "version");
    isti_span word = isti_vtk_next_word(&line);
    double version = 0;
    if (isti_parse_double(word.text, word.length, '.', &version) && version >= NEWEST_VERSION + 1)
        return isti_vtk_fail(p->file, word.text, "the format's version is %.*s, and the newest known is 5.1",
                             ISTI_QUOTE(word));
    return IST_OK;
}

static ist_status refuse_header(const parser *p, const char *expected) {
    isti_span rest = p->rest, word = isti_vtk_next_word(&rest);
    if (word.length == 0)
        return isti_vtk_fail(p->file, word.text, "the file is cut off before %s", expected);
    return isti_vtk_fail(p->file, word.text, "expected %s, but found '%.*s'", expected, ISTI_QUOTE(word));
}

static ist_status read_header(parser *p) {
    IST_TRY(read_version(p));
    isti_span ahead = p->rest;
    bool lacks_title = (take_word(&ahead, "ascii") || take_word(&ahead, "binary")) &&
                       take_word(&ahead, "dataset") && take_word(&ahead, "structured_points");
    if (!lacks_title)
        next_line(p);
    bool is_binary = take_word(&p->rest, "binary");
    if (!is_binary && !take_word(&p->rest, "ascii"))
        return refuse_header(p, "ASCII or BINARY");
    if (!take_word(&p->rest, "dataset"))
        return refuse_header(p, "DATASET");
    isti_span kind = isti_vtk_next_word(&p->rest);
    if (kind.length == 0)
        return refuse_header(p, "STRUCTURED_POINTS");
    if (!isti_word_is(kind, "structured_points"))
        return isti_vtk_fail(p->file, kind.text,
                             "the dataset is %.*s, and only STRUCTURED_POINTS is an image", ISTI_QUOTE(kind));
    p->file->is_binary = is_binary;
    if (!is_binary && p->rest.length > 0 && p->rest.text[p->rest.length - 1] == DOS_END_OF_FILE)
        p->rest.length--;
    return IST_OK;
}

/* "%20" is a space, and a '%' that begins no such code is itself. */
static ist_status read_name(parser *p, isti_vtk_array *array) {
    isti_span word = isti_vtk_next_word(&p->rest);
    array->place = word.text;
    if (word.length == 0)
        return refuse_header(p, "an array's name");
    while (word.length > 0) {
        char byte = word.text[0];
        uint32_t code = 0;
        word = isti_span_from(word, 1);
        if (byte == '%' && isti_span_take_hex(&word, 2, &code))
            byte = (char)code;
        IST_TRY(isti_vtk_lengthen_name(p->file, array, byte));
    }
    return IST_OK;
}

static ist_status read_count(parser *p, const char *what, int64_t least, uint64_t *out) {
    int64_t count = 0;
    IST_TRY(isti_vtk_next_integer(p->file, &p->rest, what, least, INT64_MAX, &count));
    *out = (uint64_t)count;
    return IST_OK;
}

static ist_status read_components(parser *p, isti_vtk_array *array) {
    return read_count(p, "the number of components", 1, &array->components);
}

static ist_status read_type(parser *p, isti_vtk_array *array) {
    return isti_vtk_read_type(p->file, isti_vtk_next_word(&p->rest), array);
}

/* A line, or in binary a length of 8, 4, 2 or 1 bytes, as its first two bits say, and that many more. */
static bool skip_string(parser *p) {
    if (p->rest.length == 0)
        return false;
    if (!p->file->is_binary) {
        next_line(p);
        return true;
    }
    size_t width = (size_t)8 >> ((uint8_t)p->rest.text[0] >> 6);
    if (width > p->rest.length)
        return false;
    uint64_t length = isti_decode_bits(p->rest.text, width, true) & UINT64_MAX >> (66 - 8 * width);
    if (length > p->rest.length - width)
        return false;
    p->rest = isti_span_from(p->rest, width + length);
    return true;
}

static ist_status skip_values(parser *p, isti_vtk_array *array) {
    if (p->file->is_binary || !array->scalar) {
        isti_span line = next_line(p), extra = isti_vtk_next_word(&line);
        if (extra.length > 0)
            return isti_vtk_fail(p->file, extra.text, "expected a new line before the values of '%s'",
                                 array->name);
    }
    if (!array->scalar) {
        for (uint64_t i = 0; i / array->components < array->tuples; i++)
            if (!skip_string(p))
                return isti_vtk_fail(p->file, p->rest.text, "the file is cut off in the strings of '%s'",
                                     array->name);
        return IST_OK;
    }
    array->encoding = p->file->is_binary ? ISTI_VTK_BINARY : array->encoding;
    array->data = p->rest;
    IST_TRY(isti_vtk_values_measure(p->file, array));
    p->rest = isti_span_from(p->rest, array->data.length);
    return IST_OK;
}

/* It ends at an empty line, but for that of a component with no name. */
static void skip_metadata(parser *p, const isti_vtk_array *array) {
    next_line(p);
    for (;;) {
        isti_span line = next_line(p), word = isti_vtk_next_word(&line);
        if (word.length == 0)
            return;
        if (!isti_word_is(word, "component_names"))
            continue;
        isti_vtk_leave_out(p->file, "component names of", array->name);
        for (uint64_t k = 0; k < array->components && p->rest.length > 0; k++)
            next_line(p);
    }
}

static ist_status finish_array(parser *p, isti_vtk_array *array) {
    IST_TRY(skip_values(p, array));
    if (take_word(&p->rest, "metadata"))
        skip_metadata(p, array);
    return isti_vtk_add_array(p->file, array);
}

static ist_status read_field(parser *p) {
    uint64_t count = 0;
    isti_vtk_next_word(&p->rest);
    IST_TRY(read_count(p, "the number of arrays", 0, &count));
    for (uint64_t k = 0; k < count; k++) {
        if (take_word(&p->rest, "null_array"))
            continue;
        isti_vtk_array array = {.centering = p->centering};
        IST_TRY(read_name(p, &array));
        IST_TRY(read_components(p, &array));
        IST_TRY(read_count(p, "the number of tuples", 0, &array.tuples));
        IST_TRY(read_type(p, &array));
        /* Some programs put a file's time or step after its arrays. */
        if (array.tuples == 1 && p->tuples != 1)
            array.centering = 0;
        IST_TRY(finish_array(p, &array));
    }
    return IST_OK;
}

static ist_status read_lookup_table(parser *p) {
    isti_vtk_array colours = {.scalar = p->file->is_binary ? IST_UINT8 : IST_FLOAT64, .components = 4};
    IST_TRY(read_name(p, &colours));
    IST_TRY(read_count(p, "the number of colours", 0, &colours.tuples));
    isti_vtk_leave_out(p->file, "lookup table", colours.name);
    return skip_values(p, &colours);
}

/* A count on the same line is that of the components. The line with the table's name may be missing. */
static ist_status read_scalars(parser *p, isti_vtk_array *array) {
    IST_TRY(read_type(p, array));
    isti_span ahead = p->rest;
    while (ahead.length > 0 && isti_is_blank(ahead.text[0]))
        ahead = isti_span_from(ahead, 1);
    if (isti_span_leading_digits(ahead) > 0)
        IST_TRY(read_components(p, array));
    if (take_word(&p->rest, "lookup_table"))
        isti_vtk_next_word(&p->rest);
    return IST_OK;
}

static ist_status read_colours(parser *p, isti_vtk_array *array) {
    array->scalar = IST_UINT8;
    array->encoding = ISTI_VTK_SHADES;
    return read_components(p, array);
}

static ist_status read_texture(parser *p, isti_vtk_array *array) {
    IST_TRY(read_components(p, array));
    return read_type(p, array);
}

static const struct {
    const char *keyword;
    uint64_t components;
    ist_status (*read_operands)(parser *p, isti_vtk_array *array); /* those after the name */
} attributes[] = {
    {"scalars", 1, read_scalars},
    {"color_scalars", 1, read_colours},
    {"texture_coordinates", 1, read_texture},
    {"vectors", 3, read_type},
    {"normals", 3, read_type},
    {"tensors", 9, read_type},
    {"tensors6", 6, read_type},
    {"global_ids", 1, read_type},
    {"pedigree_ids", 1, read_type},
    {"edge_flags", 1, read_type},
};

static ist_status read_attribute(parser *p, isti_span keyword) {
    for (size_t i = 0; i < ISTI_LENGTH(attributes); i++) {
        if (!isti_word_is(keyword, attributes[i].keyword))
            continue;
        if (!p->centering)
            return isti_vtk_fail(p->file, keyword.text, "%.*s comes before any POINT_DATA or CELL_DATA",
                                 ISTI_QUOTE(keyword));
        isti_vtk_array array = {
            .centering = p->centering, .components = attributes[i].components, .tuples = (uint64_t)p->tuples};
        IST_TRY(read_name(p, &array));
        IST_TRY(attributes[i].read_operands(p, &array));
        return finish_array(p, &array);
    }
    if (isti_is_letter(keyword.text[0]) || p->file->array_count == 0)
        return isti_vtk_fail(p->file, keyword.text, "expected a keyword, but found '%.*s'",
                             ISTI_QUOTE(keyword));
    const isti_vtk_array *last = &p->file->arrays[p->file->array_count - 1];
    return isti_vtk_fail(p->file, keyword.text,
                         "expected a keyword, but more follows the %" PRIu64 " values of '%s'",
                         last->tuples * last->components, last->name);
}

static ist_status read_dimensions(parser *p) {
    for (int axis = 0; axis < 3; axis++) {
        int64_t points = 0;
        IST_TRY(isti_vtk_next_integer(p->file, &p->rest, "a dimension", 1, INT32_MAX, &points));
        p->file->extent[axis][1] = points - 1;
    }
    return IST_OK;
}

static ist_status check_first(const parser *p, isti_span keyword, bool *was_given) {
    if (*was_given)
        return isti_vtk_fail(p->file, keyword.text, "%.*s gives again what an earlier line gave",
                             ISTI_QUOTE(keyword));
    *was_given = true;
    return IST_OK;
}

static ist_status read_section(parser *p, isti_span keyword) {
    isti_vtk_file *file = p->file;
    if (isti_word_is(keyword, "dimensions") || isti_word_is(keyword, "extent")) {
        IST_TRY(check_first(p, keyword, &p->has_extent));
        return isti_word_is(keyword, "extent") ? isti_vtk_next_extent(file, &p->rest) : read_dimensions(p);
    }
    if (isti_word_is(keyword, "spacing") || isti_word_is(keyword, "aspect_ratio")) {
        IST_TRY(check_first(p, keyword, &p->has_spacing));
        return isti_vtk_next_doubles(file, &p->rest, "the spacing", 3, file->spacing);
    }
    if (isti_word_is(keyword, "origin")) {
        IST_TRY(check_first(p, keyword, &p->has_origin));
        return isti_vtk_next_doubles(file, &p->rest, "the origin", 3, file->origin);
    }
    if (isti_word_is(keyword, "point_data") || isti_word_is(keyword, "cell_data")) {
        p->centering = isti_word_is(keyword, "cell_data") ? IST_CELL_DATA : IST_POINT_DATA;
        return isti_vtk_next_integer(file, &p->rest, "the number of values", 0, INT64_MAX, &p->tuples);
    }
    if (isti_word_is(keyword, "field"))
        return read_field(p);
    if (isti_word_is(keyword, "lookup_table"))
        return read_lookup_table(p);
    return read_attribute(p, keyword);
}

ist_status isti_legacy_vtk_parse(isti_vtk_file *file) {
    parser p = {file, file->content};
    file->info.format = "vtk";
    file->is_big_endian = true;
    IST_TRY(read_header(&p));
    for (isti_span word; (word = isti_vtk_next_word(&p.rest)).length > 0;) {
        if (word.text[0] == '#' && !file->is_binary)
            next_line(&p);
        else
            IST_TRY(read_section(&p, word));
    }
    if (!p.has_extent)
        return isti_vtk_fail(file, p.rest.text, "the file ends without DIMENSIONS");
    return IST_OK;
}
