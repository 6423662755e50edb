/* Lets the Python tests reach JSON, schemas, .npy headers and conversions. Arguments name files, and results
 * go to standard output. A refusal gives status 1 and its message; a failed check of its own gives 3. */

#include "io/npy_item.h"
#include "io/schema.h"
#include "record/convert.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

/* The program ends at the first failure, so nothing is released but what a successful run made. */
static void need(ist_status status) {
    if (status == IST_OK)
        return;
    fprintf(stderr, "%s: %s\n", ist_status_name(status), ist_last_error());
    _Exit(1);
}

static void expect(bool condition, const char *what) {
    if (condition)
        return;
    fprintf(stderr, "expected %s\n", what);
    _Exit(3);
}

/* Exactly so many bytes, which no test would hold by chance. */
static char *new_bytes(size_t count) {
    char *bytes = malloc(count ? count : 1);
    expect(bytes, "memory");
    return memset(bytes, 0xa5, count);
}

/* The caller frees the text. It has no terminator, so a sanitizer sees a read past its end. */
static isti_span read_file(const char *path) {
    isti_text text = {0};
    expect(isti_text_read(&text, open(path, O_RDONLY)), path);
    isti_span bytes = {memcpy(new_bytes(text.length), isti_text_string(&text), text.length), text.length};
    isti_text_release(&text);
    return bytes;
}

static isti_json *read_json(const char *path) {
    isti_span text = read_file(path);
    isti_json *root = NULL;
    need(isti_json_parse(text, &root));
    free((void *)text.text);
    return root;
}

static void print_and_release(isti_text *text) {
    need(isti_text_check(text, "the result"));
    fwrite(text->bytes, 1, text->length, stdout);
    isti_text_release(text);
}

static void copy_number(const isti_json *value, const char *key, isti_json_writer *writer) {
    uint64_t natural = 0;
    double real = 0;
    if (isti_json_get_unsigned(value, NULL, UINT64_MAX, &natural) == IST_OK) {
        isti_json_put_unsigned(writer, key, natural);
    } else {
        need(isti_json_get_double(value, NULL, &real));
        isti_json_put_double(writer, key, real);
    }
}

static void copy_value(const isti_json *value, const char *key, isti_json_writer *writer) {
    bool truth = false;
    if (value->kind == ISTI_JSON_NUMBER) {
        copy_number(value, key, writer);
    } else if (isti_json_get_bool(value, NULL, &truth) == IST_OK) {
        isti_json_put_bool(writer, key, truth);
    } else if (value->kind < ISTI_JSON_ARRAY) {
        isti_json_put_string(writer, key, value->kind == ISTI_JSON_STRING ? value->text : NULL);
    } else {
        (value->kind == ISTI_JSON_ARRAY ? isti_json_begin_array : isti_json_begin_object)(writer, key);
        if (value->count % 2)
            isti_json_keep_on_one_line(writer);
        for (const isti_json *item = value->items; item < value->items + value->count; item++)
            copy_value(item, value->kind == ISTI_JSON_ARRAY ? NULL : item->key, writer);
        isti_json_end(writer);
    }
}

static const ist_type *type_at(const isti_json *request, const char *key) {
    const ist_type *type = NULL;
    need(isti_schema_read(request, key, &type));
    return type;
}

static void copy_schema(const isti_json *request, isti_json_writer *writer) {
    const ist_type *type = type_at(request, NULL);
    isti_json *again = NULL;
    need(isti_schema_write(writer, NULL, type));
    need(isti_json_parse((isti_span){writer->text.bytes, writer->text.length}, &again));
    expect(type_at(again, NULL) == type, "the very same type");
    isti_json_release(again);
}

/* Null if the request lacks the array. */
static const isti_json *items_at(const isti_json *request, const char *key, size_t *count) {
    const isti_json *array = isti_json_find(request, key);
    *count = array ? array->count : 0;
    return array ? array->items : NULL;
}

/* Prints the header of {"type", "shape", "item_shape"}, or checks the file's against it. */
static void use_header(const isti_json *request, const char *path, isti_text *text) {
    uint64_t shape[2 * ISTI_NPY_MAX_DIMENSIONS], length = 0;
    uint32_t item_shape[IST_FIELD_MAX_RANK] = {0};
    isti_npy_array array = {type_at(request, "type"), .shape = shape, .item_shape = item_shape};
    const isti_json *lengths = items_at(request, "shape", &array.dimensions);
    for (size_t k = 0; k < array.dimensions; k++)
        need(isti_json_get_unsigned(&lengths[k], NULL, UINT64_MAX, &shape[k]));
    size_t rank = 0;
    lengths = items_at(request, "item_shape", &rank);
    for (size_t k = 0; k < rank; k++) {
        need(isti_json_get_unsigned(&lengths[k], NULL, UINT32_MAX, &length));
        item_shape[k] = (uint32_t)length;
    }
    need(isti_npy_header_write(&array, text));
    if (!path)
        return;
    isti_span file = read_file(path);
    isti_npy_header header;
    need(isti_npy_header_parse(file, &header));
    need(isti_npy_header_check(&header, &array));
    free((void *)file.text);
}

