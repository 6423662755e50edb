/* The values of an array in a VTK file. Measuring and reading take the same way; measuring has null for
 * `values`, stores nothing, and does not decompress. */
#include "base/checked.h"
#include "base/number.h"
#include "io/binary.h"
#include "io/images/vtk_file.h"
#include "io/inflate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    WORDS_PER_REPORT = 1 << 16
};

typedef struct source {
    const isti_vtk_file *file;
    const isti_vtk_array *array;
    isti_span rest;
    uint32_t group; /* the bytes of base64 that are decoded and not yet taken, the next one highest */
    size_t group_bytes;
} source;

/* Text */

/* Gives the number's two's complement, if the type holds it. A whole number may be written as 1.0 or 1e3. */
static bool parse_whole(isti_span word, const isti_vtk_array *array, uint64_t *out) {
    bool is_negative = false;
    uint64_t magnitude = 0;
    if (!isti_parse_whole(word.text, word.length, '.', &is_negative, &magnitude))
        return false;
    bool is_signed = ist_scalar_name(array->scalar)[0] == 'i';
    uint64_t most = array->is_bits ? 1 : UINT64_MAX >> (64 - 8 * ist_scalar_bytes(array->scalar) + is_signed);
    *out = is_negative ? -magnitude : magnitude;
    return magnitude <= (!is_negative ? most : is_signed ? most + 1 : 0);
}

/* A finite number past the largest float is none. */
static bool parse_single(isti_span word, float *out) {
    bool is_plain = isti_parse_float(word.text, word.length, '.', out);
    if (is_plain && !isinf(*out))
        return true;
    double value = 0;
    if (!isti_vtk_parse_double(word, &value))
        return false;
    *out = (float)value;
    return !isinf(*out) || isinf(value);
}

static bool parse_value(isti_span word, const isti_vtk_array *array, char *out) {
    double value = 0;
    if (array->encoding == ISTI_VTK_SHADES) {
        if (!isti_vtk_parse_double(word, &value) || !(value >= 0 && value <= 1))
            return false;
        *out = (char)lround(value * UINT8_MAX);
    } else if (array->scalar == IST_FLOAT64) {
        if (!isti_vtk_parse_double(word, &value))
            return false;
        memcpy(out, &value, sizeof value);
    } else if (array->scalar == IST_FLOAT32) {
        float single = 0;
        if (!parse_single(word, &single))
            return false;
        memcpy(out, &single, sizeof single);
    } else {
        uint64_t bits = 0;
        size_t bytes = ist_scalar_bytes(array->scalar);
        if (!parse_whole(word, array, &bits))
            return false;
        memcpy(out, (char *)&bits + (ISTI_HOST_IS_BIG_ENDIAN ? sizeof bits - bytes : 0), bytes);
    }
    return true;
}

static ist_status read_text(source *s, size_t count, char *values) {
    const isti_vtk_array *array = s->array;
    size_t each_bytes = ist_scalar_bytes(array->scalar);
    for (size_t i = 0; i < count; i++) {
        if (i % WORDS_PER_REPORT == 0)
            IST_TRY(isti_progress_step(s->file->progress, 0));
        char unused[sizeof(double)];
        isti_span word = isti_vtk_next_word(&s->rest);
        if (word.length == 0)
            return isti_vtk_fail(s->file, word.text, "'%s' is cut off after %zu of its %zu values",
                                 array->name, i, count);
        if (!parse_value(word, array, values ? values + i * each_bytes : unused))
            return isti_vtk_fail(s->file, word.text,
                                 "'%s' has %zu of its %zu values, and then '%.*s', which is no %s",
                                 array->name, i, count, ISTI_QUOTE(word),
                                 array->encoding == ISTI_VTK_SHADES ? "number from 0 to 1"
                                 : array->is_bits                   ? "bit"
                                                                    : ist_scalar_name(array->scalar));
    }
    return IST_OK;
}

/* Bytes */

/* For `count` digits from `first` on, whose values begin at `value`: one more than that of `c`, or else 0. */
static int digit_among(char c, char first, unsigned count, int value) {
    return ((unsigned)(c - first) < count) * (c - first + value + 1);
}

