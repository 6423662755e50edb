/* Geomview's OFF, text and binary. Normals, colours and texture coordinates are skipped. */
#include "base/checked.h"
#include "formats/format.h"
#include "formats/words.h"
#include "io/binary.h"

#include <inttypes.h>

enum {
    WORD_BYTES = 4,
    COUNTS_BYTES = 12,      /* vertices, faces and edges */
    LEAST_VERTEX_TEXT = 5,  /* "0 0 0" */
    MOST_COLOUR_NUMBERS = 4 /* of a face */
};

typedef struct off_header {
    uint64_t vertices, faces;
    size_t vertex_numbers;
    bool is_other_dimension;
    bool is_big_endian, faces_count_colours; /* in a binary file */
} off_header;

/* Removes [ST][C][N][4][n]OFF. Some writers leave no blank between that and the first count. */
static bool take_keyword(isti_span *word, off_header *header) {
    header->vertex_numbers = 3;
    header->vertex_numbers += isti_span_take_prefix(word, "ST") ? 2 : 0;
    bool has_colours = isti_span_take_prefix(word, "C");
    header->vertex_numbers += isti_span_take_prefix(word, "N") ? 3 : 0;
    header->vertex_numbers += has_colours || isti_span_take_prefix(word, "C") ? 4 : 0;
    header->is_other_dimension = isti_span_take_prefix(word, "4");
    header->is_other_dimension |= isti_span_take_prefix(word, "n");
    return (isti_span_take_prefix(word, "OFF") || isti_span_take_prefix(word, "off")) &&
           (word->length == 0 || isti_is_digit(word->text[0]));
}

static bool recognize(isti_span start) {
    isti_span word = isti_first_word(start);
    off_header header = {0};
    return take_keyword(&word, &header);
}

static ist_status next_line(isti_input *input, const char *what, isti_span *line) {
    IST_TRY(isti_line_of_words(input, true, line));
    return line->text ? IST_OK : isti_input_fail(input, "the file is cut off in its %s", what);
}

static ist_status read_text_face(isti_input *input, isti_mesh_builder *builder) {
    isti_span line = {0};
    uint64_t corners = 0;
    IST_TRY(next_line(input, "faces", &line));
    IST_TRY(isti_next_count(input, &line, "a face's number of corners", &corners));
    for (uint64_t i = 0; i < corners; i++) {
        double index = 0;
        IST_TRY(isti_next_double(input, &line, "a vertex index", &index));
        IST_TRY(isti_builder_add_corner(builder, index, builder->vertices.count));
    }
    return isti_builder_end_face(builder);
}

static ist_status read_text(isti_input *input, isti_span line, off_header *header,
                            isti_mesh_builder *builder) {
    if (!isti_has_words(line))
        IST_TRY(next_line(input, "header", &line));
    IST_TRY(isti_next_count(input, &line, "the OFF header's number of vertices", &header->vertices));
    IST_TRY(isti_next_count(input, &line, "the OFF header's number of faces", &header->faces));
    IST_TRY(isti_input_check_claim(input, header->vertices, LEAST_VERTEX_TEXT, "vertices"));
    IST_TRY(isti_input_check_claim(input, header->faces, 1, "faces"));
    for (uint64_t i = 0; i < header->vertices; i++) {
        double point[3];
        IST_TRY(next_line(input, "vertices", &line));
        IST_TRY(isti_next_point(input, &line, point));
        IST_TRY(isti_builder_add_vertex(builder, point));
    }
    for (uint64_t i = 0; i < header->faces; i++)
        IST_TRY(read_text_face(input, builder));
    return isti_check_end(input, false);
}

static void decode_counts(const char *counts, off_header *header) {
    header->vertices = isti_decode_bits(counts, WORD_BYTES, header->is_big_endian);
    header->faces = isti_decode_bits(counts + WORD_BYTES, WORD_BYTES, header->is_big_endian);
}

/* Whether the faces, laid out as the header says, have corners and end where the data does. */
static bool layout_fits(isti_span data, const off_header *header) {
    uint64_t words = data.length / WORD_BYTES;
    uint64_t at = COUNTS_BYTES / WORD_BYTES + header->vertices * header->vertex_numbers;
    uint64_t lists_in_a_face = 1u + header->faces_count_colours;
    for (uint64_t list = 0; list < header->faces * lists_in_a_face; list++) {
        if (at >= words)
            return false;
        uint64_t length = isti_decode_bits(data.text + at * WORD_BYTES, WORD_BYTES, header->is_big_endian);
        if (length == 0 && list % lists_in_a_face == 0) /* an empty colour, mistaken for a face */
            return false;
        at += 1 + length;
    }
    return at == words;
}

