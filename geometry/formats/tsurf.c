/* GOCAD's triangulated surfaces. A file is a row of objects, each from "GOCAD kind" to "END". Braces are not
 * trusted to pair up, since real files leave them open. */
#include "base/number.h"
#include "formats/format.h"
#include "formats/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct sparse_id {
    int64_t id;
    uint64_t vertex;
} sparse_id;

/* The ids of an object's vertices. Usually they count up, and need no table. */
typedef struct vertex_ids {
    uint64_t first_vertex;
    uint64_t first_id, consecutive;
    isti_list sparse;
    isti_hash_index index;
} vertex_ids;

typedef struct tsurf_reader {
    isti_input *input;
    isti_mesh_builder *builder;
    bool is_in_tsurf, is_in_other, is_in_header, has_tsurf, is_depth;
    char first_kind[ISTI_QUOTED_BYTES + 1];
    vertex_ids ids;
    uint64_t first_of_part; /* the first vertex since TFACE */
} tsurf_reader;

static bool recognize(isti_span start) {
    return isti_word_is(isti_first_word(start), "gocad");
}

/* Vertices */

static sparse_id *find_sparse(const vertex_ids *ids, int64_t id) {
    sparse_id *all = ids->sparse.items;
    uint64_t hash = all ? isti_hash_bytes(&id, sizeof id) : 0;
    for (size_t step = 0; all;) {
        int64_t number = isti_hash_index_next(&ids->index, hash, &step);
        if (number < 0)
            break;
        if (all[number].id == id)
            return &all[number];
    }
    return NULL;
}

static bool find_vertex(const vertex_ids *ids, int64_t id, uint64_t *vertex) {
    const sparse_id *sparse = find_sparse(ids, id);
    uint64_t offset = (uint64_t)id - ids->first_id;
    *vertex = sparse ? sparse->vertex : ids->first_vertex + offset;
    return sparse || offset < ids->consecutive;
}

static ist_status give_id(vertex_ids *ids, int64_t id, uint64_t vertex) {
    if (ids->consecutive == 0)
        ids->first_id = (uint64_t)id;
    if (ids->sparse.count == 0 && (uint64_t)id - ids->first_id == ids->consecutive) {
        ids->consecutive++;
        return IST_OK;
    }
    sparse_id *known = find_sparse(ids, id);
    if (known) {
        known->vertex = vertex;
        return IST_OK;
    }
    IST_TRY(isti_list_add(&ids->sparse, &(sparse_id){id, vertex}, sizeof(sparse_id)));
    return isti_hash_index_add(&ids->index, isti_hash_bytes(&id, sizeof id), (int64_t)ids->sparse.count - 1);
}

static void release_ids(vertex_ids *ids) {
    free(ids->sparse.items);
    isti_hash_index_destroy(&ids->index);
}

static ist_status next_vertex(const tsurf_reader *reader, isti_span *line, uint64_t *vertex) {
    uint64_t id = 0;
    IST_TRY(isti_next_count(reader->input, line, "a vertex's id", &id));
    if (find_vertex(&reader->ids, (int64_t)id, vertex))
        return IST_OK;
    isti_input_fail(reader->input, "no vertex before this line in its object has the id %" PRIu64, id);
    return IST_BAD_DATA;
}

/* An atom is a vertex in the place of an earlier one. Some programs count each TFACE's ids afresh. */
static ist_status read_vertex(tsurf_reader *reader, isti_span line, bool is_atom) {
    isti_list *vertices = &reader->builder->vertices;
    uint64_t id = 0, earlier = 0;
    IST_TRY(isti_next_count(reader->input, &line, "a vertex's id", &id));
    if (find_vertex(&reader->ids, (int64_t)id, &earlier) && earlier >= reader->first_of_part)
        return isti_input_fail(reader->input, "two vertices have the id %" PRIu64, id);
    double point[3];
    if (is_atom) {
        IST_TRY(next_vertex(reader, &line, &earlier));
        memcpy(point, (const double *)vertices->items + 3 * earlier, sizeof point);
    } else {
        IST_TRY(isti_next_point(reader->input, &line, point));
    }
    IST_TRY(isti_builder_add_vertex(reader->builder, point));
    return give_id(&reader->ids, (int64_t)id, vertices->count - 1);
}

