#include "io/csv/header.h"

#include "base/number.h"
#include "io/csv/text.h"

#include <isthmus/descriptor.h>

typedef enum likeness {
    UNLIKE,
    SAME_LETTERS,
    SAME_BUT_FOR_CASE,
    SAME
} likeness;

static const char *skip_punctuation(const char *name) {
    while (*name && !isti_csv_counts_in_name(*name))
        name++;
    return name;
}

static bool begins_with_index(isti_span text) {
    if (!isti_span_take_prefix(&text, "["))
        return false;
    size_t digits = isti_span_leading_digits(text);
    return digits > 0 && isti_span_has_prefix(isti_span_from(text, digits), "]");
}

static bool has_same_letters(isti_span field, const char *name, bool may_have_index) {
    name = skip_punctuation(name);
    if (!*name)
        return false;
    for (size_t i = 0; i < field.length; i++) {
        char c = field.text[i];
        if (!*name && (c == '(' || c == '['))
            return !may_have_index || !begins_with_index(isti_span_from(field, i));
        if (!isti_csv_counts_in_name(c))
            continue;
        if (isti_lower(c) != isti_lower(*name))
            return false;
        name = skip_punctuation(name + 1);
    }
    return !*name;
}

static likeness compare(isti_span field, const char *name, bool may_be_alike) {
    size_t same = 0;
    while (may_be_alike && same < field.length && name[same] &&
           isti_lower(field.text[same]) == isti_lower(name[same]))
        same++;
    if (same == field.length && !name[same])
        return memcmp(field.text, name, same) == 0 ? SAME : SAME_BUT_FOR_CASE;
    return has_same_letters(field, name, may_be_alike) ? SAME_LETTERS : UNLIKE;
}

/* What the fields so far are to a name. */
typedef struct claim {
    unsigned char likeness;
    bool is_repeated;
} claim;

/* A field goes to the names that it is most like. */
static void offer(isti_span field, size_t position, const isti_csv_names *wanted, claim *claims,
                  size_t *positions) {
    unsigned char likenesses[IST_TYPE_MAX_FIELDS], best = UNLIKE;
    for (size_t i = 0; i < wanted->count; i++) {
        likenesses[i] = (unsigned char)compare(field, wanted->names[i], wanted->may_be_alike);
        best = likenesses[i] > best ? likenesses[i] : best;
    }
    for (size_t i = 0; best != UNLIKE && i < wanted->count; i++)
        if (likenesses[i] == best && best >= claims[i].likeness) {
            claims[i] = (claim){best, best == claims[i].likeness};
            positions[i] = position;
        }
}

isti_csv_match isti_csv_match_names(isti_span line, char delimiter, const isti_csv_names *wanted,
                                    size_t *positions) {
    isti_csv_match match = {0};
    claim claims[IST_TYPE_MAX_FIELDS];
    memset(claims, 0, wanted->count * sizeof *claims);
    isti_csv_cursor cursor = {line, delimiter};
    for (isti_csv_cell cell; isti_csv_next_cell(&cursor, &cell); match.fields++) {
        char text[IST_TYPE_MAX_DEPTH * (IST_TYPE_MAX_NAME_BYTES + 1)];
        size_t length = isti_csv_unquote(&cell, text, sizeof text);
        if (isti_csv_is_filled(&cell))
            match.through_last_filled = match.fields + 1;
        if (length > 0)
            offer(length <= sizeof text ? (isti_span){text, length} : cell.field, match.fields, wanted,
                  claims, positions);
    }
    match.fault = cursor.fault;
    for (size_t i = wanted->count; i-- > 0;) {
        match.found += claims[i].likeness != UNLIKE;
        if (claims[i].likeness == UNLIKE)
            match.missing = wanted->names[i];
        if (claims[i].is_repeated && !match.repeated)
            match.repeated = wanted->names[i];
        for (size_t other = 0; claims[i].likeness != UNLIKE && claims[i].likeness != SAME && other < i;
             other++)
            if (claims[other].likeness != UNLIKE && positions[other] == positions[i]) {
                match.alike[0] = wanted->names[other];
                match.alike[1] = wanted->names[i];
            }
    }
    return match;
}

