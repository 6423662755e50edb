#include "io/csv/text.h"

#include "io/csv/number.h"
#include "io/utf8.h"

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

static size_t leading_utf8(isti_span text) {
    size_t length = 0;
    for (size_t step = 1; step && length < text.length; length += step)
        step = (unsigned char)text.text[length] < 0x80 ? 1 : isti_utf8_length(isti_span_from(text, length));
    return length;
}

bool isti_csv_is_utf8(isti_span text) {
    return leading_utf8(text) == text.length;
}

static uint32_t from_windows_1252(unsigned char byte) {
    static const uint16_t from_0x80[] = {0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
                                         0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008d, 0x017d, 0x008f,
                                         0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                         0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178};
    return byte - 0x80u < ISTI_LENGTH(from_0x80) ? from_0x80[byte - 0x80] : byte;
}

ist_status isti_csv_make_utf8(isti_span *text, isti_text *room) {
    if (isti_csv_is_utf8(*text))
        return IST_OK;
    isti_text_cut(room, 0);
    for (isti_span rest = *text; rest.length > 0;) {
        size_t length = leading_utf8(rest);
        isti_text_add(room, rest.text, length);
        char character[ISTI_UTF8_MAX_BYTES];
        if (length < rest.length)
            isti_text_add(room, character,
                          isti_utf8_put(from_windows_1252((unsigned char)rest.text[length++]), character));
        rest = isti_span_from(rest, length);
    }
    *text = (isti_span){room->bytes, room->length};
    return isti_text_check(room, "a file's text");
}
