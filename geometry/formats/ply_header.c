#include "formats/ply_header.h"

#include "formats/words.h"

#include <stdio.h>
#include <stdlib.h>

static ist_status read_type(const isti_input *input, isti_span word, ist_scalar *out) {
    static const char *const classic_names[] = {
        [IST_INT8] = "char",     [IST_UINT8] = "uchar",   [IST_INT16] = "short", [IST_UINT16] = "ushort",
        [IST_INT32] = "int",     [IST_UINT32] = "uint",   [IST_INT64] = "int64", [IST_UINT64] = "uint64",
        [IST_FLOAT32] = "float", [IST_FLOAT64] = "double"};
    for (*out = IST_INT8; *out <= IST_FLOAT64; ++*out)
        if (isti_word_is(word, classic_names[*out]) || isti_word_is(word, ist_scalar_name(*out)))
            return IST_OK;
    return isti_input_fail(input, "'%.*s' is not a PLY type", ISTI_QUOTE(word));
}

static ist_status read_format(const isti_input *input, isti_span line, isti_ply_header *header) {
    isti_span word = isti_next_word(&line);
    header->is_big_endian = isti_word_is(word, "binary_big_endian");
    header->is_binary = header->is_big_endian || isti_word_is(word, "binary_little_endian");
    if (header->is_binary || isti_word_is(word, "ascii"))
        return IST_OK;
    return isti_input_fail(input, "'%.*s' is not a PLY format", ISTI_QUOTE(word));
}

static isti_ply_element *latest_element(const isti_ply_header *header) {
    isti_ply_element *elements = header->elements.items;
    return header->elements.count ? &elements[header->elements.count - 1] : NULL;
}

static ist_status check_latest_element(const isti_input *input, const isti_ply_header *header) {
    const isti_ply_element *element = latest_element(header);
    if (!element || element->count == 0 || element->kind == ISTI_PLY_OTHER)
        return IST_OK;
    if (element->kind != ISTI_PLY_VERTEX)
        return element->roles & 1u << ISTI_PLY_CORNERS
                   ? IST_OK
                   : isti_input_fail(input, "the %s have no list 'vertex_indices'", element->description);
    for (int axis = 0; axis < 3; axis++)
        if (!(element->roles & 1u << axis))
            return isti_input_fail(input, "the %s have no property '%c'", element->description, "xyz"[axis]);
    return IST_OK;
}

static ist_status read_element(const isti_input *input, isti_span line, isti_ply_header *header) {
    IST_TRY(check_latest_element(input, header));
    isti_ply_element *element = isti_list_extend(&header->elements, 1, sizeof *element);
    if (!element)
        return IST_OUT_OF_MEMORY;
    *element = (isti_ply_element){.first_property = header->properties.count};
    isti_span name = isti_next_word(&line);
    snprintf(element->description, sizeof element->description, "'%.*s' elements", ISTI_QUOTE(name));
    IST_TRY(isti_next_count(input, &line, "a number of elements", &element->count));
    if (isti_word_is(name, "vertex")) {
        if (header->vertex_count)
            return isti_input_fail(input, "the element 'vertex' is declared twice");
        element->kind = ISTI_PLY_VERTEX;
        header->vertex_count = element->count;
    } else if (isti_word_is(name, "face")) {
        element->kind = ISTI_PLY_FACE;
    } else if (isti_word_is(name, "tristrips")) {
        element->kind = ISTI_PLY_STRIPS;
    }
    return IST_OK;
}

static isti_ply_role role_of(isti_ply_kind kind, bool is_list, isti_span name) {
    if (kind == ISTI_PLY_VERTEX && !is_list && name.length == 1) {
        int axis = isti_lower(name.text[0]) - 'x';
        return axis >= 0 && axis < 3 ? (isti_ply_role)axis : ISTI_PLY_IGNORED;
    }
    bool names_corners = isti_word_is(name, "vertex_indices") || isti_word_is(name, "vertex_index");
    bool has_corners = kind == ISTI_PLY_FACE || kind == ISTI_PLY_STRIPS;
    return has_corners && is_list && names_corners ? ISTI_PLY_CORNERS : ISTI_PLY_IGNORED;
}

static ist_status read_property(const isti_input *input, isti_span line, isti_ply_header *header) {
    isti_ply_element *element = latest_element(header);
    if (!element)
        return isti_input_fail(input, "a property comes before any element");
    isti_ply_property *property = isti_list_extend(&header->properties, 1, sizeof *property);
    if (!property)
        return IST_OUT_OF_MEMORY;
    *property = (isti_ply_property){0};
    element->property_count++;
    isti_span word = isti_next_word(&line);
    if (isti_word_is(word, "list")) {
        IST_TRY(read_type(input, isti_next_word(&line), &property->count_type));
        word = isti_next_word(&line);
    }
    IST_TRY(read_type(input, word, &property->type));
    isti_span name = isti_next_word(&line);
    property->role = role_of(element->kind, property->count_type != 0, name);
    if (property->role != ISTI_PLY_IGNORED && element->roles & 1u << property->role)
        return isti_input_fail(input, "the property '%.*s' is declared twice", ISTI_QUOTE(name));
    element->roles |= 1u << property->role;
    return IST_OK;
}

ist_status isti_ply_header_read(isti_input *input, isti_ply_header *header) {
    isti_span line = {0};
    IST_TRY(isti_line_of_words(input, false, &line));
    if (!line.text || !isti_word_is(isti_next_word(&line), "ply"))
        return isti_input_fail(input, "this is not a PLY file: it does not begin with 'ply'");
    bool lines_end_in_cr = line.text[line.length] == '\r' && !input->line_had_crlf;
    bool has_format = false;
    for (;;) {
        IST_TRY(isti_line_of_words(input, false, &line));
        if (!line.text)
            return isti_input_fail(input, "the file is cut off before 'end_header'");
        isti_span keyword = isti_next_word(&line);
        if (isti_word_is(keyword, "end_header"))
            break;
        /* Any other line is a comment; old versions of Blender wrote theirs without the keyword. */
        if (isti_word_is(keyword, "format")) {
            IST_TRY(read_format(input, line, header));
            has_format = true;
        } else if (isti_word_is(keyword, "element")) {
            IST_TRY(read_element(input, line, header));
        } else if (isti_word_is(keyword, "property")) {
            IST_TRY(read_property(input, line, header));
        }
    }
    if (!has_format)
        return isti_input_fail(input, "the header has no 'format' line");
    if (header->is_binary && lines_end_in_cr && input->line_had_crlf)
        isti_input_restore_line_feed(input);
    return check_latest_element(input, header);
}

void isti_ply_header_release(isti_ply_header *header) {
    free(header->elements.items);
    free(header->properties.items);
}
