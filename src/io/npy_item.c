/* A description is a code, a list of fields, or a description and a shape in a tuple. A field is a tuple of a
 * name, a description and perhaps a shape. Records stay drafts until the whole description has passed. */
#include "io/npy_item.h"

#include "base/checked.h"
#include "base/failure.h"
#include "io/binary.h"
#include "io/npy_descr.h"
#include "io/python_literal.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdlib.h>

/* A field, or the whole item. */
typedef struct member {
    char name[IST_TYPE_MAX_NAME_BYTES + 1];
    const struct member *parent; /* only while it is parsed */
    const ist_type *type;
    uint32_t shape[IST_FIELD_MAX_RANK];
    uint64_t length;                    /* the product of the shape */
    size_t stored_offset, stored_bytes; /* of its first value in the file's record */
    isti_moves moves;                   /* of one value */
    bool is_raw;

    /* Of a record. */
    struct member **members;
    size_t member_count, capacity;
    ist_field *fields;
    isti_record_draft *draft;
} member;

typedef struct parser {
    isti_span rest;
    bool is_utf8;
    uint32_t depth;
} parser;

static void release_member(member *m) {
    for (size_t k = 0; k < m->member_count; k++) {
        release_member(m->members[k]);
        free(m->members[k]);
    }
    free((void *)m->members);
    free(m->fields);
    free(m->draft);
    isti_moves_release(&m->moves);
}

/* Puts the member's path before the thread's message. */
static ist_status blame(const member *m, ist_status status) {
    if (status == IST_OK)
        return IST_OK;
    if (m->parent)
        ist_fail(status, "%s: %s", m->name, ist_last_error());
    for (const member *outer = m->parent; outer && outer->parent; outer = outer->parent)
        ist_fail(status, "%.40s.%s", outer->name, ist_last_error());
    return ist_fail(isti_as_bad_data(status), "%s%s", m->parent ? "field " : "", ist_last_error());
}

static ist_status refuse_size(const member *m) {
    return blame(m, ist_fail(IST_OVER_LIMIT, "a value has at most %d bytes", IST_TYPE_MAX_BYTES));
}

static ist_status refuse_code(const member *m, isti_span code) {
    static const char letters[] = "OUcMmf";
    static const char *const nouns[] = {"Python objects", "Unicode strings", "complex numbers",
                                        "dates",          "time spans",      "floats of that size"};
    const char *letter = code.length > 1 ? memchr(letters, code.text[1], sizeof letters - 1) : NULL;
    return blame(m, ist_fail(IST_BAD_DATA, "the type is '%.*s', and %s cannot be loaded", ISTI_QUOTE(code),
                             letter ? nouns[letter - letters] : "that"));
}

/* Makes the member an array of what it was. */
static ist_status add_outer_length(member *m, uint64_t length) {
    if (length == 0)
        return blame(m, ist_fail(IST_BAD_DATA, "an array of length 0 cannot be loaded"));
    if (m->shape[IST_FIELD_MAX_RANK - 1])
        return blame(m, ist_fail(IST_OVER_LIMIT, "an array has at most %d dimensions, a string's included",
                                 IST_FIELD_MAX_RANK));
    if (length > IST_TYPE_MAX_BYTES || length * m->length * m->stored_bytes > IST_TYPE_MAX_BYTES)
        return refuse_size(m);
    memmove(m->shape + 1, m->shape, sizeof m->shape - sizeof *m->shape);
    m->shape[0] = (uint32_t)length;
    m->length *= length;
    return IST_OK;
}

static ist_status parse_code(isti_span text, member *m) {
    isti_npy_code code = isti_npy_code_parse(text);
    bool is_bool = code.kind == 'b' && code.bytes == 1, is_string = code.kind == 'S';
    m->is_raw = code.kind == 'V';
    const ist_type *type = is_bool     ? isti_type_of_bool()
                           : is_string ? isti_type_of_char()
                                       : ist_type_of_scalar(m->is_raw ? IST_UINT8 : code.scalar);
    if (!type)
        return refuse_code(m, text);
    IST_TRY(isti_type_intern(type, &m->type));
    m->stored_bytes = type->bytes;
    if ((is_string || m->is_raw) && code.bytes != 1)
        IST_TRY(add_outer_length(m, code.bytes));
    uint32_t bytes = (uint32_t)type->bytes;
    if (bytes > 1 && code.is_big_endian != ISTI_HOST_IS_BIG_ENDIAN)
        return isti_moves_add(&m->moves, (isti_move){ISTI_MOVE_SWAP, .count = 1, bytes, bytes});
    return isti_moves_add_bytes(&m->moves, is_bool ? ISTI_MOVE_BOOL : ISTI_MOVE_COPY, 0, bytes);
}

static ist_status parse_description(parser *p, member *m);

/* The rest of a tuple: a description, and perhaps its shape. */
static ist_status parse_shaped(parser *p, member *m) {
    IST_TRY(parse_description(p, m));
    uint64_t shape[ISTI_NPY_MAX_DIMENSIONS];
    size_t count = 0;
    if (!isti_npy_take_field_end(&p->rest, shape, &count))
        return isti_npy_refuse_damaged_type();
    while (count > 0)
        IST_TRY(add_outer_length(m, shape[--count]));
    return IST_OK;
}

static ist_status parse_name(parser *p, member *m) {
    isti_span name = {0};
    if (!isti_npy_take_field_name(&p->rest, &name))
        return isti_npy_refuse_damaged_type();
    return isti_python_decode(name, p->is_utf8, sizeof m->name, m->name) ? IST_OK
                                                                         : isti_npy_refuse_field_name(name);
}

