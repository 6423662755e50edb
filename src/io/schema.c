/* A schema lists each distinct type once, after those that it refers to, so neither side ever walks a type
 * twice. The reader makes drafts, and interns the last one only when all have passed. */
#include "io/schema.h"

#include <isthmus/scalar.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/hash_index.h"
#include "io/utf8.h"
#include "record/type.h"

#include <stdlib.h>

#define NONE (-1)

static const struct {
    ist_type_kind kind;
    const char *word;
} kinds[] = {{IST_TYPE_NUMBER, "number"}, {IST_TYPE_BOOL, "bool"},   {IST_TYPE_CHAR, "char"},
             {IST_TYPE_ID, "id"},         {IST_TYPE_RANGE, "range"}, {IST_TYPE_RECORD, "record"},
             {IST_TYPE_PARAMS, "params"}};

/* The types that a schema has defined so far. */
typedef struct type_list {
    const ist_type **types;
    size_t count, capacity, field_count;
    isti_hash_index by_name;    /* the first of each name */
    isti_hash_index by_address; /* only for writing */
} type_list;

static void release_list(type_list *list) {
    free((void *)list->types);
    isti_hash_index_destroy(&list->by_name);
    isti_hash_index_destroy(&list->by_address);
}

/* Null if the name is no built-in type's. The list cannot grow, since files use all other names freely. */
static ist_status find_built_in(const char *name, const ist_type **out) {
    *out = strcmp(name, "bool") == 0   ? isti_type_of_bool()
           : strcmp(name, "char") == 0 ? isti_type_of_char()
                                       : ist_type_of_scalar(isti_scalar_named(name));
    return *out ? isti_type_intern(*out, out) : IST_OK;
}

/* What a name means: a built-in type, the first of the list that has it, or null. */
static ist_status find_named(const type_list *list, const char *name, const ist_type **out) {
    IST_TRY(find_built_in(name, out));
    if (*out || !list->types)
        return IST_OK;
    uint64_t hash = isti_hash_bytes(name, strlen(name));
    size_t step = 0;
    for (int64_t k = 0; !*out && (k = isti_hash_index_next(&list->by_name, hash, &step)) != NONE;)
        if (strcmp(list->types[k]->name, name) == 0)
            *out = list->types[k];
    return IST_OK;
}

static ist_status add_type(type_list *list, const ist_type *type) {
    const ist_type *namesake = NULL;
    IST_TRY(find_named(list, type->name, &namesake));
    const ist_type **types = (const ist_type **)isti_grow(
        (void *)list->types, list->count + 1, sizeof(const ist_type *), "a schema", &list->capacity);
    if (!types)
        return IST_OUT_OF_MEMORY;
    list->types = types;
    types[list->count] = type;
    uint64_t hash = isti_hash_bytes(type->name, strlen(type->name));
    int64_t position = (int64_t)list->count++;
    return namesake ? IST_OK : isti_hash_index_add(&list->by_name, hash, position);
}

/* Counts a type that is about to be added. */
static ist_status check_room(type_list *list, size_t field_count) {
    list->field_count += field_count;
    if (list->count >= ISTI_SCHEMA_MAX_TYPES || list->field_count > ISTI_SCHEMA_MAX_FIELDS)
        return ist_fail(IST_OVER_LIMIT, "a schema holds at most %d types, with %d fields in all",
                        ISTI_SCHEMA_MAX_TYPES, ISTI_SCHEMA_MAX_FIELDS);
    return IST_OK;
}

/* Writing */

static const char *word_of(ist_type_kind kind) {
    for (size_t k = 0; k < ISTI_LENGTH(kinds); k++)
        if (kinds[k].kind == kind)
            return kinds[k].word;
    return NULL;
}

