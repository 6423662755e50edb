/* Decimal to binary by one wide multiplication, after Eisel and Lemire. The few numbers that it leaves in
 * doubt go to strtod. */
#include "base/ascii.h"
#include "base/digits.h"
#include "base/number.h"
#include "base/powers_of_ten.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    WORD_DIGITS = 19,      /* that always fit in 64 bits */
    DECIDING_DIGITS = 768, /* the longest number that lies halfway between two doubles has no more */
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023
};

/* Its value is all of its digits, read as one integer, times 10^power. */
typedef struct decimal {
    const char *begin, *end; /* the digits, with the mark among them */
    size_t digit_count;
    uint64_t digits; /* modulo 2^64 */
    int64_t power;
} decimal;

/* Appends eight digits at once, if that is what `text` begins with. */
static bool take_eight_digits(const char *text, uint64_t *digits) {
    uint64_t bytes = isti_load_digits(text);
    if (isti_non_digits(bytes))
        return false;
    *digits = *digits * 100000000 + isti_value_of_eight_digits(bytes);
    return true;
}

static inline const char *take_digits(const char *text, const char *end, uint64_t *digits) {
    uint64_t value = *digits;
    while (end - text >= 8 && take_eight_digits(text, &value))
        text += 8;
    for (; text < end && isti_is_digit(*text); text++)
        value = value * 10 + (uint64_t)(*text - '0');
    *digits = value;
    return text;
}

/* Returns whether the sign is a minus. */
static bool take_sign(const char **text, const char *end) {
    if (*text == end)
        return false;
    bool is_negative = **text == '-';
    *text += is_negative | (**text == '+');
    return is_negative;
}

/* Returns the end of the exponent that follows an 'e'; null if it has no digits. */
static const char *add_exponent(const char *text, const char *end, int64_t *power) {
    const int64_t beyond_any_text = INT64_MAX / 100;
    bool is_negative = take_sign(&text, end);
    const char *digits = text;
    int64_t exponent = 0;
    for (; text < end && isti_is_digit(*text); text++)
        if (exponent < beyond_any_text)
            exponent = exponent * 10 + (*text - '0');
    *power += is_negative ? -exponent : exponent;
    return text > digits ? text : NULL;
}

static const char *scan_decimal(const char *text, const char *end, char mark, decimal *number) {
    *number = (decimal){.begin = text};
    text = take_digits(text, end, &number->digits);
    number->digit_count = (size_t)(text - number->begin);
    if (text < end && *text == mark) {
        const char *fraction = text + 1;
        text = take_digits(fraction, end, &number->digits);
        number->digit_count += (size_t)(text - fraction);
        number->power = fraction - text;
    }
    number->end = text;
    if (number->digit_count == 0)
        return NULL;
    return text < end && isti_lower(*text) == 'e' ? add_exponent(text + 1, end, &number->power) : text;
}

/* Rounds digits * 10^power, unless it is subnormal, out of range or all but halfway between two doubles.
 * The power's bits fall short by less than 1 and the product drops its low word, so the true product is at
 * least `product` and less than `product` + 2. */
static inline bool round_quickly(uint64_t digits, int64_t power, double *out) {
    if (digits == 0) {
        *out = 0;
        return true;
    }
    if (power < ISTI_LEAST_POWER || power > ISTI_GREATEST_POWER)
        return false;
    int leading_zeros = __builtin_clzll(digits);
    isti_uint128 scaled = digits << leading_zeros;
    isti_uint128 ten = isti_power_of_ten((int)power);
    isti_uint128 product = scaled * (uint64_t)(ten >> 64) + (scaled * (uint64_t)ten >> 64);
    uint64_t high = (uint64_t)(product >> 64);
    int top_bit = (int)(high >> 63);
    int dropped = 62 + top_bit - FRACTION_BITS;
    isti_uint128 half = (isti_uint128)((uint64_t)1 << (dropped - 1)) << 64;
    isti_uint128 rest = product & (2 * half - 1);
    int exponent = isti_log2_of_power((int)power) + 63 - leading_zeros + top_bit + EXPONENT_BIAS;
    if (half - rest <= 1 || exponent < 1 || exponent > 2 * EXPONENT_BIAS)
        return false;
    /* The leading one adds to the exponent, and so does a carry out of the rounding. */
    uint64_t bits = ((uint64_t)(exponent - 1) << FRACTION_BITS) + (high >> dropped) + (rest > half);
    memcpy(out, &bits, sizeof bits);
    return true;
}

/* Copies at most `limit` significant digits, and adds to `power` for the rest. Returns their count. */
static size_t leading_digits(const decimal *number, size_t limit, char *digits, int64_t *power,
                             bool *is_inexact) {
    size_t count = 0;
    for (const char *c = number->begin; c < number->end; c++) {
        if (!isti_is_digit(*c) || (count == 0 && *c == '0'))
            continue;
        if (count < limit) {
            digits[count++] = *c;
        } else {
            *is_inexact |= *c != '0';
            ++*power;
        }
    }
    return count;
}

