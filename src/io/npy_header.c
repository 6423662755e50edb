/* After the magic come two bytes of version, the length of a Python dictionary, and its text. Version 2 has a
 * longer length, and version 3 is also in UTF-8. */
#include "io/npy_header.h"

#include "base/checked.h"
#include "io/binary.h"
#include "io/npy_descr.h"
#include "io/python_literal.h"

#include <inttypes.h>

enum {
    MAGIC_BYTES = sizeof ISTI_NPY_MAGIC - 1,
    VERSION_BYTES = 2,
    LONG_VERSION = 2,
    UTF8_VERSION = 3,
    DATA_ALIGNMENT = 64,
    MOST_DESCR_BYTES = ISTI_NPY_MAX_HEADER_BYTES - 2048 /* leaves room for the longest shape */
};

static size_t length_bytes_of(int version) {
    return version < LONG_VERSION ? sizeof(uint16_t) : sizeof(uint32_t);
}

static size_t dictionary_offset(int version) {
    return MAGIC_BYTES + VERSION_BYTES + length_bytes_of(version);
}

/* Reading */

static ist_status refuse_short(void) {
    return ist_fail(IST_BAD_DATA, "the file is cut off in its .npy header");
}

ist_status isti_npy_header_measure(isti_span start, size_t *header_bytes) {
    if (memcmp(start.text, ISTI_NPY_MAGIC, isti_min(start.length, MAGIC_BYTES)) != 0)
        return ist_fail(IST_BAD_DATA,
                        "this is not an .npy file: it does not begin as those of numpy.save do");
    if (start.length < ISTI_NPY_START_BYTES)
        return refuse_short();
    int version = (unsigned char)start.text[MAGIC_BYTES];
    if (version < 1 || version > UTF8_VERSION)
        return ist_fail(IST_BAD_DATA, "version %d of the .npy format is not supported", version);
    *header_bytes = dictionary_offset(version) + isti_decode_bits(start.text + MAGIC_BYTES + VERSION_BYTES,
                                                                  length_bytes_of(version), false);
    if (*header_bytes < ISTI_NPY_START_BYTES || *header_bytes > ISTI_NPY_MAX_HEADER_BYTES)
        return ist_fail(IST_BAD_DATA, "the .npy header is damaged: it claims %zu bytes, and the limit is %d",
                        *header_bytes, ISTI_NPY_MAX_HEADER_BYTES);
    return IST_OK;
}

static bool parse_dictionary(isti_span text, isti_npy_header *header) {
    isti_span key = {0};
    bool has_order = false, has_shape = false, is_sound = isti_python_take(&text, "{");
    while (is_sound && !isti_python_take(&text, "}")) {
        if (!isti_python_take_string(&text, &key) || !isti_python_take(&text, ":"))
            return false;
        if (isti_spells(key.text, key.length, "descr")) {
            is_sound = isti_python_take_value(&text, &header->descr);
        } else if (isti_spells(key.text, key.length, "fortran_order")) {
            header->is_fortran_order = isti_python_take(&text, "True");
            is_sound = has_order = header->is_fortran_order || isti_python_take(&text, "False");
        } else {
            is_sound = has_shape =
                isti_spells(key.text, key.length, "shape") &&
                isti_python_take_shape(&text, ISTI_NPY_MAX_DIMENSIONS, header->shape, &header->dimensions);
        }
        isti_python_take(&text, ",");
    }
    return is_sound && header->descr.text && has_order && has_shape;
}

ist_status isti_npy_header_parse(isti_span bytes, isti_npy_header *header) {
    *header = (isti_npy_header){0};
    size_t length = 0;
    IST_TRY(isti_npy_header_measure(bytes, &length));
    if (bytes.length < length)
        return refuse_short();
    int version = (unsigned char)bytes.text[MAGIC_BYTES];
    header->is_utf8 = version == UTF8_VERSION;
    if (!parse_dictionary(isti_span_from((isti_span){bytes.text, length}, dictionary_offset(version)),
                          header))
        return ist_fail(IST_BAD_DATA, "the .npy header is damaged");
    isti_span descr = header->descr, string = {0};
    if (isti_python_take_string(&descr, &string)) {
        isti_npy_code code = isti_npy_code_parse(string);
        header->type = code.scalar;
        header->is_big_endian = code.is_big_endian;
    }
    return IST_OK;
}

ist_status isti_npy_header_read(isti_input *input, isti_npy_header *header) {
    isti_span bytes = {0};
    IST_TRY(isti_input_peek(input, ISTI_NPY_START_BYTES, &bytes));
    if (isti_npy_header_measure(bytes, &bytes.length) != IST_OK)
        return isti_input_fail(input, "%s", ist_last_error());
    IST_TRY(isti_input_take(input, bytes.length, "its header", &bytes.text));
    if (isti_npy_header_parse(bytes, header) != IST_OK)
        return isti_input_fail(input, "%s", ist_last_error());
    return IST_OK;
}

