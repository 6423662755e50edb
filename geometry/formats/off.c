/* Geomview's OFF, text and binary. Normals, colours and texture coordinates are skipped. */
#include "base/checked.h"
#include "formats/format.h"
#include "formats/words.h"
#include "io/binary.h"

#include <inttypes.h>

enum {
    WORD_BYTES = 4,
    COUNTS_BYTES = 12,       /* vertices, faces and edges */
    LEAST_VERTEX_TEXT = 5,   /* "0 0 0" */
    MOST_COLOUR_NUMBERS = 4, /* of a face */
    MOST_VERTEX_NUMBERS = 13
};

typedef struct off_header {
    uint64_t vertices, faces;
    size_t vertex_numbers;
    bool has_weights, has_dimension;
    bool is_big_endian, faces_count_colours; /* in a binary file */
} off_header;

/* Removes [ST][C][N][4][n]OFF. Some writers leave no blank between that and the first count. */
static bool take_keyword(isti_span *word, off_header *header) {
    header->vertex_numbers = 3;
    header->vertex_numbers += isti_span_take_prefix(word, "ST") ? 2 : 0;
    bool has_colours = isti_span_take_prefix(word, "C");
    header->vertex_numbers += isti_span_take_prefix(word, "N") ? 3 : 0;
    header->vertex_numbers += has_colours || isti_span_take_prefix(word, "C") ? 4 : 0;
    header->has_weights = isti_span_take_prefix(word, "4");
    header->vertex_numbers += header->has_weights;
    header->has_dimension = isti_span_take_prefix(word, "n");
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

/* Goes on to the next line if this one has no more words. */
static ist_status reach_word(isti_input *input, const char *what, isti_span *line) {
    return isti_has_words(*line) ? IST_OK : next_line(input, what, line);
}

static ist_status add_vertex(const off_header *header, double point[4], isti_mesh_builder *builder) {
    for (int axis = 0; axis < 3 && header->has_weights; axis++)
        point[axis] /= point[3];
    return isti_builder_add_vertex(builder, point);
}

static ist_status check_dimension(const isti_input *input, uint64_t dimension) {
    if (dimension != 3)
        return isti_input_fail(input, "the vertices have %" PRIu64 " coordinates, and not 3", dimension);
    return IST_OK;
}

/* The number of edges is unused, and often left out. */
static ist_status read_text_counts(isti_input *input, isti_span *line, off_header *header) {
    uint64_t dimension = 3;
    if (header->has_dimension) {
        IST_TRY(reach_word(input, "header", line));
        IST_TRY(isti_next_count(input, line, "the OFF header's dimension", &dimension));
    }
    IST_TRY(check_dimension(input, dimension));
    IST_TRY(reach_word(input, "header", line));
    IST_TRY(isti_next_count(input, line, "the OFF header's number of vertices", &header->vertices));
    bool has_one_a_line = !isti_has_words(*line);
    IST_TRY(reach_word(input, "header", line));
    IST_TRY(isti_next_count(input, line, "the OFF header's number of faces", &header->faces));
    if (has_one_a_line)
        IST_TRY(reach_word(input, "header", line));
    isti_next_word(line);
    return IST_OK;
}

static size_t count_words(isti_span line) {
    size_t words = 0;
    while (isti_next_word(&line).length > 0)
        words++;
    return words;
}

/* The format ignores line breaks between vertices, but many files have colours that their keyword does not
 * announce. So a line is one vertex, unless the first is too short or too long for that. */
static ist_status read_text_vertices(isti_input *input, isti_span *line, off_header *header,
                                     isti_mesh_builder *builder) {
    static const char *const names[] = {"a vertex's x", "a vertex's y", "a vertex's z", "a vertex's weight"};
    size_t coordinates = 3u + header->has_weights;
    if (header->vertices == 0)
        return IST_OK;
    bool is_on_header_line = count_words(*line) >= coordinates;
    if (!is_on_header_line)
        IST_TRY(next_line(input, "vertices", line));
    bool is_free =
        count_words(*line) < coordinates || count_words(*line) > MOST_VERTEX_NUMBERS || is_on_header_line;
    for (uint64_t i = 0; i < header->vertices; i++) {
        double point[4] = {0};
        for (size_t k = 0; k < (is_free ? header->vertex_numbers : coordinates); k++) {
            if (is_free || k == 0)
                IST_TRY(reach_word(input, "vertices", line));
            if (k < coordinates)
                IST_TRY(isti_next_double(input, line, names[k], &point[k]));
            else
                isti_next_word(line);
        }
        IST_TRY(add_vertex(header, point, builder));
        line->length = is_free ? line->length : 0;
    }
    return IST_OK;
}

/* A face may go on over several lines. The rest of its last is a colour. */
static ist_status read_text_face(isti_input *input, isti_span *line, isti_mesh_builder *builder) {
    uint64_t corners = 0;
    IST_TRY(reach_word(input, "faces", line));
    IST_TRY(isti_next_count(input, line, "a face's number of corners", &corners));
    for (uint64_t i = 0; i < corners; i++) {
        double index = 0;
        IST_TRY(reach_word(input, "faces", line));
        IST_TRY(isti_next_double(input, line, "a vertex index", &index));
        IST_TRY(isti_builder_add_corner(builder, index, builder->vertices.count));
    }
    line->length = 0;
    return isti_builder_end_face(builder);
}

/* The data may begin in the rest of the header's line. */
static ist_status check_text_claim(const isti_input *input, isti_span rest, uint64_t count,
                                   uint64_t least_bytes, const char *things) {
    uint64_t remaining = isti_input_remaining(input);
    if (remaining != ISTI_UNKNOWN_SIZE && count <= (remaining + rest.length) / least_bytes)
        return IST_OK;
    return isti_input_check_claim(input, count, least_bytes, things);
}

static ist_status read_text(isti_input *input, isti_span line, off_header *header,
                            isti_mesh_builder *builder) {
    IST_TRY(read_text_counts(input, &line, header));
    IST_TRY(check_text_claim(input, line, header->vertices, LEAST_VERTEX_TEXT, "vertices"));
    IST_TRY(check_text_claim(input, line, header->faces, 1, "faces"));
    IST_TRY(read_text_vertices(input, &line, header, builder));
    for (uint64_t i = 0; i < header->faces; i++)
        IST_TRY(read_text_face(input, &line, builder));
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
    const char *bytes = NULL;
    if (header->has_dimension) {
        IST_TRY(isti_input_take(input, WORD_BYTES, "its header", &bytes));
        IST_TRY(check_dimension(input, isti_min(isti_decode_bits(bytes, WORD_BYTES, true),
                                                isti_decode_bits(bytes, WORD_BYTES, false))));
    }
    isti_span data = {0};
    IST_TRY(isti_input_peek(input, SIZE_MAX, &data));
    if (data.length >= COUNTS_BYTES)
        choose_layout(data, header);
    IST_TRY(isti_input_take(input, COUNTS_BYTES, "its header", &bytes));
    IST_TRY(isti_input_check_claim(input, header->vertices, header->vertex_numbers * WORD_BYTES, "vertices"));
    IST_TRY(isti_input_check_claim(input, header->faces, WORD_BYTES, "faces"));
    for (uint64_t i = 0; i < header->vertices; i++) {
        IST_TRY(isti_input_take(input, header->vertex_numbers * WORD_BYTES, "a vertex", &bytes));
        double point[4] = {0};
        for (size_t axis = 0; axis < 3u + header->has_weights; axis++)
            point[axis] = isti_decode_number(bytes + axis * WORD_BYTES, IST_FLOAT32, header->is_big_endian);
        IST_TRY(add_vertex(header, point, builder));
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
        return read_text(input, line, &(off_header){.vertex_numbers = 3}, builder);
    if (isti_word_is(isti_first_word(rest), "binary"))
        return read_binary(input, &header, builder);
    return read_text(input, (isti_span){word.text, word.length + rest.length}, &header, builder);
}

const isti_mesh_format isti_off_format = {".off", recognize, read_off};
