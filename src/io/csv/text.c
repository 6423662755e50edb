#include "io/csv/text.h"

#include "base/number.h"
#include "io/csv/number.h"

static bool is_among(isti_span field, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (isti_spells(field.text, field.length, words[i]))
            return true;
    return false;
}

bool isti_csv_is_missing(isti_span field) {
    static const char *const words[] = {"", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-"};
    return is_among(field, words, ISTI_LENGTH(words));
}

bool isti_csv_parse_truth(isti_span field, bool *out) {
    *out = isti_spells(field.text, field.length, "true");
    return *out || isti_spells(field.text, field.length, "false");
}

bool isti_csv_is_total(isti_span field) {
    static const char *const words[] = {"total", "totals", "grand total", "subtotal", "sum",
                                        "summe", "gesamt", "totale",      "totaal"};
    if (field.length == 0 || isti_is_digit(field.text[field.length - 1])) /* quick, for most ids */
        return false;
    field.length -= field.text[field.length - 1] == ':';
    return is_among(field, words, ISTI_LENGTH(words));
}

isti_csv_kind isti_csv_kind_of(isti_span field) {
    isti_csv_number number;
    bool truth = false;
    if (isti_csv_parse_number(field, &number))
        return ISTI_CSV_NUMBER;
    if (isti_csv_parse_truth(field, &truth))
        return ISTI_CSV_TRUTH;
    return isti_csv_is_missing(field) ? ISTI_CSV_MISSING : ISTI_CSV_TEXT;
}

static bool needs_apostrophe(isti_span text) {
    size_t i = 0;
    while (i < text.length && (text.text[i] == '\'' || text.text[i] == ' '))
        i++;
    return i < text.length && strchr("=+-@\t\r\n", text.text[i]);
}

size_t isti_csv_unquote(const isti_csv_cell *cell, char *text, size_t room) {
    isti_span source = cell->quoted.text ? cell->quoted : cell->field;
    size_t length = 0;
    for (size_t i = isti_span_has_prefix(source, "'") && needs_apostrophe(source); i < source.length;
         i++, length++) {
        if (length < room)
            text[length] = source.text[i];
        i += cell->quoted.text && source.text[i] == '"';
    }
    return length;
}

void isti_csv_add_label(const isti_csv_cell *cell, isti_text *text) {
    isti_span rest = cell->quoted.text ? cell->quoted : cell->field;
    for (const char *quote; cell->quoted.text && (quote = memchr(rest.text, '"', rest.length));) {
        size_t length = (size_t)(quote - rest.text) + 1;
        isti_text_add(text, rest.text, length);
        rest = isti_span_from(rest, length + 1);
    }
    isti_text_add(text, rest.text, rest.length);
}

/* Every delimiter counts, since a reader has to guess which one the file uses. */
static bool needs_quotes(isti_span text) {
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.text[i] < ' ' || strchr(ISTI_CSV_DELIMITERS "\"", text.text[i]))
            return true;
    bool may_list_leaves = memchr(text.text, '/', text.length) && memchr(text.text, ':', text.length);
    return may_list_leaves || isti_span_has_prefix(text, "#") || isti_span_has_prefix(text, "\xef\xbb\xbf") ||
           isti_span_has_prefix(text, "sep=") || isti_csv_trim(text).length < text.length ||
           isti_csv_kind_of(text) != ISTI_CSV_TEXT || isti_csv_is_total(text);
}

static char *print_cell(isti_span text, bool is_quoted, bool has_apostrophe, char *cell) {
    if (is_quoted)
        *cell++ = '"';
    if (has_apostrophe)
        *cell++ = '\'';
    for (size_t i = 0; i < text.length; i++) {
        if (text.text[i] == '"')
            *cell++ = '"';
        *cell++ = text.text[i];
    }
    if (is_quoted)
        *cell++ = '"';
    return cell;
}

char *isti_csv_print_text(isti_span text, char *cell) {
    return print_cell(text, needs_quotes(text), needs_apostrophe(text), cell);
}

/* A number such as -12 and a lone sign do not run. Some spreadsheets drop leading spaces first. */
static bool is_formula(isti_span text) {
    while (text.length > 0 && text.text[0] == ' ')
        text = isti_span_from(text, 1);
    if (text.length == 0)
        return false;
    const char first = text.text[0], *end = text.text + text.length;
    double value = 0;
    if (first != '+' && first != '-')
        return first == '=' || first == '@' || isti_is_space(first);
    return text.length > 1 && isti_scan_double(text.text, end, '.', &value) != end &&
           isti_scan_double(text.text, end, ',', &value) != end;
}

char *isti_csv_print_label(isti_span text, bool is_raw, char *cell) {
    bool is_quoted =
        text.length > 0 && (text.text[0] == ' ' || text.text[0] == '#' || text.text[text.length - 1] == ' ');
    for (size_t i = 0; i < text.length; i++) {
        char c = text.text[i];
        is_quoted |= (unsigned char)c < ' ' || c == '"' || c == ',' || c == ';' || c == '|';
    }
    return print_cell(text, is_quoted, !is_raw && is_formula(text), cell);
}
