/* Points as VTK's XML PolyData, each with a vertex cell so that viewers draw it. The arrays are in base64,
 * which keeps the file well-formed XML whatever the text holds. */
#include "base/checked.h"
#include "io/binary.h"
#include "io/tables/held.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    GROUPS = 1024, /* of three bytes, that are encoded together */
    LONGEST_MARKUP = 512,
    PIECE_BYTES = 8 << 20
};

/* Enough of some bytes to go on encoding after them. */
typedef struct ending {
    uint64_t count;
    unsigned char last[2];
} ending;

typedef struct vtp_writer {
    isti_held_table *table;
    isti_output *output;
    unsigned char pending[3 * GROUPS];
    size_t pending_bytes;
    isti_held_column *columns[3]; /* the components of the array in hand */
    int components;
    uint64_t first_value; /* of an array that counts */

    /* A group may span two ranks, so a rank's bytes wait until it knows how those before them end. */
    isti_spool piece;
    ending of_piece, of_array;
} vtp_writer;

static ist_status write_markup(vtp_writer *writer, const char *markup) {
    return isti_output_write_once(writer->output, markup, strlen(markup));
}

static ist_status encode_pending(vtp_writer *writer) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char text[4 * GROUPS];
    size_t groups = isti_divide_up(writer->pending_bytes, 3), padding = 3 * groups - writer->pending_bytes;
    memset(writer->pending + writer->pending_bytes, 0, padding);
    for (size_t group = 0; group < groups; group++) {
        uint64_t bits = isti_decode_bits((const char *)writer->pending + 3 * group, 3, true);
        for (size_t k = 0; k < 4; k++)
            text[4 * group + k] = digits[bits >> (18 - 6 * k) & 63];
    }
    memset(text + 4 * groups - padding, '=', padding);
    writer->pending_bytes = 0;
    return isti_output_write(writer->output, text, 4 * groups);
}

static ist_status encode(vtp_writer *writer, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        size_t step = isti_min(count - done, sizeof writer->pending - writer->pending_bytes);
        memcpy(writer->pending + writer->pending_bytes, (const char *)bytes + done, step);
        writer->pending_bytes += step;
        done += step;
        if (writer->pending_bytes == sizeof writer->pending)
            IST_TRY(encode_pending(writer));
    }
    return IST_OK;
}

static void append_ending(ending *front, ending back) {
    for (size_t i = 2 - isti_min(back.count, 2); i < 2; i++) {
        front->last[0] = front->last[1];
        front->last[1] = back.last[i];
    }
    front->count += back.count;
}

static ist_status put(vtp_writer *writer, const void *bytes, size_t count) {
    if (!writer->table->team || count == 0)
        return encode(writer, bytes, count);
    const unsigned char *end = (const unsigned char *)bytes + count;
    append_ending(&writer->of_piece, (ending){count, {count > 1 ? end[-2] : 0, end[-1]}});
    return isti_spool_write(&writer->piece, bytes, count);
}

static void resume_after(vtp_writer *writer, ending before) {
    writer->pending_bytes = before.count % 3;
    memcpy(writer->pending, before.last + 2 - writer->pending_bytes, writer->pending_bytes);
}

/* A group is written by the rank that has its last byte. */
static ist_status encode_piece(vtp_writer *writer) {
    ist_team *team = writer->table->team;
    if (!team)
        return IST_OK;
    IST_TRY(isti_team_exchange(team, &writer->of_piece, sizeof writer->of_piece));
    for (uint32_t rank = 0; rank < isti_team_options(team)->size; rank++) {
        if (rank == isti_team_options(team)->rank)
            resume_after(writer, writer->of_array);
        append_ending(&writer->of_array, *(const ending *)isti_team_note(team, rank));
    }
    IST_TRY(isti_spool_rewind(&writer->piece));
    isti_span bytes = {0};
    for (; writer->of_piece.count > 0; writer->of_piece.count -= bytes.length) {
        IST_TRY(isti_spool_take(&writer->piece, &bytes));
        IST_TRY(encode(writer, bytes.text, bytes.length));
    }
    isti_spool_clear(&writer->piece);
    writer->pending_bytes -= writer->pending_bytes % 3;
    IST_TRY(encode_pending(writer));
    if (isti_team_is_led_here(team))
        resume_after(writer, writer->of_array);
    return IST_OK;
}

static const char *element_for(isti_cell_type type) {
    return isti_cell_is_text(type) ? "Array" : "DataArray";
}

