/* Building a resource from a spec. form.h has the grammar. */
#include "base/ascii.h"
#include "base/checked.h"
#include "base/failure.h"
#include "memory/adaptors/names.h"
#include "memory/resource.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEVICE_NAME = 31,
    MAX_QUOTED = 300,
    CHOICES_BYTES = 512,
};

typedef struct parser {
    const char *spec;
    const char *at;
    ist_device *served;
    char *texts; /* room for the values of text options, which are shorter than the spec that holds them */
} parser;

typedef struct word {
    const char *start;
    size_t length;
} word;

/* One form, as far as it has been read. */
typedef struct call {
    isti_arguments given;
    _Alignas(max_align_t) char options[ISTI_MAX_OPTIONS_BYTES];
    bool is_given[ISTI_MAX_FORM_OPTIONS];
    bool has_options;
} call;

/* Messages */

/* Puts the spec and a position in it, counted from 1, before this thread's message. */
static ist_status locate(const parser *p, const char *place, ist_status status) {
    return ist_fail(status, "resource spec '%.*s%s', position %td: %s", MAX_QUOTED, p->spec,
                    strnlen(p->spec, MAX_QUOTED + 1) > MAX_QUOTED ? "..." : "", place - p->spec + 1,
                    ist_last_error());
}

static ist_status expected(const parser *p, const char *place, const char *choices) {
    return locate(p, place, ist_fail(IST_INVALID_ARGUMENT, "expected %s", choices));
}

static void append(char choices[CHOICES_BYTES], const char *text) {
    strncat(choices, text, CHOICES_BYTES - 1 - strlen(choices));
}

static ist_status expected_one_of(const parser *p, const char *place, const char *what,
                                  const char *const *names) {
    char choices[CHOICES_BYTES] = "";
    append(choices, what);
    for (size_t i = 0; names[i]; i++) {
        append(choices, i ? ", " : ": ");
        append(choices, names[i]);
    }
    return expected(p, place, choices);
}

static ist_status expected_resource(const parser *p, const char *place) {
    char choices[CHOICES_BYTES] = "a device such as cpu, emu or cuda:0, or one of: ";
    append(choices, p->served ? "device, " : "");
    for (size_t i = 0; isti_form_at(i); i++) {
        append(choices, i ? ", " : "");
        append(choices, isti_form_at(i)->name);
    }
    isti_names_append(ISTI_NAME_RESOURCE, choices, sizeof choices);
    isti_names_append(ISTI_NAME_FACTORY, choices, sizeof choices);
    ist_fail(IST_INVALID_ARGUMENT,
             "expected %s; a program's own resource needs a name from ist_spec_define_factory", choices);
    return locate(p, place, IST_INVALID_ARGUMENT);
}

/* Words */

static const char *skip_blanks(parser *p) {
    return p->at += strspn(p->at, " \t");
}

static bool accept(parser *p, char mark) {
    if (*skip_blanks(p) != mark)
        return false;
    p->at++;
    return true;
}

static word read_word(parser *p) {
    word read = {skip_blanks(p), 0};
    read.length = strcspn(read.start, " \t(),=");
    p->at += read.length;
    return read;
}

static bool spells(word read, const char *name) {
    return strlen(name) == read.length && memcmp(read.start, name, read.length) == 0;
}

/* Reads one of the names, which end with null. */
static ist_status parse_choice(parser *p, const char *what, const char *const *names, size_t *index) {
    word read = read_word(p);
    for (*index = 0; names[*index]; ++*index)
        if (spells(read, names[*index]))
            return IST_OK;
    return expected_one_of(p, read.start, what, names);
}

/* IST_INVALID_ARGUMENT means that the word names no device, and leaves the message to the caller. */
static ist_status find_device(const parser *p, word read, ist_device **out) {
    if (p->served && spells(read, "device")) {
        *out = p->served;
        return IST_OK;
    }
    if (read.length == 0 || read.length > MAX_DEVICE_NAME)
        return IST_INVALID_ARGUMENT;
    char name[MAX_DEVICE_NAME + 1] = "";
    memcpy(name, read.start, read.length);
    ist_status status = ist_device_get(name, out);
    return status == IST_OK || status == IST_INVALID_ARGUMENT ? status : locate(p, read.start, status);
}

