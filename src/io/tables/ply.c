/* Points as a binary PLY. The format has neither text nor 64-bit integers, and viewers take a list among the
 * vertices' properties for a face. So text becomes a number, which comments in the header explain. */
#include "base/checked.h"
#include "io/binary.h"
#include "io/tables/held.h"

#include <inttypes.h>

/* Readers have a fixed buffer for a line, of as little as 512 bytes. */
enum {
    TEXT_BYTES_IN_A_COMMENT = 120
};

/* A name's number is its index. Other text gets the next number whenever it differs from the row before. */
typedef struct numbering {
    isti_text latest;
    uint64_t count;
} numbering;

typedef struct ply_writer {
    isti_held_table *table;
    isti_output *output;
    isti_held_column *order[ISTI_MAX_WRITTEN_COLUMNS];
    numbering numberings[ISTI_MAX_WRITTEN_COLUMNS];
    isti_text text;
} ply_writer;

static ist_status flush(ply_writer *writer) {
    IST_TRY(isti_text_check(&writer->text, "a PLY file's text"));
    IST_TRY(isti_output_write(writer->output, isti_text_string(&writer->text), writer->text.length));
    isti_text_cut(&writer->text, 0);
    return IST_OK;
}

static ist_status number_text(numbering *numbers, isti_span text) {
    if (numbers->count > 0 &&
        isti_span_equals(text, (isti_span){numbers->latest.bytes, numbers->latest.length}))
        return IST_OK;
    numbers->count++;
    isti_text_cut(&numbers->latest, 0);
    isti_text_add(&numbers->latest, text.text, text.length);
    return isti_text_check(&numbers->latest, "a cell's text");
}

/* The text is encoded as in a URL. Some readers find the header's end by searching for its keyword. */
static ist_status write_comment(ply_writer *writer, const char *column, uint64_t number, isti_span text) {
    size_t i = 0;
    do {
        isti_text_print(&writer->text, "comment %s %" PRIu64 " ", column, number);
        for (size_t end = isti_min(i + TEXT_BYTES_IN_A_COMMENT, text.length); i < end; i++) {
            unsigned char byte = (unsigned char)text.text[i];
            if (byte <= ' ' || byte > '~' || byte == '%' ||
                isti_span_has_prefix(isti_span_from(text, i), "end_header"))
                isti_text_print(&writer->text, "%%%02X", byte);
            else
                isti_text_add(&writer->text, &byte, 1);
        }
        isti_text_add(&writer->text, "\n", 1);
    } while (i < text.length);
    return flush(writer);
}

static ist_status explain_numbers(ply_writer *writer, isti_held_column *held, numbering *numbers) {
    const isti_table_column *column = held->column;
    for (int32_t i = 0; column->type == ISTI_CELL_NAME && (uint32_t)i < column->name_count; i++)
        IST_TRY(write_comment(writer, column->name, (uint64_t)i, isti_table_text(column, &i)));
    for (uint64_t row = 0; column->type == ISTI_CELL_TEXT && row < writer->table->rows; row++) {
        isti_held_cell cell = {0};
        uint64_t next = numbers->count;
        IST_TRY(isti_held_next(held, &cell));
        IST_TRY(number_text(numbers, cell.text));
        if (numbers->count > next)
            IST_TRY(write_comment(writer, column->name, next, cell.text));
    }
    numbers->count = 0;
    return IST_OK;
}

static ist_status write_header(ply_writer *writer) {
    const isti_held_table *table = writer->table;
    isti_text_print(&writer->text, "ply\nformat binary_%s_endian 1.0\n",
                    ISTI_HOST_IS_BIG_ENDIAN ? "big" : "little");
    for (size_t i = 0; i < table->column_count; i++)
        IST_TRY(explain_numbers(writer, writer->order[i], &writer->numberings[i]));
    isti_text_print(&writer->text, "element vertex %" PRIu64 "\n", table->rows);
    for (size_t i = 0; i < table->column_count; i++)
        isti_text_print(&writer->text, "property double %s\n", writer->order[i]->column->name);
    isti_text_print(&writer->text, "end_header\n");
    return flush(writer);
}

static ist_status next_value(isti_held_column *held, numbering *numbers, double *value) {
    isti_held_cell cell = {0};
    IST_TRY(isti_held_next(held, &cell));
    switch (held->column->type) {
    case ISTI_CELL_TEXT:
        IST_TRY(number_text(numbers, cell.text));
        *value = (double)(numbers->count - 1);
        break;
    case ISTI_CELL_FLAG:
        *value = cell.flag;
        break;
    case ISTI_CELL_INT64:
        *value = (double)cell.int64;
        break;
    case ISTI_CELL_FLOAT64:
        *value = cell.float64;
        break;
    default:
        *value = cell.int32;
    }
    return IST_OK;
}

static ist_status write_file(ply_writer *writer) {
    isti_held_table *table = writer->table;
    IST_TRY(write_header(writer));
    IST_TRY(isti_held_rewind(table));
    for (uint64_t row = 0; row < table->rows; row++) {
        double values[ISTI_MAX_WRITTEN_COLUMNS] = {0};
        for (size_t i = 0; i < table->column_count; i++)
            IST_TRY(next_value(writer->order[i], &writer->numberings[i], &values[i]));
        IST_TRY(isti_output_write(writer->output, values, table->column_count * sizeof *values));
    }
    return IST_OK;
}

ist_status isti_held_write_ply(isti_held_table *table, isti_output *output) {
    ply_writer writer = {table, output, {table->axes[0], table->axes[1], table->axes[2]}};
    for (size_t i = 0, count = 3; i < table->column_count; i++)
        if (!isti_held_is_axis(table, &table->columns[i]))
            writer.order[count++] = &table->columns[i];
    ist_status status = write_file(&writer);
    for (size_t i = 0; i < table->column_count; i++)
        isti_text_release(&writer.numberings[i].latest);
    isti_text_release(&writer.text);
    return status;
}
