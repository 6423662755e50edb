/* STL, text and binary. Each facet has vertices of its own, and its stated normal is ignored. */
#include "formats/format.h"
#include "formats/words.h"
#include "io/binary.h"

#include <inttypes.h>

enum {
    COUNT_OFFSET = 80,
    HEADER_BYTES = 84,
    VECTOR_BYTES = 12,
    FACET_BYTES = 50 /* the normal, three vertices and two spare bytes */
};

static uint64_t facet_count(const char *header, bool is_big_endian) {
    return isti_decode_bits(header + COUNT_OFFSET, 4, is_big_endian);
}

static bool fits_size(const char *header, bool is_big_endian, uint64_t size) {
    return size == HEADER_BYTES + FACET_BYTES * facet_count(header, is_big_endian);
}

bool isti_is_binary_stl(isti_span start, uint64_t size) {
    return start.length >= HEADER_BYTES &&
           (fits_size(start.text, false, size) || fits_size(start.text, true, size));
}

static bool recognize(isti_span start) {
    isti_span word = isti_next_word(&start);
    return word.length >= strlen("solid") && isti_spells(word.text, strlen("solid"), "solid");
}

static ist_status read_binary(isti_input *input, isti_mesh_builder *builder) {
    const char *bytes = NULL;
    IST_TRY(isti_input_take(input, HEADER_BYTES, "its header", &bytes));
    /* The format is little-endian, but some programs wrote their machine's order. */
    bool is_big_endian = !fits_size(bytes, false, input->size) && fits_size(bytes, true, input->size);
    uint64_t facets = facet_count(bytes, is_big_endian);
    input->byte += COUNT_OFFSET;
    IST_TRY(isti_input_check_claim(input, facets, FACET_BYTES, "triangles"));
    for (uint64_t i = 0; i < facets; i++) {
        IST_TRY(isti_input_take(input, FACET_BYTES, "a triangle", &bytes));
        for (int corner = 0; corner < 3; corner++) {
            bytes += VECTOR_BYTES;
            input->byte += VECTOR_BYTES;
            double point[3];
            for (size_t axis = 0; axis < 3; axis++)
                point[axis] = isti_decode_number(bytes + axis * sizeof(float), IST_FLOAT32, is_big_endian);
            IST_TRY(isti_builder_add_corner_at(builder, point));
        }
        IST_TRY(isti_builder_end_face(builder));
    }
    /* Some programs append a few bytes. A whole facet more means that the count is wrong. */
    isti_span rest = {0};
    IST_TRY(isti_input_peek(input, FACET_BYTES, &rest));
    return rest.length < FACET_BYTES ? IST_OK : isti_check_end(input, true);
}

typedef enum nesting {
    AT_START,
    OUTSIDE,
    IN_SOLID,
    IN_FACET
} nesting;

static ist_status end_facet(const isti_input *input, isti_mesh_builder *builder) {
    if (builder->corners < 3)
        return isti_input_fail(input, "the facet has %" PRIu64 " of at least 3 vertices", builder->corners);
    return isti_builder_end_face(builder);
}

static ist_status read_facet_word(const isti_input *input, isti_mesh_builder *builder, isti_span word,
                                  isti_span *line, nesting *place) {
    if (isti_word_is(word, "vertex")) {
        double point[3];
        IST_TRY(isti_next_point(input, line, point));
        return isti_builder_add_corner_at(builder, point);
    }
    bool ends = isti_word_is(word, "end"); /* "end loop" and "end facet" */
    if (ends && isti_has_words(*line))
        word = isti_next_word(line);
    if (isti_word_is(word, ends ? "facet" : "endfacet")) {
        *place = IN_SOLID;
        return end_facet(input, builder);
    }
    if (isti_word_is(word, "normal")) {
        /* Its numbers may be absent, or anything that a C library prints for a NaN. */
        for (int axis = 0; axis < 3; axis++) {
            isti_span rest = *line;
            if (!isti_word_is(isti_next_word(&rest), "outer"))
                *line = rest;
        }
        return IST_OK;
    }
    if (isti_word_is(word, "outer") || isti_word_is(word, "loop") || isti_word_is(word, "endloop"))
        return IST_OK;
    return isti_input_fail(input, "expected 'vertex' or 'endfacet', but found '%.*s'", ISTI_QUOTE(word));
}

