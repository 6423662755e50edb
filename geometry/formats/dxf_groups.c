#include "formats/dxf_groups.h"

#include "base/number.h"
#include "formats/words.h"
#include "io/binary.h"
#include "io/utf8.h"

#include <math.h>
#include <stdio.h>

enum {
    COMMENT = 999,
    WIDE_CODE_FOLLOWS = 255 /* where codes are single bytes */
};

static const char binary_signature[] = "AutoCAD Binary DXF\r\n\x1a"; /* and its NUL */

static bool is_binary(isti_span start) {
    return start.length >= sizeof binary_signature &&
           memcmp(start.text, binary_signature, sizeof binary_signature) == 0;
}

static bool is_dwg(isti_span start) {
    return isti_span_take_prefix(&start, "AC10") && isti_span_leading_digits(start) == 2 &&
           start.length > 2 && start.text[2] == '\0';
}

static void skip_line(isti_span *text) {
    while (text->length > 0 && text->text[0] != '\n' && text->text[0] != '\r')
        *text = isti_span_from(*text, 1);
    isti_span_take_prefix(text, "\r");
    isti_span_take_prefix(text, "\n");
}

bool isti_dxf_recognize(isti_span start) {
    if (is_binary(start) || is_dwg(start))
        return true;
    isti_span code = isti_next_word(&start);
    for (; isti_span_is(code, "999"); code = isti_next_word(&start)) {
        skip_line(&start);
        skip_line(&start);
    }
    return isti_span_is(code, "0") && isti_word_is(isti_next_word(&start), "section");
}

/* Codes grew from one byte to two in release 13. The first is 0, and a letter follows it. */
ist_status isti_dxf_groups_begin(isti_dxf_groups *groups) {
    isti_span start = {0};
    IST_TRY(isti_input_peek(groups->input, sizeof binary_signature + 2, &start));
    if (is_dwg(start))
        return isti_input_fail(groups->input, "this is a DWG drawing; save it as DXF");
    if (!is_binary(start))
        return IST_OK;
    groups->code_bytes = start.text[start.length - 1] == '\0' ? 2 : 1;
    return isti_input_take(groups->input, sizeof binary_signature, "its signature", &start.text);
}

void isti_dxf_groups_release(isti_dxf_groups *groups) {
    if (groups->has_code_page)
        iconv_close(groups->code_page);
    isti_text_release(&groups->room);
}

/* Groups */

static ist_status next_text_group(isti_dxf_groups *groups) {
    isti_span line = {0};
    IST_TRY(isti_line_of_words(groups->input, false, &line));
    if (!line.text)
        return IST_OK;
    line = isti_trimmed(line);
    int64_t code = 0;
    if (!isti_parse_integer(line.text, line.length, &code) || code < 0 || code > INT16_MAX)
        return isti_input_fail(groups->input, "expected a DXF group code, but found '%.*s'",
                               ISTI_QUOTE(line));
    IST_TRY(isti_input_line(groups->input, &line));
    if (!line.text)
        return isti_input_fail(groups->input, "the file is cut off after a group code");
    groups->code = (int)code;
    groups->text = isti_trimmed(line);
    return IST_OK;
}

/* It is 0 for a code whose value is no number. */
static ist_scalar type_of(int code) {
    static const struct {
        int first, last;
        ist_scalar type;
    } ranges[] = {{10, 59, IST_FLOAT64},   {60, 79, IST_INT16},     {90, 99, IST_INT32},
                  {110, 149, IST_FLOAT64}, {160, 169, IST_INT64},   {170, 179, IST_INT16},
                  {210, 239, IST_FLOAT64}, {270, 289, IST_INT16},   {290, 299, IST_UINT8},
                  {370, 389, IST_INT16},   {400, 409, IST_INT16},   {420, 429, IST_INT32},
                  {440, 459, IST_INT32},   {460, 469, IST_FLOAT64}, {1010, 1059, IST_FLOAT64},
                  {1060, 1070, IST_INT16}, {1071, 1071, IST_INT32}};
    for (size_t k = 0; k < ISTI_LENGTH(ranges) && code >= ranges[k].first; k++)
        if (code <= ranges[k].last)
            return ranges[k].type;
    return 0;
}

static bool is_counted_bytes(int code) {
    return (code >= 310 && code <= 319) || code == 1004;
}

static ist_status take_number(isti_input *input, ist_scalar type, double *out) {
    const char *bytes = NULL;
    IST_TRY(isti_input_take(input, ist_scalar_bytes(type), "a group", &bytes));
    *out = isti_decode_number(bytes, type, false);
    return IST_OK;
}

static ist_status take_string(isti_input *input, isti_span *out) {
    for (size_t most = 256; most <= ISTI_MAX_LINE_BYTES; most *= 2) {
        IST_TRY(isti_input_peek(input, most, out));
        out->length = strnlen(out->text, out->length);
        if (out->length < most)
            return isti_input_take(input, out->length + 1, "a group", &out->text);
    }
    isti_input_fail(input, "a text passes the limit of %zu MiB", ISTI_MAX_LINE_BYTES >> 20);
    return IST_OVER_LIMIT;
}

