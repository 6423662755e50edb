#include "io/npy_descr.h"

#include "base/number.h"
#include "io/binary.h"
#include "io/python_literal.h"
#include "io/utf8.h"
#include "record/type.h"

isti_npy_code isti_npy_code_parse(isti_span text) {
    int64_t bytes = 0;
    if (text.length < 3 || !*text.text || !strchr("<>|=", *text.text) || !isti_is_digit(text.text[2]) ||
        !isti_parse_integer(text.text + 2, text.length - 2, &bytes))
        return (isti_npy_code){0};
    isti_npy_code code = {text.text[1], (uint64_t)bytes,
                          *text.text == '>' || (*text.text != '<' && ISTI_HOST_IS_BIG_ENDIAN)};
    for (ist_scalar scalar = IST_INT8; scalar <= IST_FLOAT64; scalar++)
        if (code.kind == *ist_scalar_name(scalar) && code.bytes == ist_scalar_bytes(scalar))
            code.scalar = scalar;
    return code;
}

bool isti_npy_take_field_name(isti_span *text, isti_span *name) {
    bool has_title = isti_python_take(text, "(");
    if (has_title && !(isti_python_take_value(text, name) && isti_python_take(text, ",")))
        return false;
    return isti_python_take_string(text, name) && (!has_title || isti_python_take(text, ")")) &&
           isti_python_take(text, ",");
}

bool isti_npy_take_field_end(isti_span *text, uint64_t shape[ISTI_NPY_MAX_DIMENSIONS], size_t *dimensions) {
    *dimensions = 0;
    isti_python_take(text, ",");
    if (isti_python_take(text, ")"))
        return true;
    if (!isti_python_take_shape(text, ISTI_NPY_MAX_DIMENSIONS, shape, dimensions))
        return false;
    isti_python_take(text, ",");
    return isti_python_take(text, ")");
}

ist_status isti_npy_refuse_damaged_type(void) {
    return ist_fail(IST_BAD_DATA, "the type in the .npy header is damaged");
}

ist_status isti_npy_refuse_field_name(isti_span name) {
    return ist_fail(IST_BAD_DATA, "the name of the field '%.*s' is no text of up to %d bytes",
                    ISTI_QUOTE(name), IST_TYPE_MAX_NAME_BYTES);
}

static void add_code(const ist_type *type, isti_text *text) {
    char code[ISTI_TYPE_CODE_BYTES];
    isti_type_code(type, code);
    isti_python_add_string(text, code);
}

/* NumPy takes raw bytes without a name for padding. */
static void add_padding(isti_text *text, size_t bytes) {
    if (bytes > 0)
        isti_text_print(text, "('', '|V%zu'), ", bytes);
}

static ist_status add_type(const ist_type *type, const uint32_t *shape, size_t end, isti_text *text,
                           size_t *rank);

static ist_status add_field(const ist_field *field, size_t end, isti_text *text) {
    size_t rank = 0;
    if (!isti_is_utf8(field->name))
        return ist_fail(IST_INVALID_ARGUMENT, "the name of the field '%s' is not UTF-8", field->name);
    isti_text_print(text, "(");
    isti_python_add_string(text, field->name);
    isti_text_print(text, ", ");
    IST_TRY(add_type(field->type, field->shape, end, text, &rank));
    for (size_t k = 0; k < rank; k++)
        isti_text_print(text, "%s%u%s", k ? ", " : ", (", field->shape[k],
                        rank == 1       ? ",)"
                        : k + 1 == rank ? ")"
                                        : "");
    isti_text_print(text, "), ");
    return IST_OK;
}

/* Types that are shared make a list of exponential length, so it gives up once the text passes `end`. */
static ist_status add_fields(const ist_field *fields, size_t count, size_t bytes, size_t end,
                             isti_text *text) {
    size_t covered = 0;
    isti_text_print(text, "[");
    for (const ist_field *field = fields; field < fields + count && text->length <= end; field++) {
        add_padding(text, field->offset - covered);
        IST_TRY(add_field(field, end, text));
        IST_TRY(isti_text_check(text, "an .npy header"));
        covered = field->offset + isti_field_length(field) * field->type->bytes;
    }
    add_padding(text, bytes - covered);
    if (text->length <= end)
        isti_text_cut(text, text->length - strlen(", "));
    isti_text_print(text, "]");
    return IST_OK;
}

static ist_status add_type(const ist_type *type, const uint32_t *shape, size_t end, isti_text *text,
                           size_t *rank) {
    for (*rank = 0; shape && *rank < IST_FIELD_MAX_RANK && shape[*rank];)
        ++*rank;
    switch (type->kind) {
    case IST_TYPE_NUMBER:
    case IST_TYPE_ID:
    case IST_TYPE_BOOL:
        add_code(type, text);
        return IST_OK;
    case IST_TYPE_CHAR:
        isti_text_print(text, "'|S%u'", *rank ? shape[--*rank] : 1);
        return IST_OK;
    case IST_TYPE_RANGE: {
        const ist_field ends[] = {{"begin", type->index}, {"end", type->index, type->index->bytes}};
        return add_fields(ends, ISTI_LENGTH(ends), type->bytes, end, text);
    }
    case IST_TYPE_RECORD:
        return add_fields(type->fields, type->field_count, type->bytes, end, text);
    default:
        return ist_fail(IST_INVALID_ARGUMENT, "NumPy cannot hold values of %s", type->name);
    }
}

ist_status isti_npy_descr_write(const ist_type *type, const uint32_t *shape, size_t most_bytes,
                                isti_text *text, size_t *rank) {
    size_t start = text->length;
    IST_TRY(add_type(type, shape, start + most_bytes, text, rank));
    if (text->length > start + most_bytes) {
        isti_text_cut(text, start);
        add_code(type, text);
    }
    return isti_text_check(text, "an .npy header");
}

static bool is_same_string(isti_span given, bool is_utf8, isti_span written) {
    char first[IST_TYPE_MAX_NAME_BYTES + 1], second[IST_TYPE_MAX_NAME_BYTES + 1];
    return isti_python_decode(given, is_utf8, sizeof first, first) &&
           isti_python_decode(written, true, sizeof second, second) && strcmp(first, second) == 0;
}

/* Ours differ from NumPy's only in how strings are spelt. */
bool isti_npy_descr_matches(isti_span given, bool is_utf8, isti_span written) {
    while (isti_python_take(&written, "") && written.length > 0) {
        isti_span ours = {0}, theirs = {0};
        if (isti_python_take_string(&written, &ours)) {
            if (!isti_python_take_string(&given, &theirs) || !is_same_string(theirs, is_utf8, ours))
                return false;
        } else if (isti_python_take(&given, (const char[]){*written.text, '\0'})) {
            written = isti_span_from(written, 1);
        } else {
            return false;
        }
    }
    return given.length == 0;
}
