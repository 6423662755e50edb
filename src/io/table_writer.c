#include "io/table_writer.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/number.h"
#include "base/threads.h"
#include "io/csv/text.h"
#include "io/csv/values.h"
#include "io/tables/held.h"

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
    isti_progress *progress;
    uint64_t rows_written;
    size_t first_row, end_row; /* of the blocks, in the batch */
    size_t block_count, block_rows, block_bytes;
    size_t lengths[BLOCKS];
    char *blocks;
    size_t capacity; /* of all the blocks */
    bool is_held;
    isti_held_table held;
};

ist_status isti_table_format_of(const char *path, isti_table_format *out) {
    static const char *const extensions[] = {[ISTI_TABLE_CSV] = ".csv",
                                             [ISTI_TABLE_TSV] = ".tsv",
                                             [ISTI_TABLE_NPY] = ".npy",
                                             [ISTI_TABLE_PLY] = ".ply",
                                             [ISTI_TABLE_VTP] = ".vtp"};
    const char *slash = path ? strrchr(path, '/') : NULL, *name = slash ? slash + 1 : path;
    *out = ISTI_TABLE_CSV;
    if (!name || !strchr(name, '.') || isti_has_extension(name, ".txt"))
        return IST_OK;
    for (; *out < ISTI_LENGTH(extensions); ++*out)
        if (isti_has_extension(name, extensions[*out]))
            return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "%s: the output's extension must be .csv, .tsv, .npy, .ply or .vtp",
                    path);
}

static char delimiter_of(const isti_table_writer *writer) {
    return writer->format == ISTI_TABLE_TSV ? '\t' : ',';
}

