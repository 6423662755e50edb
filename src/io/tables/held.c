/* A number or a name's index is held as it is, and text after its length. */
#include "io/tables/held.h"

#include "base/checked.h"
#include "io/utf8.h"

#include <math.h>

ist_status isti_held_begin(const isti_table_column *columns, size_t count, bool are_points, ist_team *team,
                           isti_held_table *table) {
    *table = (isti_held_table){.column_count = count, .team = team};
    for (size_t i = 0; i < count; i++) {
        const char *name = columns[i].name;
        table->columns[i].column = &columns[i];
        if (are_points && columns[i].type == ISTI_CELL_FLOAT64 && name[0] >= 'x' && name[0] <= 'z' &&
            !name[1])
            table->axes[name[0] - 'x'] = &table->columns[i];
    }
    if (are_points && !(table->axes[0] && table->axes[1] && table->axes[2]))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "a .ply or .vtp holds points, and these results have none; write a .csv or .npy");
    return IST_OK;
}

void isti_held_release(isti_held_table *table) {
    isti_spool_release(&table->rounds);
    for (size_t i = 0; i < table->column_count; i++) {
        isti_spool_release(&table->columns[i].spool);
        isti_text_release(&table->columns[i].text);
        isti_text_release(&table->columns[i].room);
    }
}

static bool has_point(const isti_held_table *table, size_t row) {
    for (int axis = 0; axis < 3; axis++)
        if (!isfinite(*(const double *)isti_table_cell(table->axes[axis]->column, row)))
            return false;
    return true;
}

static void measure(isti_held_column *held, isti_span text) {
    size_t characters = 0;
    for (size_t i = 0; i < text.length; i++)
        characters += (unsigned char)text.text[i] >> 6 != 2;
    held->most_characters = isti_max(held->most_characters, characters);
    held->text_bytes += text.length;
}

static ist_status hold_cell(isti_held_column *held, const void *cell) {
    isti_cell_type type = held->column->type;
    if (isti_cell_is_text(type)) {
        isti_span text = isti_table_text(held->column, cell);
        IST_TRY(isti_make_utf8(&text, &held->room));
        measure(held, text);
        if (type == ISTI_CELL_TEXT) {
            IST_TRY(isti_spool_write(&held->spool, &text.length, sizeof text.length));
            return isti_spool_write(&held->spool, text.text, text.length);
        }
    }
    return isti_spool_write(&held->spool, cell, isti_cell_bytes(type));
}

ist_status isti_held_append(isti_held_table *table, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (table->axes[0] && !has_point(table, row))
            continue;
        for (isti_held_column *held = table->columns; held < table->columns + table->column_count; held++)
            IST_TRY(hold_cell(held, isti_table_cell(held->column, row)));
        table->rows++;
    }
    return IST_OK;
}

ist_status isti_held_end_round(isti_held_table *table) {
    if (!table->team)
        return IST_OK;
    isti_held_round round = {.rows = table->rows - table->own_rows_in_rounds};
    uint64_t total = 0;
    IST_TRY(isti_team_line_up(table->team, round.rows, &round.first_row, &total));
    round.first_row += table->rows_in_rounds;
    table->rows_in_rounds += total;
    table->own_rows_in_rounds = table->rows;
    table->round_count++;
    return isti_spool_write(&table->rounds, &round, sizeof round);
}

ist_status isti_held_finish(isti_held_table *table) {
    for (isti_held_column *held = table->columns; held < table->columns + table->column_count; held++) {
        IST_TRY(isti_team_sum(table->team, &held->text_bytes));
        IST_TRY(isti_team_most(table->team, &held->most_characters));
    }
    return isti_team_sum(table->team, &table->rows);
}

ist_status isti_held_write_rounds(isti_held_table *table, isti_output *output, isti_held_round_writer *write,
                                  void *context) {
    if (!table->team)
        return write(context, (isti_held_round){0, table->rows});
    IST_TRY(isti_spool_rewind(&table->rounds));
    for (uint64_t i = 0; i < table->round_count; i++) {
        isti_held_round round;
        IST_TRY(isti_spool_read(&table->rounds, &round, sizeof round));
        IST_TRY(write(context, round));
        IST_TRY(isti_output_end_round(output));
    }
    return IST_OK;
}

ist_status isti_held_rewind(isti_held_table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        IST_TRY(isti_spool_rewind(&table->columns[i].spool));
    return IST_OK;
}

static ist_status next_text(isti_held_column *held, isti_span *text) {
    IST_TRY(isti_spool_read(&held->spool, &text->length, sizeof text->length));
    isti_text_cut(&held->text, 0);
    char *bytes = isti_text_extend(&held->text, text->length);
    IST_TRY(isti_text_check(&held->text, "a cell's text"));
    text->text = bytes;
    return isti_spool_read(&held->spool, bytes, text->length);
}

ist_status isti_held_next(isti_held_column *held, isti_held_cell *cell) {
    isti_cell_type type = held->column->type;
    if (type == ISTI_CELL_TEXT)
        return next_text(held, &cell->text);
    IST_TRY(isti_spool_read(&held->spool, &cell->int64, isti_cell_bytes(type)));
    if (type != ISTI_CELL_NAME)
        return IST_OK;
    cell->text = isti_table_text(held->column, &cell->int32);
    return isti_make_utf8(&cell->text, &held->room);
}
