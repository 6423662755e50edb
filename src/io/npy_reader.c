#include "io/npy_reader.h"

#include "base/checked.h"
#include "base/number.h"
#include "io/binary.h"
#include "io/python_literal.h"
#include "io/utf8.h"

#include <inttypes.h>
#include <math.h>

/* Rows are converted a piece at a time, while they are in the cache. */
enum {
    PIECE_ROWS = 2048,
    PIECE_BYTES = 1 << 20,
    HALF_BYTES = 2
};

/* NumPy's longdouble is the machine's own, and the file does not say which that was. */
static bool is_number(isti_npy_code code) {
    return code.scalar ||
           (code.kind == 'f' && (code.bytes == HALF_BYTES || code.bytes == sizeof(long double)));
}

static ist_status refuse_shape(const isti_npy_reader *reader, const char *advice) {
    isti_text shape = {0};
    isti_npy_shape_write(&reader->header, 0, &shape);
    isti_input_fail(reader->input, "the array's shape is %s, but must be %s", isti_text_string(&shape),
                    advice);
    isti_text_release(&shape);
    return IST_BAD_DATA;
}

static ist_status check_objection(const isti_npy_reader *reader) {
    const char *objection = reader->found.objection;
    return objection[0] ? isti_input_fail(reader->input, "the array %s", objection) : IST_OK;
}

static ist_status find_in_array(const isti_column_choice *choice, isti_npy_reader *reader) {
    const isti_npy_header *header = &reader->header;
    isti_span descr = header->descr, text = {"", 0};
    isti_python_take_string(&descr, &text);
    isti_npy_code code = isti_npy_code_parse(text);
    if (!is_number(code))
        return isti_input_fail(reader->input, "the array's type is %.*s; save floats or integers",
                               ISTI_QUOTE(header->descr));
    isti_take_columns_in_order(choice, &reader->found);
    IST_TRY(check_objection(reader));
    uint64_t needed = reader->found.fields, width = header->dimensions == 2 ? header->shape[1] : 0;
    bool has_pairs =
        header->dimensions == 3 && header->shape[1] == choice->wanted->points && header->shape[2] == 3;
    if (has_pairs)
        width = choice->count;
    if (header->dimensions == 1 && header->shape[0] == 0)
        width = needed;
    if (width < needed || (width > needed && choice->coordinates != ISTI_BY_NUMBER)) {
        isti_text advice = {0};
        isti_text_print(&advice, "(N, %" PRIu64 ")%s%s", needed, needed == 6 ? " or (N, 2, 3)" : "",
                        width > needed ? "; choose among more columns with --columns" : "");
        if (width == 3 && choice->wanted->lone_point_advice)
            isti_text_print(&advice, "; %s", choice->wanted->lone_point_advice);
        refuse_shape(reader, isti_text_string(&advice));
        isti_text_release(&advice);
        return IST_BAD_DATA;
    }
    if (width > ISTI_NPY_MAX_ROW_BYTES / code.bytes)
        return refuse_shape(reader, "narrower: a row passes the limit of 64 MiB");
    reader->row_bytes = width * code.bytes;
    reader->is_by_columns = header->is_fortran_order;
    for (size_t i = 0; i < choice->count + reader->found.has_id; i++) {
        size_t at = reader->found.positions[i];
        if (has_pairs && reader->is_by_columns)
            at = at / 3 + at % 3 * choice->wanted->points;
        reader->columns[i] = (isti_npy_column){code, at * code.bytes};
    }
    return IST_OK;
}

static ist_status find_in_fields(const isti_column_choice *choice, isti_npy_fields *fields,
                                 isti_npy_reader *reader) {
    isti_found_columns *found = &reader->found;
    ist_status status = isti_npy_fields_list(&reader->header, fields);
    if (status != IST_OK)
        return ist_fail(status, "%s: %s", reader->input->name, ist_last_error());
    if (reader->header.dimensions != 1)
        return refuse_shape(reader, "(N,), since it has named fields");
    isti_find_columns((isti_span){fields->names.bytes, fields->names.length}, ',', choice, found);
    IST_TRY(check_objection(reader));
    reader->row_bytes = fields->row_bytes;
    for (size_t i = 0; i < choice->count + found->has_id; i++)
        reader->columns[i] = fields->columns[found->positions[i]];
    for (size_t i = 0; i < choice->count; i++)
        if (!is_number(reader->columns[i].code))
            return isti_input_fail(reader->input, "the field '%s' is no float or integer", found->names[i]);
    isti_npy_code id = reader->columns[choice->count].code;
    if (found->has_id && !is_number(id) && id.kind != 'S' && id.kind != 'U')
        return isti_input_fail(
            reader->input, "field %zu is the id, but neither text nor a number; --columns id= leaves it out",
            found->positions[choice->count] + 1);
    return IST_OK;
}