static ist_status begin_array(vtp_writer *writer, const char *name, isti_cell_type type, int components,
                              uint64_t bytes) {
    static const char *const names[] = {
        [ISTI_CELL_FLAG] = "UInt8",      [ISTI_CELL_INT32] = "Int32", [ISTI_CELL_INT64] = "Int64",
        [ISTI_CELL_FLOAT64] = "Float64", [ISTI_CELL_TEXT] = "String", [ISTI_CELL_NAME] = "String"};
    char tag[LONGEST_MARKUP];
    snprintf(tag, sizeof tag,
             "        <%s type=\"%s\" Name=\"%s\" NumberOfComponents=\"%d\" format=\"binary\">",
             element_for(type), names[type], name, components);
    IST_TRY(write_markup(writer, tag));
    writer->of_array = (ending){0};
    return isti_team_is_led_here(writer->table->team) ? put(writer, &bytes, sizeof bytes) : IST_OK;
}

static ist_status end_array(vtp_writer *writer, isti_cell_type type) {
    char tag[LONGEST_MARKUP];
    snprintf(tag, sizeof tag, "</%s>\n", element_for(type));
    IST_TRY(encode_pending(writer));
    return write_markup(writer, tag);
}

/* A string ends in a NUL. */
static ist_status write_cells(void *context, isti_held_round round) {
    vtp_writer *writer = context;
    isti_cell_type type = writer->columns[0]->column->type;
    for (uint64_t row = 0; row < round.rows; row++)
        for (int k = 0; k < writer->components; k++) {
            isti_held_cell cell = {0};
            IST_TRY(isti_held_next(writer->columns[k], &cell));
            IST_TRY(put(writer, cell.text.text, cell.text.length));
            IST_TRY(isti_cell_is_text(type) ? put(writer, "", 1)
                                            : put(writer, &cell.int64, isti_cell_bytes(type)));
        }
    return encode_piece(writer);
}

/* Each of the columns is a component. */
static ist_status write_array(vtp_writer *writer, const char *name, isti_held_column *const *columns,
                              int components) {
    isti_cell_type type = columns[0]->column->type;
    uint64_t rows = writer->table->rows;
    IST_TRY(begin_array(writer, name, type, components,
                        isti_cell_is_text(type) ? columns[0]->text_bytes + rows
                                                : rows * (uint64_t)components * isti_cell_bytes(type)));
    for (writer->components = 0; writer->components < components; writer->components++)
        writer->columns[writer->components] = columns[writer->components];
    IST_TRY(isti_held_write_rounds(writer->table, writer->output, write_cells, writer));
    return end_array(writer, type);
}

static ist_status write_counts(void *context, isti_held_round round) {
    vtp_writer *writer = context;
    const uint64_t first = writer->first_value + round.first_row;
    for (uint64_t value = first; value < first + round.rows; value++)
        IST_TRY(put(writer, &value, sizeof value));
    return encode_piece(writer);
}

static ist_status write_counting(vtp_writer *writer, const char *name, uint64_t first) {
    IST_TRY(begin_array(writer, name, ISTI_CELL_INT64, 1, writer->table->rows * sizeof first));
    writer->first_value = first;
    IST_TRY(isti_held_write_rounds(writer->table, writer->output, write_counts, writer));
    return end_array(writer, ISTI_CELL_INT64);
}

static ist_status write_file(vtp_writer *writer) {
    isti_held_table *table = writer->table;
    char start[LONGEST_MARKUP];
    snprintf(start, sizeof start,
             "<?xml version=\"1.0\"?>\n"
             "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
             "  <PolyData>\n    <Piece NumberOfPoints=\"%" PRIu64 "\" NumberOfVerts=\"%" PRIu64 "\">\n"
             "      <PointData>\n",
             ISTI_HOST_IS_BIG_ENDIAN ? "BigEndian" : "LittleEndian", table->rows, table->rows);
    IST_TRY(write_markup(writer, start));
    for (isti_held_column *held = table->columns; held < table->columns + table->column_count; held++)
        if (!isti_held_is_axis(table, held))
            IST_TRY(write_array(writer, held->column->name, &held, 1));
    IST_TRY(write_markup(writer, "      </PointData>\n      <Points>\n"));
    IST_TRY(write_array(writer, "Points", table->axes, 3));
    IST_TRY(write_markup(writer, "      </Points>\n      <Verts>\n"));
    IST_TRY(write_counting(writer, "connectivity", 0));
    IST_TRY(write_counting(writer, "offsets", 1));
    return write_markup(writer, "      </Verts>\n    </Piece>\n  </PolyData>\n</VTKFile>\n");
}

ist_status isti_held_write_vtp(isti_held_table *table, isti_output *output) {
    vtp_writer writer = {table, output, .piece = {PIECE_BYTES}};
    ist_status status = write_file(&writer);
    isti_spool_release(&writer.piece);
    return status;
}
