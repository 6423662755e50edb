/* Wavefront OBJ. Only `v`, `f`, `o` and `g` matter to a mesh. */
#include "base/checked.h"
#include "base/number.h"
#include "formats/format.h"
#include "formats/words.h"

#include <inttypes.h>

typedef struct obj_reader {
    isti_input *input;
    isti_mesh_builder *builder;
    int64_t highest_index; /* a face may come before its vertices, so this is checked at the end */
    uint64_t highest_index_line;
    uint64_t unknown_line; /* the first with a keyword that the format does not define */
} obj_reader;

static bool is_keyword(isti_span word) {
    static const char *const keywords[] = {"v", "vt", "vn", "vp",  "f",      "l",      "p",      "g",
                                           "o", "s",  "mg", "lod", "mtllib", "usemtl", "maplib", "usemap"};
    for (size_t i = 0; i < ISTI_LENGTH(keywords); i++)
        if (isti_word_is(word, keywords[i]))
            return true;
    return false;
}

/* Most keywords are single letters, so one of them is no proof; a vertex must follow. */
static bool recognize(isti_span start) {
    if (!is_keyword(isti_first_word(start)) || memchr(start.text, '\0', start.length))
        return false;
    while (start.length > 0)
        if (isti_word_is(isti_next_word(&start), "v"))
            return true;
    return false;
}

/* Whether the last of the lines, which begins at `from`, ends in a backslash that is not in a comment. */
static bool continues(isti_span lines, size_t from) {
    size_t end = lines.length;
    while (end > from && isti_is_blank(lines.text[end - 1]))
        end--;
    return end > from && lines.text[end - 1] == '\\' && !memchr(lines.text + from, '#', end - from);
}

/* Gives a line with its continuations attached, backslashes and all. */
static ist_status finish_statement(isti_input *input, isti_span *line) {
    for (size_t from = 0; continues(*line, from);) {
        from = line->length;
        IST_TRY(isti_input_extend_line(input, line));
        if (!line->text) {
            isti_input_fail(input, "the file is cut off after a backslash");
            return IST_BAD_DATA;
        }
    }
    *line = isti_without_comment(*line);
    return IST_OK;
}

static isti_span next_argument(isti_span *statement) {
    isti_span word = isti_next_word(statement);
    while (word.length == 1 && word.text[0] == '\\')
        word = isti_next_word(statement);
    if (word.length > 0 && word.text[word.length - 1] == '\\')
        word.length--;
    return word;
}

/* A weight or a colour may follow the coordinates. */
static ist_status read_vertex(obj_reader *reader, isti_span statement) {
    static const char *const names[] = {"a vertex's x", "a vertex's y", "a vertex's z"};
    double point[3];
    for (int axis = 0; axis < 3; axis++) {
        isti_span word = next_argument(&statement);
        IST_TRY(isti_next_double(reader->input, &word, names[axis], &point[axis]));
    }
    return isti_builder_add_vertex(reader->builder, point);
}

/* A corner is v, v/vt, v//vn or v/vt/vn. Indices count from 1, or backwards from the latest vertex. */
static ist_status read_corner(obj_reader *reader, isti_span word) {
    const char *slash = memchr(word.text, '/', word.length);
    int64_t index = 0, so_far = (int64_t)reader->builder->vertices.count;
    if (!isti_parse_integer(word.text, slash ? (size_t)(slash - word.text) : word.length, &index))
        return isti_input_fail(reader->input, "expected a vertex index, but found '%.*s'", ISTI_QUOTE(word));
    if (index == 0 || index < -so_far || index > IST_MESH_MAX_VERTICES)
        return isti_input_fail(reader->input,
                               "the vertex index %" PRId64 " is out of range: there are %" PRId64
                               " vertices so far, and the first is 1",
                               index, so_far);
    if (index > reader->highest_index) {
        reader->highest_index = index;
        reader->highest_index_line = reader->input->line;
    }
    return isti_builder_add_corner(reader->builder, (double)(index < 0 ? so_far + index : index - 1),
                                   IST_MESH_MAX_VERTICES);
}

/* Whether not even a line ending follows this part of the latest line. */
static bool ends_file(isti_span text) {
    return text.text[text.length] == '\0';
}

static size_t count_slashes(isti_span word) {
    size_t slashes = 0;
    for (size_t i = 0; i < word.length; i++)
        slashes += word.text[i] == '/';
    return slashes;
}

/* A last corner with fewer parts than all the others may have lost digits of its vertex too. */
static ist_status read_face(obj_reader *reader, isti_span statement) {
    size_t fewest_slashes = SIZE_MAX;
    for (isti_span word = next_argument(&statement); word.length > 0; word = next_argument(&statement)) {
        size_t slashes = count_slashes(word);
        if (reader->builder->corners > 0 && slashes < fewest_slashes && ends_file(word))
            return isti_input_fail(reader->input, "the file is cut off in the corner '%.*s'",
                                   ISTI_QUOTE(word));
        fewest_slashes = isti_min(fewest_slashes, slashes);
        IST_TRY(read_corner(reader, word));
    }
    if (reader->builder->corners < 3)
        return isti_input_fail(reader->input, "the face is cut off after %" PRIu64 " of at least 3 corners",
                               reader->builder->corners);
    return isti_builder_end_face(reader->builder);
}