/* Why a schema cannot hold the type; null if it can. */
static const char *fault_of(const ist_type *type) {
    if (!word_of(type->kind) || type->item)
        return "it is neither a value nor a group of params";
    if (type->kind == IST_TYPE_ID && type->index)
        return "an id has no index";
    if (!isti_is_utf8(type->name))
        return "its name is not UTF-8";
    for (const ist_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (!isti_is_utf8(field->name))
            return "the name of a field is not UTF-8";
        if (field->role > IST_FIELD_COLLECTION || field->sent_offset)
            return "a field is neither a value nor a collection";
    }
    return NULL;
}

/* The hash of one word is a bijection, so an equal hash is an equal address. */
static uint64_t hash_of(const ist_type *type) {
    uintptr_t address = (uintptr_t)type;
    return isti_hash_bytes(&address, sizeof address);
}

static int64_t position_of(const type_list *list, const ist_type *type) {
    size_t step = 0;
    return isti_hash_index_next(&list->by_address, hash_of(type), &step);
}

/* Lists an interned type after its parts, unless it is null, built in or listed. */
static ist_status collect(type_list *list, const ist_type *type) {
    const ist_type *built_in = NULL;
    if (type)
        IST_TRY(find_built_in(type->name, &built_in));
    if (type == built_in || position_of(list, type) != NONE)
        return IST_OK;
    if (type->kind != IST_TYPE_PARAMS)
        IST_TRY(ist_type_check_storable(type));
    if (fault_of(type))
        return ist_fail(IST_INVALID_ARGUMENT, "type '%s' cannot be saved: %s", type->name, fault_of(type));
    IST_TRY(collect(list, type->index));
    for (uint32_t k = 0; k < type->field_count; k++) {
        IST_TRY(collect(list, type->fields[k].type));
        IST_TRY(collect(list, type->fields[k].index));
    }
    IST_TRY(check_room(list, type->field_count));
    IST_TRY(isti_hash_index_add(&list->by_address, hash_of(type), (int64_t)list->count));
    return add_type(list, type);
}

/* Writes nothing for null. */
static ist_status put_reference(isti_json_writer *writer, const char *key, const type_list *list,
                                const ist_type *type) {
    const ist_type *named = NULL;
    if (!type)
        return IST_OK;
    IST_TRY(find_named(list, type->name, &named));
    if (named == type)
        isti_json_put_string(writer, key, type->name);
    else
        isti_json_put_integer(writer, key, position_of(list, type));
    return IST_OK;
}

static ist_status put_field(isti_json_writer *writer, const type_list *list, const ist_field *field) {
    isti_json_begin_object(writer, NULL);
    isti_json_keep_on_one_line(writer);
    isti_json_put_string(writer, "name", field->name);
    IST_TRY(put_reference(writer, "type", list, field->type));
    if (field->shape[0]) {
        isti_json_begin_array(writer, "shape");
        for (int k = 0; k < IST_FIELD_MAX_RANK && field->shape[k]; k++)
            isti_json_put_unsigned(writer, NULL, field->shape[k]);
        isti_json_end(writer);
    }
    isti_json_put_unsigned(writer, "offset", field->offset);
    if (field->role == IST_FIELD_COLLECTION)
        isti_json_put_string(writer, "role", "collection");
    IST_TRY(put_reference(writer, "index", list, field->index));
    isti_json_end(writer);
    return IST_OK;
}

static ist_status put_definition(isti_json_writer *writer, const type_list *list, const ist_type *type) {
    isti_json_begin_object(writer, NULL);
    if (!type->field_count)
        isti_json_keep_on_one_line(writer);
    isti_json_put_string(writer, "name", type->name);
    isti_json_put_string(writer, "kind", word_of(type->kind));
    if (type->scalar)
        isti_json_put_string(writer, "scalar", ist_scalar_name(type->scalar));
    isti_json_put_unsigned(writer, "bytes", type->bytes);
    isti_json_put_unsigned(writer, "alignment", type->alignment);
    IST_TRY(put_reference(writer, "index", list, type->index));
    if (type->is_read_only)
        isti_json_put_bool(writer, "read_only", true);
    if (type->field_count) {
        isti_json_begin_array(writer, "fields");
        for (uint32_t k = 0; k < type->field_count; k++)
            IST_TRY(put_field(writer, list, &type->fields[k]));
        isti_json_end(writer);
    }
    isti_json_end(writer);
    return IST_OK;
}