/* Geomview's files are big-endian and end each face with a counted colour. OpenMesh and PMP write the
 * machine's order, and PMP no count. Nothing in the file says which it is, so the layout that fits is taken.
 * If none does, the smaller counts give the more useful message. */
static void choose_layout(isti_span data, off_header *header) {
    for (int layout = 0; layout < 4; layout++) {
        header->is_big_endian = layout < 2;
        header->faces_count_colours = layout % 2 == 0;
        decode_counts(data.text, header);
        if (layout_fits(data, header))
            return;
    }
    header->is_big_endian = isti_decode_bits(data.text, WORD_BYTES, true) <= header->vertices;
    header->faces_count_colours = header->is_big_endian;
    decode_counts(data.text, header);
}

static ist_status take_integer(isti_input *input, const off_header *header, uint64_t *out) {
    const char *bytes = NULL;
    IST_TRY(isti_input_take(input, WORD_BYTES, "a face", &bytes));
    *out = isti_decode_bits(bytes, WORD_BYTES, header->is_big_endian);
    return IST_OK;
}

static ist_status read_binary_face(isti_input *input, const off_header *header, isti_mesh_builder *builder) {
    uint64_t corners = 0, colours = 0;
    IST_TRY(take_integer(input, header, &corners));
    for (uint64_t i = 0; i < corners; i++) {
        uint64_t index = 0;
        IST_TRY(take_integer(input, header, &index));
        IST_TRY(isti_builder_add_corner(builder, (double)index, header->vertices));
    }
    if (header->faces_count_colours)
        IST_TRY(take_integer(input, header, &colours));
    if (colours > MOST_COLOUR_NUMBERS)
        return isti_input_fail(input, "a face's colour cannot have %" PRIu64 " components", colours);
    const char *bytes = NULL;
    IST_TRY(isti_input_take(input, colours * WORD_BYTES, "a face", &bytes));
    return isti_builder_end_face(builder);
}

static ist_status read_binary(isti_input *input, off_header *header, isti_mesh_builder *builder) {
    isti_span data = {0};
    IST_TRY(isti_input_peek(input, SIZE_MAX, &data));
    if (data.length >= COUNTS_BYTES)
        choose_layout(data, header);
    const char *bytes = NULL;
    IST_TRY(isti_input_take(input, COUNTS_BYTES, "its header", &bytes));
    IST_TRY(isti_input_check_claim(input, header->vertices, header->vertex_numbers * WORD_BYTES, "vertices"));
    IST_TRY(isti_input_check_claim(input, header->faces, WORD_BYTES, "faces"));
    for (uint64_t i = 0; i < header->vertices; i++) {
        IST_TRY(isti_input_take(input, header->vertex_numbers * WORD_BYTES, "a vertex", &bytes));
        double point[3];
        for (size_t axis = 0; axis < 3; axis++)
            point[axis] = isti_decode_number(bytes + axis * WORD_BYTES, IST_FLOAT32, header->is_big_endian);
        IST_TRY(isti_builder_add_vertex(builder, point));
    }
    for (uint64_t i = 0; i < header->faces; i++)
        IST_TRY(read_binary_face(input, header, builder));
    return isti_check_end(input, true);
}

static ist_status read_off(isti_input *input, isti_mesh_builder *builder) {
    isti_span line = {0};
    IST_TRY(next_line(input, "header", &line));
    off_header header = {0};
    isti_span rest = line, word = isti_next_word(&rest);
    if (!take_keyword(&word, &header)) /* it is optional */
        return read_text(input, line, &header, builder);
    if (header.is_other_dimension)
        return isti_input_fail(input, "only OFF files with three coordinates a vertex are supported");
    if (isti_word_is(isti_first_word(rest), "binary"))
        return read_binary(input, &header, builder);
    return read_text(input, (isti_span){word.text, word.length + rest.length}, &header, builder);
}

const isti_mesh_format isti_off_format = {".off", recognize, read_off};
