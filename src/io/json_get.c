/* Typed access to a parsed tree. */
#include "io/json.h"

#include "base/failure.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

const isti_json *isti_json_find(const isti_json *object, const char *key) {
    for (size_t k = 0; object->kind == ISTI_JSON_OBJECT && k < object->count; k++)
        if (strcmp(object->items[k].key, key) == 0)
            return &object->items[k];
    return NULL;
}

ist_status isti_json_fail(const isti_json *value, const char *format, ...) {
    char cause[ISTI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!*value->key)
        return ist_fail(IST_BAD_DATA, "line %u: the value %s", value->line, cause);
    return ist_fail(IST_BAD_DATA, "line %u: '%.100s' %s", value->line, value->key, cause);
}

ist_status isti_json_get(const isti_json *value, const char *key, isti_json_kind kind,
                         const isti_json **out) {
    static const char *const nouns[] = {"null",     "true or false", "a number",
                                        "a string", "an array",      "an object"};
    *out = value;
    if (key) {
        IST_TRY(isti_json_get(value, NULL, ISTI_JSON_OBJECT, out));
        const isti_json *member = isti_json_find(value, key);
        return member ? isti_json_get(member, NULL, kind, out) : isti_json_fail(value, "lacks '%s'", key);
    }
    if (value->kind != kind)
        return isti_json_fail(value, "must be %s, not %s", nouns[kind], nouns[value->kind]);
    return IST_OK;
}

ist_status isti_json_get_string(const isti_json *value, const char *key, const char **out) {
    IST_TRY(isti_json_get(value, key, ISTI_JSON_STRING, &value));
    *out = value->text;
    return IST_OK;
}

ist_status isti_json_get_bool(const isti_json *value, const char *key, bool *out) {
    IST_TRY(isti_json_get(value, key, ISTI_JSON_BOOL, &value));
    *out = *value->text == 't';
    return IST_OK;
}

/* False unless the rest is digits whose value fits. */
static bool read_digits(const char *text, uint64_t *out) {
    for (*out = 0; isti_is_digit(*text); text++)
        if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, *text - '0', out))
            return false;
    return !*text;
}

ist_status isti_json_get_unsigned(const isti_json *value, const char *key, uint64_t most, uint64_t *out) {
    IST_TRY(isti_json_get(value, key, ISTI_JSON_NUMBER, &value));
    if (!read_digits(value->text, out) || *out > most)
        return isti_json_fail(value, "must be an integer from 0 to %" PRIu64 ", not %.40s", most,
                              value->text);
    return IST_OK;
}

ist_status isti_json_get_double(const isti_json *value, const char *key, double *out) {
    IST_TRY(isti_json_get(value, key, ISTI_JSON_NUMBER, &value));
    if (!isti_parse_double(value->text, strlen(value->text), '.', out) || !isfinite(*out))
        return isti_json_fail(value, "must fit a float64, which %.40s does not", value->text);
    return IST_OK;
}

ist_status isti_json_check_keys(const isti_json *object, const char *const *keys) {
    IST_TRY(isti_json_get(object, NULL, ISTI_JSON_OBJECT, &object));
    for (size_t k = 0; k < object->count; k++) {
        const char *const *known = keys;
        while (*known && strcmp(*known, object->items[k].key) != 0)
            known++;
        if (!*known)
            return isti_json_fail(&object->items[k], "is no key that version " IST_VERSION " knows here");
    }
    return IST_OK;
}
