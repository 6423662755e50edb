/* Stanford PLY: text, and binary in either byte order. */
#include "formats/format.h"
#include "formats/ply_header.h"
#include "formats/words.h"
#include "io/binary.h"

typedef struct ply_reader {
    isti_input *input;
    isti_mesh_builder *builder;
    isti_ply_header header;
    const isti_ply_element *element;
    isti_span line; /* in a text file, what is left of the element's */
} ply_reader;

static bool recognize(isti_span start) {
    return isti_word_is(isti_next_word(&start), "ply");
}

/* Text keeps all of its digits, whatever type the header gives. */
static ist_status read_number(ply_reader *reader, ist_scalar type, double *out) {
    if (!reader->header.is_binary)
        return isti_next_double(reader->input, &reader->line, "a number", out);
    const char *bytes = NULL;
    IST_TRY(isti_input_take(reader->input, ist_scalar_bytes(type), reader->element->description, &bytes));
    *out = isti_decode_number(bytes, type, reader->header.is_big_endian);
    return IST_OK;
}

static ist_status skip_numbers(ply_reader *reader, ist_scalar type, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        double unused = 0;
        if (reader->header.is_binary || isti_next_word(&reader->line).length == 0)
            IST_TRY(read_number(reader, type, &unused));
    }
    return IST_OK;
}

static ist_status read_face(ply_reader *reader, ist_scalar type, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        double index = 0;
        IST_TRY(read_number(reader, type, &index));
        IST_TRY(isti_builder_add_corner(reader->builder, index, reader->header.vertex_count));
    }
    return isti_builder_end_face(reader->builder);
}

/* Each index after two makes a triangle, wound against the one before; -1 begins a new strip. */
static ist_status read_strips(ply_reader *reader, ist_scalar type, uint32_t count) {
    double corners[3] = {0};
    for (uint32_t i = 0, length = 0; i < count; i++) {
        IST_TRY(read_number(reader, type, &corners[2]));
        if (corners[2] == -1) {
            length = 0;
            continue;
        }
        if (length >= 2) {
            for (int corner = 0; corner < 3; corner++)
                IST_TRY(
                    isti_builder_add_corner(reader->builder, corners[corner], reader->header.vertex_count));
            IST_TRY(isti_builder_end_face(reader->builder));
        }
        corners[length++ % 2] = corners[2];
    }
    return IST_OK;
}

static ist_status read_list(ply_reader *reader, const isti_ply_property *property) {
    double length = 0;
    IST_TRY(read_number(reader, property->count_type, &length));
    if (!(length >= 0 && length <= UINT32_MAX && length == (uint32_t)length))
        return isti_input_fail(reader->input, "a list cannot have %.15g items", length);
    if (property->role == ISTI_PLY_IGNORED)
        return skip_numbers(reader, property->type, (uint32_t)length);
    if (reader->element->kind == ISTI_PLY_STRIPS)
        return read_strips(reader, property->type, (uint32_t)length);
    return read_face(reader, property->type, (uint32_t)length);
}

static ist_status read_one(ply_reader *reader, const isti_ply_property *properties) {
    isti_input *input = reader->input;
    if (!reader->header.is_binary) {
        IST_TRY(isti_line_of_words(input, false, &reader->line));
        if (!reader->line.text)
            return isti_input_fail(input, "the file is cut off in %s", reader->element->description);
    }
    double point[3] = {0};
    uint64_t point_byte = 0;
    for (uint64_t i = 0; i < reader->element->property_count; i++) {
        const isti_ply_property *property = &properties[i];
        if (property->count_type)
            IST_TRY(read_list(reader, property));
        else if (property->role == ISTI_PLY_IGNORED)
            IST_TRY(skip_numbers(reader, property->type, 1));
        else
            IST_TRY(read_number(reader, property->type, &point[property->role]));
        if (i == 0)
            point_byte = input->byte;
    }
    if (!reader->header.is_binary && isti_has_words(isti_without_comment(reader->line)))
        return isti_input_fail(input, "the line has more values than the header gives its %s",
                               reader->element->description);
    if (reader->element->kind != ISTI_PLY_VERTEX)
        return IST_OK;
    input->byte = point_byte;
    return isti_builder_add_vertex(reader->builder, point);
}

static const isti_ply_property *properties_of(const ply_reader *reader, const isti_ply_element *element) {
    return (const isti_ply_property *)reader->header.properties.items + element->first_property;
}

static ist_status check_claim(const ply_reader *reader, const isti_ply_element *element) {
    uint64_t least_bytes = 0;
    for (uint64_t i = 0; i < element->property_count; i++) {
        const isti_ply_property *property = properties_of(reader, element) + i;
        ist_scalar first = property->count_type ? property->count_type : property->type;
        least_bytes += reader->header.is_binary ? ist_scalar_bytes(first) : 1;
    }
    return isti_input_check_claim(reader->input, element->count, least_bytes, element->description);
}

static ist_status read_elements(ply_reader *reader) {
    const isti_ply_element *elements = reader->header.elements.items;
    for (uint64_t k = 0; k < reader->header.elements.count; k++)
        IST_TRY(check_claim(reader, &elements[k]));
    for (uint64_t k = 0; k < reader->header.elements.count; k++) {
        reader->element = &elements[k];
        for (uint64_t i = 0; i < elements[k].count && elements[k].property_count > 0; i++)
            IST_TRY(read_one(reader, properties_of(reader, &elements[k])));
    }
    return isti_check_end(reader->input, reader->header.is_binary);
}

static ist_status read_ply(isti_input *input, isti_mesh_builder *builder) {
    ply_reader reader = {input, builder};
    ist_status status = isti_ply_header_read(input, &reader.header);
    if (status == IST_OK)
        status = read_elements(&reader);
    isti_ply_header_release(&reader.header);
    return status;
}

const isti_mesh_format isti_ply_format = {".ply", recognize, read_ply};
