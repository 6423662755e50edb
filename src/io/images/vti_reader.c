/* VTK's XML format for images: VTKFile holds ImageData, then perhaps AppendedData, which need not be XML. */
#include "base/checked.h"
#include "io/images/xml.h"

#include <float.h>
#include <math.h>

typedef struct parser {
    isti_vtk_file *file;
    isti_span rest;
    bool has_image, has_piece;
    isti_span compressor;
} parser;

typedef ist_status element_reader(parser *p, isti_xml_element *element);

bool isti_is_xml_vtk(isti_span start) {
    static const char root[] = "<VTKFile";
    return memmem(start.text, start.length, root, strlen(root)) &&
           isti_span_has_prefix(isti_vtk_next_word(&start), "<");
}

/* What `read` leaves of each child is skipped. */
static ist_status read_children(parser *p, isti_xml_element *parent, element_reader *read) {
    for (;;) {
        isti_xml_element child;
        IST_TRY(isti_xml_next_child(p->file, &p->rest, parent, &child));
        if (parent->has_ended)
            return IST_OK;
        IST_TRY(read(p, &child));
        IST_TRY(isti_xml_finish(p->file, &p->rest, &child));
    }
}

static ist_status require(const parser *p, const isti_xml_element *element, const char *name,
                          isti_span *value) {
    *value = isti_xml_attribute(element, name);
    if (value->text)
        return IST_OK;
    isti_vtk_fail(p->file, element->name.text, "<%.*s> has no %s", ISTI_QUOTE(element->name), name);
    return IST_BAD_DATA;
}

static ist_status check_no_more(const parser *p, isti_span rest, const char *name) {
    isti_span word = isti_vtk_next_word(&rest);
    return word.length ? isti_vtk_fail(p->file, word.text, "%s has too many values", name) : IST_OK;
}

/* These two leave `out` as it is if there is no such attribute. */
static ist_status read_doubles(const parser *p, const isti_xml_element *element, const char *name,
                               size_t count, double *out) {
    isti_span value = isti_xml_attribute(element, name);
    if (!value.text)
        return IST_OK;
    IST_TRY(isti_vtk_next_doubles(p->file, &value, name, count, out));
    return check_no_more(p, value, name);
}

static ist_status read_count(const parser *p, const isti_xml_element *element, const char *name,
                             int64_t least, uint64_t *out) {
    isti_span value = isti_xml_attribute(element, name);
    int64_t count = 0;
    if (!value.text)
        return IST_OK;
    IST_TRY(isti_vtk_next_integer(p->file, &value, name, least, INT64_MAX, &count));
    *out = (uint64_t)count;
    return check_no_more(p, value, name);
}

/* Whether the attribute is `second`. It must be that, `first` or absent. */
static ist_status read_choice(const parser *p, const isti_xml_element *element, const char *name,
                              const char *first, const char *second, bool *out) {
    isti_span value = isti_xml_attribute(element, name);
    *out = value.text && isti_span_is(value, second);
    if (!value.text || *out || isti_span_is(value, first))
        return IST_OK;
    return isti_vtk_fail(p->file, value.text, "%s is '%.*s', and not %s or %s", name, ISTI_QUOTE(value),
                         first, second);
}

static ist_status read_name(const parser *p, const isti_xml_element *element, isti_vtk_array *array) {
    array->place = element->name.text;
    for (isti_span value = isti_xml_attribute(element, "Name"); value.length > 0;) {
        char bytes[4];
        size_t count = 0;
        IST_TRY(isti_xml_next_character(p->file, &value, bytes, &count));
        for (size_t i = 0; i < count; i++)
            IST_TRY(isti_vtk_lengthen_name(p->file, array, bytes[i]));
    }
    return IST_OK;
}

/* An appended array has no text until the appended data is found, and meanwhile its offset for a length. */
static ist_status find_values(parser *p, isti_xml_element *element, isti_vtk_array *array) {
    isti_span format, offset;
    IST_TRY(require(p, element, "format", &format));
    IST_TRY(isti_xml_finish(p->file, &p->rest, element));
    if (isti_word_is(format, "appended")) {
        IST_TRY(require(p, element, "offset", &offset));
        return read_count(p, element, "offset", 0, &array->data.length);
    }
    if (!isti_word_is(format, "ascii") && !isti_word_is(format, "binary"))
        return isti_vtk_fail(p->file, format.text, "the format is '%.*s', and not ascii, binary or appended",
                             ISTI_QUOTE(format));
    array->encoding = isti_word_is(format, "ascii") ? ISTI_VTK_TEXT : ISTI_VTK_BASE64;
    array->data = element->text.text ? element->text : (isti_span){array->place, 0};
    return IST_OK;
}