/* Null if there is no memory. */
static member *add_member(member *record) {
    member **members = (member **)isti_grow((void *)record->members, record->member_count + 1,
                                            sizeof(member *), "a type", &record->capacity);
    if (!members)
        return NULL;
    record->members = members;
    member *m = isti_new(1, sizeof *m, "a type");
    if (m) {
        *m = (member){.parent = record, .length = 1, .stored_offset = record->stored_bytes};
        members[record->member_count++] = m;
    }
    return m;
}

static ist_status add_member_moves(member *record, const member *m, const ist_field *field, size_t *covered) {
    IST_TRY(isti_moves_add_bytes(&record->moves, ISTI_MOVE_ZERO, *covered, field->offset - *covered));
    *covered = field->offset + m->length * m->type->bytes;
    return isti_moves_add_records(&record->moves, &m->moves,
                                  (isti_move){.from = (uint32_t)m->stored_offset,
                                              (uint32_t)field->offset,
                                              (uint32_t)m->length,
                                              (uint32_t)m->stored_bytes,
                                              (uint32_t)m->type->bytes});
}

/* Raw bytes without a name are padding. */
static bool is_padding(const member *m) {
    return m->is_raw && !*m->name;
}

static ist_status complete_record(member *record) {
    record->fields = isti_new(record->member_count, sizeof *record->fields, "a type");
    record->draft = isti_new(1, sizeof *record->draft, "a type");
    if (!record->fields || !record->draft)
        return IST_OUT_OF_MEMORY;
    uint32_t count = 0;
    for (size_t k = 0; k < record->member_count; k++) {
        const member *m = record->members[k];
        if (!is_padding(m))
            record->fields[count++] =
                (ist_field){m->name, m->type, .shape = {m->shape[0], m->shape[1], m->shape[2]}};
    }
    IST_TRY(blame(record, isti_record_draft_make(record->name, record->fields, count, record->draft)));
    record->type = &record->draft->record.type;
    size_t covered = 0;
    const ist_field *field = record->fields;
    for (size_t k = 0; k < record->member_count; k++)
        if (!is_padding(record->members[k]))
            IST_TRY(add_member_moves(record, record->members[k], field++, &covered));
    return isti_moves_add_bytes(&record->moves, ISTI_MOVE_ZERO, covered, record->type->bytes - covered);
}

/* After the opening bracket. */
static ist_status parse_fields(parser *p, member *record) {
    for (; !isti_python_take(&p->rest, "]"); isti_python_take(&p->rest, ",")) {
        if (!isti_python_take(&p->rest, "("))
            return isti_npy_refuse_damaged_type();
        member *m = add_member(record);
        if (!m)
            return IST_OUT_OF_MEMORY;
        IST_TRY(parse_name(p, m));
        IST_TRY(parse_shaped(p, m));
        record->stored_bytes += m->length * m->stored_bytes;
        if (record->stored_bytes > IST_TYPE_MAX_BYTES)
            return refuse_size(record);
    }
    return complete_record(record);
}

static ist_status parse_description(parser *p, member *m) {
    isti_span code = {0};
    if (isti_python_take_string(&p->rest, &code))
        return parse_code(code, m);
    if (++p->depth > IST_TYPE_MAX_DEPTH * (1 + IST_FIELD_MAX_RANK))
        return ist_fail(IST_OVER_LIMIT, "the type nests more than %d deep", IST_TYPE_MAX_DEPTH);
    ist_status status = isti_python_take(&p->rest, "[")   ? parse_fields(p, m)
                        : isti_python_take(&p->rest, "(") ? parse_shaped(p, m)
                                                          : isti_npy_refuse_damaged_type();
    p->depth--;
    return status;
}

/* The item is parsed as the one member of `whole`, which becomes a record only if that is an array. */
static ist_status parse_item(parser *p, member *whole, isti_npy_item *out) {
    member *item = add_member(whole);
    if (!item)
        return IST_OUT_OF_MEMORY;
    item->parent = NULL;
    memcpy(item->name, whole->name, sizeof item->name);
    IST_TRY(parse_description(p, item));
    if (item->shape[0]) {
        if (item->draft)
            return isti_npy_refuse_damaged_type();
        memcpy(item->name, "items", sizeof "items");
        whole->stored_bytes = item->length * item->stored_bytes;
        IST_TRY(complete_record(whole));
        item = whole;
    }
    *out = (isti_npy_item){.stored_bytes = item->stored_bytes, item->moves};
    item->moves = (isti_moves){0};
    return ist_type_intern(item->type, &out->type);
}

ist_status isti_npy_item_create(const isti_npy_header *header, const char *name, isti_npy_item *out) {
    *out = (isti_npy_item){0};
    member whole = {.length = 1};
    memcpy(whole.name, name, isti_cut_length(name, IST_TYPE_MAX_NAME_BYTES));
    ist_status status = parse_item(&(parser){header->descr, header->is_utf8}, &whole, out);
    release_member(&whole);
    return status;
}

void isti_npy_item_release(isti_npy_item *item) {
    isti_moves_release(&item->moves);
}

void isti_npy_item_unpack(const isti_npy_item *item, const void *stored, size_t count, void *values) {
    isti_move_ends ends = {
        .from = stored, .to = values, .from_stride = item->stored_bytes, .to_stride = item->type->bytes};
    isti_moves_run(&item->moves, ends, count);
}
