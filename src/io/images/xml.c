#include "io/images/xml.h"

#include "io/utf8.h"

static const struct {
    char character;
    const char *reference;
} entities[] = {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}};

/* Removes all up to and including `mark`, and gives what came before it. */
static bool take_until(isti_span *text, const char *mark, isti_span *before) {
    const char *found = memmem(text->text, text->length, mark, strlen(mark));
    if (!found)
        return false;
    *before = (isti_span){text->text, (size_t)(found - text->text)};
    *text = isti_span_from(*text, before->length + strlen(mark));
    return true;
}

static isti_span take_name(isti_span *text) {
    isti_span name = {text->text, 0};
    while (name.length < text->length && !strchr(" \t\r\n<>/='\"", name.text[name.length]))
        name.length++;
    *text = isti_span_from(*text, name.length);
    isti_span_skip_space(text);
    return name;
}

/* Changes nothing unless a whole attribute comes next. */
static bool take_attribute(isti_span *text, isti_span *name, isti_span *value) {
    isti_span rest = *text;
    *name = take_name(&rest);
    if (name->length == 0 || !isti_span_take_prefix(&rest, "="))
        return false;
    isti_span_skip_space(&rest);
    const char *quote = isti_span_has_prefix(rest, "'") ? "'" : "\"";
    if (!isti_span_take_prefix(&rest, quote) || !take_until(&rest, quote, value))
        return false;
    isti_span_skip_space(&rest);
    *text = rest;
    return true;
}

isti_span isti_xml_attribute(const isti_xml_element *element, const char *name) {
    isti_span rest = element->attributes, key, value;
    while (take_attribute(&rest, &key, &value))
        if (isti_span_is(key, name))
            return value;
    return (isti_span){NULL, 0};
}

static ist_status read_start_tag(const isti_vtk_file *file, isti_span *rest, isti_xml_element *element) {
    element->name = take_name(rest);
    element->attributes = *rest;
    for (isti_span name, value; take_attribute(rest, &name, &value);)
        continue;
    element->attributes.length -= rest->length;
    element->has_ended = isti_span_take_prefix(rest, "/");
    if (element->name.length == 0 || !isti_span_take_prefix(rest, ">"))
        return isti_vtk_fail(file, rest->text, "the tag <%.*s> is malformed or cut off",
                             ISTI_QUOTE(element->name));
    if (element->depth <= ISTI_XML_MAX_DEPTH)
        return IST_OK;
    isti_vtk_fail(file, element->name.text, "elements nest more than %d deep", ISTI_XML_MAX_DEPTH);
    return IST_OVER_LIMIT;
}

static ist_status read_end_tag(const isti_vtk_file *file, isti_span *rest, isti_xml_element *element) {
    isti_span name = take_name(rest);
    element->has_ended = true;
    if (element->depth == 0 || !isti_span_equals(name, element->name) || !isti_span_take_prefix(rest, ">"))
        return isti_vtk_fail(file, name.text, "the end tag </%.*s> is out of place or cut off",
                             ISTI_QUOTE(name));
    return IST_OK;
}

static ist_status refuse_end(const isti_vtk_file *file, isti_span rest, const isti_xml_element *open) {
    if (open->depth == 0)
        return isti_vtk_fail(file, rest.text + rest.length, "the file is cut off before its first element");
    return isti_vtk_fail(file, rest.text + rest.length, "the file is cut off in <%.*s>",
                         ISTI_QUOTE(open->name));
}

ist_status isti_xml_next_child(const isti_vtk_file *file, isti_span *rest, isti_xml_element *parent,
                               isti_xml_element *child) {
    *child = (isti_xml_element){.depth = parent->depth + 1};
    while (!parent->has_ended) {
        isti_span text;
        isti_span_skip_space(rest);
        if (!take_until(rest, "<", &text))
            return refuse_end(file, *rest, parent);
        if (text.length > 0 && parent->text.length > 0)
            return isti_vtk_fail(file, text.text, "markup splits the text of an element");
        if (parent->text.length == 0)
            parent->text = text;
        if (isti_span_take_prefix(rest, "/"))
            return read_end_tag(file, rest, parent);
        const char *close = isti_span_take_prefix(rest, "!--") ? "-->"
                            : isti_span_take_prefix(rest, "?") ? "?>"
                                                               : NULL;
        if (!close && isti_span_has_prefix(*rest, "!"))
            return isti_vtk_fail(file, rest->text, "DOCTYPE, entities and CDATA are not supported");
        if (!close)
            return read_start_tag(file, rest, child);
        if (!take_until(rest, close, &text))
            return refuse_end(file, *rest, parent);
    }
    return IST_OK;
}

ist_status isti_xml_finish(const isti_vtk_file *file, isti_span *rest, isti_xml_element *element) {
    for (;;) {
        isti_xml_element child;
        IST_TRY(isti_xml_next_child(file, rest, element, &child));
        if (element->has_ended)
            return IST_OK;
        IST_TRY(isti_xml_finish(file, rest, &child));
    }
}

static bool is_xml_character(uint32_t code) {
    return code < ' ' ? code == '\t' || code == '\n' || code == '\r'
                      : code <= ISTI_LAST_CHARACTER && !isti_is_surrogate(code);
}

/* The code in "&#65;" or "&#x41;", or 0. */
static uint32_t take_numeric_reference(isti_span *value) {
    uint32_t base = isti_span_take_prefix(value, "&#x") ? 16 : isti_span_take_prefix(value, "&#") ? 10 : 0;
    uint32_t code = 0;
    for (uint32_t digit = 0; code <= ISTI_LAST_CHARACTER && isti_span_take_hex(value, 1, &digit);) {
        if (digit >= base)
            return 0;
        code = code * base + digit;
    }
    return isti_span_take_prefix(value, ";") ? code : 0;
}

ist_status isti_xml_next_character(const isti_vtk_file *file, isti_span *value, char bytes[4],
                                   size_t *count) {
    isti_span start = *value;
    *count = 1;
    if (start.text[0] != '&') {
        bytes[0] = (char)(isti_is_space(start.text[0]) ? ' ' : start.text[0]);
        *value = isti_span_from(start, 1);
        return IST_OK;
    }
    for (size_t i = 0; i < ISTI_LENGTH(entities); i++) {
        bytes[0] = entities[i].character;
        if (isti_span_take_prefix(value, entities[i].reference))
            return IST_OK;
    }
    uint32_t code = take_numeric_reference(value);
    if (!is_xml_character(code))
        return isti_vtk_fail(file, start.text, "'%.*s' begins with no reference that XML defines",
                             ISTI_QUOTE(start));
    *count = isti_utf8_put(code, bytes);
    return IST_OK;
}

bool isti_xml_add_value(isti_text *xml, const char *text) {
    /* XML also lacks U+FFFE and U+FFFF. */
    if (!isti_is_utf8(text) || strstr(text, "\xef\xbf\xbe") || strstr(text, "\xef\xbf\xbf"))
        return false;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (!is_xml_character(*c))
            return false;
        if (*c < ' ' || strchr("&<>\"", *c))
            isti_text_print(xml, "&#%u;", *c);
        else
            isti_text_add(xml, c, 1);
    }
    return true;
}
