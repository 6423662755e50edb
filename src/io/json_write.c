#include "io/json.h"

#include "base/number.h"
#include "io/utf8.h"

#include <inttypes.h>
#include <math.h>

#define INDENT 2

static void add_string(isti_text *text, const char *string) {
    isti_text_add(text, "\"", 1);
    for (isti_span rest = {string, strlen(string)}; rest.length > 0;) {
        size_t length = isti_utf8_length(rest);
        if (length == 0)
            isti_text_print(text, "\\ufffd");
        else if (isti_control_length(rest.text))
            isti_text_print(text, "\\u%04x", (unsigned char)rest.text[length - 1]);
        else if (*rest.text == '"' || *rest.text == '\\')
            isti_text_print(text, "\\%c", *rest.text);
        else
            isti_text_add(text, rest.text, length);
        rest = isti_span_from(rest, length ? length : 1);
    }
    isti_text_add(text, "\"", 1);
}

/* No value ends in an opening bracket. */
static bool has_entries(const isti_json_writer *writer) {
    const isti_text *text = &writer->text;
    return text->length > 0 && !strchr("[{", text->bytes[text->length - 1]);
}

static void break_line(isti_json_writer *writer) {
    isti_text_print(&writer->text, "\n%*s", (int)(INDENT * writer->depth), "");
}

static void begin_entry(isti_json_writer *writer, const char *key) {
    if (writer->depth > 0 && has_entries(writer))
        isti_text_add(&writer->text, ", ", writer->one_line_depth ? 2 : 1);
    if (writer->depth > 0 && !writer->one_line_depth)
        break_line(writer);
    if (key) {
        add_string(&writer->text, key);
        isti_text_add(&writer->text, ": ", 2);
    }
}

static void put_word(isti_json_writer *writer, const char *key, const char *word) {
    begin_entry(writer, key);
    isti_text_add(&writer->text, word, strlen(word));
}

/* Deeper containers could not be read back, so they spoil the text. */
static void begin_container(isti_json_writer *writer, const char *key, const char *opener, char closer) {
    put_word(writer, key, opener);
    writer->text.is_incomplete |= writer->depth >= ISTI_JSON_MAX_DEPTH;
    writer->closers[writer->depth++ % ISTI_JSON_MAX_DEPTH] = closer;
}

void isti_json_begin_object(isti_json_writer *writer, const char *key) {
    begin_container(writer, key, "{", '}');
}

void isti_json_begin_array(isti_json_writer *writer, const char *key) {
    begin_container(writer, key, "[", ']');
}

void isti_json_keep_on_one_line(isti_json_writer *writer) {
    if (!writer->one_line_depth)
        writer->one_line_depth = writer->depth;
}

void isti_json_end(isti_json_writer *writer) {
    writer->depth--;
    if (!writer->one_line_depth && has_entries(writer))
        break_line(writer);
    if (writer->one_line_depth > writer->depth)
        writer->one_line_depth = 0;
    isti_text_add(&writer->text, &writer->closers[writer->depth % ISTI_JSON_MAX_DEPTH], 1);
}

void isti_json_put_string(isti_json_writer *writer, const char *key, const char *value) {
    put_word(writer, key, value ? "" : "null");
    if (value)
        add_string(&writer->text, value);
}

void isti_json_put_bool(isti_json_writer *writer, const char *key, bool value) {
    put_word(writer, key, value ? "true" : "false");
}

void isti_json_put_unsigned(isti_json_writer *writer, const char *key, uint64_t value) {
    begin_entry(writer, key);
    isti_text_print(&writer->text, "%" PRIu64, value);
}

void isti_json_put_integer(isti_json_writer *writer, const char *key, int64_t value) {
    begin_entry(writer, key);
    isti_text_print(&writer->text, "%" PRId64, value);
}

/* Other readers take -0 for an integer, which has no sign. */
void isti_json_put_double(isti_json_writer *writer, const char *key, double value) {
    char word[ISTI_NUMBER_BYTES] = "null";
    if (isfinite(value))
        isti_print_double(value, word);
    put_word(writer, key, strcmp(word, "-0") == 0 ? "-0.0" : word);
}

void isti_json_put_triple(isti_json_writer *writer, const char *key, const double *values) {
    isti_json_begin_array(writer, key);
    for (int axis = 0; axis < 3; axis++)
        isti_json_put_double(writer, NULL, values[axis]);
    isti_json_end(writer);
}