static ist_status read_triangle(const tsurf_reader *reader, isti_span line) {
    for (int corner = 0; corner < 3; corner++) {
        uint64_t vertex = 0;
        IST_TRY(next_vertex(reader, &line, &vertex));
        IST_TRY(isti_builder_add_corner(reader->builder, (double)vertex, reader->builder->vertices.count));
    }
    return isti_builder_end_face(reader->builder);
}

/* Headers */

static isti_span unquoted(isti_span text) {
    text = isti_trimmed(text);
    if (text.length >= 2 && text.text[0] == '"' && text.text[text.length - 1] == '"')
        return isti_trimmed((isti_span){text.text + 1, text.length - 2});
    return text;
}

/* Of the attributes, which are "key: value", only the name matters. */
static ist_status read_attribute(const tsurf_reader *reader, isti_span line) {
    size_t end = 0;
    while (end < line.length && line.text[end] != ':' && line.text[end] != '=')
        end++;
    if (end == line.length || !isti_word_is(isti_trimmed((isti_span){line.text, end}), "name"))
        return IST_OK;
    return isti_builder_name_surface(reader->builder, unquoted(isti_span_from(line, end + 1)));
}

static bool opens_header(isti_span line) {
    const char *brace = memchr(line.text, '{', line.length);
    return isti_word_is(
        isti_trimmed((isti_span){line.text, brace ? (size_t)(brace - line.text) : line.length}), "header");
}

/* Properties have blocks with names too. The header ends where it closes, or where one of those opens. */
static ist_status read_header_line(tsurf_reader *reader, isti_span line) {
    line = isti_trimmed(line);
    bool is_opening = opens_header(line) || (reader->is_in_header && line.text[0] == '{');
    if (!is_opening && !reader->is_in_header)
        return IST_OK;
    const char *brace = memchr(line.text, '{', line.length);
    bool is_closing = line.text[line.length - 1] == '}' && (is_opening || !brace);
    reader->is_in_header = !is_closing && (is_opening || line.text[line.length - 1] != '{');
    line.length -= is_closing;
    return read_attribute(reader,
                          is_opening && brace ? isti_span_from(line, (size_t)(brace + 1 - line.text)) : line);
}

static ist_status read_direction(tsurf_reader *reader, isti_span line) {
    isti_span word = unquoted(isti_next_word(&line));
    reader->is_depth = isti_word_is(word, "depth");
    if (reader->is_depth || isti_word_is(word, "elevation"))
        return IST_OK;
    return isti_input_fail(reader->input, "expected 'Depth' or 'Elevation' after ZPOSITIVE, but found '%.*s'",
                           ISTI_QUOTE(word));
}

/* Objects */

static void end_object(tsurf_reader *reader) {
    double(*vertices)[3] = reader->builder->vertices.items;
    if (reader->is_depth && !reader->builder->options->keeps_depths)
        for (uint64_t i = reader->ids.first_vertex; i < reader->builder->vertices.count; i++) {
            vertices[i][2] = 0 - vertices[i][2]; /* which gives no -0 */
            reader->builder->negated_vertices++;
        }
    release_ids(&reader->ids);
    reader->ids = (vertex_ids){.first_vertex = reader->builder->vertices.count};
    reader->is_in_tsurf = reader->is_in_other = reader->is_in_header = reader->is_depth = false;
}