/* Programs add keywords of their own. Anything that is not even a name is damage, and to skip a damaged
 * vertex would shift all the others. */
static ist_status skip_statement(obj_reader *reader, isti_span keyword) {
    if (keyword.length == 0 || is_keyword(keyword))
        return IST_OK;
    if (isti_word_is(keyword, "surf") || isti_word_is(keyword, "call"))
        return isti_input_fail(reader->input, "'%.*s' is not supported; export one mesh of polygons",
                               ISTI_QUOTE(keyword));
    for (size_t i = 0; i < keyword.length; i++) {
        char c = keyword.text[i];
        if (!isti_is_letter(c) && c != '_' && !(i > 1 && isti_is_digit(c)))
            return isti_input_fail(reader->input, "'%.*s' is not an OBJ keyword", ISTI_QUOTE(keyword));
    }
    if (!reader->unknown_line)
        reader->unknown_line = reader->input->line;
    return IST_OK;
}

/* Texture coordinates and normals are skipped, but they fill much of a file, and so are where a cut falls. */
static bool is_cut_off_attribute(const obj_reader *reader, isti_span keyword, isti_span rest) {
    int numbers = isti_word_is(keyword, "vn") ? 3 : isti_word_is(keyword, "vt") ? 2 : 0;
    if (numbers == 0 || !ends_file(rest))
        return false;
    while (numbers > 0 && next_argument(&rest).length > 0)
        numbers--;
    return numbers > 0 || reader->builder->triangles.count == 0;
}

/* Names such as "Group#1" and "Box #2" are common, so here only a '#' between blanks begins a comment. */
static isti_span name_in(isti_span text) {
    for (size_t i = 1; i < text.length; i++)
        if (text.text[i] == '#' && isti_is_blank(text.text[i - 1]) &&
            (i + 1 == text.length || isti_is_blank(text.text[i + 1])))
            text.length = i;
    return isti_trimmed(text);
}

/* A name may end in a backslash, as a Windows folder does, and must not swallow the vertex after it. */
static bool name_continues(isti_span line) {
    return continues(line, 0) && (line.length == 1 || isti_is_blank(line.text[line.length - 2]));
}

static ist_status gather_name(isti_input *input, isti_span rest, isti_text *name) {
    for (;;) {
        bool has_more = name_continues(rest);
        isti_span part = name_in((isti_span){rest.text, rest.length - has_more});
        if (name->length > 0 && part.length > 0)
            isti_text_add(name, " ", 1);
        isti_text_add(name, part.text, part.length);
        if (!has_more)
            return isti_text_check(name, "a surface's name");
        IST_TRY(isti_input_line(input, &rest));
        if (!rest.text)
            return isti_input_fail(input, "the file is cut off after a backslash");
    }
}

static ist_status read_name(obj_reader *reader, isti_span keyword, isti_span line) {
    bool is_by_group = reader->builder->options->surfaces_by == IST_SURFACES_BY_GROUP;
    bool names_surface = isti_word_is(keyword, is_by_group ? "g" : "o");
    isti_text name = {0};
    isti_span rest = isti_span_from(line, (size_t)(keyword.text - line.text) + keyword.length);
    ist_status status = gather_name(reader->input, rest, &name);
    if (status == IST_OK && names_surface)
        status = isti_builder_name_surface(reader->builder, (isti_span){name.bytes, name.length});
    isti_text_release(&name);
    return status;
}

static ist_status read_statement(obj_reader *reader, isti_span line) {
    isti_span rest = isti_without_comment(line);
    isti_span keyword = next_argument(&rest);
    bool is_vertex = isti_word_is(keyword, "v");
    bool is_face = isti_word_is(keyword, "f") || isti_word_is(keyword, "fo");
    if (isti_word_is(keyword, "o") || isti_word_is(keyword, "g") || isti_word_is(keyword, "mtllib") ||
        isti_word_is(keyword, "usemtl"))
        return read_name(reader, keyword, line);
    if (is_cut_off_attribute(reader, keyword, rest))
        return isti_input_fail(reader->input, "the file is cut off in a '%.*s' line", ISTI_QUOTE(keyword));
    if (!is_vertex && !is_face) {
        IST_TRY(skip_statement(reader, keyword));
        return finish_statement(reader->input, &line);
    }
    IST_TRY(finish_statement(reader->input, &line));
    next_argument(&line);
    return is_vertex ? read_vertex(reader, line) : read_face(reader, line);
}

static ist_status read_obj(isti_input *input, isti_mesh_builder *builder) {
    obj_reader reader = {input, builder};
    for (;;) {
        isti_span line = {0};
        IST_TRY(isti_input_line(input, &line));
        if (!line.text)
            break;
        IST_TRY(read_statement(&reader, line));
    }
    if ((uint64_t)reader.highest_index > builder->vertices.count) {
        input->line = reader.highest_index_line;
        return isti_builder_refuse_index(builder, (double)reader.highest_index, builder->vertices.count);
    }
    if (reader.unknown_line && builder->triangles.count == 0) {
        input->line = reader.unknown_line;
        return isti_input_fail(input,
                               "this is not an OBJ mesh: the keyword is unknown, and there is no face");
    }
    return IST_OK;
}

const isti_mesh_format isti_obj_format = {".obj", recognize, read_obj};
