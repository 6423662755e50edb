#include "io/table_writer.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/number.h"
#include "base/threads.h"
#include "io/csv/text.h"
#include "io/csv/values.h"
#include "io/npy_header.h"
#include "record/type.h"

#include <math.h>
#include <stdlib.h>

/* Threads encode a block of rows each, and the blocks are then written in order. */
enum {
    MOST_BLOCK_ROWS = 4096,
    BLOCK_BYTES = 2 << 20, /* unless one row needs more */
    BLOCKS = 32
};

struct isti_table_writer {
    isti_output *output;
    isti_table_format format;
    const isti_table_column *columns;
    size_t column_count;
    uint32_t threads;
    uint64_t rows_written;
    size_t first_row, end_row; /* of the blocks, in the batch */
    size_t block_count, block_rows, block_bytes;
    size_t lengths[BLOCKS];
    char blocks[];
};

ist_status isti_table_format_of(const char *path, isti_table_format *out) {
    const char *slash = path ? strrchr(path, '/') : NULL, *name = slash ? slash + 1 : path;
    *out = name && isti_has_extension(name, ".npy") ? ISTI_TABLE_NPY : ISTI_TABLE_CSV;
    if (*out == ISTI_TABLE_NPY || !name || !strchr(name, '.') || isti_has_extension(name, ".csv") ||
        isti_has_extension(name, ".txt"))
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "%s: the output's extension must be .csv or .npy", path);
}

static char *print_cell(const isti_table_column *column, const void *cell, char *text) {
    switch (column->type) {
    case ISTI_CELL_ITEM:
        return isti_csv_print_value(column, cell, text);
    case ISTI_CELL_FLAG:
        return isti_print_integer(*(const uint8_t *)cell, text);
    case ISTI_CELL_INT32:
        return isti_print_integer(*(const int32_t *)cell, text);
    case ISTI_CELL_INT64:
        return isti_print_integer(*(const int64_t *)cell, text);
    default:
        return isnan(*(const double *)cell) ? text : isti_print_double(*(const double *)cell, text);
    }
}

static char *pack_cell(isti_cell_type type, const void *cell, char *bytes) {
    switch (type) {
    case ISTI_CELL_FLAG:
        return mempcpy(bytes, cell, sizeof(uint8_t));
    case ISTI_CELL_INT32:
        return mempcpy(bytes, cell, sizeof(int32_t));
    default:
        return mempcpy(bytes, cell, sizeof(int64_t));
    }
}

/* Empty quotes alone are how spreadsheets save an empty row, which readers skip. A row of empty texts differs
 * from that by having only the first pair. */
static char *keep_from_looking_empty(char *row, char *end, size_t columns) {
    if (row[0] != '"' || (size_t)(end - row) != 3 * columns)
        return end;
    for (const char *cell = row; cell < end; cell += 3)
        if (cell[0] != '"' || cell[1] != '"')
            return end;
    memset(row + 2, ',', columns - 1);
    row[columns + 1] = '\n';
    return row + columns + 2;
}

static char *encode_row(const isti_table_writer *writer, size_t row, char *start) {
    char *next = start;
    for (size_t i = 0; i < writer->column_count; i++) {
        const isti_table_column *column = &writer->columns[i];
        const void *cell = (const char *)column->data + row * column->stride;
        if (writer->format == ISTI_TABLE_NPY) {
            next = pack_cell(column->type, cell, next);
        } else {
            next = print_cell(column, cell, next);
            *next++ = i + 1 < writer->column_count ? ',' : '\n';
        }
    }
    return writer->format == ISTI_TABLE_NPY ? next
                                            : keep_from_looking_empty(start, next, writer->column_count);
}

static void encode_block(isti_table_writer *writer, size_t index) {
    char *block = writer->blocks + index * writer->block_bytes, *next = block;
    size_t first = writer->first_row + index * writer->block_rows,
           end = isti_min(first + writer->block_rows, writer->end_row);
    for (size_t row = first; row < end; row++)
        next = encode_row(writer, row, next);
    writer->lengths[index] = (size_t)(next - block);
}

static void encode_blocks(void *writer, uint64_t begin, uint64_t end) {
    for (uint64_t index = begin; index < end; index++)
        encode_block(writer, index);
}