static void choose_type(isti_npy_reader *reader) {
    reader->given_type = IST_FLOAT32;
    for (size_t i = 0; i < reader->count; i++)
        if (reader->columns[i].code.kind != 'f' || reader->columns[i].code.bytes > sizeof(float))
            reader->given_type = IST_FLOAT64;
    size_t size = ist_scalar_bytes(reader->given_type);
    reader->is_as_given = reader->row_bytes == reader->count * size;
    for (size_t i = 0; i < reader->count; i++) {
        const isti_npy_column *column = &reader->columns[i];
        reader->is_as_given &= column->code.scalar == reader->given_type && column->offset == i * size &&
                               column->code.is_big_endian == ISTI_HOST_IS_BIG_ENDIAN;
    }
}

static ist_status refuse_excess(const isti_npy_reader *reader) {
    return isti_input_fail(reader->input,
                           "the file holds more than the %" PRIu64 " rows that its header promises",
                           reader->header.shape[0]);
}

ist_status isti_npy_reader_begin(isti_input *input, const isti_column_choice *choice,
                                 isti_npy_reader *reader) {
    *reader = (isti_npy_reader){.input = input, .count = choice->count};
    isti_npy_header *header = &reader->header;
    IST_TRY(isti_npy_header_read(input, header));
    input->place_is_a_byte = false;
    isti_npy_fields fields = {0};
    ist_status status = isti_span_has_prefix(header->descr, "[") ? find_in_fields(choice, &fields, reader)
                                                                 : find_in_array(choice, reader);
    isti_npy_fields_release(&fields);
    IST_TRY(status);
    choose_type(reader);
    if (reader->is_by_columns && isti_input_remaining(input) == ISTI_UNKNOWN_SIZE)
        IST_TRY(isti_input_spool(input));
    uint64_t remaining = isti_input_remaining(input);
    if (remaining == ISTI_UNKNOWN_SIZE)
        return IST_OK;
    reader->data_offset = input->size - remaining;
    IST_TRY(isti_input_check_claim(input, header->shape[0], reader->row_bytes, "rows"));
    return remaining == header->shape[0] * reader->row_bytes ? IST_OK : refuse_excess(reader);
}

static double decode_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}

static bool decode_long(const char *bytes, bool is_big_endian, double *out) {
    long double value = 0;
    for (size_t i = 0; i < sizeof value; i++)
        ((char *)&value)[i] = bytes[is_big_endian == ISTI_HOST_IS_BIG_ENDIAN ? i : sizeof value - 1 - i];
    *out = (double)value;
    return *out == value || isnan(value);
}

/* False if no double has the value. An integer fits if its odd part does. */
static bool decode(const char *bytes, isti_npy_code code, double *out) {
    if (!code.scalar && code.bytes != HALF_BYTES)
        return decode_long(bytes, code.is_big_endian, out);
    *out = code.scalar ? isti_decode_number(bytes, code.scalar, code.is_big_endian)
                       : decode_half(isti_decode_bits(bytes, HALF_BYTES, code.is_big_endian));
    if (code.scalar != IST_INT64 && code.scalar != IST_UINT64)
        return true;
    uint64_t size = isti_decode_bits(bytes, sizeof size, code.is_big_endian);
    if (code.scalar == IST_INT64 && size > INT64_MAX)
        size = -size;
    return size == 0 || size >> __builtin_ctzll(size) < (uint64_t)1 << 53;
}

static ist_status refuse_inexact(const isti_npy_reader *reader, size_t row, size_t column) {
    reader->input->place_is_a_byte = false;
    return isti_input_fail(reader->input,
                           "the %s at [%" PRIu64
                           ", %zu] has no exact float64; round the array with astype(float)",
                           reader->columns[column].code.kind == 'f' ? "long double" : "integer",
                           reader->next_row + row, reader->found.positions[column]);
}

/* NumPy pads a string with NULs. False if it has one within, or a number that is no character. */
static bool add_string(const char *bytes, isti_npy_code code, isti_text *text) {
    size_t size = code.kind == 'U' ? sizeof(uint32_t) : 1, end = code.bytes;
    while (end > 0 && isti_decode_bits(bytes + end - size, size, false) == 0)
        end -= size;
    if (code.kind == 'S') {
        isti_text_add(text, bytes, end);
        return !memchr(bytes, '\0', end);
    }
    for (size_t i = 0; i < end; i += size) {
        uint32_t point = (uint32_t)isti_decode_bits(bytes + i, size, code.is_big_endian);
        if (point == 0 || point > ISTI_LAST_CHARACTER || isti_is_surrogate(point))
            return false;
        char character[ISTI_UTF8_MAX_BYTES];
        isti_text_add(text, character, isti_utf8_put(point, character));
    }
    return true;
}

static bool add_number(const char *bytes, isti_npy_code code, isti_text *text) {
    char digits[ISTI_NUMBER_BYTES] = "";
    double value = 0;
    if (code.scalar == IST_INT64)
        isti_print_integer((int64_t)isti_decode_bits(bytes, code.bytes, code.is_big_endian), digits);
    else if (code.scalar == IST_UINT64)
        isti_print_unsigned(isti_decode_bits(bytes, code.bytes, code.is_big_endian), digits);
    else if (!decode(bytes, code, &value))
        return false;
    else if (fabs(value) < 0x1p63 && value == trunc(value))
        isti_print_integer((int64_t)value, digits);
    else
        isti_print_double(value, digits);
    isti_text_add(text, digits, strlen(digits));
    return true;
}