bool isti_csv_is_comment(isti_span line) {
    static const char *const spreadsheet_errors[] = {"#N/A",  "#DIV/0!", "#NAME?",
                                                     "#NUM!", "#REF!",   "#VALUE!"};
    line = isti_csv_trim(line);
    for (size_t i = 0; i < ISTI_LENGTH(spreadsheet_errors); i++)
        if (isti_span_has_prefix(line, spreadsheet_errors[i]))
            return false;
    return isti_span_has_prefix(line, "#");
}

isti_span isti_csv_uncomment(isti_span line) {
    if (!isti_span_take_prefix(&line, "#"))
        return line;
    size_t label = 0;
    while (label < line.length && (isti_is_letter(line.text[label]) || line.text[label] == ' '))
        label++;
    isti_span rest = isti_span_from(line, label);
    return isti_span_take_prefix(&rest, ":") ? rest : line;
}

const char *isti_csv_unit_of_coordinate(isti_span text) {
    static const char *const spellings[][5] = {{"m", "metre", "metres", "meter", "meters"},
                                               {"mm"},
                                               {"cm"},
                                               {"km"},
                                               {"um", "\xc2\xb5m", "\xce\xbcm"},
                                               {"ft", "foot", "feet"},
                                               {"usft", "ftus"},
                                               {"in", "inch", "inches"},
                                               {"deg", "degree", "degrees", "\xc2\xb0"}};
    while (text.length > 0 && !isti_csv_counts_in_name(text.text[0]))
        text = isti_span_from(text, 1);
    isti_span_take_prefix(&text, "in "); /* as in "(in metres)" */
    size_t length = 0;
    while (length < text.length && isti_csv_counts_in_name(text.text[length]))
        length++;
    for (size_t unit = 0; unit < ISTI_LENGTH(spellings); unit++)
        for (size_t i = 0; i < ISTI_LENGTH(spellings[unit]) && spellings[unit][i]; i++)
            if (isti_spells(text.text, length, spellings[unit][i]))
                return spellings[unit][0];
    return NULL;
}

bool isti_csv_is_unit(isti_span field) {
    static const char *const units[] = {
        "m",  "mm", "cm", "km", "um", "ft", "in", "metres", "metre", "meters", "meter", "inches", "feet", "s",
        "ms", "us", "ns", "ps", "hz", "kg", "ev", "kev",    "mev",   "gev",    "deg",   "rad",    "mrad"};
    for (size_t i = 0; i < ISTI_LENGTH(units); i++)
        if (has_same_letters(field, units[i], false))
            return true;
    if (field.length < 2)
        return field.length == 1 && strchr("-%", field.text[0]);
    /* Accountants write a negative number as (5). */
    isti_span inside = {field.text + 1, field.length - 2};
    return field.text[0] == '[' || (field.text[0] == '(' && isti_csv_kind_of(inside) != ISTI_CSV_NUMBER);
}

bool isti_csv_may_be_units(isti_span line, char delimiter) {
    bool has_unit = false;
    isti_csv_cursor cursor = {line, delimiter};
    for (isti_span field; isti_csv_next_field(&cursor, &field);) {
        if (isti_csv_is_unit(field))
            has_unit = true;
        else if (field.length > 0 && isti_csv_kind_of(field) != ISTI_CSV_TEXT)
            return false;
    }
    return has_unit;
}

bool isti_csv_counts_from_zero(isti_span line, char delimiter) {
    isti_csv_cursor cursor = {line, delimiter};
    uint64_t count = 0;
    for (isti_span field; isti_csv_next_field(&cursor, &field); count++) {
        char label[ISTI_NUMBER_BYTES];
        if (!isti_span_equals(field, (isti_span){label, (size_t)(isti_print_unsigned(count, label) - label)}))
            return false;
    }
    return count > 0;
}