static ist_status print_csv_header(const isti_table_writer *writer, isti_text *header) {
    for (size_t i = 0; i < writer->column_count; i++) {
        isti_span name = {writer->columns[i].name, strlen(writer->columns[i].name)};
        char *cell = isti_text_extend(header, isti_csv_text_room(name.length));
        if (cell)
            isti_text_cut(header, (size_t)(isti_csv_print_text(name, cell) - header->bytes));
        isti_text_add(header, i + 1 < writer->column_count ? "," : "\n", 1);
    }
    return isti_text_check(header, "a table's header");
}

/* A row is a record without padding. */
static ist_status print_npy_header(const isti_table_writer *writer, isti_text *header) {
    const ist_type *const types[] = {[ISTI_CELL_FLAG] = isti_type_of_bool(),
                                     [ISTI_CELL_INT32] = ist_type_of_scalar(IST_INT32),
                                     [ISTI_CELL_INT64] = ist_type_of_scalar(IST_INT64),
                                     [ISTI_CELL_FLOAT64] = ist_type_of_scalar(IST_FLOAT64)};
    ist_field fields[ISTI_MAX_WRITTEN_COLUMNS];
    ist_type row = {"row", IST_TYPE_RECORD, .fields = fields, .field_count = (uint32_t)writer->column_count};
    for (size_t i = 0; i < writer->column_count; i++) {
        fields[i] = (ist_field){writer->columns[i].name, types[writer->columns[i].type], row.bytes};
        row.bytes += fields[i].type->bytes;
    }
    return isti_npy_header_write(&(isti_npy_array){&row, 1, &writer->rows_written}, header);
}

static ist_status write_header(const isti_table_writer *writer, bool is_again) {
    isti_text header = {0};
    ist_status status = writer->format == ISTI_TABLE_NPY ? print_npy_header(writer, &header)
                                                         : print_csv_header(writer, &header);
    if (status == IST_OK)
        status = is_again ? isti_output_rewrite_start(writer->output, header.bytes, header.length)
                          : isti_output_write(writer->output, header.bytes, header.length);
    isti_text_release(&header);
    return status;
}

ist_status isti_table_writer_create(isti_output *output, isti_table_format format,
                                    const isti_table_column *columns, size_t column_count, uint32_t threads,
                                    isti_table_writer **out) {
    size_t row_bytes = 0;
    for (size_t i = 0; i < column_count; i++)
        row_bytes += isti_max(ISTI_NUMBER_BYTES, isti_csv_text_room(columns[i].bytes) + 1);
    size_t block_rows = isti_min(isti_divide_up(BLOCK_BYTES, isti_max(row_bytes, 1)), MOST_BLOCK_ROWS);
    size_t block_count = row_bytes > BLOCK_BYTES ? 1 : BLOCKS, block_bytes = block_rows * row_bytes;
    isti_table_writer *writer = isti_new(1, sizeof *writer + block_count * block_bytes, "a table's writer");
    if (!writer)
        return IST_OUT_OF_MEMORY;
    *writer = (isti_table_writer){
        output, format, columns, column_count, threads, .block_count = block_count, block_rows, block_bytes};
    ist_status status = write_header(writer, false);
    if (status == IST_OK)
        *out = writer;
    else
        free(writer);
    return status;
}

void isti_table_writer_release(isti_table_writer *writer) {
    free(writer);
}

ist_status isti_table_writer_append(isti_table_writer *writer, size_t count) {
    for (writer->first_row = 0; writer->first_row < count; writer->first_row = writer->end_row) {
        writer->end_row = isti_min(writer->first_row + writer->block_count * writer->block_rows, count);
        size_t blocks = isti_divide_up(writer->end_row - writer->first_row, writer->block_rows);
        isti_parallel_for(blocks, 1, writer->threads, encode_blocks, writer);
        for (size_t block = 0; block < blocks; block++)
            IST_TRY(isti_output_write(writer->output, writer->blocks + block * writer->block_bytes,
                                      writer->lengths[block]));
    }
    writer->rows_written += count;
    return IST_OK;
}

ist_status isti_table_writer_commit(isti_table_writer *writer) {
    if (writer->format == ISTI_TABLE_NPY)
        IST_TRY(write_header(writer, true));
    return isti_output_commit(writer->output);
}
