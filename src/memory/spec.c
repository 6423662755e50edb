/* Resource specs.
 *
 *     spec    = DEVICE | NAME | NAME "(" operand {"," OPTION "=" size} ")"
 *     operand = DEVICE | spec
 *     size    = digits [unit]
 *
 * Blanks may stand between any two of these parts. A new resource is one more row of `forms`. */
#include "base/checked.h"
#include "base/failure.h"
#include "memory/resource.h"

#include <string.h>

enum {
    MAX_OPTIONS = 4,
    MAX_DEVICE_NAME = 31,
    MAX_QUOTED = 300,
    CHOICES_BYTES = 256,
};

typedef enum operand_kind {
    NO_OPERAND,
    DEVICE_OPERAND,
    RESOURCE_OPERAND
} operand_kind;

typedef struct arguments {
    ist_device *device;
    ist_resource *resource;
    size_t options[MAX_OPTIONS]; /* 0 where not given */
} arguments;

typedef struct form {
    const char *name;
    operand_kind operand;
    ist_status (*build)(const arguments *given, ist_resource **out);
    const char *options[MAX_OPTIONS];
} form;

static ist_status build_host(const arguments *given, ist_resource **out) {
    (void)given;
    return ist_upstream_create((ist_space){ist_device_cpu(), IST_MEMORY_HOST}, out);
}

static ist_status build_pinned(const arguments *given, ist_resource **out) {
    return ist_upstream_create((ist_space){given->device, IST_MEMORY_PINNED}, out);
}

static ist_status build_managed(const arguments *given, ist_resource **out) {
    return ist_upstream_create((ist_space){given->device, IST_MEMORY_MANAGED}, out);
}

static ist_status build_pool(const arguments *given, ist_resource **out) {
    return ist_pool_create(given->resource, &(ist_pool_options){.max_bytes = given->options[0]}, out);
}

static const form forms[] = {
    {"host", NO_OPERAND, build_host},
    {"pinned", DEVICE_OPERAND, build_pinned},
    {"managed", DEVICE_OPERAND, build_managed},
    {"pool", RESOURCE_OPERAND, build_pool, {"max"}},
};

/* Each is 1024 of the one before. */
static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};

typedef struct parser {
    const char *spec;
    const char *at;
    ist_device *served;
} parser;

typedef struct word {
    const char *start;
    size_t length;
} word;

/* Puts the spec and a position in it, counted from 1, before this thread's message. */
static ist_status locate(const parser *p, const char *place, ist_status status) {
    return ist_fail(status, "resource spec '%.*s%s', position %td: %s", MAX_QUOTED, p->spec,
                    strlen(p->spec) > MAX_QUOTED ? "..." : "", place - p->spec + 1, ist_last_error());
}

static ist_status expected(const parser *p, const char *place, const char *choices) {
    return locate(p, place, ist_fail(IST_INVALID_ARGUMENT, "expected %s", choices));
}

static void append(char choices[CHOICES_BYTES], const char *text) {
    strncat(choices, text, CHOICES_BYTES - 1 - strlen(choices));
}

static ist_status expected_one_of(const parser *p, const char *place, const char *what,
                                  const char *const *names, size_t count) {
    char choices[CHOICES_BYTES] = "";
    append(choices, what);
    for (size_t i = 0; i < count && names[i]; i++) {
        append(choices, i ? ", " : ": ");
        append(choices, names[i]);
    }
    return expected(p, place, choices);
}

static ist_status expected_resource(const parser *p, const char *place) {
    static const char *const operands[] = {
        [NO_OPERAND] = "", [DEVICE_OPERAND] = "(DEVICE)", [RESOURCE_OPERAND] = "(SPEC)"};
    char choices[CHOICES_BYTES] = "";
    for (size_t i = 0; i < ISTI_LENGTH(forms); i++) {
        append(choices, forms[i].name);
        append(choices, operands[forms[i].operand]);
        append(choices, ", ");
    }
    append(choices, p->served ? "`device`, " : "");
    append(choices, "or a device such as cpu, emu or cuda:0");
    return expected(p, place, choices);
}

static void skip_blanks(parser *p) {
    p->at += strspn(p->at, " \t");
}

static bool accept(parser *p, char mark) {
    skip_blanks(p);
    if (*p->at != mark)
        return false;
    p->at++;
    return true;
}

