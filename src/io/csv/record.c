/* The names are sorted into a tree, with a node for each field. The names are distinct, so an array is whole
 * if each leaf has as many columns as the lengths on the way to it multiply to. */
#include "io/csv/record.h"

#include <isthmus/type.h>

#include "base/checked.h"
#include "base/number.h"
#include "io/csv/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_STEPS = 8, /* in a path such as a.b[1].c */
    ROOT = 0,
    NONE = 0 /* the root is no other node's child or sibling */
};

static ist_status read_title(const isti_input *input, const isti_csv_cell *cell, size_t position,
                             isti_csv_titles *titles) {
    char *name = titles->names[position];
    size_t length = isti_csv_unquote(cell, name, IST_TYPE_MAX_NAME_BYTES);
    if (length > IST_TYPE_MAX_NAME_BYTES) {
        isti_input_fail(input, "the name of column %zu has %zu bytes; the limit is %d", position + 1, length,
                        IST_TYPE_MAX_NAME_BYTES);
        return IST_OVER_LIMIT;
    }
    titles->is_made_up[position] = length == 0;
    if (length == 0)
        snprintf(name, sizeof *titles->names, "column%zu", position + 1);
    for (size_t other = 0; other < position; other++)
        if (strcmp(titles->names[other], name) == 0)
            return isti_input_fail(input, "columns %zu and %zu are both named '%s'; rename one", other + 1,
                                   position + 1, name);
    return IST_OK;
}

ist_status isti_csv_titles_read(isti_input *input, const isti_csv_layout *layout, isti_csv_titles *titles) {
    titles->count = layout->columns.count;
    titles->names = isti_new(titles->count, sizeof *titles->names, "a table's header");
    if (!titles->names)
        return IST_OUT_OF_MEMORY;
    uint64_t latest_line = input->line;
    input->line = layout->header_line;
    isti_csv_cursor cursor = {layout->header_line ? layout->survey.top : (isti_span){0},
                              layout->survey.top_delimiter};
    for (size_t i = 0; i < titles->count; i++) {
        isti_csv_cell cell = {0};
        isti_csv_next_cell(&cursor, &cell);
        IST_TRY(read_title(input, &cell, i, titles));
    }
    input->line = latest_line;
    return IST_OK;
}

void isti_csv_titles_release(isti_csv_titles *titles) {
    free(titles->names);
}

/* A field's name, and the indices after it. */
typedef struct step {
    isti_span name;
    uint32_t rank, indices[IST_FIELD_MAX_RANK];
} step;

typedef struct node {
    step field; /* its indices are the greatest so far */
    size_t first_child, next_sibling;
    size_t columns; /* that end here */
    isti_csv_traits traits;
    bool is_irregular;
} node;

typedef struct tree {
    node *nodes;
    size_t count;
    char mark;
} tree;

static bool take_index(isti_span *path, uint32_t *index) {
    isti_span rest = *path;
    if (!isti_span_take_prefix(&rest, "["))
        return false;
    size_t digits = isti_span_leading_digits(rest);
    int64_t value = 0;
    if (!isti_parse_integer(rest.text, digits, &value) || value >= IST_TYPE_MAX_FIELDS ||
        (digits > 1 && rest.text[0] == '0'))
        return false;
    *index = (uint32_t)value;
    *path = isti_span_from(rest, digits);
    return isti_span_take_prefix(path, "]");
}

/* Returns the number of steps, or 0 if the name is no path as C writes one. */
static size_t split_path(const char *name, step steps[MOST_STEPS]) {
    isti_span path = {name, strlen(name)};
    size_t count = 0;
    do {
        size_t length = strcspn(path.text, ".[");
        if (count == MOST_STEPS || length == 0 ||
            (count > 0 && !isti_is_letter(path.text[0]) && path.text[0] != '_'))
            return 0;
        step *next = &steps[count++];
        *next = (step){{path.text, length}};
        for (path = isti_span_from(path, length); isti_span_has_prefix(path, "["); next->rank++)
            if (next->rank == IST_FIELD_MAX_RANK || !take_index(&path, &next->indices[next->rank]))
                return 0;
    } while (isti_span_take_prefix(&path, "."));
    return path.length == 0 ? count : 0;
}

static size_t enter(tree *fields, size_t parent, const step *field) {
    size_t *link = &fields->nodes[parent].first_child;
    while (*link != NONE && !isti_span_equals(fields->nodes[*link].field.name, field->name))
        link = &fields->nodes[*link].next_sibling;
    if (*link == NONE) {
        *link = fields->count++;
        fields->nodes[*link] = (node){*field};
    }
    node *child = &fields->nodes[*link];
    child->is_irregular |= child->field.rank != field->rank;
    for (uint32_t k = 0; k < field->rank; k++)
        child->field.indices[k] = (uint32_t)isti_max(child->field.indices[k], field->indices[k]);
    return *link;
}

