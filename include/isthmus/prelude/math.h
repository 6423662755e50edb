/* The exponential, the natural logarithm, the sine and the cosine. For every argument the error is below one
 * unit in the last place, and zeros, infinities and NaNs give what they give in C. None sets errno.
 *
 * They use only integers and correctly rounded + - * /, so every device gives the same bits. Code that is
 * compiled with contraction on gets other bits, within the same bound. -ffast-math voids the bound.
 *
 * Each polynomial is a minimax fit by the Remez exchange at 200 bits, weighted to give the error that its
 * comment states. The lowest coefficient was rounded, the others were fitted again, and so on upward.
 *
 * `tail = (a - head) + b` after `head = a + b` is exactly what the sum lost, if a is a multiple of b's last
 * place (Dekker). Each function carries such a tail, so that only its last addition costs half a unit. */
#ifndef ISTHMUS_PRELUDE_MATH_H
#define ISTHMUS_PRELUDE_MATH_H

#include <isthmus/prelude/arithmetic.h>

/* Adding this rounds a small number to an integer, and leaves that in the low bits of the sum. */
#define ISTI_ROUNDER 0x1.8p52
#define ISTI_ROUNDERF 0x1.8p23f

/* ln 2 in two parts. The head is so short that its product with any exponent is exact. */
#define ISTI_LN2_HEAD 0x1.62e42fefa38p-1
#define ISTI_LN2_TAIL 0x1.ef35793c7673p-45
#define ISTI_LN2_HEADF 0x1.62e4p-1f
#define ISTI_LN2_TAILF 0x1.7f7d1cp-20f

/* The result must be a normal number. */
IST_FN double isti_power_of_two(int32_t exponent) {
    return ist_double_from_bits((uint64_t)(exponent + 1023) << 52);
}

IST_FN float isti_power_of_twof(int32_t exponent) {
    return ist_float_from_bits((uint32_t)(exponent + 127) << 23);
}

/* x = k ln 2 + r with |r| < 0.3467, and exp r = 1 + r + r^2 (even + r odd). The even part fits cosh to an
 * absolute 2^-58.0, and the odd part sinh to 2^-63.9. 2^k is applied in two halves, so that the second
 * product overflows or becomes subnormal as the true result does. */
IST_FN double ist_exp(double x) {
    if (!(ist_abs(x) < 746))
        return x < 0 ? 0 : x + ist_infinity();
    double rounded = x * 0x1.71547652b82fep0 + ISTI_ROUNDER;
    double k = rounded - ISTI_ROUNDER;
    double r_head = x - k * ISTI_LN2_HEAD;
    double r_tail = k * -ISTI_LN2_TAIL;
    double r = r_head + r_tail;
    double z = r * r;
    double even = 0x1.28b1bd995d921p-22 * z + 0x1.a01994ffd984cp-16;
    even = even * z + 0x1.6c16c1863e166p-10;
    even = even * z + 0x1.555555554fd67p-5;
    even = even * z + 0x1.000000000000cp-1;
    double odd = 0x1.af70bec99e1f2p-26 * z + 0x1.71dded53eb03p-19;
    odd = odd * z + 0x1.a01a01b49fe6dp-13;
    odd = odd * z + 0x1.111111110e969p-7;
    odd = odd * z + 0x1.555555555555cp-3;
    double head = 1 + r_head;
    double tail = (((1 - head) + r_head) + r_tail) + z * (even + r * odd);
    int32_t exponent = (int32_t)(ist_double_bits(rounded) - ist_double_bits(ISTI_ROUNDER));
    return (head + tail) * isti_power_of_two(exponent / 2) * isti_power_of_two(exponent - exponent / 2);
}

