#include "io/csv/dialects.h"

#include "base/ascii.h"
#include "base/number.h"
#include "io/csv/census.h"
#include "io/csv/text.h"

static void add_name(isti_span name, isti_text *header) {
    isti_text_print(header, header->length ? ";" : "# ");
    isti_text_add(header, name.text, name.length);
}

/* Consumes up to the next `stop` and that too, and gives what came before it. */
static isti_span take_until(isti_span *text, char stop) {
    const char *found = memchr(text->text, stop, text->length);
    isti_span taken = {text->text, found ? (size_t)(found - text->text) : text->length};
    *text = isti_span_from(*text, taken.length + (found != NULL));
    return taken;
}

/* The first leaf has a letter for its type, and later ones need none. */
static bool is_list_of_leaves(isti_span line) {
    for (size_t i = 0; i < line.length; i++)
        if (!isti_is_letter(line.text[i]) && !isti_is_digit(line.text[i]) && !strchr("_./:", line.text[i]))
            return false;
    isti_span first = take_until(&line, ':');
    return take_until(&first, '/').length > 0 && first.length == 1 && line.length > 0;
}

bool isti_csv_add_declared_names(isti_span line, isti_text *header) {
    if (isti_span_take_prefix(&line, "#column ")) {
        take_until(&line, ' ');
        if (line.length > 0)
            add_name(line, header);
        return line.length > 0;
    }
    if (!is_list_of_leaves(line))
        return false;
    while (line.length > 0) {
        isti_span leaf = take_until(&line, ':');
        add_name(take_until(&leaf, '/'), header);
    }
    return true;
}

/* Gives the last line of the declarations, or an empty one. */
static isti_span find_declarations(isti_span sample, isti_text *header) {
    isti_span last = {sample.text, 0}, line = {0};
    do {
        line = isti_csv_take_record(&sample, 0);
        if (isti_csv_add_declared_names(line, header))
            last = line;
    } while (isti_span_has_prefix(line, "#") && (last.length == 0 || isti_span_has_prefix(sample, "#")));
    return last;
}

bool isti_csv_is_all_quoted(isti_span line, char delimiter) {
    isti_csv_census counts = isti_csv_take_census(line, delimiter, true);
    return counts.fields > 0 && counts.quoted == counts.fields && !counts.is_misread;
}

/* write.table quotes every name, and begins each row with its own name in quotes. */
bool isti_csv_lacks_name_of_rows(isti_span header, isti_span row, char delimiter, bool may_be_text) {
    isti_csv_cell first;
    return isti_csv_is_all_quoted(header, delimiter) &&
           isti_csv_take_census(row, delimiter, true).fields ==
               isti_csv_take_census(header, delimiter, true).fields + 1 &&
           isti_csv_next_cell(&(isti_csv_cursor){row, delimiter}, &first) && first.quoted.length > 0 &&
           (isti_span_leading_digits(first.quoted) == first.quoted.length ||
            (may_be_text && isti_csv_kind_of(first.field) != ISTI_CSV_NUMBER));
}

static bool lacks_name_of_row_numbers(isti_span sample, char delimiter) {
    isti_span header = isti_csv_take_record(&sample, delimiter);
    return isti_csv_lacks_name_of_rows(header, isti_csv_take_record(&sample, delimiter), delimiter, false);
}

ist_status isti_csv_respell_header(isti_span *sample, isti_text *room) {
    isti_text header = {0};
    isti_span replaced = find_declarations(*sample, &header);
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter && header.length == 0; delimiter++)
        if (lacks_name_of_row_numbers(*sample, *delimiter))
            isti_text_print(&header, "\"\"%c", *delimiter);
    ist_status status = isti_text_check(&header, "a file's header");
    if (status == IST_OK && header.length > 0) {
        size_t before = (size_t)(replaced.text - sample->text);
        isti_span after = isti_span_from(*sample, before + replaced.length);
        isti_text_add(room, sample->text, before);
        isti_text_add(room, header.bytes, header.length);
        isti_text_add(room, after.text, after.length);
        *sample = (isti_span){room->bytes, room->length};
        status = isti_text_check(room, "a file's first lines");
    }
    isti_text_release(&header);
    return status;
}

isti_csv_labels isti_csv_labels_of_pandas(isti_span line, char delimiter) {
    isti_csv_labels labels = {0};
    bool has_text = false;
    isti_csv_cursor cursor = {line, delimiter};
    for (isti_span field; isti_csv_next_field(&cursor, &field);) {
        char next[ISTI_NUMBER_BYTES];
        if (isti_span_equals(field,
                             (isti_span){next, (size_t)(isti_print_unsigned(labels.count, next) - next)}))
            labels.count++;
        else if (field.length == 0)
            labels.index_fields += labels.count == 0;
        else if (isti_csv_kind_of(field) == ISTI_CSV_NUMBER)
            return (isti_csv_labels){0};
        else
            has_text = true;
    }
    if (labels.count < 2)
        return (isti_csv_labels){0};
    return (isti_csv_labels){labels.count, has_text ? 0 : labels.index_fields};
}