/* Returns the field of the root that the column is in. */
static size_t add_column(tree *fields, const char *name, bool stays_flat, const isti_csv_traits *traits) {
    step steps[MOST_STEPS];
    size_t count = stays_flat ? 0 : split_path(name, steps);
    if (count == 0)
        steps[count++] = (step){{name, strlen(name)}};
    size_t first = enter(fields, ROOT, &steps[0]), last = first;
    for (size_t i = 1; i < count; i++)
        last = enter(fields, last, &steps[i]);
    fields->nodes[last].columns++;
    isti_csv_merge_traits(&fields->nodes[last].traits, traits);
    return first;
}

static bool is_whole(const tree *fields, const node *field, size_t repeats) {
    for (uint32_t k = 0; k < field->field.rank; k++)
        repeats = isti_min(repeats * (field->field.indices[k] + 1), IST_TYPE_MAX_FIELDS + 1);
    if (field->is_irregular || field->columns != (field->first_child == NONE ? repeats : 0))
        return false;
    for (size_t child = field->first_child; child != NONE; child = fields->nodes[child].next_sibling)
        if (!is_whole(fields, &fields->nodes[child], repeats))
            return false;
    /* Text takes one of the dimensions. */
    return field->first_child != NONE || field->field.rank < IST_FIELD_MAX_RANK ||
           isti_csv_item_for(&field->traits, fields->mark)->kind != IST_TYPE_CHAR;
}

static ist_status make_record(const tree *fields, const node *record, const char *name, const ist_type **out);

static ist_status make_field(const tree *fields, const node *source, char *name, ist_field *field) {
    field->name = memcpy(name, source->field.name.text, source->field.name.length);
    for (uint32_t k = 0; k < source->field.rank; k++)
        field->shape[k] = source->field.indices[k] + 1;
    if (source->first_child != NONE)
        return make_record(fields, source, name, &field->type);
    field->type = isti_csv_item_for(&source->traits, fields->mark);
    if (field->type->kind == IST_TYPE_CHAR)
        field->shape[source->field.rank] = (uint32_t)source->traits.longest + 1;
    return IST_OK;
}

static ist_status make_record(const tree *fields, const node *record, const char *name,
                              const ist_type **out) {
    uint32_t count = 0;
    for (size_t child = record->first_child; child != NONE; child = fields->nodes[child].next_sibling)
        count++;
    ist_field *members = isti_new(count, sizeof *members, "a type");
    char(*names)[IST_TYPE_MAX_NAME_BYTES + 1] = isti_new(count, sizeof *names, "a type");
    ist_status status = members && names ? IST_OK : IST_OUT_OF_MEMORY;
    for (size_t i = 0, child = record->first_child; status == IST_OK && i < count;
         i++, child = fields->nodes[child].next_sibling)
        status = make_field(fields, &fields->nodes[child], names[i], &members[i]);
    if (status == IST_OK)
        status = ist_type_make_record(name, members, count, out);
    free(members);
    free(names);
    return status;
}

ist_status isti_csv_make_record(const isti_csv_titles *titles, const isti_csv_traits *traits, char mark,
                                const ist_type **out) {
    tree fields = {isti_new(1 + titles->count * MOST_STEPS, sizeof(node), "a type"), .mark = mark};
    struct {
        size_t field;
        bool stays_flat;
    } *columns = isti_new(titles->count, sizeof *columns, "a type");
    ist_status status = fields.nodes && columns ? IST_OK : IST_OUT_OF_MEMORY;
    /* The second tree has the columns of each field that was not whole as fields of their own. */
    for (int pass = 0; status == IST_OK && pass < 2; pass++) {
        fields.nodes[ROOT] = (node){0};
        fields.count = 1;
        for (size_t i = 0; i < titles->count; i++)
            if (isti_csv_keeps_column(titles, traits, i))
                columns[i].field = add_column(&fields, titles->names[i], columns[i].stays_flat, &traits[i]);
        for (size_t i = 0; i < titles->count; i++)
            columns[i].stays_flat =
                columns[i].field != ROOT && !is_whole(&fields, &fields.nodes[columns[i].field], 1);
    }
    if (status == IST_OK)
        status = make_record(&fields, &fields.nodes[ROOT], "row", out);
    free(fields.nodes);
    free(columns);
    return status;
}