/* The fits reach 2^-33.2 and 2^-28.2. */
IST_FN float ist_expf(float x) {
    if (!(ist_absf(x) < 104))
        return x < 0 ? 0 : x + ist_infinityf();
    float rounded = x * 0x1.715476p0f + ISTI_ROUNDERF;
    float k = rounded - ISTI_ROUNDERF;
    float r_head = x - k * ISTI_LN2_HEADF;
    float r_tail = k * -ISTI_LN2_TAILF;
    float r = r_head + r_tail;
    float z = r * r;
    float even = (0x1.6d4f1p-10f * z + 0x1.5554e6p-5f) * z + 0.5f;
    float odd = 0x1.123c06p-7f * z + 0x1.55548ep-3f;
    float head = 1 + r_head;
    float tail = (((1 - head) + r_head) + r_tail) + z * (even + r * odd);
    int32_t exponent = (int32_t)(ist_float_bits(rounded) - ist_float_bits(ISTI_ROUNDERF));
    return (head + tail) * isti_power_of_twof(exponent / 2) * isti_power_of_twof(exponent - exponent / 2);
}

/* x = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2). With s = f / (2 + f), log(1 + f) = 2 atanh s =
 * 2 s + s^3 p, which p fits to a relative 2^-59.5. Since 2 s = f - (1 - s) f^2 / 2, the exact f can lead, and
 * the rounded s enters only at third order. */
IST_FN double ist_log(double x) {
    int32_t bias = 1023;
    if (!(x >= 0x1p-1022 && x < ist_infinity())) {
        if (!(x > 0 && x < 1)) /* not subnormal; 0 times infinity is the NaN for a negative x */
            return x == 0 ? -ist_infinity() : (x < 0 ? 0 : x) * ist_infinity();
        x *= 0x1p52;
        bias += 52;
    }
    const uint64_t root_of_half = UINT64_C(0x3fe6a09e667f3bcd);
    uint64_t shifted = ist_double_bits(x) + (ist_double_bits(1) - root_of_half);
    double k = (double)((int32_t)(shifted >> 52) - bias);
    double f = ist_double_from_bits((shifted & UINT64_C(0xfffffffffffff)) + root_of_half) - 1;
    double s = f / (2 + f);
    double z = s * s;
    double p = 0x1.2f05a837bffe1p-3 * z + 0x1.39a1bc61483d6p-3;
    p = p * z + 0x1.74663e725d8c5p-3;
    p = p * z + 0x1.c71c520e0e45fp-3;
    p = p * z + 0x1.24924941e74edp-2;
    p = p * z + 0x1.999999997fed7p-2;
    p = p * z + 0x1.5555555555592p-1;
    double half_square = 0.5 * f * f;
    double head = k * ISTI_LN2_HEAD + f;
    double tail = ((k * ISTI_LN2_HEAD - head) + f) + k * ISTI_LN2_TAIL;
    return head + ((tail + s * (half_square + z * p)) - half_square);
}

/* The fit reaches 2^-30.2. */
IST_FN float ist_logf(float x) {
    int32_t bias = 127;
    if (!(x >= 0x1p-126f && x < ist_infinityf())) {
        if (!(x > 0 && x < 1))
            return x == 0 ? -ist_infinityf() : (x < 0 ? 0 : x) * ist_infinityf();
        x *= 0x1p23f;
        bias += 23;
    }
    const uint32_t root_of_half = 0x3f3504f3u;
    uint32_t shifted = ist_float_bits(x) + (ist_float_bits(1) - root_of_half);
    float k = (float)((int32_t)(shifted >> 23) - bias);
    float f = ist_float_from_bits((shifted & 0x7fffffu) + root_of_half) - 1;
    float s = f / (2 + f);
    float z = s * s;
    float p = (0x1.31e132p-2f * z + 0x1.995ed2p-2f) * z + 0x1.55557ap-1f;
    float half_square = 0.5f * f * f;
    float head = k * ISTI_LN2_HEADF + f;
    float tail = ((k * ISTI_LN2_HEADF - head) + f) + k * ISTI_LN2_TAILF;
    return head + ((tail + s * (half_square + z * p)) - half_square);
}