static ist_status read_array(parser *p, isti_xml_element *element, ist_centering centering) {
    isti_vtk_array array = {.centering = centering, .components = 1};
    IST_TRY(read_name(p, element, &array));
    if (centering) {
        isti_span type, step = isti_xml_attribute(element, "TimeStep");
        if (step.text && !isti_span_is(step, "0"))
            return isti_vtk_fail(p->file, step.text, "'%s' has several time steps, and an image has one",
                                 array.name);
        IST_TRY(require(p, element, "type", &type));
        IST_TRY(isti_vtk_read_type(p->file, type, &array));
        IST_TRY(read_count(p, element, "NumberOfComponents", 1, &array.components));
        IST_TRY(find_values(p, element, &array));
        static const char names[] = "ComponentName";
        if (memmem(element->attributes.text, element->attributes.length, names, strlen(names)))
            isti_vtk_leave_out(p->file, "component names of", array.name);
    }
    return isti_vtk_add_array(p->file, &array);
}

static ist_status read_field_array(parser *p, isti_xml_element *element) {
    return read_array(p, element, 0);
}

static ist_status read_cell_array(parser *p, isti_xml_element *element) {
    return read_array(p, element, IST_CELL_DATA);
}

static ist_status read_point_array(parser *p, isti_xml_element *element) {
    return read_array(p, element, IST_POINT_DATA);
}

static ist_status read_arrays(parser *p, isti_xml_element *element) {
    if (isti_span_is(element->name, "CellData"))
        return read_children(p, element, read_cell_array);
    if (isti_span_is(element->name, "PointData"))
        return read_children(p, element, read_point_array);
    if (isti_span_is(element->name, "FieldData"))
        return read_children(p, element, read_field_array);
    return isti_vtk_fail(p->file, element->name.text, "the element <%.*s> is no part of an image",
                         ISTI_QUOTE(element->name));
}

/* The piece's own extent counts, since it may be one part of a larger image. */
static ist_status read_part_of_image(parser *p, isti_xml_element *element) {
    if (!isti_span_is(element->name, "Piece"))
        return read_arrays(p, element);
    if (p->has_piece)
        return isti_vtk_fail(p->file, element->name.text, "an image in several pieces is not supported");
    p->has_piece = true;
    isti_span extent;
    IST_TRY(require(p, element, "Extent", &extent));
    IST_TRY(isti_vtk_next_extent(p->file, &extent));
    IST_TRY(check_no_more(p, extent, "Extent"));
    return read_children(p, element, read_arrays);
}