static ist_status expected_device(const parser *p, word read) {
    const char *hint = spells(read, "device") ? "`device` has a meaning only in ISTHMUS_RESOURCE; " : "";
    return locate(p, read.start,
                  ist_fail(IST_INVALID_ARGUMENT, "%sexpected a device such as cpu, emu or cuda:0", hint));
}

static ist_status parse_device(parser *p, ist_device **out) {
    word read = read_word(p);
    ist_status status = find_device(p, read, out);
    return status == IST_INVALID_ARGUMENT ? expected_device(p, read) : status;
}

/* Values */

/* False if the digits do not fit. */
static bool read_digits(parser *p, size_t *number) {
    bool fits = true;
    for (*number = 0; isti_is_digit(*p->at); p->at++)
        fits =
            fits && isti_multiply(*number, 10, number) && isti_add(*number, (size_t)(*p->at - '0'), number);
    return fits;
}

static ist_status parse_size(parser *p, size_t *out) {
    const char *start = skip_blanks(p);
    size_t size = 0, power = 0;
    bool fits = read_digits(p, &size);
    if (fits && size == 0)
        return expected(p, start, "a size above zero, such as 4096 or 8GiB");
    if (!strchr("(),=", *skip_blanks(p)))
        IST_TRY(parse_choice(p, "a whole number's unit", isti_size_units, &power));
    if (!fits || !isti_multiply(size, (size_t)1 << 10 * power, out))
        return expected(p, start, "a size below 2^64 bytes");
    return IST_OK;
}

static ist_status parse_count(parser *p, uint64_t *out) {
    const char *start = skip_blanks(p);
    size_t count = 0;
    if (!read_digits(p, &count) || count == 0 || read_word(p).length != 0)
        return expected(p, start, "a whole number above zero and below 2^64");
    *out = count;
    return IST_OK;
}

static ist_status parse_text(parser *p, const char **out) {
    *out = p->texts;
    if (accept(p, '"')) {
        for (; *p->at != '"'; *p->texts++ = *p->at++) {
            if (!*p->at)
                return expected(p, p->at, "the closing '\"'");
            p->at += p->at[0] == '\\' && (p->at[1] == '\\' || p->at[1] == '"');
        }
        p->at++;
    } else {
        word read = read_word(p);
        if (read.length == 0)
            return expected(p, read.start, "a word, or text in double quotes");
        p->texts = mempcpy(p->texts, read.start, read.length);
    }
    *p->texts++ = '\0';
    return IST_OK;
}

static ist_status parse_name(parser *p, isti_name_kind kind, const char **out) {
    const char *start = skip_blanks(p);
    isti_definition found;
    IST_TRY(parse_text(p, out));
    if (isti_name_find(*out, kind, &found) != IST_OK)
        return locate(p, start, IST_INVALID_ARGUMENT);
    ist_resource_release(found.resource);
    return IST_OK;
}

static ist_status parse_value(parser *p, const isti_option *option, void *field) {
    static const char *const truths[] = {"true", "false", NULL};
    size_t index = 0;
    bool has_value = accept(p, '=');
    if (!has_value && option->kind != ISTI_OPTION_FLAG)
        return expected(p, p->at, "'='");
    switch (option->kind) {
    case ISTI_OPTION_SIZE:
        return parse_size(p, field);
    case ISTI_OPTION_COUNT:
        return parse_count(p, field);
    case ISTI_OPTION_FLAG:
        IST_TRY(has_value ? parse_choice(p, "one of", truths, &index) : IST_OK);
        *(bool *)field = index == 0;
        return IST_OK;
    case ISTI_OPTION_CHOICE:
        IST_TRY(parse_choice(p, "one of", option->choices, &index));
        *(unsigned *)field = (unsigned)index + 1;
        return IST_OK;
    default:
        return option->names ? parse_name(p, option->names, field) : parse_text(p, field);
    }
}

