/* The choice is a row of a CSV. Each item is a column, or KEY=COLUMN with a recommended name or "id" for its
 * key. Items without a key are the coordinates in order, after an id if there is one more of them. */
#include "io/tables/choice.h"

#include "base/checked.h"
#include "base/number.h"
#include "io/csv/text.h"
#include "io/tables/names.h"

#define NO_KEY SIZE_MAX

typedef struct item {
    size_t key;
    char column[IST_TYPE_MAX_NAME_BYTES + 1];
} item;

static ist_status refuse(const isti_column_choice *choice, const char *cause) {
    char names[ISTI_NAME_LIST_BYTES];
    isti_list_recommended_names(choice->wanted, names);
    ist_fail(
        IST_INVALID_ARGUMENT,
        "--columns '%.200s' %s; give the columns for %s by name or by number from 1, and perhaps id=COLUMN",
        choice->wanted->choice, cause, names);
    return IST_INVALID_ARGUMENT;
}

static size_t take_key(const isti_column_choice *choice, isti_span *text) {
    const char *equals = memchr(text->text, '=', text->length);
    for (size_t key = 0; equals && key <= choice->count; key++) {
        char name[ISTI_COLUMN_NAME_BYTES] = "id";
        if (key < choice->count)
            isti_spell_name(choice->wanted->namings, key, name);
        if (isti_spells(text->text, (size_t)(equals - text->text), name)) {
            *text = isti_span_from(*text, strlen(name) + 1);
            return key;
        }
    }
    return NO_KEY;
}

static ist_status split(const isti_column_choice *choice, item *items, size_t *count) {
    isti_csv_cursor cursor = {{choice->wanted->choice, strlen(choice->wanted->choice)}, ','};
    for (isti_csv_cell cell; isti_csv_next_cell(&cursor, &cell); ++*count) {
        if (*count > choice->count)
            return refuse(choice, "has too many columns");
        items[*count].key = take_key(choice, cell.quoted.text ? &cell.quoted : &cell.field);
        if (isti_csv_unquote(&cell, items[*count].column, IST_TYPE_MAX_NAME_BYTES) > IST_TYPE_MAX_NAME_BYTES)
            return refuse(choice, "has too long a name");
    }
    return cursor.fault == ISTI_CSV_SOUND ? IST_OK : refuse(choice, "has a quote that is not closed");
}

static ist_status choose(isti_column_choice *choice, size_t key, const char *column, isti_chosen_by *by) {
    isti_span text = {column, strlen(column)};
    if (by[key] != ISTI_BY_USUAL_NAME)
        return refuse(choice, "has two columns for one purpose");
    if (text.length == 0 && key < choice->count)
        return refuse(choice, "has an empty name");
    by[key] = text.length == 0                               ? ISTI_NOT_CHOSEN
              : isti_span_leading_digits(text) < text.length ? ISTI_BY_NAME
                                                             : ISTI_BY_NUMBER;
    memcpy(choice->names[key], column, text.length + 1);
    if (by[key] != ISTI_BY_NUMBER)
        return IST_OK;
    int64_t number = 0;
    if (!isti_parse_integer(column, text.length, &number) || number < 1 || number > INT32_MAX)
        return refuse(choice, "has a number that no column has");
    choice->positions[key] = (size_t)number - 1;
    return IST_OK;
}

static ist_status check(const isti_column_choice *choice, const isti_chosen_by *by) {
    for (size_t i = 0; i < choice->count; i++)
        if ((by[i] == ISTI_BY_USUAL_NAME) != (by[0] == ISTI_BY_USUAL_NAME))
            return refuse(choice, "has too few columns");
    for (size_t i = 0; i <= choice->count; i++) {
        if (i < choice->count && by[i] != by[0])
            return refuse(choice, "mixes names and numbers");
        for (size_t other = 0; other < i; other++)
            if (by[i] == by[other] &&
                (by[i] == ISTI_BY_NUMBER
                     ? choice->positions[i] == choice->positions[other]
                     : by[i] == ISTI_BY_NAME && !strcmp(choice->names[i], choice->names[other])))
                return refuse(choice, "has a column twice");
    }
    return IST_OK;
}

ist_status isti_column_choice_parse(const isti_wanted_columns *wanted, isti_column_choice *choice) {
    *choice = (isti_column_choice){wanted, 3 * wanted->points};
    if (!wanted->choice)
        return IST_OK;
    item items[ISTI_MAX_COORDINATES + 1] = {0};
    isti_chosen_by by[ISTI_MAX_COORDINATES + 1] = {0};
    size_t count = 0, without_key = 0;
    IST_TRY(split(choice, items, &count));
    for (size_t i = 0; i < count; i++)
        without_key += items[i].key == NO_KEY;
    size_t next = without_key > choice->count ? choice->count : 0;
    for (size_t i = 0; i < count; i++) {
        bool has_key = items[i].key != NO_KEY;
        IST_TRY(choose(choice, has_key ? items[i].key : next, items[i].column, by));
        if (!has_key)
            next = next == choice->count ? 0 : next + 1;
    }
    choice->coordinates = by[0];
    choice->id = by[choice->count];
    return check(choice, by);
}

size_t isti_column_choice_width(const isti_column_choice *choice) {
    size_t width = choice->id == ISTI_BY_NUMBER ? choice->positions[choice->count] + 1 : 0;
    for (size_t i = 0; choice->coordinates == ISTI_BY_NUMBER && i < choice->count; i++)
        width = isti_max(width, choice->positions[i] + 1);
    return width;
}
