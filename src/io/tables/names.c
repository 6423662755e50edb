/* A usual name is a word for an axis, with a word for one of the row's points before or after it. */
#include "io/tables/names.h"

#include "base/checked.h"
#include "io/csv/text.h"

#include <stdarg.h>
#include <stdio.h>

/* Where two columns could be one coordinate, the greater kind wins, but for x against easting. */
typedef enum axis_kind {
    NO_AXIS,
    INITIAL,
    MAP_WORD,
    LETTER
} axis_kind;

static const struct {
    const char *word;
    size_t axis;
    axis_kind kind;
} axis_words[] = {
    {"x", 0, LETTER},      {"y", 1, LETTER},           {"z", 2, LETTER},          {"easting", 0, MAP_WORD},
    {"east", 0, MAP_WORD}, {"e", 0, INITIAL},          {"northing", 1, MAP_WORD}, {"north", 1, MAP_WORD},
    {"n", 1, INITIAL},     {"elevation", 2, MAP_WORD}, {"elev", 2, MAP_WORD},     {"rl", 2, MAP_WORD},
};

/* Best first. Any other name that ends in the word "id" comes after them, and last the row numbers of a GIS.
 */
#define GIS_IDS "fid|objectid|oid|ogcfid|gid"
static const char *const id_names[] = {"id",      "segmentid", "pointid", "rayid", "lineid", "holeid",
                                       "bhid",    "dhid",      "name",    "label", "hole",   "holename",
                                       "station", "segment",   "point",   "ray",   "line"};

/* A name's lower-case letters and digits, without its unit. Empty if it is longer than any usual name. */
typedef struct key {
    char text[32];
    size_t length, last_word; /* where that begins */
} key;

static isti_span last_word_of(const key *name) {
    return (isti_span){name->text + name->last_word, name->length - name->last_word};
}

static bool is_among(isti_span word, const char *alternatives) {
    for (const char *next = alternatives;; next++) {
        size_t length = strcspn(next, "|");
        if (isti_span_equals(word, (isti_span){next, length}))
            return true;
        next += length;
        if (!*next)
            return false;
    }
}

static key key_of(isti_span field) {
    key name = {0};
    bool is_in_word = false;
    for (size_t i = 0; i < field.length; i++) {
        char c = field.text[i];
        if (name.length > 0 && (c == '(' || c == '['))
            break;
        bool counts = isti_csv_counts_in_name(c);
        if (counts && name.length == sizeof name.text)
            return (key){0};
        if (counts && !is_in_word)
            name.last_word = name.length;
        if (counts)
            name.text[name.length++] = isti_lower(c);
        is_in_word = counts;
    }
    if (name.last_word > 0 && is_among(last_word_of(&name), "m|mm|cm|km|ft"))
        name.length = name.last_word;
    return name;
}

__attribute__((format(printf, 2, 3))) static void object(isti_found_columns *columns, const char *format,
                                                         ...) {
    va_list values;
    va_start(values, format);
    if (!columns->objection[0])
        vsnprintf(columns->objection, sizeof columns->objection, format, values);
    va_end(values);
}

void isti_spell_name(const isti_naming *naming, size_t coordinate, char name[ISTI_COLUMN_NAME_BYTES]) {
    const char *word = naming->words[coordinate / 3];
    int length = (int)strcspn(word, "|");
    char axis = "xyz"[coordinate % 3];
    if (isti_is_digit(word[0]))
        snprintf(name, ISTI_COLUMN_NAME_BYTES, "%c%.*s", axis, length, word);
    else
        snprintf(name, ISTI_COLUMN_NAME_BYTES, "%.*s%s%c", length, word, length > 1 ? "_" : "", axis);
}

static void list_names(const isti_naming *naming, size_t count, char list[ISTI_NAME_LIST_BYTES]) {
    for (size_t i = 0; i < count; i++) {
        char name[ISTI_COLUMN_NAME_BYTES];
        isti_spell_name(naming, i, name);
        list = stpcpy(stpcpy(list, i ? "," : ""), name);
    }
}

void isti_list_recommended_names(const isti_wanted_columns *wanted, char list[ISTI_NAME_LIST_BYTES]) {
    list_names(wanted->namings, 3 * wanted->points, list);
}

/* The fields that one naming has for a coordinate. */
typedef struct claim {
    axis_kind kind;
    size_t position;
    isti_span field, rival; /* the second has a null text unless two fields fit as well */
} claim;

typedef struct claims {
    claim of[ISTI_MAX_COORDINATES];
} claims;

static void stake(claim *held, claim offered, size_t axis) {
    bool are_horizontal_words = axis < 2 && held->kind >= MAP_WORD && offered.kind >= MAP_WORD;
    if (offered.kind == held->kind || are_horizontal_words)
        held->rival = offered.field;
    else if (offered.kind > held->kind)
        *held = offered;
}