/* Forms */

static bool is_option_next(parser ahead, const isti_form *form) {
    word read = read_word(&ahead);
    for (size_t i = 0; i < ISTI_MAX_FORM_OPTIONS && form->options[i].name; i++)
        if (spells(read, form->options[i].name))
            return !accept(&ahead, '(');
    return accept(&ahead, '=');
}

static ist_status parse_option(parser *p, call *c) {
    const isti_option *options = c->given.form->options;
    const char *names[ISTI_MAX_FORM_OPTIONS + 1] = {0}, *start = skip_blanks(p);
    for (size_t i = 0; i < ISTI_MAX_FORM_OPTIONS; i++)
        names[i] = options[i].name;
    size_t most = c->given.form->most_upstreams;
    if (!names[0] && !is_option_next(*p, c->given.form))
        return locate(p, start,
                      ist_fail(IST_INVALID_ARGUMENT, "%s takes at most %zu resource%s, and no options",
                               c->given.form->name, most, most == 1 ? "" : "s"));
    if (!names[0])
        return locate(p, start, ist_fail(IST_INVALID_ARGUMENT, "%s has no options", c->given.form->name));
    size_t chosen = 0;
    IST_TRY(parse_choice(p, "an option", names, &chosen));
    if (c->is_given[chosen])
        return locate(p, start, ist_fail(IST_INVALID_ARGUMENT, "%s is given twice", names[chosen]));
    c->is_given[chosen] = c->has_options = true;
    return parse_value(p, &options[chosen], c->options + options[chosen].offset);
}

static ist_status parse_resource(parser *p, int depth, ist_resource **out);

static ist_status parse_argument(parser *p, int depth, call *c) {
    isti_arguments *given = &c->given;
    const isti_form *form = given->form;
    if (form->takes_device && !given->device)
        return parse_device(p, &given->device);
    bool may_be_upstream = given->upstream_count < form->most_upstreams && !c->has_options;
    if (given->upstream_count >= form->least_upstreams && (!may_be_upstream || is_option_next(*p, form)))
        return parse_option(p, c);
    IST_TRY(parse_resource(p, depth + 1, &given->upstreams[given->upstream_count]));
    given->upstream_count++;
    return IST_OK;
}

static ist_status check_is_complete(const parser *p, const char *place, const call *c) {
    const isti_form *form = c->given.form;
    if (c->given.upstream_count < form->least_upstreams)
        return expected(p, place, "',' and another resource");
    for (size_t i = 0; i < ISTI_MAX_FORM_OPTIONS; i++)
        if (form->options[i].is_required && !c->is_given[i])
            return locate(
                p, place,
                ist_fail(IST_INVALID_ARGUMENT, "%s needs the option %s", form->name, form->options[i].name));
    return IST_OK;
}

/* The caller releases the upstreams, even after a failure. */
static ist_status parse_arguments(parser *p, int depth, call *c) {
    const isti_form *form = c->given.form;
    if (!accept(p, '('))
        return form->takes_device || form->least_upstreams ? expected(p, p->at, "'('")
                                                           : check_is_complete(p, p->at, c);
    do
        IST_TRY(parse_argument(p, depth, c));
    while (accept(p, ','));
    return accept(p, ')') ? check_is_complete(p, p->at - 1, c) : expected(p, p->at, "',' or ')'");
}

static ist_status build(const parser *p, word name, const isti_arguments *given, ist_resource **out) {
    ist_status status = given->form->build(given, out);
    return status == IST_OK ? IST_OK : locate(p, name.start, status);
}

