/* usage: copy_table [INPUT] OUTPUT
 *
 * Copies the columns x0,y0,z0,x1,y1,z1 through the table reader and writer, and prints the type that the
 * reader gave them as. The input is standard input if none is named. It takes on the locale of its
 * environment. */
#include "io/table_reader.h"
#include "io/table_writer.h"

#include <locale.h>
#include <stdio.h>

enum {
    COLUMNS = 6,
    BATCH_ROWS = 5000
};

static const isti_naming naming = {{"0", "1"}};
static const char *const names[] = {"x0", "y0", "z0", "x1", "y1", "z1"};
static const isti_wanted_columns wanted = {2, &naming, 1};
static double doubles[BATCH_ROWS * COLUMNS];
static float floats[BATCH_ROWS * COLUMNS];

static ist_status copy_rows(isti_table_reader *reader, isti_table_writer *writer) {
    bool is_single = isti_table_reader_type(reader) == IST_FLOAT32;
    for (isti_table_batch batch = {0}; !batch.is_last;) {
        IST_TRY(isti_table_reader_read(reader, BATCH_ROWS, is_single ? (void *)floats : doubles, &batch));
        for (size_t i = 0; is_single && i < batch.count * COLUMNS; i++)
            doubles[i] = floats[i];
        IST_TRY(isti_table_writer_append(writer, batch.count));
    }
    printf("%s%s\n", ist_scalar_name(isti_table_reader_type(reader)),
           *localeconv()->decimal_point == ',' ? " with a decimal comma" : "");
    return isti_table_writer_commit(writer);
}

int main(int count, char **paths) {
    setlocale(LC_NUMERIC, "");
    isti_table_column columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        columns[i] = (isti_table_column){names[i], ISTI_CELL_FLOAT64, doubles + i, sizeof(double[COLUMNS])};
    isti_table_format format = ISTI_TABLE_CSV;
    isti_output *output = NULL;
    isti_table_writer *writer = NULL;
    isti_table_reader *reader = NULL;
    bool is_copied = isti_table_format_of(paths[count - 1], &format) == IST_OK &&
                     isti_output_open(paths[count - 1], &output) == IST_OK &&
                     isti_table_writer_create(output, format, columns, COLUMNS, 0, &writer) == IST_OK &&
                     isti_table_reader_open(count > 2 ? paths[1] : NULL, &wanted, 0, &reader) == IST_OK &&
                     copy_rows(reader, writer) == IST_OK;
    if (!is_copied)
        fprintf(stderr, "%s\n", ist_last_error());
    isti_table_reader_close(reader);
    isti_table_writer_release(writer);
    isti_output_close(output);
    return !is_copied;
}