static void offer(isti_span field, size_t position, const isti_wanted_columns *wanted, claims *by_naming) {
    key name = key_of(field);
    for (size_t w = 0; w < ISTI_LENGTH(axis_words); w++) {
        size_t length = strlen(axis_words[w].word), axis = axis_words[w].axis;
        if (length > name.length)
            continue;
        size_t rest = name.length - length;
        bool is_before = memcmp(name.text, axis_words[w].word, length) == 0;
        bool is_after = memcmp(name.text + rest, axis_words[w].word, length) == 0;
        for (size_t i = 0; (is_before || is_after) && i < wanted->naming_count; i++)
            for (size_t point = 0; point < wanted->points; point++) {
                const char *words = wanted->namings[i].words[point];
                if ((is_before && is_among((isti_span){name.text + length, rest}, words)) ||
                    (is_after && is_among((isti_span){name.text, rest}, words)))
                    stake(&by_naming[i].of[3 * point + axis], (claim){axis_words[w].kind, position, field},
                          axis);
            }
    }
}

/* An initial counts only beside the other one: by itself, E is an energy and n a count. */
static size_t count_claims(claims *naming, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (naming->of[i].kind == INITIAL && naming->of[i % 3 ? i - 1 : i + 1].kind != INITIAL)
            naming->of[i].kind = NO_AXIS;
        found += naming->of[i].kind != NO_AXIS;
    }
    return found;
}

/* Whether the columns are just those of a first point that needs no word, such as x, y and z. */
static bool is_lone_point(const isti_naming *naming, const claims *claimed, size_t found) {
    return found == 3 && naming->words[0][0] == '|' && claimed->of[0].kind != NO_AXIS &&
           claimed->of[1].kind != NO_AXIS && claimed->of[2].kind != NO_AXIS;
}

static void adopt_naming(const isti_column_choice *choice, const isti_naming *naming, const claims *claimed,
                         isti_found_columns *out) {
    char names[ISTI_NAME_LIST_BYTES];
    if (choice->wanted->lone_point_advice && is_lone_point(naming, claimed, out->found)) {
        isti_list_recommended_names(choice->wanted, names);
        object(out, "names one point, but the columns needed are %s; %s", names,
               choice->wanted->lone_point_advice);
    }
    out->caution = naming->caution;
    for (size_t i = 0; i < choice->count; i++) {
        const claim *held = &claimed->of[i];
        if (held->kind == NO_AXIS) {
            isti_spell_name(naming, i, out->names[i]);
            list_names(naming, choice->count, names);
            object(out, "has no column '%s'; the columns needed are %s, or name others with --columns",
                   out->names[i], names);
            continue;
        }
        out->positions[i] = held->position;
        snprintf(out->names[i], sizeof out->names[i], "%.*s", ISTI_QUOTE(held->field));
        if (held->rival.text && isti_span_equals(held->field, held->rival))
            object(out, "has the column '%s' twice", out->names[i]);
        else if (held->rival.text)
            object(out, "has both '%s' and '%.*s'; choose with --columns", out->names[i],
                   ISTI_QUOTE(held->rival));
    }
    if (naming->objection)
        object(out, "has '%s', %s", out->names[choice->count - 3], naming->objection);
}

static void find_usual(isti_span names, char delimiter, const isti_column_choice *choice,
                       isti_found_columns *out) {
    const isti_wanted_columns *wanted = choice->wanted;
    claims by_naming[ISTI_MAX_NAMINGS];
    memset(by_naming, 0, wanted->naming_count * sizeof *by_naming);
    isti_csv_cursor cursor = {names, delimiter};
    size_t position = 0, best = 0;
    for (isti_span field; isti_csv_next_field(&cursor, &field); position++)
        offer(field, position, wanted, by_naming);
    for (size_t i = 0; i < wanted->naming_count; i++) {
        size_t found = count_claims(&by_naming[i], choice->count);
        if (found > out->found) {
            out->found = found;
            best = i;
        } else if (found == choice->count && !wanted->namings[i].is_last_resort) {
            object(out,
                   "has both '%.*s' and '%.*s', each with all the other coordinates; choose with --columns",
                   ISTI_QUOTE(by_naming[best].of[0].field), ISTI_QUOTE(by_naming[i].of[0].field));
        }
    }
    adopt_naming(choice, &wanted->namings[best], &by_naming[best], out);
}

/* Finds the `count` chosen names from the `first` on, and returns how many. */
static size_t find_named(isti_span names, char delimiter, const isti_column_choice *choice, size_t first,
                         size_t count, isti_found_columns *out) {
    const char *chosen[ISTI_MAX_COORDINATES];
    for (size_t i = 0; i < count; i++)
        chosen[i] = choice->names[first + i];
    isti_csv_match match = isti_csv_match_names(
        names, delimiter, &(isti_csv_names){count, chosen, .may_be_alike = true}, out->positions + first);
    if (match.missing)
        object(out, "has no column '%s', which --columns names", match.missing);
    if (match.repeated)
        object(out, "has the column '%s' twice; give --columns by number", match.repeated);
    return match.found;
}