static ist_status put_schema(isti_json_writer *writer, const char *key, type_list *list,
                             const ist_type *type) {
    IST_TRY(collect(list, type));
    if (list->count == 0)
        return put_reference(writer, key, list, type);
    isti_json_begin_array(writer, key);
    for (size_t k = 0; k < list->count; k++)
        IST_TRY(put_definition(writer, list, list->types[k]));
    isti_json_end(writer);
    return IST_OK;
}

ist_status isti_schema_write(isti_json_writer *writer, const char *key, const ist_type *type) {
    IST_TRY(ist_type_intern(type, &type));
    type_list list = {0};
    ist_status status = put_schema(writer, key, &list, type);
    release_list(&list);
    return status;
}

/* Reading */

/* Its names lie in the JSON. */
typedef struct definition {
    isti_type_draft draft;
    const ist_type *interned;
    ist_field *fields;
} definition;

static ist_status read_reference(const type_list *list, const isti_json *value, const ist_type **out) {
    if (value->kind == ISTI_JSON_NUMBER && list->count > 0) {
        uint64_t position = 0;
        IST_TRY(isti_json_get_unsigned(value, NULL, list->count - 1, &position));
        *out = list->types[position];
        return IST_OK;
    }
    const char *name = NULL;
    IST_TRY(isti_json_get_string(value, NULL, &name));
    IST_TRY(find_named(list, name, out));
    return *out ? IST_OK
                : isti_json_fail(value, "names '%.100s', which is no built-in or earlier type", name);
}

/* Leaves `out` as it is if the object lacks the key. */
static ist_status read_optional_reference(const type_list *list, const isti_json *object, const char *key,
                                          const ist_type **out) {
    const isti_json *value = isti_json_find(object, key);
    return value ? read_reference(list, value, out) : IST_OK;
}

static ist_status read_size(const isti_json *value, const char *key, size_t *out) {
    uint64_t size = 0;
    IST_TRY(isti_json_get_unsigned(value, key, IST_TYPE_MAX_BYTES, &size));
    *out = size;
    return IST_OK;
}

static ist_status read_shape(const isti_json *shape, ist_field *field) {
    IST_TRY(isti_json_get(shape, NULL, ISTI_JSON_ARRAY, &shape));
    if (shape->count > IST_FIELD_MAX_RANK)
        return isti_json_fail(shape, "has %zu lengths; the limit is %d", shape->count, IST_FIELD_MAX_RANK);
    for (size_t k = 0; k < shape->count; k++) {
        size_t length = 0;
        IST_TRY(read_size(&shape->items[k], NULL, &length));
        if (length == 0)
            return isti_json_fail(shape, "has a length of 0");
        field->shape[k] = (uint32_t)length;
    }
    return IST_OK;
}

static ist_status refuse_word(const isti_json *object, const char *key) {
    const isti_json *value = isti_json_find(object, key);
    return isti_json_fail(value, "is '%.100s', which version " IST_VERSION " does not know", value->text);
}

static ist_status read_field(const type_list *list, const isti_json *value, ist_field *field) {
    static const char *const keys[] = {"name", "type", "shape", "offset", "role", "index", NULL};
    IST_TRY(isti_json_check_keys(value, keys));
    IST_TRY(isti_json_get_string(value, "name", &field->name));
    IST_TRY(read_optional_reference(list, value, "type", &field->type));
    IST_TRY(read_optional_reference(list, value, "index", &field->index));
    IST_TRY(read_size(value, "offset", &field->offset));
    if (isti_json_find(value, "shape"))
        IST_TRY(read_shape(isti_json_find(value, "shape"), field));
    if (!isti_json_find(value, "role"))
        return IST_OK;
    const char *role = NULL;
    IST_TRY(isti_json_get_string(value, "role", &role));
    field->role = IST_FIELD_COLLECTION;
    return strcmp(role, "collection") == 0 ? IST_OK : refuse_word(value, "role");
}

