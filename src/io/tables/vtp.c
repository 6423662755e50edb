/* Points as VTK's XML PolyData, each with a vertex cell so that viewers draw it. The arrays are in base64,
 * which keeps the file well-formed XML whatever the text holds. */
#include "base/checked.h"
#include "io/binary.h"
#include "io/tables/held.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    GROUPS = 1024, /* of three bytes, that are encoded together */
    LONGEST_MARKUP = 512
};

typedef struct vtp_writer {
    isti_held_table *table;
    isti_output *output;
    unsigned char pending[3 * GROUPS];
    size_t pending_bytes;
} vtp_writer;

static ist_status write_markup(vtp_writer *writer, const char *markup) {
    return isti_output_write(writer->output, markup, strlen(markup));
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

static ist_status put(vtp_writer *writer, const void *bytes, size_t count) {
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
    return put(writer, &bytes, sizeof bytes);
}

static ist_status end_array(vtp_writer *writer, isti_cell_type type) {
    char tag[LONGEST_MARKUP];
    snprintf(tag, sizeof tag, "</%s>\n", element_for(type));
    IST_TRY(encode_pending(writer));
    return write_markup(writer, tag);
}

/* Each of the columns is a component. A string ends in a NUL. */
static ist_status write_array(vtp_writer *writer, const char *name, isti_held_column *const *columns,
                              int components) {
    isti_cell_type type = columns[0]->column->type;
    bool is_text = isti_cell_is_text(type);
    uint64_t rows = writer->table->rows;
    IST_TRY(begin_array(writer, name, type, components,
                        is_text ? columns[0]->text_bytes + rows
                                : rows * (uint64_t)components * isti_cell_bytes(type)));
    for (uint64_t row = 0; row < rows; row++)
        for (int k = 0; k < components; k++) {
            isti_held_cell cell = {0};
            IST_TRY(isti_held_next(columns[k], &cell));
            IST_TRY(put(writer, cell.text.text, cell.text.length));
            IST_TRY(is_text ? put(writer, "", 1) : put(writer, &cell.int64, isti_cell_bytes(type)));
        }
    return end_array(writer, type);
}

static ist_status write_counting(vtp_writer *writer, const char *name, uint64_t first) {
    IST_TRY(begin_array(writer, name, ISTI_CELL_INT64, 1, writer->table->rows * sizeof first));
    for (uint64_t value = first; value < first + writer->table->rows; value++)
        IST_TRY(put(writer, &value, sizeof value));
    return end_array(writer, ISTI_CELL_INT64);
}

ist_status isti_held_write_vtp(isti_held_table *table, isti_output *output) {
    vtp_writer writer = {table, output};
    char start[LONGEST_MARKUP];
    snprintf(start, sizeof start,
             "<?xml version=\"1.0\"?>\n"
             "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
             "  <PolyData>\n    <Piece NumberOfPoints=\"%" PRIu64 "\" NumberOfVerts=\"%" PRIu64 "\">\n"
             "      <PointData>\n",
             ISTI_HOST_IS_BIG_ENDIAN ? "BigEndian" : "LittleEndian", table->rows, table->rows);
    IST_TRY(write_markup(&writer, start));
    for (isti_held_column *held = table->columns; held < table->columns + table->column_count; held++)
        if (!isti_held_is_axis(table, held))
            IST_TRY(write_array(&writer, held->column->name, &held, 1));
    IST_TRY(write_markup(&writer, "      </PointData>\n      <Points>\n"));
    IST_TRY(write_array(&writer, "Points", table->axes, 3));
    IST_TRY(write_markup(&writer, "      </Points>\n      <Verts>\n"));
    IST_TRY(write_counting(&writer, "connectivity", 0));
    IST_TRY(write_counting(&writer, "offsets", 1));
    return write_markup(&writer, "      </Verts>\n    </Piece>\n  </PolyData>\n</VTKFile>\n");
}