/* -1 for a character that is no digit. It has no branch, since compressed data would defeat prediction. */
static int base64_value(char c) {
    return digit_among(c, 'A', 26, 0) + digit_among(c, 'a', 26, 26) + digit_among(c, '0', 10, 52) +
           digit_among(c, '+', 1, 62) + digit_among(c, '/', 1, 63) - 1;
}

/* Any group may end in padding, since a header and its data may be encoded apart. */
static ist_status decode_group(source *s) {
    size_t digits = 0, padding = 0;
    for (s->group = 0; digits + padding < 4; s->rest = isti_span_from(s->rest, 1)) {
        char c = (char)(s->rest.length > 0 ? s->rest.text[0] : '<');
        int value = base64_value(c);
        if (value >= 0 && padding == 0)
            s->group |= (uint32_t)value << (26 - 6 * digits++);
        else if (c == '=' && digits >= 2)
            padding++;
        else if (!isti_is_space(c))
            return isti_vtk_fail(s->file, s->rest.text, "the base64 of '%s' is %s", s->array->name,
                                 c == '<' ? "cut off" : "damaged");
    }
    s->group_bytes = digits - 1;
    return IST_OK;
}

static ist_status check_room(const source *s, uint64_t count) {
    if (count <= s->rest.length + s->group_bytes)
        return IST_OK;
    return isti_vtk_fail(s->file, s->rest.text,
                         "'%s' is cut off: it needs %" PRIu64 " more bytes, and %zu follow", s->array->name,
                         count, s->rest.length);
}

static ist_status take_portion(source *s, size_t count, char *bytes) {
    if (s->array->encoding != ISTI_VTK_BASE64) {
        if (bytes)
            memcpy(bytes, s->rest.text, count);
        s->rest = isti_span_from(s->rest, count);
        return IST_OK;
    }
    for (uint64_t i = 0; i < count; i++, s->group <<= 8, s->group_bytes--) {
        if (s->group_bytes == 0)
            IST_TRY(decode_group(s));
        if (bytes)
            bytes[i] = (char)(s->group >> 24);
    }
    return IST_OK;
}

/* Null skips them. */
static ist_status take(source *s, uint64_t count, char *bytes) {
    IST_TRY(check_room(s, count));
    for (size_t done = 0, some = 0; done < count; done += some) {
        if (done > 0)
            IST_TRY(isti_progress_step(s->file->progress, 0));
        some = isti_progress_portion(s->file->progress, count - done);
        IST_TRY(take_portion(s, some, bytes ? bytes + done : NULL));
    }
    return IST_OK;
}

static ist_status take_size(source *s, uint64_t *out) {
    char bytes[sizeof *out];
    IST_TRY(take(s, s->file->header_bytes, bytes));
    *out = isti_decode_bits(bytes, s->file->header_bytes, s->file->is_big_endian);
    return IST_OK;
}

static ist_status refuse_size(const source *s, uint64_t stated_bytes, size_t bytes) {
    return isti_vtk_fail(s->file, s->array->data.text, "'%s' has %" PRIu64 " bytes, but the grid needs %zu",
                         s->array->name, stated_bytes, bytes);
}

static ist_status take_block(source *s, uint64_t packed_bytes, size_t bytes, char *values) {
    const char *place = s->rest.text;
    IST_TRY(check_room(s, packed_bytes));
    if (bytes / ISTI_INFLATE_MAX_RATIO >= packed_bytes)
        return isti_vtk_fail(s->file, place, "a block of '%s' has %" PRIu64 " bytes, which cannot give %zu",
                             s->array->name, packed_bytes, bytes);
    if (!values)
        return take(s, packed_bytes, NULL);
    char *packed = isti_new(packed_bytes, 1, "a compressed block");
    ist_status status = packed ? take(s, packed_bytes, packed) : IST_OUT_OF_MEMORY;
    if (status == IST_OK)
        status = isti_inflate(ISTI_ZLIB, packed, packed_bytes, values, bytes);
    free(packed);
    return status == IST_BAD_DATA
               ? isti_vtk_fail(s->file, place, "'%s': %s", s->array->name, ist_last_error())
               : status;
}