static word read_word(parser *p) {
    skip_blanks(p);
    word read = {p->at, strcspn(p->at, " \t(),=")};
    p->at += read.length;
    return read;
}

static bool spells(word read, const char *name) {
    return name && strlen(name) == read.length && memcmp(read.start, name, read.length) == 0;
}

/* Gives `count` if the word is none of the names. */
static size_t index_of(word read, const char *const *names, size_t count) {
    size_t i = 0;
    while (i < count && !spells(read, names[i]))
        i++;
    return i;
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

static ist_status parse_device(parser *p, ist_device **out) {
    word read = read_word(p);
    ist_status status = find_device(p, read, out);
    return status == IST_INVALID_ARGUMENT ? expected(p, read.start, "a device such as cpu, emu or cuda:0")
                                          : status;
}

static ist_status parse_size(parser *p, size_t *out) {
    skip_blanks(p);
    const char *start = p->at;
    size_t size = 0;
    bool fits = true;
    for (; *p->at >= '0' && *p->at <= '9'; p->at++)
        fits = fits && isti_multiply(size, 10, &size) && isti_add(size, (size_t)(*p->at - '0'), &size);
    if (fits && size == 0)
        return expected(p, start, "a size above zero, such as 4096 or 8GiB");
    word unit = read_word(p);
    size_t power = unit.length ? index_of(unit, units, ISTI_LENGTH(units)) : 0;
    if (power == ISTI_LENGTH(units))
        return expected_one_of(p, unit.start, "a whole number's unit", units, ISTI_LENGTH(units));
    if (!fits || !isti_multiply(size, (size_t)1 << 10 * power, out))
        return expected(p, start, "a size below 2^64 bytes");
    return IST_OK;
}

static ist_status parse_option(parser *p, const form *chosen, arguments *given) {
    word key = read_word(p);
    size_t option = index_of(key, chosen->options, MAX_OPTIONS);
    if (option == MAX_OPTIONS)
        return expected_one_of(p, key.start, "an option", chosen->options, MAX_OPTIONS);
    if (given->options[option])
        return locate(p, key.start,
                      ist_fail(IST_INVALID_ARGUMENT, "%s is given twice", chosen->options[option]));
    if (!accept(p, '='))
        return expected(p, p->at, "'='");
    return parse_size(p, &given->options[option]);
}

static ist_status parse_resource(parser *p, int depth, ist_resource **out);

/* The caller releases `given->resource`, even after a failure. */
static ist_status parse_arguments(parser *p, int depth, const form *chosen, arguments *given) {
    if (chosen->operand == NO_OPERAND)
        return IST_OK;
    if (!accept(p, '('))
        return expected(p, p->at, "'('");
    IST_TRY(chosen->operand == DEVICE_OPERAND ? parse_device(p, &given->device)
                                              : parse_resource(p, depth + 1, &given->resource));
    bool has_options = chosen->options[0] != NULL;
    while (has_options && accept(p, ','))
        IST_TRY(parse_option(p, chosen, given));
    return accept(p, ')') ? IST_OK : expected(p, p->at, has_options ? "',' or ')'" : "')'");
}

static ist_status parse_resource(parser *p, int depth, ist_resource **out) {
    word name = read_word(p);
    if (depth > IST_RESOURCE_MAX_DEPTH)
        return locate(p, name.start,
                      ist_fail(IST_OVER_LIMIT, "resources nest at most %d deep", IST_RESOURCE_MAX_DEPTH));
    for (size_t i = 0; i < ISTI_LENGTH(forms); i++) {
        if (!spells(name, forms[i].name))
            continue;
        arguments given = {0};
        ist_status status = parse_arguments(p, depth, &forms[i], &given);
        if (status == IST_OK)
            status = forms[i].build(&given, out);
        ist_resource_release(given.resource);
        return status;
    }
    ist_device *device = NULL;
    ist_status status = find_device(p, name, &device);
    if (status == IST_INVALID_ARGUMENT)
        return expected_resource(p, name.start);
    IST_TRY(status);
    return ist_upstream_create((ist_space){device, IST_MEMORY_DEVICE}, out);
}

ist_status isti_resource_parse(const char *spec, ist_device *served, ist_resource **out) {
    parser p = {spec, spec, served};
    ist_resource *resource = NULL;
    IST_TRY(parse_resource(&p, 1, &resource));
    skip_blanks(&p);
    if (*p.at) {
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
