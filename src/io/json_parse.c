/* Recursive descent. The root's allocation also holds every key, string and number: each is followed in the
 * source by a byte or by the end, and no escape is shorter than its character, so they fit. */
#include "io/json.h"

#include "base/checked.h"
#include "io/utf8.h"

#include <stdlib.h>

typedef struct parser {
    isti_span rest;
    const char *line_start;
    uint32_t line, depth, values;
    char *room;
} parser;

static ist_status refuse(const parser *p, const char *cause) {
    return ist_fail(IST_BAD_DATA, "line %u, column %td: %s", p->line, p->rest.text - p->line_start + 1,
                    p->rest.length ? cause : "the JSON is cut off");
}

static ist_status refuse_excess(const parser *p, int most, const char *things) {
    return ist_fail(IST_OVER_LIMIT, "line %u, column %td: the JSON has more than %d %s", p->line,
                    p->rest.text - p->line_start + 1, most, things);
}

static void skip_blanks(parser *p) {
    for (; p->rest.length; p->rest = isti_span_from(p->rest, 1)) {
        char next = *p->rest.text;
        if (next == '\n') {
            p->line++;
            p->line_start = p->rest.text + 1;
        } else if (next != '\r' && !isti_is_blank(next)) {
            return;
        }
    }
}

static bool take(parser *p, const char *token) {
    skip_blanks(p);
    return isti_span_take_prefix(&p->rest, token);
}

/* Takes \uXXXX, or two of them that make a pair. */
static bool take_code(isti_span *text, uint32_t *code) {
    uint32_t low = 0;
    if (!isti_span_take_prefix(text, "\\u") || !isti_span_take_hex(text, 4, code))
        return false;
    if (!isti_is_surrogate(*code))
        return true;
    return isti_span_take_prefix(text, "\\u") && isti_span_take_hex(text, 4, &low) &&
           isti_join_surrogates(*code, low, code);
}

static ist_status parse_escape(parser *p) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = p->rest.length > 1 ? memchr(letters, p->rest.text[1], sizeof letters - 1) : NULL;
    isti_span after = isti_span_from(p->rest, letter ? 2 : 0);
    uint32_t code = letter ? (uint32_t)meanings[letter - letters] : 0;
    if (!letter && !take_code(&after, &code))
        return refuse(p, "the escape is malformed, or is half a character");
    if (code == 0)
        return refuse(p, "a string cannot hold U+0000");
    p->room += isti_utf8_put(code, p->room);
    p->rest = after;
    return IST_OK;
}

/* After the opening quote. */
static ist_status parse_string(parser *p, const char **out) {
    *out = p->room;
    while (!isti_span_take_prefix(&p->rest, "\"")) {
        size_t length = isti_utf8_length(p->rest);
        if (length == 0)
            return refuse(p, "the text is not UTF-8");
        if ((unsigned char)*p->rest.text < ' ')
            return refuse(p, "a control character in a string must be escaped");
        if (*p->rest.text == '\\') {
            IST_TRY(parse_escape(p));
        } else {
            p->room = mempcpy(p->room, p->rest.text, length);
            p->rest = isti_span_from(p->rest, length);
        }
    }
    *p->room++ = '\0';
    return IST_OK;
}

static bool take_digits(isti_span *text) {
    size_t count = isti_span_leading_digits(*text);
    *text = isti_span_from(*text, count);
    return count > 0;
}

static bool take_number(isti_span *text) {
    isti_span_take_prefix(text, "-");
    if (!isti_span_take_prefix(text, "0") && !take_digits(text))
        return false;
    if (isti_span_take_prefix(text, ".") && !take_digits(text))
        return false;
    if (!isti_span_take_prefix(text, "e") && !isti_span_take_prefix(text, "E"))
        return true;
    if (!isti_span_take_prefix(text, "+"))
        isti_span_take_prefix(text, "-");
    return take_digits(text);
}