static bool ends_solid(isti_span word, isti_span rest) {
    if (isti_word_is(word, "end"))
        return recognize(rest);
    return word.length > 3 && isti_spells(word.text, 3, "end") &&
           recognize((isti_span){word.text + 3, word.length - 3});
}

/* Line breaks are optional, so a name runs to the end of its line or up to a facet. */
static isti_span take_name(isti_span *line) {
    isti_span name = {line->text, 0};
    for (isti_span rest = *line;; *line = rest) {
        isti_span word = isti_next_word(&rest), after = rest;
        if (word.length == 0 ||
            (isti_word_is(word, "facet") && isti_word_is(isti_next_word(&after), "normal")))
            return isti_trimmed(name);
        name.length = (size_t)(rest.text - name.text);
    }
}

/* If facets follow on the line, what seemed the name holds the start of their solid. */
static void skip_closing_name(isti_span *line) {
    const char *end = line->text + line->length;
    isti_span name = take_name(line);
    while (isti_has_words(*line) && isti_has_words(name)) {
        isti_span word = isti_next_word(&name);
        if (isti_word_is(word, "solid")) {
            *line = (isti_span){word.text, (size_t)(end - word.text)};
            return;
        }
    }
}

/* Some programs write "solid" or "endsolid" twice, or only one "endsolid" for many solids. */
static ist_status read_line(const isti_input *input, isti_mesh_builder *builder, isti_span line,
                            nesting *place) {
    for (isti_span word = isti_next_word(&line); word.length > 0; word = isti_next_word(&line)) {
        if (*place == IN_FACET) {
            IST_TRY(read_facet_word(input, builder, word, &line, place));
        } else if (*place == IN_SOLID && isti_word_is(word, "facet")) {
            *place = IN_FACET;
        } else if (*place != AT_START && ends_solid(word, line)) {
            *place = OUTSIDE;
            if (isti_word_is(word, "end"))
                isti_next_word(&line);
            skip_closing_name(&line);
        } else if (recognize(word)) {
            *place = IN_SOLID;
            line = isti_span_from((isti_span){word.text, word.length + line.length}, strlen("solid"));
            IST_TRY(isti_builder_name_surface(builder, take_name(&line)));
        } else if (*place != AT_START && isti_word_is(word, "color")) {
            take_name(&line);
        } else {
            return isti_input_fail(input, "expected %s, but found '%.*s'",
                                   *place == IN_SOLID ? "'facet' or 'endsolid'"
                                                      : "'solid', which begins an STL",
                                   ISTI_QUOTE(word));
        }
    }
    return IST_OK;
}

static ist_status read_text(isti_input *input, isti_mesh_builder *builder) {
    nesting place = AT_START;
    isti_span line = {0};
    IST_TRY(isti_line_of_words(input, false, &line));
    if (!line.text)
        return isti_input_fail(input, "the file is empty");
    while (line.text) {
        IST_TRY(read_line(input, builder, line, &place));
        IST_TRY(isti_line_of_words(input, false, &line));
    }
    return place == OUTSIDE ? IST_OK : isti_input_fail(input, "the file is cut off before 'endsolid'");
}

/* Binary files often begin with "solid" too, but text has no NUL. */
static ist_status read_stl(isti_input *input, isti_mesh_builder *builder) {
    isti_span start = {0};
    IST_TRY(isti_input_peek(input, ISTI_START_BYTES, &start));
    if (isti_is_binary_stl(start, input->size) || memchr(start.text, '\0', start.length))
        return read_binary(input, builder);
    return read_text(input, builder);
}

const isti_mesh_format isti_stl_format = {".stl", recognize, read_stl};
