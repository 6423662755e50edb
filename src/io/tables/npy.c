/* A row is a record without padding. Text is NumPy's str, in UTF-32 and as wide as its column's longest. */
#include "base/checked.h"
#include "io/binary.h"
#include "io/npy_header.h"
#include "io/tables/held.h"
#include "io/utf8.h"

static size_t width_of(const isti_held_column *held) {
    return isti_max(held->most_characters, 1);
}

ist_status isti_table_npy_header(const isti_table_column *columns, size_t count, const isti_held_column *held,
                                 uint64_t rows, isti_text *header) {
    isti_text descr = {0};
    for (size_t i = 0; i < count; i++) {
        isti_cell_type type = columns[i].type;
        char order = ISTI_HOST_IS_BIG_ENDIAN ? '>' : '<';
        isti_text_print(&descr, "%s('%s', ", i ? ", " : "[", columns[i].name);
        if (type == ISTI_CELL_FLAG)
            isti_text_print(&descr, "'|b1')");
        else if (held && isti_cell_is_text(type))
            isti_text_print(&descr, "'%cU%zu')", order, width_of(&held[i]));
        else
            isti_text_print(&descr, "'%c%c%zu')", order, type == ISTI_CELL_FLOAT64 ? 'f' : 'i',
                            isti_cell_bytes(type));
    }
    isti_text_print(&descr, "]");
    ist_status status = isti_text_check(&descr, "an .npy header");
    if (status == IST_OK)
        status = isti_npy_header_print(
            &(isti_npy_header){{descr.bytes, descr.length}, .dimensions = 1, .shape = {rows}}, header);
    isti_text_release(&descr);
    return status;
}

static void add_string(isti_text *row, isti_span text, size_t width) {
    char *next = isti_text_extend(row, width * sizeof(uint32_t));
    for (size_t i = 0; next && i < width; i++) {
        uint32_t code = text.length > 0 ? isti_utf8_take(&text) : 0;
        next = mempcpy(next, &code, sizeof code);
    }
}

typedef struct npy_writer {
    isti_held_table *table;
    isti_output *output;
    isti_text *text;
} npy_writer;

static ist_status write_rows(void *context, isti_held_round round) {
    const npy_writer *writer = context;
    isti_held_table *table = writer->table;
    isti_text *text = writer->text;
    for (uint64_t row = 0; row < round.rows; row++) {
        isti_text_cut(text, 0);
        for (isti_held_column *held = table->columns; held < table->columns + table->column_count; held++) {
            isti_held_cell cell = {0};
            IST_TRY(isti_held_next(held, &cell));
            if (isti_cell_is_text(held->column->type))
                add_string(text, cell.text, width_of(held));
            else
                isti_text_add(text, &cell.int64, isti_cell_bytes(held->column->type));
        }
        IST_TRY(isti_text_check(text, "a row of results"));
        IST_TRY(isti_output_write(writer->output, text->bytes, text->length));
    }
    return IST_OK;
}

/* One long text widens every row, and could fill a disk. */
static ist_status check_padding(const isti_held_table *table) {
    const double harmless_bytes = 1 << 30, most_growth = 100, rows = (double)table->rows;
    for (const isti_held_column *held = table->columns; held < table->columns + table->column_count; held++) {
        double characters = rows * (double)width_of(held);
        if (characters * sizeof(uint32_t) > harmless_bytes &&
            characters > most_growth * ((double)held->text_bytes + 4 * rows))
            return ist_fail(
                IST_OVER_LIMIT,
                "an .npy would give each %s the room of the longest, which has %zu characters; write a "
                ".csv or .vtp",
                held->column->name, width_of(held));
    }
    return IST_OK;
}

ist_status isti_held_write_npy(isti_held_table *table, isti_output *output) {
    IST_TRY(check_padding(table));
    isti_text text = {0};
    ist_status status = isti_table_npy_header(table->columns[0].column, table->column_count, table->columns,
                                              table->rows, &text);
    if (status == IST_OK)
        status = isti_output_write_once(output, text.bytes, text.length);
    if (status == IST_OK)
        status = isti_held_write_rounds(table, output, write_rows, &(npy_writer){table, output, &text});
    isti_text_release(&text);
    return status;
}
