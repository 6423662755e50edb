/* Planning walks the wanted type, and makes a list of moves for each field, which it then adds to its
 * record's. The outermost fields, and all members of params, keep theirs as conversions of their own. */
#include "record/convert.h"

#include <isthmus/scalar.h>

#include "base/checked.h"
#include "base/failure.h"
#include "record/moves.h"
#include "record/type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ist_conversion {
    const ist_field *stored; /* what feeds a field's conversion */
    const ist_type *wanted;
    size_t stored_bytes, wanted_bytes; /* of one value; an added field has no stored bytes */
    isti_moves moves;
    const char *defaults; /* a wanted value, if a move needs one */
    char *own_defaults;
    ist_conversion *fields; /* null, or one for each of the wanted type's */
};

typedef struct planner {
    ist_conversion_options options;
    const ist_type *whole;
    size_t field_count, default_count; /* so far */
    size_t path_length;
    char path[IST_TYPE_MAX_DEPTH * (IST_TYPE_MAX_NAME_BYTES + 1) + 1];
} planner;

/* Paths, changes and refusals */

/* Returns the length to go back to. */
static size_t enter(planner *p, const char *name) {
    size_t outer = p->path_length;
    p->path_length +=
        (size_t)snprintf(p->path + outer, sizeof p->path - outer, "%s%s", outer ? "." : "", name);
    return outer;
}

static void leave(planner *p, size_t outer) {
    p->path_length = outer;
    p->path[outer] = '\0';
}

static ist_status report(const planner *p, ist_conversion_change_kind kind, const ist_field *stored,
                         const ist_field *wanted) {
    static const char *const verbs[] = {[IST_CONVERSION_DROPPED] = "dropped",
                                        [IST_CONVERSION_DEFAULTED] = "defaulted",
                                        [IST_CONVERSION_RENAMED] = "renamed",
                                        [IST_CONVERSION_WIDENED] = "widened"};
    if (!p->options.on_change)
        return IST_OK;
    /* The message for a refusal that comes with none. */
    ist_fail(IST_CANCELLED, "%.100s%s%.400s would be %s, which on_change refuses", p->whole->name,
             p->path_length ? "." : "", p->path, verbs[kind]);
    return p->options.on_change(p->options.context, &(ist_conversion_change){kind, p->path, stored, wanted});
}

/* The number that a value is made of. */
static ist_scalar scalar_of(const ist_type *type) {
    return type->kind == IST_TYPE_RANGE ? type->index->scalar : type->scalar;
}

typedef struct field_title {
    char text[IST_TYPE_MAX_NAME_BYTES + 80];
} field_title;

/* Such as "float32[3]" or "a collection of part_id (int64)". */
static field_title title_of(const ist_field *field) {
    field_title title;
    const ist_type *type = field->type;
    char *end = title.text;
    end += sprintf(end, "%s%s", field->role == IST_FIELD_VALUE ? "" : "a collection of ", type->name);
    for (int k = 0; k < IST_FIELD_MAX_RANK && field->shape[k]; k++)
        end += sprintf(end, "[%u]", field->shape[k]);
    if (type->kind == IST_TYPE_ID || type->kind == IST_TYPE_RANGE)
        sprintf(end, " (%s)", ist_scalar_name(scalar_of(type)));
    return title;
}

static ist_status refuse(const planner *p, const ist_field *stored, const ist_field *wanted,
                         const char *cause) {
    return ist_fail(IST_BAD_DATA, "%.100s%s%.400s is stored as %s, and cannot become %s: %s",
                    p->path_length ? p->whole->name : "the value", p->path_length ? "." : "", p->path,
                    title_of(stored).text, title_of(wanted).text, cause);
}

/* Matching names */

