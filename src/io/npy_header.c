/* After the magic come two bytes of version, the length of a Python dictionary, and its text. */
#include "io/npy_header.h"

#include "base/ascii.h"
#include "base/number.h"
#include "io/binary.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAGIC_BYTES = sizeof ISTI_NPY_MAGIC - 1,
    VERSION_BYTES = 2,
    LATEST_VERSION = 3,
    DATA_ALIGNMENT = 64,
    MOST_DICTIONARY_BYTES = 1 << 20
};

static char kind_of(ist_scalar type) {
    return ist_scalar_name(type)[0];
}

/* Removes blanks, and then `token` if that comes next. */
static bool take(isti_span *text, const char *token) {
    while (text->length > 0 && (unsigned char)*text->text <= ' ')
        *text = isti_span_from(*text, 1);
    return isti_span_take_prefix(text, token);
}

static bool take_string(isti_span *text, isti_span *string) {
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *end = memchr(text->text, text->text[-1], text->length);
    if (!end)
        return false;
    *string = (isti_span){text->text, (size_t)(end - text->text)};
    *text = isti_span_from(*text, string->length + 1);
    return true;
}

static bool take_shape(isti_span *text, isti_npy_header *header) {
    if (!take(text, "("))
        return false;
    for (header->dimensions = 0; !take(text, ")"); take(text, ",")) {
        size_t digits = isti_span_leading_digits(*text);
        int64_t extent = 0;
        if (header->dimensions == ISTI_NPY_MAX_DIMENSIONS || !isti_parse_integer(text->text, digits, &extent))
            return false;
        header->shape[header->dimensions++] = (uint64_t)extent;
        *text = isti_span_from(*text, digits);
        take(text, "L"); /* from Python 2 */
    }
    return true;
}

static bool parse_type(isti_span code, isti_npy_header *header) {
    if (code.length != 3 || !strchr("<>|=", code.text[0]))
        return false;
    header->is_big_endian = code.text[0] == '>' || (code.text[0] != '<' && ISTI_HOST_IS_BIG_ENDIAN);
    for (header->type = IST_INT8; header->type <= IST_FLOAT64; header->type++)
        if (code.text[1] == kind_of(header->type) && code.text[2] == '0' + (int)ist_scalar_size(header->type))
            return true;
    return false;
}

static ist_status parse_dictionary(const isti_input *input, isti_span text, isti_npy_header *header) {
    isti_span key = {0}, type = {0};
    bool has_order = false, has_shape = false, is_sound = take(&text, "{");
    while (is_sound && !take(&text, "}")) {
        is_sound = take_string(&text, &key) && take(&text, ":");
        if (is_sound && isti_spells(key.text, key.length, "descr")) {
            if (take(&text, "["))
                return isti_input_fail(input, "the array has named fields; save a plain array of numbers");
            is_sound = take_string(&text, &type);
        } else if (is_sound && isti_spells(key.text, key.length, "fortran_order")) {
            header->is_fortran_order = take(&text, "True");
            is_sound = has_order = header->is_fortran_order || take(&text, "False");
        } else {
            is_sound = has_shape =
                is_sound && isti_spells(key.text, key.length, "shape") && take_shape(&text, header);
        }
        take(&text, ",");
    }
    if (!is_sound || !type.text || !has_order || !has_shape)
        return isti_input_fail(input, "the .npy header is damaged");
    if (!parse_type(type, header))
        return isti_input_fail(input, "the array's type is '%.*s'; save float32, float64 or integers",
                               ISTI_QUOTE(type));
    return IST_OK;
}

ist_status isti_npy_header_read(isti_input *input, isti_npy_header *header) {
    *header = (isti_npy_header){0};
    isti_span start = {0};
    IST_TRY(isti_input_peek(input, MAGIC_BYTES, &start));
    if (memcmp(start.text, ISTI_NPY_MAGIC, start.length) != 0)
        return isti_input_fail(input,
                               "this is not an .npy file: it does not begin as those of numpy.save do");
    const char *bytes = NULL;
    IST_TRY(isti_input_take(input, MAGIC_BYTES + VERSION_BYTES, "its header", &bytes));
    int version = (unsigned char)bytes[MAGIC_BYTES];
    if (version < 1 || version > LATEST_VERSION)
        return isti_input_fail(input, "version %d of the .npy format is not supported", version);
    size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    IST_TRY(isti_input_take(input, length_bytes, "its header", &bytes));
    size_t length = isti_decode_bits(bytes, length_bytes, false);
    if (length > MOST_DICTIONARY_BYTES)
        return isti_input_fail(input, "the .npy header is damaged: it claims %zu bytes", length);
    IST_TRY(isti_input_take(input, length, "its header", &bytes));
    return parse_dictionary(input, (isti_span){bytes, length}, header);
}

void isti_npy_type_code(ist_scalar type, char code[ISTI_NPY_TYPE_BYTES]) {
    snprintf(code, ISTI_NPY_TYPE_BYTES, "%c%c%c", ISTI_HOST_IS_BIG_ENDIAN ? '>' : '<', kind_of(type),
             '0' + (int)ist_scalar_size(type));
}

size_t isti_npy_header_print(const char *descr, uint64_t count, char *header) {
    char *dictionary = header + MAGIC_BYTES + VERSION_BYTES + sizeof(uint16_t);
    char *end =
        dictionary +
        sprintf(dictionary, "{'descr': %s, 'fortran_order': False, 'shape': (%20" PRIu64 ",)}", descr, count);
    while ((end + 1 - header) % DATA_ALIGNMENT != 0)
        *end++ = ' ';
    *end++ = '\n';
    size_t length = (size_t)(end - dictionary);
    const unsigned char version_and_length[] = {1, 0, (unsigned char)length, (unsigned char)(length >> 8)};
    memcpy(stpcpy(header, ISTI_NPY_MAGIC), version_and_length, sizeof version_and_length);
    return (size_t)(end - header);
}