/* An axis that it mirrors gets the opposite spacing. */
static ist_status read_direction(const parser *p, const isti_xml_element *element) {
    const double rounding = 4 * DBL_EPSILON; /* as in the sine of half a turn */
    double direction[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    IST_TRY(read_doubles(p, element, "Direction", 9, direction));
    for (int i = 0; i < 9; i++) {
        bool is_diagonal = i % 4 == 0;
        if (!(fabs(fabs(direction[i]) - is_diagonal) <= rounding))
            return isti_vtk_fail(
                p->file, element->name.text,
                "its Direction rotates or scales the grid, and an image lies along the axes");
        if (is_diagonal && direction[i] < 0)
            p->file->spacing[i / 4] *= -1;
    }
    return IST_OK;
}

static ist_status read_image(parser *p, isti_xml_element *element) {
    if (p->has_image)
        return isti_vtk_fail(p->file, element->name.text, "the file holds a second image");
    p->has_image = true;
    IST_TRY(read_doubles(p, element, "Origin", 3, p->file->origin));
    IST_TRY(read_doubles(p, element, "Spacing", 3, p->file->spacing));
    IST_TRY(read_direction(p, element));
    return read_children(p, element, read_part_of_image);
}

static ist_status locate_appended_arrays(parser *p, const isti_xml_element *element) {
    bool is_raw = false;
    IST_TRY(read_choice(p, element, "encoding", "base64", "raw", &is_raw));
    isti_span_skip_space(&p->rest);
    if (!isti_span_take_prefix(&p->rest, "_"))
        return isti_vtk_fail(p->file, p->rest.text, "the appended data does not begin with '_'");
    p->file->is_binary = true;
    for (size_t k = 0; k < p->file->array_count; k++) {
        isti_vtk_array *array = &p->file->arrays[k];
        if (array->data.text)
            continue;
        array->encoding = is_raw ? ISTI_VTK_RAW : ISTI_VTK_BASE64;
        array->data = isti_span_from(p->rest, isti_min(array->data.length, p->rest.length));
    }
    return IST_OK;
}

static ist_status read_root(parser *p, isti_xml_element *root) {
    isti_span type;
    bool has_wide_headers = false;
    IST_TRY(require(p, root, "type", &type));
    if (!isti_span_is(type, "ImageData"))
        return isti_vtk_fail(p->file, type.text, "the dataset is %.*s, and only ImageData is an image",
                             ISTI_QUOTE(type));
    IST_TRY(read_choice(p, root, "byte_order", "LittleEndian", "BigEndian", &p->file->is_big_endian));
    IST_TRY(read_choice(p, root, "header_type", "UInt32", "UInt64", &has_wide_headers));
    p->file->header_bytes = has_wide_headers ? sizeof(uint64_t) : sizeof(uint32_t);
    p->compressor = isti_xml_attribute(root, "compressor");
    p->file->is_compressed = p->compressor.length > 0;
    for (;;) {
        isti_xml_element child;
        IST_TRY(isti_xml_next_child(p->file, &p->rest, root, &child));
        if (root->has_ended)
            return IST_OK;
        if (isti_span_is(child.name, "AppendedData"))
            return locate_appended_arrays(p, &child);
        if (isti_span_is(child.name, "ImageData"))
            IST_TRY(read_image(p, &child));
        IST_TRY(isti_xml_finish(p->file, &p->rest, &child));
    }
}

static ist_status measure(const parser *p, isti_vtk_array *array) {
    const isti_vtk_file *file = p->file;
    if (!array->data.text)
        return isti_vtk_fail(file, array->place, "'%s' is appended, but there is no AppendedData",
                             array->name);
    if (array->encoding != ISTI_VTK_TEXT && file->is_compressed &&
        !isti_span_is(p->compressor, "vtkZLibDataCompressor"))
        return isti_vtk_fail(file, p->compressor.text,
                             "%.*s is not supported; save it with zlib or no compression",
                             ISTI_QUOTE(p->compressor));
    IST_TRY(isti_vtk_count_voxels(file, array->centering, &array->tuples));
    isti_span all = array->data;
    IST_TRY(isti_vtk_values_measure(file, array));
    if (array->encoding == ISTI_VTK_TEXT)
        return check_no_more(p, isti_span_from(all, array->data.length), array->name);
    return IST_OK;
}

ist_status isti_vti_parse(isti_vtk_file *file) {
    parser p = {file, file->content};
    isti_xml_element document = {0}, root;
    file->info.format = "vti";
    IST_TRY(isti_xml_next_child(file, &p.rest, &document, &root));
    if (!isti_span_is(root.name, "VTKFile"))
        return isti_vtk_fail(file, root.name.text, "expected <VTKFile>, but found <%.*s>",
                             ISTI_QUOTE(root.name));
    IST_TRY(read_root(&p, &root));
    if (!p.has_piece)
        return isti_vtk_fail(file, root.name.text, "there is no <ImageData> with a <Piece>");
    /* Arrays that shared their bytes could make a small file claim any amount of memory. */
    size_t used_bytes = 0;
    for (size_t k = 0; k < file->array_count; k++) {
        isti_vtk_array *array = &file->arrays[k];
        IST_TRY(measure(&p, array));
        used_bytes += array->data.length;
        if (used_bytes > file->content.length)
            return isti_vtk_fail(file, array->place, "the values of '%s' overlap those of another array",
                                 array->name);
    }
    return IST_OK;
}