static bool round_long_number(const decimal *number, double *out) {
    char text[WORD_DIGITS];
    int64_t power = number->power;
    bool is_inexact = false;
    uint64_t digits = 0;
    take_digits(text, text + leading_digits(number, WORD_DIGITS, text, &power, &is_inexact), &digits);
    double above = 0;
    return round_quickly(digits, power, out) &&
           (!is_inexact || (round_quickly(digits + 1, power, &above) && above == *out));
}

/* Written without a decimal mark, the number reads the same in every locale. */
static double round_slowly(const decimal *number, bool is_for_float) {
    char text[DECIDING_DIGITS + 2 + ISTI_NUMBER_BYTES];
    int64_t power = number->power;
    bool is_inexact = false;
    size_t count = leading_digits(number, DECIDING_DIGITS, text, &power, &is_inexact);
    text[count++] = is_inexact ? '1' : '0';
    text[count++] = 'e';
    isti_print_integer(power - 1, text + count);
    fenv_t previous;
    fegetenv(&previous);
    fesetenv(FE_DFL_ENV);
    double value = is_for_float ? strtof(text, NULL) : strtod(text, NULL);
    fesetenv(&previous);
    return value;
}

const char *isti_scan_double(const char *text, const char *end, char decimal_mark, double *out) {
    bool is_negative = take_sign(&text, end);
    decimal number;
    const char *stop = scan_decimal(text, end, decimal_mark, &number);
    if (!stop)
        return NULL;
    double value = 0;
    bool is_rounded = number.digit_count <= WORD_DIGITS ? round_quickly(number.digits, number.power, &value)
                                                        : round_long_number(&number, &value);
    if (!is_rounded)
        value = round_slowly(&number, false);
    *out = is_negative ? -value : value;
    return stop;
}

bool isti_parse_double(const char *text, size_t length, char decimal_mark, double *out) {
    const char *end = text + length, *stop = isti_scan_double(text, end, decimal_mark, out);
    if (stop)
        return stop == end;
    bool is_negative = take_sign(&text, end);
    length = (size_t)(end - text);
    bool is_nan = isti_spells(text, length, "nan");
    *out = is_nan ? NAN : is_negative ? -INFINITY : INFINITY;
    return is_nan || isti_spells(text, length, "inf") || isti_spells(text, length, "infinity");
}

/* Rounding twice errs only if the double lies halfway between two floats. The bits of a normal float are cut
 * from the double's, so that the floating-point mode does not count. */
bool isti_parse_float(const char *text, size_t length, char decimal_mark, float *out) {
    const int dropped = DBL_MANT_DIG - FLT_MANT_DIG;
    const uint64_t half = (uint64_t)1 << (dropped - 1);
    double wide = 0;
    if (!isti_parse_double(text, length, decimal_mark, &wide))
        return false;
    uint64_t bits = 0;
    memcpy(&bits, &wide, sizeof bits);
    const char *end = text + length;
    bool is_negative = take_sign(&text, end);
    decimal number;
    if (fabs(wide) >= FLT_MIN && fabs(wide) <= FLT_MAX && bits % (2 * half) != half) {
        bits = (bits + half) >> dropped << dropped;
        memcpy(&wide, &bits, sizeof wide);
    } else if (wide != 0 && scan_decimal(text, end, decimal_mark, &number)) {
        wide = is_negative ? -round_slowly(&number, true) : round_slowly(&number, true);
    }
    *out = (float)wide;
    return true;
}

bool isti_parse_whole(const char *text, size_t length, char decimal_mark, bool *is_negative,
                      uint64_t *magnitude) {
    const char *end = text + length;
    *is_negative = take_sign(&text, end);
    decimal number;
    if (length == 0 || scan_decimal(text, end, decimal_mark, &number) != end)
        return false;
    *magnitude = number.digits;
    if (number.power == 0 && number.digit_count <= WORD_DIGITS)
        return true;
    char digits[WORD_DIGITS + 1];
    int64_t power = number.power;
    bool is_inexact = false;
    size_t count = leading_digits(&number, sizeof digits, digits, &power, &is_inexact);
    for (; count > 0 && digits[count - 1] == '0'; count--)
        power++;
    *magnitude = 0;
    if (count == 0 || is_inexact || power < 0)
        return count == 0;
    for (size_t i = 0; i < count + (size_t)power; i++)
        if (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
            __builtin_add_overflow(*magnitude, i < count ? digits[i] - '0' : 0, magnitude))
            return false;
    return true;
}

bool isti_parse_integer(const char *text, size_t length, int64_t *out) {
    const char *end = text + length;
    bool is_negative = take_sign(&text, end);
    while (end - text > 1 && *text == '0')
        text++;
    uint64_t value = 0;
    if (text == end || end - text > WORD_DIGITS || take_digits(text, end, &value) != end || value > INT64_MAX)
        return false;
    *out = is_negative ? -(int64_t)value : (int64_t)value;
    return true;
}
