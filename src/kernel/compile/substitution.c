#include "base/ascii.h"
#include "kernel/compile/request.h"

#include <inttypes.h>

enum {
    TYPE = 1,
    INTEGER,
    UNSIGNED,
    FLOAT,
    DOUBLE,
    TEXT
};

ist_substitution ist_substitute_type(const char *name, ist_scalar type) {
    return (ist_substitution){name, NULL, TYPE, type};
}

ist_substitution ist_substitute_integer(const char *name, int64_t value) {
    return (ist_substitution){name, NULL, INTEGER, (uint64_t)value};
}

ist_substitution ist_substitute_unsigned(const char *name, uint64_t value) {
    return (ist_substitution){name, NULL, UNSIGNED, value};
}

ist_substitution ist_substitute_float(const char *name, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (ist_substitution){name, NULL, FLOAT, bits};
}

ist_substitution ist_substitute_double(const char *name, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (ist_substitution){name, NULL, DOUBLE, bits};
}

ist_substitution ist_substitute_text(const char *name, const char *text) {
    return (ist_substitution){name, text, TEXT, 0};
}

static bool is_identifier(const char *name) {
    for (const char *c = name; *c; c++)
        if (!isti_is_letter(*c) && *c != '_' && (c == name || !isti_is_digit(*c)))
            return false;
    return *name;
}

static ist_status print_type(const ist_substitution *substitution, isti_text *out) {
    ist_scalar type = (ist_scalar)substitution->bits;
    if (type == IST_FLOAT32 || type == IST_FLOAT64)
        isti_text_print(out, "%s", type == IST_FLOAT32 ? "float" : "double");
    else if (ist_scalar_bytes(type))
        isti_text_print(out, "%s_t", ist_scalar_name(type));
    else
        return ist_fail(IST_INVALID_ARGUMENT, "substitution '%.128s': %d is no ist_scalar",
                        substitution->name, (int)type);
    return IST_OK;
}

/* C has no negative literals, and the most negative number has no positive twin. */
static void print_integer(int64_t value, isti_text *out) {
    if (value == INT32_MIN || value == INT64_MIN)
        isti_text_print(out, "(%" PRId64 " - 1)", value + 1);
    else
        isti_text_print(out, value < 0 ? "(%" PRId64 ")" : "%" PRId64, value);
}

/* A whole significand in hexadecimal needs neither rounding nor the locale's decimal mark. */
static void print_real(uint64_t bits, bool is_float, isti_text *out) {
    int fraction_bits = is_float ? 23 : 52, exponent_bits = is_float ? 8 : 11, top = (1 << exponent_bits) - 1;
    int exponent = (int)(bits >> fraction_bits) & top;
    if (exponent == top) {
        isti_text_print(out, "ist_%s_from_bits(0x%" PRIx64 "u)", is_float ? "float" : "double", bits);
        return;
    }
    uint64_t one = (uint64_t)1 << fraction_bits, significand = (bits & (one - 1)) | (exponent ? one : 0);
    isti_text_print(out, "(%s0x%" PRIx64 "p%d%s)", bits >> (fraction_bits + exponent_bits) ? "-" : "",
                    significand, (exponent ? exponent : 1) - top / 2 - fraction_bits, is_float ? "f" : "");
}

/* A macro is one line. Comments to the end of a line would swallow the lines after them, so they go. */
static ist_status print_text(const ist_substitution *substitution, isti_text *out) {
    const char *c = substitution->text, *closer = NULL;
    if (!c)
        return ist_fail(IST_INVALID_ARGUMENT, "the text of substitution '%.128s' is null",
                        substitution->name);
    while (*c) {
        size_t step = 1;
        if (!closer && strncmp(c, "//", 2) == 0) {
            c += strcspn(c, "\r\n");
            continue;
        }
        if (*c == '\\' && (c[1] == '\n' || c[1] == '\r' || !c[1])) {
            c++;
            continue;
        }
        if (closer && strncmp(c, closer, strlen(closer)) == 0) {
            step = strlen(closer);
            closer = NULL;
        } else if (closer) {
            step = *c == '\\' && *closer != '*' ? 2 : 1;
        } else if (strncmp(c, "/*", 2) == 0) {
            closer = "*/";
            step = 2;
        } else if (*c == '"' || (*c == '\'' && c[1] && (c[1] == '\\' || c[2] == '\''))) {
            closer = *c == '"' ? "\"" : "'";
        }
        isti_text_add(out, *c == '\n' || *c == '\r' ? " " : c, step);
        c += step;
    }
    return closer ? ist_fail(IST_INVALID_ARGUMENT, "substitution '%.128s' lacks a closing %s",
                             substitution->name, closer)
                  : IST_OK;
}

static ist_status print_value(const ist_substitution *substitution, isti_text *out) {
    switch (substitution->kind) {
    case TYPE:
        return print_type(substitution, out);
    case INTEGER:
        print_integer((int64_t)substitution->bits, out);
        return IST_OK;
    case UNSIGNED:
        isti_text_print(out, "%" PRIu64 "u", substitution->bits);
        return IST_OK;
    case FLOAT:
    case DOUBLE:
        print_real(substitution->bits, substitution->kind == FLOAT, out);
        return IST_OK;
    case TEXT:
        return print_text(substitution, out);
    default:
        return ist_fail(IST_INVALID_ARGUMENT,
                        "substitution '%.128s' was not made by an ist_substitute_ function",
                        substitution->name);
    }
}

ist_status isti_substitution_print(const ist_substitution *substitution, isti_text *out) {
    const char *name = substitution->name;
    if (!name || !is_identifier(name))
        return ist_fail(IST_INVALID_ARGUMENT, "cannot substitute '%.128s', which is no identifier",
                        name ? name : "(null)");
    isti_text_print(out, "#define %s ", name);
    IST_TRY(print_value(substitution, out));
    isti_text_print(out, "\n");
    return IST_OK;
}