/* The members of a group follow its header, so an object may begin before another has ended. */
static ist_status begin_object(tsurf_reader *reader, isti_span line) {
    isti_span kind = isti_next_word(&line);
    end_object(reader);
    if (!reader->first_kind[0])
        snprintf(reader->first_kind, sizeof reader->first_kind, "%.*s", ISTI_QUOTE(kind));
    if (isti_word_is(kind, "gsurf"))
        return isti_input_fail(reader->input, "a GSurf is not supported; export it as a TSurf");
    reader->is_in_tsurf = isti_word_is(kind, "tsurf");
    reader->is_in_other = !reader->is_in_tsurf;
    reader->has_tsurf |= reader->is_in_tsurf;
    return isti_builder_name_surface(reader->builder, (isti_span){0});
}

static bool is_triangle(isti_span keyword) {
    size_t length = strlen("trgl");
    return keyword.length >= length && isti_spells(keyword.text, length, "trgl") &&
           (keyword.length == length || isti_is_digit(keyword.text[length]));
}

/* Properties and flags may follow the numbers of a vertex or a triangle. */
static ist_status read_tsurf_line(tsurf_reader *reader, isti_span keyword, isti_span rest) {
    isti_span line = {keyword.text, keyword.length + rest.length};
    if (is_triangle(keyword)) /* in columns of a fixed width, a long id touches the keyword */
        return read_triangle(reader, isti_span_from(line, strlen("trgl")));
    if (isti_word_is(keyword, "vrtx") || isti_word_is(keyword, "pvrtx"))
        return read_vertex(reader, rest, false);
    if (isti_word_is(keyword, "atom") || isti_word_is(keyword, "patom"))
        return read_vertex(reader, rest, true);
    if (isti_word_is(keyword, "zpositive"))
        return read_direction(reader, rest);
    if (isti_word_is(keyword, "hdr"))
        return read_attribute(reader, rest);
    if (isti_word_is(keyword, "tface"))
        reader->first_of_part = reader->builder->vertices.count;
    /* The coordinate system has a NAME too. */
    if (isti_word_is(keyword, "gocad_original_coordinate_system"))
        reader->is_in_header = false;
    return read_header_line(reader, line);
}

static ist_status read_line(tsurf_reader *reader, isti_span line) {
    isti_span keyword = isti_next_word(&line);
    /* Files that end without a line ending, and are joined, give the second of these. */
    if (isti_word_is(keyword, "gocad") || isti_word_is(keyword, "endgocad"))
        return begin_object(reader, line);
    if (keyword.text[0] == '#')
        return IST_OK;
    if (!reader->first_kind[0])
        return isti_input_fail(reader->input,
                               "this is not a GOCAD file: it does not begin with 'GOCAD TSurf'");
    if (isti_word_is(keyword, "end"))
        end_object(reader);
    else if (reader->is_in_tsurf)
        return read_tsurf_line(reader, keyword, line);
    else if (isti_word_is(keyword, "file"))
        return isti_input_fail(reader->input,
                               "the group's member '%.*s' is another file; give that one instead",
                               ISTI_QUOTE(isti_trimmed(line)));
    else if (!reader->is_in_other && is_triangle(keyword))
        return isti_input_fail(reader->input, "a triangle comes after its object's END");
    return IST_OK;
}

static ist_status read_objects(tsurf_reader *reader) {
    for (;;) {
        isti_span line = {0};
        IST_TRY(isti_line_of_words(reader->input, false, &line));
        if (!line.text)
            break;
        IST_TRY(read_line(reader, line));
    }
    if (!reader->first_kind[0])
        return isti_input_fail(reader->input, "the file has no GOCAD object");
    if (!reader->has_tsurf)
        return isti_input_fail(reader->input, "the file has no TSurf; its first object is a %s",
                               reader->first_kind);
    if (reader->is_in_tsurf || reader->is_in_other)
        return isti_input_fail(reader->input, "the file is cut off before 'END'");
    return IST_OK;
}

static ist_status read_tsurf(isti_input *input, isti_mesh_builder *builder) {
    tsurf_reader reader = {input, builder};
    ist_status status = read_objects(&reader);
    release_ids(&reader.ids);
    return status;
}

const isti_mesh_format isti_tsurf_format = {".ts", recognize, read_tsurf};
