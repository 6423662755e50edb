#include "io/csv/role_names.h"

#include "base/ascii.h"
#include "io/csv/header.h"

static const isti_unit units[] = {
    {"degrees", true, {"deg", "degree", "degrees", "\xc2\xb0"}},
    {"radians", true, {"rad", "radian", "radians"}},
    {"milliradians", true, {"mrad"}},
    {"gons", true, {"gon", "gons", "grads"}},
    {"metres", false, {"m", "metre", "metres", "meter", "meters", "masl"}},
    {"kilometres", false, {"km"}},
    {"centimetres", false, {"cm"}},
    {"millimetres", false, {"mm"}},
    {"feet", false, {"ft", "feet", "foot", "usft", "ftus"}},
    {"inches", false, {"in", "inch", "inches"}},
};

/* A column with one of these tells about a quantity, and does not hold it. A locale is no local east. */
static const char *const remarks[] = {"type",  "method",   "source",   "date",   "status",
                                      "error", "err",      "accuracy", "units",  "comment",
                                      "size",  "diameter", "datum",    "locale", NULL};

const isti_unit *isti_degrees(void) {
    return &units[0];
}

static bool is_listed(isti_span word, const char *const *list) {
    while (list && *list && !isti_spells(word.text, word.length, *list))
        list++;
    return list && *list;
}

const isti_unit *isti_unit_spelled(isti_span text) {
    if (text.length > 2 && strchr("([", text.text[0]))
        text = isti_csv_trim((isti_span){text.text + 1, text.length - 2});
    for (size_t i = 0; i < ISTI_LENGTH(units); i++)
        if (is_listed(text, units[i].spellings))
            return &units[i];
    return NULL;
}

/* Removes a unit at the end, and returns it; null if there is none. */
static const isti_unit *take_unit(isti_span *title) {
    size_t end = title->length - (title->length > 0 && strchr(")]", title->text[title->length - 1]));
    size_t begin = end;
    while (begin > 0 && !strchr("([_ ", title->text[begin - 1]))
        begin--;
    const isti_unit *unit =
        begin > 1 ? isti_unit_spelled((isti_span){title->text + begin, end - begin}) : NULL;
    if (unit)
        title->length = begin - 1;
    return unit;
}

static bool is_capital(char c) {
    return isti_lower(c) != c;
}

/* Punctuation parts words, and so does a capital after a small letter. The word is empty after the last. */
static isti_span take_word(isti_span *rest) {
    while (rest->length > 0 && !isti_csv_counts_in_name(rest->text[0]))
        *rest = isti_span_from(*rest, 1);
    isti_span word = {rest->text, rest->length > 0};
    while (word.length < rest->length && isti_csv_counts_in_name(word.text[word.length]) &&
           !(is_capital(word.text[word.length]) && !is_capital(word.text[word.length - 1])))
        word.length++;
    *rest = isti_span_from(*rest, word.length);
    return word;
}

const isti_unit *isti_unit_in_title(isti_span title) {
    const isti_unit *unit = take_unit(&title);
    /* Before other words, "in" is a preposition. */
    for (isti_span word = take_word(&title); !unit && word.length > 0; word = take_word(&title))
        unit = isti_word_is(word, "in") ? NULL : isti_unit_spelled(word);
    return unit;
}

bool isti_title_is_among(isti_span title, const char *const *names) {
    size_t count = 0, positions[ISTI_MAX_ROLE_NAMES];
    while (names && count < ISTI_MAX_ROLE_NAMES && names[count])
        count++;
    return isti_csv_match_names(title, 0, &(isti_csv_names){count, names}, positions).found > 0;
}

/* A grid's name may have a year or a zone, as in MGA94 and UTM_33. One digit alone counts columns. */
static bool is_qualifier(isti_span word, const isti_role_names *names) {
    isti_span letters = word;
    while (letters.length > 0 && isti_is_digit(letters.text[letters.length - 1]))
        letters.length--;
    return letters.length == 0 ? word.length > 1 : is_listed(letters, names->qualifiers);
}

/* In capitals a stem may run together with its qualifier, as in NATRL. */
static bool is_stem(isti_span word, const isti_role_names *names) {
    for (const char *const *stem = names->stems; stem && *stem; stem++) {
        size_t length = strlen(*stem);
        if (length > word.length)
            continue;
        isti_span before = {word.text, word.length - length}, after = isti_span_from(word, length);
        if (isti_spells(word.text, length, *stem) &&
            (after.length == 0 || is_listed(after, names->qualifiers)))
            return true;
        if (isti_spells(word.text + before.length, length, *stem) && is_qualifier(before, names))
            return true;
    }
    return false;
}

static isti_fit fit_of_words(isti_span title, const isti_role_names *names) {
    bool has_stem = false, has_other_word = false;
    for (isti_span word = take_word(&title); word.length > 0; word = take_word(&title)) {
        if (is_listed(word, remarks))
            return ISTI_NO_FIT;
        if (is_stem(word, names))
            has_stem = true;
        else
            has_other_word |= !is_qualifier(word, names) && !isti_unit_spelled(word);
    }
    return !has_stem ? ISTI_NO_FIT : has_other_word ? ISTI_LOOKALIKE : ISTI_FAIR_FIT;
}

isti_fit isti_fit_of_title(isti_span title, const isti_role_names *names) {
    take_unit(&title);
    if (title.length == 0 || isti_is_digit(title.text[0]))
        return ISTI_NO_FIT;
    if (isti_title_is_among(title, names->usual))
        return ISTI_USUAL_FIT;
    isti_fit by_words = fit_of_words(title, names);
    if (by_words == ISTI_FAIR_FIT || isti_title_is_among(title, names->fair))
        return ISTI_FAIR_FIT;
    return isti_title_is_among(title, names->vague) ? ISTI_VAGUE_FIT : by_words;
}