/* The angle quarters * pi / 2 + head + tail, up to whole turns. |head| < 0.786, and the tail lies within its
 * last place. */
typedef struct isti_angle {
    double head, tail;
    uint32_t quarters;
} isti_angle;

typedef struct isti_anglef {
    float head, tail;
    uint32_t quarters;
} isti_anglef;

/* 2 / pi in base 2^64, from its integer part on. */
IST_CONSTANT uint64_t isti_two_over_pi[20] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

IST_FN uint64_t isti_bits_of_two_over_pi(uint32_t first) {
    uint32_t word = first / 64, shift = first % 64;
    return isti_two_over_pi[word] << shift | isti_two_over_pi[word + 1] >> 1 >> (63 - shift);
}

/* Reduces any x of at least 1/2, in integers (Payne and Hanek). The bits of 2 / pi before `first` add only
 * whole turns to x 2 / pi. The next 192 give 2 bits of quarters and 126 of a quarter's fraction. No double is
 * within 2^-62 quarters of a multiple of pi / 2, so 64 of those remain. */
IST_FN isti_angle isti_reduce_in_integers(double x) {
    isti_angle angle = {x - x, 0, 0};
    if (!ist_is_finite(x))
        return angle;
    uint64_t significand = (ist_double_bits(x) & UINT64_C(0xfffffffffffff)) | UINT64_C(1) << 52;
    uint32_t first = (uint32_t)(ist_double_bits(x) >> 52) - 1013;
    uint64_t middle = isti_bits_of_two_over_pi(first + 64);
    uint64_t carried = ist_high_product_u64(significand, isti_bits_of_two_over_pi(first + 128));
    uint64_t low = significand * middle + carried;
    uint64_t high = significand * isti_bits_of_two_over_pi(first) + ist_high_product_u64(significand, middle);
    high += low < carried;
    angle.quarters = (uint32_t)((high + (UINT64_C(1) << 61)) >> 62);

    uint64_t negative = 0 - (high >> 61 & 1);
    high = (high << 2 | low >> 62) ^ negative;
    low = low << 2 ^ negative;
    int32_t zeros = ist_leading_zeros(high);
    const uint64_t quarter_of_pi = UINT64_C(0xc90fdaa22168c235);
    uint64_t radians = ist_high_product_u64(high << zeros | low >> 1 >> (63 - zeros), quarter_of_pi);
    double head = (double)radians;
    double scale = (negative ? -1 : 1) * isti_power_of_two(-63 - zeros);
    angle.head = head * scale;
    angle.tail = (double)(int64_t)(radians - (uint64_t)head) * scale;
    return angle;
}

/* For x >= 0, or a NaN. Below 2^20, k times the 33 leading bits of pi / 2 is exact, and the rest errs by less
 * than 2^-86 x (Cody and Waite). That serves unless x is very near a multiple of pi / 2. */
IST_FN isti_angle isti_reduce(double x) {
    double rounded = x * 0x1.45f306dc9c883p-1 + ISTI_ROUNDER;
    double k = rounded - ISTI_ROUNDER;
    double exact = x - k * 0x1.921fb544p0;
    double rest = k * -0x1.0b4611a626331p-34;
    double head = exact + rest;
    if (!(x < 0x1p20 && ist_abs(head) >= x * 0x1p-26))
        return isti_reduce_in_integers(x);
    isti_angle angle = {head, (exact - head) + rest, (uint32_t)ist_double_bits(rounded)};
    return angle;
}

/* Here two parts of pi / 2 are taken off exactly, since they and x are multiples of 2^-24 if k > 0. The rest
 * errs by less than 2^-49 x. */