static char *print_cell(const isti_table_column *column, const void *cell, char *text) {
    switch (column->type) {
    case ISTI_CELL_ITEM:
        return isti_csv_print_value(column, cell, text);
    case ISTI_CELL_TEXT:
    case ISTI_CELL_NAME:
        return isti_csv_print_label(isti_table_text(column, cell), column->is_raw, text);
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
static char *keep_from_looking_empty(char *row, char *end, size_t columns, char delimiter) {
    if (row[0] != '"' || (size_t)(end - row) != 3 * columns)
        return end;
    for (const char *cell = row; cell < end; cell += 3)
        if (cell[0] != '"' || cell[1] != '"')
            return end;
    memset(row + 2, delimiter, columns - 1);
    row[columns + 1] = '\n';
    return row + columns + 2;
}

static char *encode_row(const isti_table_writer *writer, size_t row, char *start) {
    const char delimiter = delimiter_of(writer);
    char *next = start;
    for (size_t i = 0; i < writer->column_count; i++) {
        const isti_table_column *column = &writer->columns[i];
        const void *cell = isti_table_cell(column, row);
        if (writer->format == ISTI_TABLE_NPY) {
            next = pack_cell(column->type, cell, next);
        } else {
            next = print_cell(column, cell, next);
            *next++ = (char)(i + 1 < writer->column_count ? delimiter : '\n');
        }
    }
    return writer->format == ISTI_TABLE_NPY
               ? next
               : keep_from_looking_empty(start, next, writer->column_count, delimiter);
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
        isti_text_add(header, i + 1 < writer->column_count ? (char[]){delimiter_of(writer)} : "\n", 1);
    }
    return isti_text_check(header, "a table's header");
}

static ist_status write_header(const isti_table_writer *writer, bool is_again) {
    isti_text header = {0};
    ist_status status = writer->format == ISTI_TABLE_NPY
                            ? isti_table_npy_header(writer->columns, writer->column_count, NULL,
                                                    writer->rows_written, &header)
                            : print_csv_header(writer, &header);
    if (status == IST_OK)
        status = is_again ? isti_output_rewrite_start(writer->output, header.bytes, header.length)
                          : isti_output_write_once(writer->output, header.bytes, header.length);
    isti_text_release(&header);
    return status;
}

ist_status isti_table_writer_create(isti_output *output, isti_table_format format,
                                    const isti_table_column *columns, size_t column_count, uint32_t threads,
                                    isti_table_writer **out) {
    isti_table_writer *writer = isti_new(1, sizeof *writer, "a table's writer");
    if (!writer)
        return IST_OUT_OF_MEMORY;
    *writer = (isti_table_writer){output,       format,  columns,
                                  column_count, threads, .is_held = isti_table_is_points(format)};
    for (size_t i = 0; format == ISTI_TABLE_NPY && i < column_count; i++)
        writer->is_held |= isti_cell_is_text(columns[i].type);
    ist_status status = writer->is_held ? isti_held_begin(columns, column_count, isti_table_is_points(format),
                                                          isti_output_team(output), &writer->held)
                                        : write_header(writer, false);
    if (status == IST_OK)
        *out = writer;
    else
        isti_table_writer_release(writer);
    return status;
}

void isti_table_writer_release(isti_table_writer *writer) {
    if (!writer)
        return;
    isti_held_release(&writer->held);
    free(writer->blocks);
    free(writer);
}

static size_t longest_text(const isti_table_column *column, size_t count) {
    size_t longest = column->bytes;
    for (size_t row = 0; isti_cell_is_text(column->type) && row < count; row++)
        longest = isti_max(longest, isti_table_text(column, isti_table_cell(column, row)).length);
    return longest;
}

static ist_status fit_blocks(isti_table_writer *writer, size_t count) {
    size_t row_bytes = 1;
    for (size_t i = 0; i < writer->column_count; i++)
        row_bytes +=
            isti_max(ISTI_NUMBER_BYTES, isti_csv_text_room(longest_text(&writer->columns[i], count)) + 1);
    writer->block_rows = isti_min(isti_divide_up(BLOCK_BYTES, row_bytes), MOST_BLOCK_ROWS);
    writer->block_count =
        isti_min(row_bytes > BLOCK_BYTES ? 1 : BLOCKS, isti_divide_up(count, writer->block_rows));
    writer->block_bytes = writer->block_rows * row_bytes;
    size_t bytes = writer->block_count * writer->block_bytes;
    if (bytes <= writer->capacity)
        return IST_OK;
    free(writer->blocks);
    writer->blocks = isti_new_unset(bytes, 1, "a table's rows");
    writer->capacity = writer->blocks ? bytes : 0;
    return writer->blocks ? IST_OK : IST_OUT_OF_MEMORY;
}

void isti_table_writer_watch(isti_table_writer *writer, isti_progress *progress) {
    writer->progress = progress;
}

ist_status isti_table_writer_append(isti_table_writer *writer, size_t count) {
    if (writer->is_held)
        return isti_held_append(&writer->held, count);
    IST_TRY(fit_blocks(writer, count));
    for (writer->first_row = 0; writer->first_row < count; writer->first_row = writer->end_row) {
        writer->end_row = isti_min(writer->first_row + writer->block_count * writer->block_rows, count);
        size_t blocks = isti_divide_up(writer->end_row - writer->first_row, writer->block_rows);
        isti_parallel_for(blocks, 1, writer->threads, encode_blocks, writer);
        for (size_t block = 0; block < blocks; block++)
            IST_TRY(isti_output_write(writer->output, writer->blocks + block * writer->block_bytes,
                                      writer->lengths[block]));
        IST_TRY(isti_progress_step(writer->progress, writer->end_row - writer->first_row));
    }
    writer->rows_written += count;
    return IST_OK;
}

ist_status isti_table_writer_end_round(isti_table_writer *writer) {
    return writer->is_held ? isti_held_end_round(&writer->held) : isti_output_end_round(writer->output);
}

static ist_status write_held(isti_table_writer *writer) {
    IST_TRY(isti_held_finish(&writer->held));
    IST_TRY(isti_held_rewind(&writer->held));
    switch (writer->format) {
    case ISTI_TABLE_PLY:
        return isti_held_write_ply(&writer->held, writer->output);
    case ISTI_TABLE_VTP:
        return isti_held_write_vtp(&writer->held, writer->output);
    default:
        return isti_held_write_npy(&writer->held, writer->output);
    }
}

ist_status isti_table_writer_commit(isti_table_writer *writer) {
    IST_TRY(isti_team_sum(isti_output_team(writer->output), &writer->rows_written));
    if (writer->is_held)
        IST_TRY(write_held(writer));
    else if (writer->format == ISTI_TABLE_NPY)
        IST_TRY(write_header(writer, true));
    return isti_output_commit(writer->output);
}