static bool is_coordinate(const isti_found_columns *columns, size_t count, size_t position) {
    for (size_t i = 0; i < count; i++)
        if (columns->positions[i] == position)
            return true;
    return false;
}

static size_t rank_as_id(isti_span field) {
    key name = key_of(field);
    for (size_t i = 0; i < ISTI_LENGTH(id_names); i++)
        if (isti_span_is((isti_span){name.text, name.length}, id_names[i]))
            return 2 + ISTI_LENGTH(id_names) - i;
    if (isti_span_is(last_word_of(&name), "id"))
        return 2;
    return is_among((isti_span){name.text, name.length}, GIS_IDS);
}

static void find_usual_id(isti_span names, char delimiter, size_t count, isti_found_columns *out) {
    isti_csv_cursor cursor = {names, delimiter};
    size_t position = 0, best = 0;
    for (isti_span field; isti_csv_next_field(&cursor, &field); position++) {
        size_t rank = is_coordinate(out, count, position) ? 0 : rank_as_id(field);
        if (rank > best)
            out->positions[count] = position;
        best = isti_max(best, rank);
    }
    out->has_id = best > 0;
}

/* A unit is in brackets, or is the last of several words. */
static const char *unit_in_name(isti_span field) {
    size_t last_word = 0;
    for (size_t i = 1; i < field.length; i++) {
        if (field.text[i] == '(' || field.text[i] == '[')
            return isti_csv_unit_of_coordinate(isti_span_from(field, i));
        if (isti_csv_counts_in_name(field.text[i]) && !isti_csv_counts_in_name(field.text[i - 1]))
            last_word = i;
    }
    isti_span word = isti_span_from(field, last_word);
    return last_word > 0 && !isti_word_is(word, "in") ? isti_csv_unit_of_coordinate(word) : NULL;
}

static void find_units(isti_span names, char delimiter, size_t count, isti_found_columns *out) {
    isti_csv_cursor cursor = {names, delimiter};
    size_t position = 0;
    for (isti_span field; isti_csv_next_field(&cursor, &field); position++)
        for (size_t i = 0; i < count; i++)
            if (out->positions[i] == position)
                out->units[i] = unit_in_name(field);
}

static void check_positions(const isti_column_choice *choice, isti_found_columns *out) {
    if (isti_column_choice_width(choice) > out->fields)
        object(out, "has %zu columns, but --columns names column %zu", out->fields,
               isti_column_choice_width(choice));
    for (size_t i = 1; i < choice->count + out->has_id; i++)
        if (is_coordinate(out, i, out->positions[i]))
            object(out, "has column %zu for two purposes; see --columns", out->positions[i] + 1);
}

void isti_take_columns_in_order(const isti_column_choice *choice, isti_found_columns *out) {
    const size_t count = choice->count, id = choice->positions[count];
    bool is_by_number = choice->coordinates == ISTI_BY_NUMBER;
    *out = (isti_found_columns){.found = count, .has_id = choice->id == ISTI_BY_NUMBER};
    out->positions[count] = id;
    out->fields = is_by_number ? isti_column_choice_width(choice) : count + out->has_id;
    for (size_t i = 0; i < count; i++) {
        out->positions[i] = is_by_number ? choice->positions[i] : i + (out->has_id && i >= id);
        isti_spell_name(choice->wanted->namings, i, out->names[i]);
    }
    if (choice->coordinates == ISTI_BY_NAME || choice->id == ISTI_BY_NAME)
        object(out, "has no names, so give --columns by number");
    check_positions(choice, out);
}

void isti_find_columns(isti_span names, char delimiter, const isti_column_choice *choice,
                       isti_found_columns *out) {
    const size_t count = choice->count;
    *out = (isti_found_columns){0};
    if (choice->coordinates == ISTI_BY_USUAL_NAME) {
        find_usual(names, delimiter, choice, out);
    } else if (choice->coordinates == ISTI_BY_NAME) {
        out->found = find_named(names, delimiter, choice, 0, count, out);
        for (size_t i = 0; i < count; i++)
            snprintf(out->names[i], sizeof out->names[i], "%.*s", ISTI_QUOTED_BYTES, choice->names[i]);
    } else {
        isti_take_columns_in_order(choice, out);
        out->objection[0] = '\0';
    }
    if (out->found < count)
        return;
    find_units(names, delimiter, count, out);
    isti_csv_match line = isti_csv_match_names(names, delimiter, &(isti_csv_names){0}, NULL);
    out->fields = line.fields;
    out->through_last_filled = line.through_last_filled;
    out->has_id = choice->id != ISTI_NOT_CHOSEN;
    out->positions[count] = choice->positions[count];
    if (choice->id == ISTI_BY_USUAL_NAME)
        find_usual_id(names, delimiter, count, out);
    else if (choice->id == ISTI_BY_NAME)
        find_named(names, delimiter, choice, count, 1, out);
    check_positions(choice, out);
}