IST_FN isti_anglef isti_reducef(float x) {
    float rounded = x * 0x1.45f306p-1f + ISTI_ROUNDERF;
    float k = rounded - ISTI_ROUNDERF;
    float exact = (x - k * 0x1.922p0f) + k * 0x1.2cp-18f;
    float rest = k * -0x1.110b46p-26f;
    float head = exact + rest;
    isti_anglef angle = {head, (exact - head) + rest, ist_float_bits(rounded)};
    if (!(x < 0x1p12f && ist_absf(head) >= x * 0x1p-19f)) {
        isti_angle wide = isti_reduce_in_integers((double)x);
        angle.head = (float)wide.head;
        angle.tail = (float)(wide.head - (double)angle.head);
        angle.quarters = wide.quarters;
    }
    return angle;
}

/* x is in radians. For the reduced angle r, sin r = r + r^3 odd to a relative 2^-57.9, and
 * cos r = 1 - r^2 / 2 + r^4 even to 2^-63.9. The tail of r enters through the first derivative. */
IST_FN void ist_sincos(double x, double *sine, double *cosine) {
    isti_angle r = isti_reduce(ist_abs(x));
    double z = r.head * r.head;
    double odd = 0x1.5d8b558cae2aap-33 * z - 0x1.ae5e4b83cc558p-26;
    odd = odd * z + 0x1.71de35552b3a8p-19;
    odd = odd * z - 0x1.a01a019be9216p-13;
    odd = odd * z + 0x1.111111110f73p-7;
    odd = odd * z - 0x1.5555555555548p-3;
    double even = -0x1.8fa59dc278dacp-37 * z + 0x1.1ee9da45c8dfap-29;
    even = even * z - 0x1.27e4f7efabb0fp-22;
    even = even * z + 0x1.a01a019c8d25cp-16;
    even = even * z - 0x1.6c16c16c15009p-10;
    even = even * z + 0x1.555555555554bp-5;
    double head = 1 - 0.5 * z;
    double s = r.head + (r.head * z * odd + r.tail * head);
    double c = head + (((1 - head) - 0.5 * z) + (z * z * even - r.head * r.tail));
    uint64_t is_negative = (r.quarters >> 1 ^ ist_double_bits(x) >> 63) & 1;
    *sine = ist_double_from_bits(ist_double_bits(r.quarters & 1 ? c : s) ^ is_negative << 63);
    is_negative = (r.quarters + 1) >> 1 & 1;
    *cosine = ist_double_from_bits(ist_double_bits(r.quarters & 1 ? s : c) ^ is_negative << 63);
}

/* The fits reach 2^-27.9 and 2^-33.0. */
IST_FN void ist_sincosf(float x, float *sine, float *cosine) {
    isti_anglef r = isti_reducef(ist_absf(x));
    float z = r.head * r.head;
    float odd = (-0x1.9952ecp-13f * z + 0x1.110776p-7f) * z - 0x1.555546p-3f;
    float even = (0x1.99e80cp-16f * z - 0x1.6c0c28p-10f) * z + 0x1.55554ap-5f;
    float head = 1 - 0.5f * z;
    float s = r.head + (r.head * z * odd + r.tail * head);
    float c = head + (((1 - head) - 0.5f * z) + (z * z * even - r.head * r.tail));
    uint32_t is_negative = (r.quarters >> 1 ^ ist_float_bits(x) >> 31) & 1;
    *sine = ist_float_from_bits(ist_float_bits(r.quarters & 1 ? c : s) ^ is_negative << 31);
    is_negative = (r.quarters + 1) >> 1 & 1;
    *cosine = ist_float_from_bits(ist_float_bits(r.quarters & 1 ? s : c) ^ is_negative << 31);
}

IST_FN double ist_sin(double x) {
    double sine, cosine;
    ist_sincos(x, &sine, &cosine);
    return sine;
}

IST_FN float ist_sinf(float x) {
    float sine, cosine;
    ist_sincosf(x, &sine, &cosine);
    return sine;
}

IST_FN double ist_cos(double x) {
    double sine, cosine;
    ist_sincos(x, &sine, &cosine);
    return cosine;
}

IST_FN float ist_cosf(float x) {
    float sine, cosine;
    ist_sincosf(x, &sine, &cosine);
    return cosine;
}

#endif
