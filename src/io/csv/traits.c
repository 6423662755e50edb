#include "io/csv/traits.h"

#include "base/checked.h"
#include "base/number.h"
#include "io/csv/text.h"
#include "record/type.h"

#include <float.h>
#include <math.h>

enum sighting {
    TEXT = 1 << 0, /* also a number that no type would give back: 007, 1e999, or too many digits */
    EMPTY = 1 << 1,
    MISSING_WORD = 1 << 2,
    TRUTH = 1 << 3,
    NUMBER = 1 << 4,
    REAL_WITH_POINT = 1 << 5, /* no integer, if that is the file's decimal mark */
    REAL_WITH_COMMA = 1 << 6,
    NEGATIVE = 1 << 7,
    PAST_INT64 = 1 << 8,
    PAST_FLOAT64 = 1 << 9, /* an integer that it would round */
    MARKED = 1 << 10,      /* with quotes that it does not need */
    BARE = 1 << 11         /* with none, and not missing */
};

static bool is_exact_in_float64(uint64_t magnitude) {
    return magnitude == 0 || magnitude >> __builtin_ctzll(magnitude) >> DBL_MANT_DIG == 0;
}

static uint32_t sight_number(const isti_csv_number *number) {
    isti_span plain = number->plain;
    uint32_t sightings = NUMBER | (number->value < 0 ? NEGATIVE : 0);
    if (number->is_ambiguous)
        return sightings | (number->mark == '.' ? REAL_WITH_POINT : REAL_WITH_COMMA);
    if (isinf(number->value) && !isti_is_letter(plain.text[0]))
        return TEXT;
    /* Fortran prints a point before its D, so 1D3 is a label. */
    if (isti_span_leading_digits(plain) < plain.length)
        return !number->mark && plain.text == number->respelled
                   ? TEXT
                   : sightings | REAL_WITH_POINT | REAL_WITH_COMMA;
    const uint64_t int64_limit = (uint64_t)INT64_MAX + number->is_negative;
    uint64_t magnitude = 0;
    if ((plain.text[0] == '0' && plain.length > 1) ||
        !isti_parse_whole(plain.text, plain.length, '.', &(bool){false}, &magnitude) ||
        (number->is_negative && magnitude > int64_limit))
        return TEXT;
    return sightings | (magnitude > int64_limit ? PAST_INT64 : 0) |
           (is_exact_in_float64(magnitude) ? 0 : PAST_FLOAT64);
}

static bool may_tell_of_marks(const isti_csv_traits *traits, isti_span field) {
    if (traits->evidence == ISTI_CSV_BOTH_MARKS)
        return false;
    char known = (char)(traits->evidence == ISTI_CSV_SURE_MARK ? traits->marks.seen : '\0');
    return (known != '.' && memchr(field.text, '.', field.length)) ||
           (known != ',' && memchr(field.text, ',', field.length));
}

/* What one cell shows. `number` is set if that is any evidence. */
typedef struct finding {
    uint32_t sightings;
    size_t length;
    isti_csv_evidence evidence;
} finding;

static finding examine(const isti_csv_inquiry *inquiry, const isti_csv_traits *traits,
                       const isti_csv_cell *cell, isti_csv_number *number) {
    isti_span field = cell->field;
    finding found = {0};
    bool is_number =
        (inquiry->is_only_for_marks ? may_tell_of_marks(traits, field) : !(traits->sightings & TEXT)) &&
        isti_csv_parse_number(field, number);
    if (is_number && inquiry->given_mark && number->mark && !number->is_ambiguous)
        is_number = number->mark == inquiry->given_mark;
    if (is_number)
        found.evidence = isti_csv_evidence_of(number, inquiry->usual_mark);
    if (inquiry->is_only_for_marks)
        return found;
    found.length = is_number && !cell->quoted.text ? field.length : isti_csv_unquote(cell, NULL, 0);
    found.sightings = !cell->quoted.text && (is_number || !isti_csv_is_missing(field)) ? BARE : 0;
    if (traits->sightings & TEXT)
        return found;
    found.sightings |= is_number                                     ? sight_number(number)
                       : field.length == 0                           ? EMPTY
                       : isti_csv_is_missing(field)                  ? MISSING_WORD
                       : isti_csv_parse_truth(field, &(bool){false}) ? TRUTH
                                                                     : TEXT;
    found.sightings |= isti_csv_is_marked(cell, inquiry->delimiter) ? MARKED : 0;
    return found;
}

bool isti_csv_tells_more(const isti_csv_inquiry *inquiry, const isti_csv_traits *traits,
                         const isti_csv_cell *cell) {
    isti_csv_number number;
    finding found = examine(inquiry, traits, cell, &number);
    return found.sightings & ~traits->sightings || found.length > traits->longest ||
           found.evidence > traits->evidence;
}

void isti_csv_note_cell(const isti_csv_inquiry *inquiry, isti_csv_traits *traits, const isti_csv_cell *cell) {
    isti_csv_number number;
    finding found = examine(inquiry, traits, cell, &number);
    isti_csv_merge_traits(traits, &(isti_csv_traits){found.sightings, found.length});
    if (found.evidence > traits->evidence) {
        traits->evidence = found.evidence;
        traits->marks = isti_csv_marks_of(inquiry->input, cell->field, &number, inquiry->usual_mark);
    }
}

void isti_csv_merge_traits(isti_csv_traits *traits, const isti_csv_traits *other) {
    traits->sightings |= other->sightings;
    traits->longest = isti_max(traits->longest, other->longest);
}

void isti_csv_heed_quotes(isti_csv_traits *columns, size_t count) {
    bool has_bare_cells = false;
    for (size_t i = 0; i < count; i++)
        has_bare_cells |= (columns[i].sightings & BARE) != 0;
    for (size_t i = 0; has_bare_cells && i < count; i++)
        if ((columns[i].sightings & (MARKED | BARE)) == MARKED)
            columns[i].sightings |= TEXT;
}

isti_csv_marks isti_csv_choose_marks(const isti_csv_traits *columns, size_t count) {
    const isti_csv_traits *best = &(isti_csv_traits){0};
    for (const isti_csv_traits *column = columns; column < columns + count; column++)
        if (column->evidence > best->evidence &&
            isti_csv_item_for(column, column->marks.seen)->kind != IST_TYPE_CHAR)
            best = column;
    return best->marks;
}

const ist_type *isti_csv_item_for(const isti_csv_traits *traits, char mark) {
    const uint32_t seen = traits->sightings, missing = seen & (EMPTY | MISSING_WORD);
    if (seen & TRUTH && !(seen & (TEXT | NUMBER)) && !missing)
        return isti_type_of_bool();
    if (seen & (TEXT | TRUTH) || (seen & (NUMBER | MISSING_WORD)) == MISSING_WORD)
        return isti_type_of_char();
    bool is_integral =
        seen & NUMBER && !missing && !(seen & (mark == ',' ? REAL_WITH_COMMA : REAL_WITH_POINT));
    if (is_integral && !(seen & PAST_INT64 && seen & NEGATIVE))
        return ist_type_of_scalar(seen & PAST_INT64 ? IST_UINT64 : IST_INT64);
    return seen & PAST_FLOAT64 ? isti_type_of_char() : ist_type_of_scalar(IST_FLOAT64);
}