static ist_status next_binary_group(isti_dxf_groups *groups) {
    isti_input *input = groups->input;
    IST_TRY(isti_input_peek(input, 1, &groups->text));
    if (groups->text.length == 0)
        return IST_OK;
    double code = 0;
    IST_TRY(take_number(input, groups->code_bytes == 1 ? IST_UINT8 : IST_UINT16, &code));
    if (groups->code_bytes == 1 && code == WIDE_CODE_FOLLOWS)
        IST_TRY(take_number(input, IST_UINT16, &code));
    groups->code = (int)code;
    groups->text = (isti_span){"", 0};
    ist_scalar type = type_of(groups->code);
    if (type)
        return take_number(input, type, &groups->number);
    if (!is_counted_bytes(groups->code))
        return take_string(input, &groups->text);
    const char *unused = NULL;
    IST_TRY(take_number(input, IST_UINT8, &groups->number));
    return isti_input_take(input, (size_t)groups->number, "a group", &unused);
}

ist_status isti_dxf_next(isti_dxf_groups *groups) {
    do {
        groups->code = ISTI_DXF_NO_GROUP;
        IST_TRY(groups->code_bytes ? next_binary_group(groups) : next_text_group(groups));
    } while (groups->code == COMMENT);
    return IST_OK;
}

/* Values */

ist_status isti_dxf_real(const isti_dxf_groups *groups, double *out) {
    *out = groups->number;
    if (groups->code_bytes || isti_parse_double(groups->text.text, groups->text.length, '.', out))
        return IST_OK;
    return isti_input_fail(groups->input, "expected a number for group %d, but found '%.*s'", groups->code,
                           ISTI_QUOTE(groups->text));
}

ist_status isti_dxf_integer(const isti_dxf_groups *groups, int32_t *out) {
    double number = 0;
    IST_TRY(isti_dxf_real(groups, &number));
    if (!(fabs(number) <= INT32_MAX) || number != (int32_t)number)
        return isti_input_fail(groups->input, "group %d is %.15g, which is no 32-bit integer", groups->code,
                               number);
    *out = (int32_t)number;
    return IST_OK;
}

/* Only the digits reach the C library, so a file cannot choose any converter but a code page's. */
void isti_dxf_set_code_page(isti_dxf_groups *groups) {
    isti_span number = groups->text;
    while (number.length > 0 && (isti_is_letter(number.text[0]) || number.text[0] == '_'))
        number = isti_span_from(number, 1);
    if (groups->has_code_page || number.length > 4 || isti_span_leading_digits(number) < number.length)
        return;
    char name[8];
    snprintf(name, sizeof name, "CP%.*s", (int)number.length, number.text);
    if (strcmp(name, "CP1252") == 0)
        return;
    groups->code_page = iconv_open("UTF-8", name);
    groups->has_code_page = (intptr_t)groups->code_page != -1;
}

/* Leaves the text as it is, unless all of it can be converted. */
static void convert(iconv_t code_page, isti_span *text, char *room, size_t room_bytes) {
    char *from = (char *)text->text, *to = room;
    size_t left = text->length;
    iconv(code_page, NULL, NULL, NULL, NULL);
    if (iconv(code_page, &from, &left, &to, &room_bytes) != (size_t)-1 &&
        iconv(code_page, NULL, NULL, &to, &room_bytes) != (size_t)-1)
        *text = (isti_span){room, (size_t)(to - room)};
}

static bool take_escape(isti_span *text, uint32_t *code) {
    return isti_span_take_prefix(text, "\\U+") && isti_span_take_hex(text, 4, code);
}

static bool take_escaped_character(isti_span *text, uint32_t *code) {
    isti_span rest = *text;
    uint32_t low = 0;
    if (!take_escape(&rest, code) || *code == 0 ||
        (isti_is_surrogate(*code) && !(take_escape(&rest, &low) && isti_join_surrogates(*code, low, code))))
        return false;
    *text = rest;
    return true;
}

/* Many programs write UTF-8 whatever code page they declare. */
ist_status isti_dxf_name(isti_dxf_groups *groups, isti_text *name) {
    isti_span text = groups->text;
    if (text.length > ISTI_DXF_MAX_NAME_BYTES) {
        isti_input_fail(groups->input, "a name passes the limit of %d bytes", ISTI_DXF_MAX_NAME_BYTES);
        return IST_OVER_LIMIT;
    }
    char converted[ISTI_DXF_MAX_NAME_BYTES * ISTI_UTF8_MAX_BYTES];
    if (groups->has_code_page && !isti_span_is_utf8(text))
        convert(groups->code_page, &text, converted, sizeof converted);
    IST_TRY(isti_make_utf8(&text, &groups->room));
    isti_text_cut(name, 0);
    isti_text_add(name, "", 0);
    while (text.length > 0) {
        uint32_t code = 0;
        char character[ISTI_UTF8_MAX_BYTES];
        if (take_escaped_character(&text, &code)) {
            isti_text_add(name, character, isti_utf8_put(code, character));
        } else {
            isti_text_add(name, text.text, 1);
            text = isti_span_from(text, 1);
        }
    }
    return isti_text_check(name, "a name");
}