/* Fields mostly keep their places, so the search begins at `likely`. */
static const ist_field *find_field(const ist_type *type, const char *name, uint32_t likely) {
    for (uint32_t k = 0; k < type->field_count; k++) {
        const ist_field *field = &type->fields[(likely + k) % type->field_count];
        if (strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

static const ist_field *find_by_alias(planner *p, const ist_type *stored, const ist_field *wanted) {
    size_t outer = enter(p, wanted->name);
    const ist_field *found = NULL;
    for (size_t k = 0; !found && k < p->options.alias_count; k++)
        if (strcmp(p->options.aliases[k].path, p->path) == 0)
            found = find_field(stored, p->options.aliases[k].stored_name, 0);
    leave(p, outer);
    return found;
}

/* A stored field that an alias takes no longer feeds its namesake, which then looks for an alias in turn. */
static void follow_aliases(planner *p, const ist_type *stored, const ist_type *wanted, const ist_field *field,
                           ist_conversion *fields) {
    while (field) {
        const ist_field *source = find_by_alias(p, stored, field);
        const ist_field *namesake = source ? find_field(wanted, source->name, 0) : NULL;
        bool is_displaced =
            namesake && namesake != field && fields[namesake - wanted->fields].stored == source;
        fields[field - wanted->fields].stored = source;
        field = is_displaced ? namesake : NULL;
    }
}

static ist_status report_dropped(planner *p, const ist_type *stored, const ist_conversion *fields,
                                 uint32_t count) {
    uint8_t is_used[IST_TYPE_MAX_FIELDS] = {0};
    for (uint32_t k = 0; k < count; k++)
        if (fields[k].stored)
            is_used[fields[k].stored - stored->fields] = true;
    for (uint32_t k = 0; k < stored->field_count; k++) {
        if (is_used[k])
            continue;
        size_t outer = enter(p, stored->fields[k].name);
        IST_TRY(report(p, IST_CONVERSION_DROPPED, &stored->fields[k], NULL));
        leave(p, outer);
    }
    return IST_OK;
}

/* Sets what feeds each of the wanted fields. */
static ist_status match(planner *p, const ist_type *stored, const ist_type *wanted, ist_conversion *fields) {
    for (uint32_t k = 0; k < wanted->field_count; k++)
        fields[k].stored = find_field(stored, wanted->fields[k].name, k);
    for (uint32_t k = 0; k < wanted->field_count; k++)
        if (!fields[k].stored)
            follow_aliases(p, stored, wanted, &wanted->fields[k], fields);
    return report_dropped(p, stored, fields, wanted->field_count);
}

/* Planning */

static void release_parts(ist_conversion *c) {
    for (uint32_t k = 0; c->fields && k < c->wanted->field_count; k++)
        release_parts(&c->fields[k]);
    free(c->fields);
    free(c->own_defaults);
    isti_moves_release(&c->moves);
}

/* The binary digits of the largest run of integers that a number holds, not counting the sign. */
static size_t digits_of(ist_scalar scalar) {
    size_t bits = 8 * ist_scalar_bytes(scalar);
    return scalar == IST_FLOAT32             ? 24
           : scalar == IST_FLOAT64           ? 53
           : *ist_scalar_name(scalar) == 'i' ? bits - 1
                                             : bits;
}

static bool holds_every_value(ist_scalar wide, ist_scalar narrow) {
    char to = *ist_scalar_name(wide), from = *ist_scalar_name(narrow);
    return digits_of(wide) >= digits_of(narrow) && (to == from || to == 'f' || from == 'u');
}

/* One value of a field that is no record. */
static ist_status plan_leaf(const planner *p, const ist_field *stored, const ist_field *wanted,
                            isti_moves *moves) {
    const ist_type *type = wanted->type;
    ist_scalar from = scalar_of(stored->type), to = scalar_of(type);
    if (from == to)
        return isti_moves_add_bytes(moves, type->kind == IST_TYPE_BOOL ? ISTI_MOVE_BOOL : ISTI_MOVE_COPY, 0,
                                    type->bytes);
    if (!holds_every_value(to, from))
        return refuse(p, stored, wanted, "that would narrow it");
    IST_TRY(report(p, IST_CONVERSION_WIDENED, stored, wanted));
    uint32_t from_bytes = (uint32_t)ist_scalar_bytes(from), to_bytes = (uint32_t)ist_scalar_bytes(to);
    return isti_moves_add(moves, (isti_move){ISTI_MOVE_WIDEN, .count = (uint32_t)type->bytes / to_bytes,
                                             from_bytes, to_bytes, from, to});
}

/* The axis of a field's strings, which is the last of an array of char; -1 for any other field. */
static int string_axis(const ist_field *field) {
    int axis = field->type->kind == IST_TYPE_CHAR ? IST_FIELD_MAX_RANK - 1 : -1;
    while (axis >= 0 && !field->shape[axis])
        axis--;
    return axis;
}

/* One string of a field. It changes `place` from chars to strings. */
static ist_status plan_string(const planner *p, const ist_field *stored, const ist_field *wanted, int axis,
                              isti_move *place, isti_moves *moves) {
    uint32_t from = stored->shape[axis], to = wanted->shape[axis];
    if (to < from)
        return refuse(p, stored, wanted, "that would narrow it");
    if (to > from)
        IST_TRY(report(p, IST_CONVERSION_WIDENED, stored, wanted));
    *place = (isti_move){.count = place->count / to, from, to};
    IST_TRY(isti_moves_add_bytes(moves, ISTI_MOVE_COPY, 0, from));
    return isti_moves_add_bytes(moves, ISTI_MOVE_ZERO, from, to - from);
}

static ist_status check_match(const planner *p, const ist_field *stored, const ist_field *wanted) {
    if (stored->type->kind != wanted->type->kind || stored->role != wanted->role)
        return refuse(p, stored, wanted, "they are different kinds of thing");
    for (int k = 0; k < IST_FIELD_MAX_RANK; k++)
        if (stored->shape[k] != wanted->shape[k] && (k != string_axis(stored) || k != string_axis(wanted)))
            return refuse(p, stored, wanted, "the shapes differ");
    return IST_OK;
}

static ist_status plan_fields(planner *p, const ist_type *stored, ist_conversion *c);

/* One value of a field that is a record, unless its own fields need conversions. */
static ist_status plan_inner_record(planner *p, const ist_type *stored, const ist_type *wanted,
                                    isti_moves *moves) {
    const isti_type_traits *traits = isti_type_traits_of(wanted);
    if (stored == wanted && !traits->has_bools && !traits->has_padding)
        return isti_moves_add_bytes(moves, ISTI_MOVE_COPY, 0, wanted->bytes);
    ist_conversion inner = {.wanted = wanted};
    ist_status status = plan_fields(p, stored, &inner);
    *moves = inner.moves;
    inner.moves = (isti_moves){0};
    release_parts(&inner);
    return status;
}

/* The whole of a field, which may be an array. `stored` is null for an added one. */
static ist_status plan_field(planner *p, const ist_field *stored, const ist_field *wanted,
                             ist_conversion *c) {
    size_t length = isti_field_length(wanted);
    c->wanted_bytes = length * wanted->type->bytes;
    if (!stored) {
        p->default_count++;
        return isti_moves_add_bytes(&c->moves, ISTI_MOVE_DEFAULT, 0, c->wanted_bytes);
    }
    c->stored_bytes = isti_field_length(stored) * stored->type->bytes;
    isti_moves one = {0};
    isti_move place = {
        .count = (uint32_t)length, (uint32_t)stored->type->bytes, (uint32_t)wanted->type->bytes};
    int axis = string_axis(wanted);
    ist_status status = IST_OK;
    if (wanted->type->kind == IST_TYPE_RECORD)
        status = plan_inner_record(p, stored->type, wanted->type, &one);
    else if (axis >= 0)
        status = plan_string(p, stored, wanted, axis, &place, &one);
    else
        status = plan_leaf(p, stored, wanted, &one);
    if (status == IST_OK)
        status = isti_moves_add_records(&c->moves, &one, place);
    isti_moves_release(&one);
    return status;
}

/* Keeps a value of the wanted type for the conversion and its fields. `given` may be null. */
static ist_status keep_defaults(const void *given, ist_conversion *c) {
    c->defaults = c->own_defaults = isti_new(1, c->wanted->bytes, "the defaults of a conversion");
    if (!c->defaults)
        return IST_OUT_OF_MEMORY;
    for (uint32_t k = 0; c->fields && k < c->wanted->field_count; k++)
        c->fields[k].defaults = c->defaults + c->wanted->fields[k].offset;
    if (!given)
        return ist_type_blank(c->wanted, c->own_defaults, 1);
    isti_type_clear_padding(c->wanted, memcpy(c->own_defaults, given, c->wanted->bytes), 1);
    return IST_OK;
}

static ist_status check_member(const ist_field *member) {
    bool is_group = member->type->kind == IST_TYPE_PARAMS;
    if (member->shape[0] || member->role > (is_group ? IST_FIELD_VALUE : IST_FIELD_COLLECTION))
        return ist_fail(IST_INVALID_ARGUMENT, "'%s' is no collection of values, no value and no group",
                        member->name);
    return is_group ? IST_OK : ist_type_check_storable(member->type);
}

/* The whole, or a member of params: something that is stored apart, and has defaults of its own. */
static ist_status plan_member(planner *p, const ist_field *stored, const ist_field *wanted,
                              ist_conversion *c) {
    size_t earlier_defaults = p->default_count;
    IST_TRY(check_member(wanted));
    if (stored)
        IST_TRY(check_member(stored));
    if (wanted->type->kind == IST_TYPE_PARAMS)
        return plan_fields(p, stored ? stored->type : NULL, c);
    if (stored && wanted->type->kind == IST_TYPE_RECORD)
        IST_TRY(plan_fields(p, stored->type, c));
    else
        IST_TRY(plan_field(p, stored, wanted, c));
    return p->default_count > earlier_defaults ? keep_defaults(p->options.defaults, c) : IST_OK;
}

static ist_status report_source(const planner *p, const ist_field *stored, const ist_field *wanted) {
    if (!stored)
        return report(p, IST_CONVERSION_DEFAULTED, NULL, wanted);
    IST_TRY(check_match(p, stored, wanted));
    return strcmp(stored->name, wanted->name) == 0 ? IST_OK
                                                   : report(p, IST_CONVERSION_RENAMED, stored, wanted);
}

/* Makes a record's moves of its fields'. */
static ist_status join_fields(const ist_type *stored, ist_conversion *c) {
    size_t covered = 0;
    c->stored_bytes = stored->bytes;
    c->wanted_bytes = c->wanted->bytes;
    for (uint32_t k = 0; k < c->wanted->field_count; k++) {
        const ist_conversion *field = &c->fields[k];
        size_t from = field->stored ? field->stored->offset : 0, to = c->wanted->fields[k].offset;
        IST_TRY(isti_moves_add_bytes(&c->moves, ISTI_MOVE_ZERO, covered, to - covered));
        IST_TRY(isti_moves_add_records(&c->moves, &field->moves,
                                       (isti_move){.from = (uint32_t)from, (uint32_t)to, 1}));
        covered = to + field->wanted_bytes;
    }
    return isti_moves_add_bytes(&c->moves, ISTI_MOVE_ZERO, covered, c->wanted_bytes - covered);
}

/* A record or a group. `stored` is null for a group that was added, of which the caller has heard. */
static ist_status plan_fields(planner *p, const ist_type *stored, ist_conversion *c) {
    const ist_type *wanted = c->wanted;
    bool is_group = wanted->kind == IST_TYPE_PARAMS;
    p->field_count += wanted->field_count;
    if (p->field_count > IST_CONVERSION_MAX_FIELDS)
        return ist_fail(IST_OVER_LIMIT,
                        "%s has more than %d fields to convert, counting those of nested records",
                        p->whole->name, IST_CONVERSION_MAX_FIELDS);
    c->fields = isti_new(wanted->field_count, sizeof *c->fields, "a conversion");
    if (!c->fields)
        return IST_OUT_OF_MEMORY;
    if (stored)
        IST_TRY(match(p, stored, wanted, c->fields));
    for (uint32_t k = 0; k < wanted->field_count; k++) {
        const ist_field *field = &wanted->fields[k];
        ist_conversion *part = &c->fields[k];
        size_t outer = enter(p, field->name);
        part->wanted = field->type;
        if (stored)
            IST_TRY(report_source(p, part->stored, field));
        IST_TRY(is_group ? plan_member(p, part->stored, field, part)
                         : plan_field(p, part->stored, field, part));
        leave(p, outer);
    }
    return stored && !is_group ? join_fields(stored, c) : IST_OK;
}

/* A name may hold dots, so several fields may begin a path. */
static bool has_path(const ist_type *type, const char *path) {
    for (const ist_field *field = type->fields; field < type->fields + type->field_count; field++) {
        size_t length = strlen(field->name);
        if (strncmp(path, field->name, length) == 0 &&
            (!path[length] || (path[length] == '.' && has_path(field->type, path + length + 1))))
            return true;
    }
    return false;
}

static ist_status check_options(const ist_conversion_options *options, const ist_type *wanted) {
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_conversion_options));
    if (options->defaults && wanted->kind == IST_TYPE_PARAMS)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is a view of params, and takes no defaults", wanted->name);
    for (size_t k = 0; k < options->alias_count; k++) {
        ISTI_REQUIRE(options->aliases);
        const ist_conversion_alias *alias = &options->aliases[k];
        ISTI_REQUIRE(alias->path);
        ISTI_REQUIRE(alias->stored_name);
        if (!has_path(wanted, alias->path))
            return ist_fail(IST_INVALID_ARGUMENT, "an alias is for '%.400s', but %s has no such field",
                            alias->path, wanted->name);
    }
    return IST_OK;
}

ist_status ist_conversion_create(const ist_type *stored, const ist_type *wanted,
                                 const ist_conversion_options *options, ist_conversion **out) {
    ISTI_REQUIRE(stored);
    ISTI_REQUIRE(wanted);
    ISTI_REQUIRE(out);
    ist_field from = {""}, to = {""};
    IST_TRY(isti_type_intern(stored, &from.type));
    IST_TRY(isti_type_intern(wanted, &to.type));
    planner p = {options ? *options : (ist_conversion_options){0}, to.type};
    IST_TRY(check_options(&p.options, to.type));
    IST_TRY(check_match(&p, &from, &to));
    ist_conversion *c = isti_new(1, sizeof *c, "a conversion");
    if (!c)
        return IST_OUT_OF_MEMORY;
    c->wanted = to.type;
    ist_status status = plan_member(&p, &from, &to, c);
    if (status == IST_OK)
        *out = c;
    else
        ist_conversion_release(c);
    return status;
}

void ist_conversion_release(ist_conversion *conversion) {
    if (conversion)
        release_parts(conversion);
    free(conversion);
}

/* Using a plan */

ist_status isti_conversion_apply_strided(const ist_conversion *conversion, const void *stored,
                                         size_t stored_stride, size_t count, void *wanted,
                                         size_t wanted_stride) {
    ISTI_REQUIRE(conversion);
    const ist_conversion *c = conversion;
    if (c->wanted->kind == IST_TYPE_PARAMS)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is a view of params; convert its members one by one",
                        c->wanted->name);
    isti_move_ends ends = {c->stored_bytes ? stored : NULL, c->defaults, wanted,
                           .from_stride = stored_stride ? stored_stride : c->stored_bytes,
                           .to_stride = wanted_stride ? wanted_stride : c->wanted_bytes};
    if (ends.from_stride < c->stored_bytes || ends.to_stride < c->wanted_bytes)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "converting to %s: values of %zu and %zu bytes cannot have strides of %zu and %zu",
                        c->wanted->name, c->stored_bytes, c->wanted_bytes, ends.from_stride, ends.to_stride);
    if (count > PTRDIFF_MAX / isti_max(ends.from_stride, ends.to_stride))
        return ist_fail(IST_INVALID_ARGUMENT, "no memory holds %zu values of %s", count, c->wanted->name);
    if (count == 0)
        return IST_OK;
    ISTI_REQUIRE(wanted);
    if (c->stored_bytes)
        ISTI_REQUIRE(stored);
    isti_moves_run(&c->moves, ends, count);
    return IST_OK;
}

ist_status ist_conversion_apply(const ist_conversion *conversion, const void *stored, size_t count,
                                void *wanted) {
    return isti_conversion_apply_strided(conversion, stored, 0, count, wanted, 0);
}

bool isti_conversion_is_copy(const ist_conversion *conversion) {
    return conversion && conversion->moves.count == 1 && conversion->moves.list->kind == ISTI_MOVE_COPY &&
           conversion->stored_bytes == conversion->wanted_bytes;
}

ist_status isti_conversion_field(const ist_conversion *conversion, uint32_t index, isti_field_source *out) {
    ISTI_REQUIRE(conversion);
    ISTI_REQUIRE(out);
    uint32_t count = conversion->fields ? conversion->wanted->field_count : 0;
    if (index >= count)
        return ist_fail(IST_INVALID_ARGUMENT, "the conversion to %s has %u fields, and so no field %u",
                        conversion->wanted->name, count, index);
    *out = (isti_field_source){conversion->fields[index].stored, &conversion->fields[index]};
    return IST_OK;
}
