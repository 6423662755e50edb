#include "io/csv/text.h"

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
    field.length -= field.length > 0 && field.text[field.length - 1] == ':';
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

char *isti_csv_print_text(isti_span text, char *cell) {
    bool is_quoted = needs_quotes(text);
    if (is_quoted)
        *cell++ = '"';
    if (needs_apostrophe(text))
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