bool isti_npy_header_count(const isti_npy_header *header, uint64_t *count) {
    bool fits = true, is_empty = false;
    *count = 1;
    for (size_t k = 0; k < header->dimensions; k++) {
        fits &= !__builtin_mul_overflow(*count, header->shape[k], count);
        is_empty |= header->shape[k] == 0;
    }
    return fits || is_empty;
}

/* Writing */

/* Gives the header that the array has. Its `descr` lies in `text`, which was empty. */
static ist_status describe(const isti_npy_array *array, size_t most_descr_bytes, isti_text *text,
                           isti_npy_header *header) {
    size_t rank = 0;
    IST_TRY(isti_npy_descr_write(array->item, array->item_shape, most_descr_bytes, text, &rank));
    *header = (isti_npy_header){{text->bytes, text->length}, .dimensions = array->dimensions + rank};
    if (header->dimensions > ISTI_NPY_MAX_DIMENSIONS)
        return ist_fail(IST_OVER_LIMIT, "an .npy array has at most %d dimensions, not %zu",
                        ISTI_NPY_MAX_DIMENSIONS, header->dimensions);
    for (size_t k = 0; k < header->dimensions; k++)
        header->shape[k] = k < array->dimensions ? array->shape[k] : array->item_shape[k - array->dimensions];
    for (size_t k = 0; k < text->length; k++)
        header->is_utf8 |= (unsigned char)text->bytes[k] >= 0x80;
    return IST_OK;
}

void isti_npy_shape_write(const isti_npy_header *header, int first_width, isti_text *text) {
    isti_text_print(text, "(");
    for (size_t k = 0; k < header->dimensions; k++)
        isti_text_print(text, "%s%*" PRIu64, k ? ", " : "", k ? 0 : first_width, header->shape[k]);
    isti_text_print(text, "%s)", header->dimensions == 1 ? "," : "");
}

static ist_status add_header(const isti_npy_header *header, isti_text *dictionary, isti_text *text) {
    const int longest_count = 20;
    isti_text_print(dictionary, "{'descr': %s, 'fortran_order': False, 'shape': ", header->descr.text);
    isti_npy_shape_write(header, longest_count, dictionary);
    isti_text_print(dictionary, "}");
    IST_TRY(isti_text_check(dictionary, "an .npy header"));
    int version = header->is_utf8                                    ? UTF8_VERSION
                  : dictionary->length + DATA_ALIGNMENT > UINT16_MAX ? LONG_VERSION
                                                                     : 1;
    size_t offset = dictionary_offset(version);
    size_t length = isti_align_up(offset + dictionary->length + 1, DATA_ALIGNMENT) - offset;
    isti_text_print(text, "%s%c%c", ISTI_NPY_MAGIC, version, 0);
    for (size_t k = 0; k < length_bytes_of(version); k++)
        isti_text_print(text, "%c", (int)(length >> 8 * k & 0xff));
    isti_text_print(text, "%-*s\n", (int)length - 1, dictionary->bytes);
    return isti_text_check(text, "an .npy header");
}

ist_status isti_npy_header_print(const isti_npy_header *header, isti_text *text) {
    isti_text dictionary = {0};
    ist_status status = add_header(header, &dictionary, text);
    isti_text_release(&dictionary);
    return status;
}

ist_status isti_npy_header_write(const isti_npy_array *array, isti_text *text) {
    isti_text descr = {0};
    isti_npy_header header = {0};
    ist_status status = describe(array, MOST_DESCR_BYTES, &descr, &header);
    if (status == IST_OK)
        status = isti_npy_header_print(&header, text);
    isti_text_release(&descr);
    return status;
}

static ist_status compare(const isti_npy_header *given, const isti_npy_header *expected) {
    if (!isti_npy_descr_matches(given->descr, given->is_utf8, expected->descr))
        return ist_fail(IST_BAD_DATA, "the array's type is %.*s, but must be %.200s",
                        (int)isti_min(given->descr.length, 200), given->descr.text, expected->descr.text);
    if (given->is_fortran_order && given->dimensions > 1)
        return ist_fail(IST_BAD_DATA, "the array is in Fortran order, but must be in C order");
    if (given->dimensions == expected->dimensions &&
        memcmp(given->shape, expected->shape, given->dimensions * sizeof *given->shape) == 0)
        return IST_OK;
    isti_text shapes = {0};
    isti_npy_shape_write(given, 0, &shapes);
    isti_text_print(&shapes, ", but must be ");
    isti_npy_shape_write(expected, 0, &shapes);
    ist_fail(IST_BAD_DATA, "the array's shape is %s", isti_text_string(&shapes));
    isti_text_release(&shapes);
    return IST_BAD_DATA;
}

ist_status isti_npy_header_check(const isti_npy_header *header, const isti_npy_array *array) {
    isti_text descr = {0};
    isti_npy_header expected = {0};
    isti_span given = header->descr, code = {0};
    bool is_raw = array->item->kind == IST_TYPE_RECORD && isti_python_take_string(&given, &code) &&
                  isti_npy_code_parse(code).kind == 'V';
    ist_status status = describe(array, is_raw ? 0 : MOST_DESCR_BYTES, &descr, &expected);
    if (status == IST_OK)
        status = compare(header, &expected);
    isti_text_release(&descr);
    return status;
}