static ist_status read_kind(const isti_json *value, ist_type *type) {
    const char *word = NULL;
    IST_TRY(isti_json_get_string(value, "kind", &word));
    for (size_t k = 0; k < ISTI_LENGTH(kinds); k++)
        if (strcmp(word, kinds[k].word) == 0)
            type->kind = kinds[k].kind;
    if (!type->kind)
        return refuse_word(value, "kind");
    if (!isti_json_find(value, "scalar"))
        return IST_OK;
    IST_TRY(isti_json_get_string(value, "scalar", &word));
    type->scalar = isti_scalar_named(word);
    return type->scalar ? IST_OK : refuse_word(value, "scalar");
}

static ist_status read_fields(type_list *list, const isti_json *value, definition *out) {
    const isti_json *fields = isti_json_find(value, "fields");
    if (!fields)
        return IST_OK;
    IST_TRY(isti_json_get(fields, NULL, ISTI_JSON_ARRAY, &fields));
    IST_TRY(check_room(list, fields->count));
    out->fields = isti_new(fields->count, sizeof *out->fields, "a schema");
    if (!out->fields)
        return IST_OUT_OF_MEMORY;
    out->draft.type.fields = out->fields;
    out->draft.type.field_count = (uint32_t)fields->count;
    for (size_t k = 0; k < fields->count; k++)
        IST_TRY(read_field(list, &fields->items[k], &out->fields[k]));
    return IST_OK;
}

static ist_status read_definition(type_list *list, const isti_json *value, definition *out) {
    static const char *const keys[] = {"name",  "kind",      "scalar", "bytes", "alignment",
                                       "index", "read_only", "fields", NULL};
    ist_type *type = &out->draft.type;
    type->interned = &out->interned;
    IST_TRY(isti_json_check_keys(value, keys));
    IST_TRY(isti_json_get_string(value, "name", &type->name));
    IST_TRY(read_kind(value, type));
    IST_TRY(read_size(value, "bytes", &type->bytes));
    IST_TRY(read_size(value, "alignment", &type->alignment));
    IST_TRY(read_optional_reference(list, value, "index", &type->index));
    if (isti_json_find(value, "read_only"))
        IST_TRY(isti_json_get_bool(value, "read_only", &type->is_read_only));
    IST_TRY(read_fields(list, value, out));
    ist_status status = isti_type_check_draft(&out->draft);
    if (status == IST_OK && fault_of(type))
        status = ist_fail(IST_BAD_DATA, "type '%s': %s", type->name, fault_of(type));
    if (status != IST_OK)
        return ist_fail(isti_as_bad_data(status), "line %u: %s", value->line, ist_last_error());
    return add_type(list, type);
}

static ist_status read_definitions(const isti_json *array, const ist_type **out) {
    if (array->count == 0)
        return isti_json_fail(array, "defines no type");
    IST_TRY(check_room(&(type_list){.count = array->count - 1}, 0));
    definition *definitions = isti_new(array->count, sizeof *definitions, "a schema");
    if (!definitions)
        return IST_OUT_OF_MEMORY;
    type_list list = {0};
    ist_status status = IST_OK;
    for (size_t k = 0; status == IST_OK && k < array->count; k++)
        status = read_definition(&list, &array->items[k], &definitions[k]);
    if (status == IST_OK)
        status = ist_type_intern(&definitions[array->count - 1].draft.type, out);
    for (size_t k = 0; k < array->count; k++)
        free(definitions[k].fields);
    free(definitions);
    release_list(&list);
    return status;
}

ist_status isti_schema_read(const isti_json *value, const char *key, const ist_type **out) {
    const isti_json *schema = key ? isti_json_find(value, key) : value;
    if (schema && schema->kind == ISTI_JSON_STRING)
        return read_reference(&(type_list){0}, schema, out);
    IST_TRY(isti_json_get(value, key, ISTI_JSON_ARRAY, &schema));
    return read_definitions(schema, out);
}