/* The header has the number of blocks, their size, that of the last one unless it is the same, and then the
 * size of each as it is compressed. */
static ist_status take_blocks(source *s, size_t bytes, char *values) {
    uint64_t blocks = 0, block_bytes = 0, last_bytes = 0;
    IST_TRY(take_size(s, &blocks));
    IST_TRY(take_size(s, &block_bytes));
    IST_TRY(take_size(s, &last_bytes));
    last_bytes = last_bytes ? last_bytes : block_bytes;
    size_t stated_bytes = 0;
    if (blocks > 0 && (!isti_multiply(blocks - 1, block_bytes, &stated_bytes) ||
                       !isti_add(stated_bytes, last_bytes, &stated_bytes)))
        stated_bytes = SIZE_MAX;
    if (stated_bytes != bytes)
        return refuse_size(s, stated_bytes, bytes);
    source sizes = *s;
    IST_TRY(check_room(s, blocks));
    IST_TRY(take(s, blocks * s->file->header_bytes, NULL));
    for (uint64_t k = 0; k < blocks; k++) {
        uint64_t packed_bytes = 0;
        IST_TRY(isti_progress_step(s->file->progress, 0));
        IST_TRY(take_size(&sizes, &packed_bytes));
        IST_TRY(take_block(s, packed_bytes, k + 1 < blocks ? block_bytes : last_bytes,
                           values ? values + k * block_bytes : NULL));
    }
    return IST_OK;
}

static ist_status take_array(source *s, size_t bytes, char *values) {
    if (s->array->encoding == ISTI_VTK_BINARY)
        return take(s, bytes, values);
    if (s->file->is_compressed)
        return take_blocks(s, bytes, values);
    uint64_t stated_bytes = 0;
    IST_TRY(take_size(s, &stated_bytes));
    return stated_bytes == bytes ? take(s, bytes, values) : refuse_size(s, stated_bytes, bytes);
}

/* From the end, so that no byte is overwritten before its bits are out. */
static void spread_bits(char *values, size_t count) {
    while (count-- > 0)
        values[count] = (char)((uint8_t)values[count / 8] >> (7 - count % 8) & 1);
}

static void swap_bytes(char *values, size_t count, size_t each_bytes) {
    for (char *value = values; count-- > 0; value += each_bytes)
        for (char *low = value, *high = value + each_bytes - 1; low < high; low++, high--) {
            char kept = *low;
            *low = *high;
            *high = kept;
        }
}

static ist_status read_values(source *s, char *values) {
    const isti_vtk_array *array = s->array;
    size_t each_bytes = ist_scalar_bytes(array->scalar), count = 0, bytes = 0;
    if (!isti_multiply(array->tuples, array->components, &count) ||
        !isti_multiply(count, each_bytes, &bytes) || bytes > PTRDIFF_MAX)
        return isti_vtk_fail(s->file, array->place,
                             "'%s' promises %" PRIu64 " times %" PRIu64 " values, which no file holds",
                             array->name, array->tuples, array->components);
    if (array->encoding == ISTI_VTK_TEXT || array->encoding == ISTI_VTK_SHADES)
        return read_text(s, count, values);
    IST_TRY(take_array(s, array->is_bits ? isti_divide_up(count, 8) : bytes, values));
    if (values && array->is_bits)
        spread_bits(values, count);
    if (values && s->file->is_big_endian != ISTI_HOST_IS_BIG_ENDIAN)
        swap_bytes(values, count, each_bytes);
    return IST_OK;
}

ist_status isti_vtk_values_measure(const isti_vtk_file *file, isti_vtk_array *array) {
    source s = {file, array, array->data};
    IST_TRY(read_values(&s, NULL));
    array->data.length -= s.rest.length;
    return IST_OK;
}

ist_status isti_vtk_values_read(const isti_vtk_file *file, const isti_vtk_array *array, char *values) {
    return read_values(&(source){file, array, array->data}, values);
}