/* `preset` takes the place of the options, unless it is null. */
static ist_status parse_form(parser *p, int depth, word name, const isti_form *form, const void *preset,
                             ist_resource **out) {
    call c = {.given.form = form};
    c.given.options = preset ? preset : c.options;
    ist_status status = parse_arguments(p, depth, &c);
    if (status == IST_OK)
        status = build(p, name, &c.given, out);
    for (size_t i = 0; i < c.given.upstream_count; i++)
        ist_resource_release(c.given.upstreams[i]);
    return status;
}

static ist_status call_factory(const isti_arguments *given, ist_resource **out) {
    const isti_definition *defined = given->options;
    ist_resource *made = NULL;
    IST_TRY(defined->factory(defined->context, given->upstreams, given->upstream_count, &made));
    if (!made)
        return ist_fail(IST_INVALID_ARGUMENT, "the factory of %s gave no resource", given->form->name);
    *out = made;
    return IST_OK;
}

/* For the name of a factory, or of a resource, which it releases. */
static ist_status parse_defined(parser *p, int depth, word name, const isti_definition *defined,
                                ist_resource **out) {
    isti_name spelled = {""};
    memcpy(spelled.text, name.start, name.length);
    if (defined->kind == ISTI_NAME_FACTORY) {
        isti_form form = {spelled.text, .most_upstreams = IST_RESOURCE_MAX_UPSTREAMS, .build = call_factory};
        return parse_form(p, depth, name, &form, defined, out);
    }
    isti_arguments given = {&isti_alias_form, NULL, {defined->resource}, 1, spelled.text};
    ist_status status = build(p, name, &given, out);
    ist_resource_release(defined->resource);
    return status;
}

static ist_status parse_resource(parser *p, int depth, ist_resource **out) {
    word name = read_word(p);
    if (depth > IST_RESOURCE_MAX_DEPTH)
        return locate(p, name.start,
                      ist_fail(IST_OVER_LIMIT, "resources nest at most %d deep", IST_RESOURCE_MAX_DEPTH));
    const isti_form *form = NULL;
    for (size_t i = 0; (form = isti_form_at(i)); i++)
        if (spells(name, form->name))
            return parse_form(p, depth, name, form, NULL, out);
    isti_definition defined = isti_name_look_up(name.start, name.length);
    if (defined.kind == ISTI_NAME_FACTORY || defined.kind == ISTI_NAME_RESOURCE)
        return parse_defined(p, depth, name, &defined, out);
    ist_resource_release(defined.resource);
    if (defined.kind)
        return locate(p, name.start, isti_name_refuse_as_resource(name.start, name.length, defined.kind));
    isti_arguments given = {.form = &isti_device_form};
    ist_status status = find_device(p, name, &given.device);
    if (status == IST_INVALID_ARGUMENT)
        return spells(name, "device") ? expected_device(p, name) : expected_resource(p, name.start);
    IST_TRY(status);
    return build(p, name, &given, out);
}

ist_status isti_resource_parse(const char *spec, ist_device *served, ist_resource **out) {
    parser p = {spec, spec, served};
    size_t length = strnlen(spec, IST_SPEC_MAX_BYTES + 1);
    if (length > IST_SPEC_MAX_BYTES)
        return locate(&p, spec + IST_SPEC_MAX_BYTES,
                      ist_fail(IST_OVER_LIMIT, "a spec has at most %d bytes", IST_SPEC_MAX_BYTES));
    char *texts = p.texts = isti_new(length + 1, 1, "a spec");
    if (!texts)
        return IST_OUT_OF_MEMORY;
    ist_resource *resource = NULL;
    ist_status status = parse_resource(&p, 1, &resource);
    free(texts);
    IST_TRY(status);
    if (*skip_blanks(&p)) {
        ist_resource_release(resource);
        return expected(&p, p.at, "the end");
    }
    *out = resource;
    return IST_OK;
}

ist_status ist_resource_parse(const char *spec, ist_resource **out) {
    ISTI_REQUIRE(spec);
    ISTI_REQUIRE(out);
    return isti_resource_parse(spec, NULL, out);
}
