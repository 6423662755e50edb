#include "io/csv_number.h"

#include "base/ascii.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    GROUP_DIGITS = 3,
    MOST_RESPELLED_BYTES = 128
};

/* Removes a sign, and returns whether it is a minus. */
static bool take_sign(isti_span *text) {
    return !isti_span_take_prefix(text, "+") &&
           (isti_span_take_prefix(text, "-") || isti_span_take_prefix(text, "\xe2\x88\x92"));
}

/* The separator, if `text` begins as a number in groups of thousands does. */
static const char *find_separator(isti_span text) {
    /* After the ASCII ones: no-break, narrow and thin spaces, and the typographic apostrophe. */
    static const char *const separators[] = {
        ",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"};
    size_t digits = isti_span_leading_digits(text);
    if (digits == 0 || digits > GROUP_DIGITS || text.text[0] == '0')
        return NULL;
    text = isti_span_from(text, digits);
    for (size_t i = 0; i < ISTI_LENGTH(separators); i++)
        if (isti_span_take_prefix(&text, separators[i]))
            return isti_span_leading_digits(text) == GROUP_DIGITS ? separators[i] : NULL;
    return NULL;
}

/* Reads an unsigned number whose whole part may be in groups between `separator`, if that is not null. */
static bool parse_respelled(isti_span text, const char *separator, isti_csv_number *number) {
    char plain[MOST_RESPELLED_BYTES];
    size_t length = 0;
    if (text.length > sizeof plain)
        return false;
    do {
        size_t digits = isti_span_leading_digits(text);
        if (length > 0 && digits != GROUP_DIGITS)
            return false;
        memcpy(plain + length, text.text, digits);
        length += digits;
        text = isti_span_from(text, digits);
    } while (separator && isti_span_take_prefix(&text, separator));
    number->has_groups = separator && strchr(".,", *separator);
    if (number->has_groups)
        number->mark = *separator == '.' ? ',' : '.';
    for (size_t i = 0; i < text.length; i++)
        plain[length++] = (char)(isti_lower(text.text[i]) == 'd' ? 'e' : text.text[i]);
    return isti_parse_double(plain, length, (char)(number->mark ? number->mark : '.'), &number->value);
}

bool isti_csv_parse_number(isti_span field, isti_csv_number *number) {
    *number = (isti_csv_number){0};
    bool is_negative = take_sign(&field);
    if (field.length == 0 || field.text[0] == '-' || field.text[0] == '+')
        return false;
    for (size_t i = 0; i < field.length; i++)
        if (field.text[i] == '.' || field.text[i] == ',')
            number->mark = field.text[i];
    const char *separator = find_separator(field);
    if (isti_parse_double(field.text, field.length, (char)(number->mark ? number->mark : '.'),
                          &number->value))
        number->is_ambiguous =
            separator && field.length == isti_span_leading_digits(field) + 1 + GROUP_DIGITS;
    else if (!parse_respelled(field, NULL, number) &&
             !(separator && parse_respelled(field, separator, number)))
        return false;
    number->value = is_negative ? -number->value : number->value;
    return true;
}

static const char *name_of(char mark) {
    return mark == '.' ? "point" : "comma";
}

static ist_status note_mark(const isti_input *input, isti_csv_marks *marks, const char *name, isti_span field,
                            const isti_csv_number *number) {
    if (!marks->seen) {
        marks->seen = number->mark;
        marks->first_line = input->line;
        snprintf(marks->first_number, sizeof marks->first_number, "%.*s", ISTI_QUOTE(field));
    }
    if (number->mark != marks->seen)
        return isti_input_fail(
            input,
            "%s is '%.*s', but '%s' in line %" PRIu64 " was read with a decimal %s; use one "
            "decimal mark, and no thousands separators",
            name, ISTI_QUOTE(field), marks->first_number, marks->first_line, name_of(marks->seen));
    marks->has_groups |= number->has_groups;
    marks->is_certain |= !number->is_ambiguous || number->mark == marks->usual;
    return IST_OK;
}

ist_status isti_csv_read_number(const isti_input *input, isti_csv_marks *marks, const char *name,
                                isti_span field, double *out) {
    if (marks->is_certain && isti_parse_double(field.text, field.length, marks->seen, out))
        return IST_OK;
    if (field.length == 0)
        return isti_input_fail(input, "%s is empty; give a number, or nan if there is none", name);
    isti_csv_number number;
    if (!isti_csv_parse_number(field, &number))
        return isti_input_fail(input, "%s is '%.*s', which is not a number", name, ISTI_QUOTE(field));
    if (number.is_ambiguous && marks->has_groups && number.mark != marks->seen) {
        *out = round(number.value * 1000); /* exact: there are six digits at most */
        return IST_OK;
    }
    *out = number.value;
    return number.mark ? note_mark(input, marks, name, field, &number) : IST_OK;
}

ist_status isti_csv_check_marks(isti_input *input, const isti_csv_marks *marks) {
    if (!marks->seen || marks->is_certain)
        return IST_OK;
    input->line = marks->first_line;
    return isti_input_fail(input,
                           "the %s in '%s' may mark decimals or thousands, and no other number tells which; "
                           "use a decimal %s, and no thousands separators",
                           name_of(marks->seen), marks->first_number, name_of(marks->usual));
}