/* The values of one column in a piece of the file. */
typedef struct values {
    const char *bytes;
    size_t stride;
} values;

/* These stop at a fault, and leave `count` as the rows before it. The later columns are converted only as
 * far, so the fault that remains is the first in the table, wherever a piece begins. */
static ist_status convert_ids(const isti_npy_reader *reader, values stored, size_t *count, isti_ids *ids) {
    isti_npy_code code = reader->columns[reader->count].code;
    for (size_t row = 0; row < *count; row++) {
        size_t before = ids->text.length;
        const char *bytes = stored.bytes + row * stored.stride;
        if (!(is_number(code) ? add_number : add_string)(bytes, code, &ids->text)) {
            *count = row;
            if (is_number(code))
                return refuse_inexact(reader, row, reader->count);
            reader->input->place_is_a_byte = false;
            return isti_input_fail(reader->input, "the id of row %" PRIu64 " is no text",
                                   reader->next_row + row);
        }
        isti_ids_mark(ids, before);
    }
    return IST_OK;
}

static ist_status convert(const isti_npy_reader *reader, size_t column, values stored, size_t *count,
                          void *rows, isti_ids *ids) {
    if (column == reader->count)
        return convert_ids(reader, stored, count, ids);
    const isti_npy_code code = reader->columns[column].code;
    for (size_t row = 0, at = column, end = *count; row < end; row++, at += reader->count) {
        double value = 0;
        if (!decode(stored.bytes + row * stored.stride, code, &value)) {
            *count = row;
            return refuse_inexact(reader, row, column);
        }
        if (reader->given_type == IST_FLOAT32)
            ((float *)rows)[at] = (float)value;
        else
            ((double *)rows)[at] = value;
    }
    return IST_OK;
}

static ist_status read_by_rows(isti_npy_reader *reader, size_t count, void *rows, isti_ids *ids) {
    const char *bytes = NULL;
    IST_TRY(isti_input_take(reader->input, count * reader->row_bytes, "its rows", &bytes));
    if (reader->is_as_given && !reader->found.has_id) {
        memcpy(rows, bytes, count * reader->row_bytes);
        return IST_OK;
    }
    bool is_sound = true;
    for (size_t i = 0; i < reader->count + reader->found.has_id; i++)
        is_sound &= convert(reader, i, (values){bytes + reader->columns[i].offset, reader->row_bytes}, &count,
                            rows, ids) == IST_OK;
    return is_sound ? IST_OK : IST_BAD_DATA;
}

static ist_status read_by_columns(isti_npy_reader *reader, size_t count, void *rows, isti_ids *ids) {
    char bytes[PIECE_ROWS * sizeof(long double)];
    bool is_sound = true;
    for (size_t i = 0; i < reader->count + reader->found.has_id; i++) {
        size_t size = reader->columns[i].code.bytes;
        uint64_t offset = reader->columns[i].offset * reader->header.shape[0] + reader->next_row * size;
        IST_TRY(isti_input_read_at(reader->input, reader->data_offset + offset, count * size, bytes));
        is_sound &= convert(reader, i, (values){bytes, size}, &count, rows, ids) == IST_OK;
    }
    return is_sound ? IST_OK : IST_BAD_DATA;
}

size_t isti_npy_reader_sure_rows(const isti_npy_reader *reader, size_t capacity) {
    size_t id_bytes = isti_max(reader->columns[reader->count].code.bytes, ISTI_NUMBER_BYTES);
    return reader->found.has_id ? isti_min(capacity, isti_divide_up(ISTI_IDS_FULL_BYTES, id_bytes))
                                : capacity;
}

ist_status isti_npy_reader_select(isti_npy_reader *reader, uint64_t first, uint64_t count) {
    const uint64_t begin = reader->data_offset + first * reader->row_bytes;
    reader->next_row = first;
    return isti_input_select(reader->input, begin, begin + count * reader->row_bytes);
}

ist_status isti_npy_reader_read(isti_npy_reader *reader, size_t capacity, void *rows, isti_ids *ids,
                                size_t *count) {
    const uint64_t total = reader->header.shape[0];
    const size_t piece_rows = isti_min(PIECE_ROWS, isti_divide_up(PIECE_BYTES, reader->row_bytes));
    while (*count < capacity && reader->next_row < total && !isti_ids_are_full(ids)) {
        size_t piece = isti_min(isti_min(piece_rows, capacity - *count), total - reader->next_row);
        void *place = (char *)rows + *count * reader->count * ist_scalar_bytes(reader->given_type);
        IST_TRY(reader->is_by_columns ? read_by_columns(reader, piece, place, ids)
                                      : read_by_rows(reader, piece, place, ids));
        reader->next_row += piece;
        *count += piece;
    }
    isti_span excess = {0};
    if (reader->next_row == total && !reader->is_by_columns)
        IST_TRY(isti_input_peek(reader->input, 1, &excess));
    return excess.length == 0 ? IST_OK : refuse_excess(reader);
}
