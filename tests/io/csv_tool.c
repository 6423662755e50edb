/* usage: csv_tool load|save PATH [NAME=VALUE...]
 *
 * Lets the Python tests load and save a CSV; "-" is the standard stream. `type` is a schema, and the other
 * names are options. Loading prints the type's schema, a NUL and the rows' bytes. Saving takes those bytes
 * from standard input. A failure gives status 1 and its message. */
#include <isthmus/csv_files.h>

#include "io/schema.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char **settings;

static const char *setting(const char *name, const char *otherwise) {
    for (char **each = settings; *each; each++)
        if (strncmp(*each, name, strlen(name)) == 0 && (*each)[strlen(name)] == '=')
            return *each + strlen(name) + 1;
    return otherwise;
}

static uint32_t number(const char *name) {
    return (uint32_t)strtoul(setting(name, "0"), NULL, 10);
}

static ist_status read_type(const ist_type **out) {
    const char *schema = setting("type", NULL);
    if (!schema)
        return IST_OK;
    isti_json *root = NULL;
    IST_TRY(isti_json_parse((isti_span){schema, strlen(schema)}, &root));
    ist_status status = isti_schema_read(root, NULL, out);
    isti_json_release(root);
    return status;
}

static ist_status print(ist_array *array) {
    const ist_type *type = ist_array_type(array);
    size_t count = ist_array_count(array);
    isti_json_writer schema = {0};
    void *rows = calloc(count + 1, type->bytes);
    ist_status status = isti_schema_write(&schema, NULL, type);
    if (status == IST_OK)
        status = ist_array_read(array, 0, count, NULL, type, rows);
    if (status == IST_OK) {
        fwrite(schema.text.bytes, 1, schema.text.length + 1, stdout);
        fwrite(rows, type->bytes, count, stdout);
    }
    isti_text_release(&schema.text);
    free(rows);
    return status;
}

static ist_status load(const char *path, const ist_type *type, ist_array **array) {
    ist_csv_load_options options = {.threads = number("threads"),
                                    .max_text_bytes = number("max_text_bytes"),
                                    .header_line = number("header_line"),
                                    .totals = (ist_csv_totals)number("totals"),
                                    .delimiter = *setting("delimiter", ""),
                                    .decimal_mark = *setting("decimal_mark", ""),
                                    .has_no_header = number("has_no_header"),
                                    .is_side_by_side = number("is_side_by_side")};
    IST_TRY(ist_csv_load(path, type, &options, NULL, array));
    return print(*array);
}

static ist_status save(const char *path, const ist_type *type, ist_array **array) {
    IST_TRY(
        (number("is_side_by_side") ? ist_array_create : ist_array_create_table)(type, 0, NULL, NULL, array));
    isti_text rows = {0};
    isti_text_read(&rows, STDIN_FILENO);
    ist_status status =
        ist_array_append(*array, type, rows.bytes, rows.length / ist_array_type(*array)->bytes, NULL);
    isti_text_release(&rows);
    IST_TRY(status);
    return ist_csv_save(path, *array, &(ist_csv_save_options){number("threads")}, NULL);
}

int main(int count, char **words) {
    if (count < 3)
        return 2;
    settings = words + 3;
    const ist_type *type = NULL;
    ist_array *array = NULL;
    ist_status status = read_type(&type);
    if (status == IST_OK)
        status = (strcmp(words[1], "save") == 0 ? save : load)(strcmp(words[2], "-") != 0 ? words[2] : NULL,
                                                               type, &array);
    if (status != IST_OK)
        fprintf(stderr, "%s\n", ist_last_error());
    ist_array_release(array);
    return status != IST_OK;
}