/* Prints the file again, with items of our type. */
static void load(const char *path, isti_text *text) {
    isti_span file = read_file(path);
    isti_npy_header header;
    isti_npy_item item;
    size_t start = 0;
    uint64_t count = 0;
    need(isti_npy_header_measure(file, &start));
    need(isti_npy_header_parse(file, &header));
    need(isti_npy_item_create(&header, "item", &item));
    expect(isti_npy_header_count(&header, &count) && start + count * item.stored_bytes == file.length,
           "its data");
    need(isti_npy_header_write(&(isti_npy_array){item.type, header.dimensions, header.shape}, text));
    char *values = new_bytes(count * item.type->bytes);
    isti_npy_item_unpack(&item, file.text + start, count, values);
    isti_text_add(text, values, count * item.type->bytes);
    free(values);
    isti_npy_item_release(&item);
    free((void *)file.text);
}

static ist_status print_change(void *context, const ist_conversion_change *change) {
    static const char *const words[] = {"", "dropped", "defaulted", "renamed", "widened"};
    fprintf(context, "%s %s\n", words[change->kind], change->path);
    return IST_OK;
}

/* Converts each field from where it lies in the stored records, and compares that with the whole result. */
static void check_fields(const ist_conversion *conversion, const ist_type *from, const ist_type *to,
                         const char *stored, size_t count, const char *whole) {
    char *wanted = memset(new_bytes(count * to->bytes), 0, count * to->bytes);
    for (uint32_t k = 0; count > 0 && k < to->field_count; k++) {
        isti_field_source source;
        need(isti_conversion_field(conversion, k, &source));
        need(isti_conversion_apply_strided(source.conversion,
                                           source.stored ? stored + source.stored->offset : NULL, from->bytes,
                                           count, wanted + to->fields[k].offset, to->bytes));
    }
    expect(!to->field_count || memcmp(wanted, whole, count * to->bytes) == 0,
           "the same values field by field");
    free(wanted);
}

/* The request is {"stored", "wanted", "aliases": [[path, name]]}. Changes go to standard error. */
static void convert(const isti_json *request, const char *path, const char *defaults_path, isti_text *text) {
    const ist_type *from = type_at(request, "stored"), *to = type_at(request, "wanted");
    ist_conversion_alias aliases[256];
    ist_conversion_options options = {aliases, .on_change = print_change, .context = stderr};
    const isti_json *pairs = items_at(request, "aliases", &options.alias_count);
    expect(options.alias_count <= ISTI_LENGTH(aliases), "fewer aliases");
    for (size_t k = 0; k < options.alias_count; k++)
        aliases[k] = (ist_conversion_alias){pairs[k].items[0].text, pairs[k].items[1].text};
    options.defaults = defaults_path ? read_file(defaults_path).text : NULL;
    ist_conversion *conversion = NULL;
    need(ist_conversion_create(from, to, &options, &conversion));
    free((void *)options.defaults);
    isti_span stored = read_file(path);
    size_t count = stored.length / from->bytes;
    char *wanted = new_bytes(count * to->bytes);
    need(ist_conversion_apply(conversion, stored.text, count, wanted));
    expect(!isti_conversion_is_copy(conversion) || memcmp(stored.text, wanted, stored.length) == 0, "a copy");
    check_fields(conversion, from, to, stored.text, count, wanted);
    isti_text_add(text, wanted, count * to->bytes);
    free(wanted);
    free((void *)stored.text);
    ist_conversion_release(conversion);
}

int main(int count, char **arguments) {
    expect(count >= 3, "a command and a file");
    const char *command = arguments[1];
    isti_json_writer writer = {0};
    isti_json *request = strcmp(command, "load") == 0 ? NULL : read_json(arguments[2]);
    if (!request)
        load(arguments[2], &writer.text);
    else if (strcmp(command, "json") == 0)
        copy_value(request, NULL, &writer);
    else if (strcmp(command, "schema") == 0)
        copy_schema(request, &writer);
    else if (strcmp(command, "header") == 0)
        use_header(request, arguments[3], &writer.text);
    else
        convert(request, arguments[3], arguments[4], &writer.text);
    isti_json_release(request);
    print_and_release(&writer.text);
    return 0;
}