static ist_status parse_word(parser *p, isti_json *value) {
    isti_span after = p->rest;
    if (isti_span_take_prefix(&after, "null"))
        value->kind = ISTI_JSON_NULL;
    else if (isti_span_take_prefix(&after, "true") || isti_span_take_prefix(&after, "false"))
        value->kind = ISTI_JSON_BOOL;
    else if (take_number(&after))
        value->kind = ISTI_JSON_NUMBER;
    else
        return refuse(p, "expected a value");
    value->text = p->room;
    p->room = mempcpy(p->room, p->rest.text, p->rest.length - after.length);
    *p->room++ = '\0';
    p->rest = after;
    return IST_OK;
}

/* Of equal keys the later comes second. */
static int compare_members(const void *first, const void *second) {
    const isti_json *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

static ist_status check_unique_keys(const isti_json *object) {
    isti_json *sorted = isti_new(object->count, sizeof *sorted, "the keys of a JSON object");
    if (!sorted)
        return IST_OUT_OF_MEMORY;
    memcpy(sorted, object->items, object->count * sizeof *sorted);
    qsort(sorted, object->count, sizeof *sorted, compare_members);
    ist_status status = IST_OK;
    for (size_t k = 1; status == IST_OK && k < object->count; k++)
        if (strcmp(sorted[k - 1].key, sorted[k].key) == 0)
            status = isti_json_fail(&sorted[k], "appears twice");
    free(sorted);
    return status;
}

static ist_status parse_key(parser *p, const char **key) {
    if (!take(p, "\""))
        return refuse(p, "expected a key in double quotes");
    IST_TRY(parse_string(p, key));
    return take(p, ":") ? IST_OK : refuse(p, "expected ':'");
}

static ist_status parse_value(parser *p, isti_json *value);

/* After the opening bracket. */
static ist_status parse_items(parser *p, isti_json_kind kind, isti_json *value) {
    bool is_object = kind == ISTI_JSON_OBJECT;
    const char *closer = is_object ? "}" : "]";
    size_t capacity = 0;
    value->kind = kind;
    if (++p->depth > ISTI_JSON_MAX_DEPTH)
        return refuse_excess(p, ISTI_JSON_MAX_DEPTH, "levels");
    while (!take(p, closer)) {
        if (value->count > 0 && !take(p, ","))
            return refuse(p, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
        isti_json *items = isti_grow(value->items, value->count + 1, sizeof *items, "JSON", &capacity);
        if (!items)
            return IST_OUT_OF_MEMORY;
        value->items = items;
        isti_json *item = &items[value->count++];
        item->key = value->key;
        if (is_object)
            IST_TRY(parse_key(p, &item->key));
        IST_TRY(parse_value(p, item));
    }
    p->depth--;
    return is_object && value->count > 1 ? check_unique_keys(value) : IST_OK;
}

static ist_status parse_value(parser *p, isti_json *value) {
    skip_blanks(p);
    value->line = p->line;
    if (++p->values > ISTI_JSON_MAX_VALUES)
        return refuse_excess(p, ISTI_JSON_MAX_VALUES, "values");
    if (take(p, "{"))
        return parse_items(p, ISTI_JSON_OBJECT, value);
    if (take(p, "["))
        return parse_items(p, ISTI_JSON_ARRAY, value);
    if (!take(p, "\""))
        return parse_word(p, value);
    value->kind = ISTI_JSON_STRING;
    return parse_string(p, &value->text);
}

ist_status isti_json_parse(isti_span text, isti_json **out) {
    if (text.length > ISTI_JSON_MAX_BYTES)
        return ist_fail(IST_OVER_LIMIT, "the JSON has %zu bytes; the limit is %zu", text.length,
                        ISTI_JSON_MAX_BYTES);
    isti_json *root = isti_new(1, sizeof *root + text.length + 1, "JSON");
    if (!root)
        return IST_OUT_OF_MEMORY;
    root->key = "";
    parser p = {text, text.text, .line = 1, .room = (char *)(root + 1)};
    ist_status status = parse_value(&p, root);
    skip_blanks(&p);
    if (status == IST_OK && p.rest.length > 0)
        status = refuse(&p, "more follows the value");
    if (status == IST_OK)
        *out = root;
    else
        isti_json_release(root);
    return status;
}

static void release_items(const isti_json *value) {
    for (size_t k = 0; k < value->count; k++)
        release_items(&value->items[k]);
    free(value->items);
}

void isti_json_release(isti_json *root) {
    if (root)
        release_items(root);
    free(root);
}
