/* The elementwise calls, against the rules of docs/operations.md in plain C with 128-bit integers. */
#include "data/operations/samples.h"

#include <fenv.h>
#include <math.h>

/* The combinations come first, with their own values. */
enum {
    FILL = IST_COMBINE_MAXIMUM + 1,
    COPY,
    SCALE,
    ADD_WEIGHTED,
    THRESHOLD,
    IN_RANGE,
    CLAMP,
    MASK,
    CALLS
};

typedef struct call {
    int kind;
    double a_weight, b_weight, low, high, value;
} call;

static double any_constant(void) {
    return below(2) ? (double)below(7) - 3 : any_number(IST_TYPE(double)).real;
}

static call any_call(void) {
    call c = {1 + (int)below(CALLS - 1)};
    c.a_weight = any_constant();
    c.b_weight = any_constant();
    c.value = any_constant();
    do {
        c.low = any_constant();
        c.high = any_constant();
    } while (!(c.low <= c.high));
    return c;
}

static ist_status make(call c, ist_part a, ist_part b, ist_stream *on, ist_part out) {
    switch (c.kind) {
    case FILL:
        return ist_part_fill(c.value, on, out);
    case COPY:
        return ist_part_copy(a, on, out);
    case SCALE:
        return ist_part_scale(a, c.a_weight, c.value, on, out);
    case ADD_WEIGHTED:
        return ist_part_add_weighted(c.a_weight, a, c.b_weight, b, on, out);
    case THRESHOLD:
        return ist_part_threshold(a, c.low, c.high, c.value, on, out);
    case IN_RANGE:
        return ist_part_in_range(a, c.low, c.high, on, out);
    case CLAMP:
        return ist_part_clamp(a, c.low, c.high, on, out);
    case MASK:
        return ist_part_mask(a, b, c.value, on, out);
    default:
        return ist_part_combine(a, (ist_combination)c.kind, b, on, out);
    }
}

static double least(double a, double b) {
    return isnan(a) || isnan(b) ? NAN : a == b ? (signbit(a) ? a : b) : fmin(a, b);
}

static double most(double a, double b) {
    return isnan(a) || isnan(b) ? NAN : a == b ? (signbit(a) ? b : a) : fmax(a, b);
}

static double in_doubles(call c, double a, double b) {
    bool is_in = c.low <= a && a <= c.high;
    const double results[CALLS] = {
        [IST_COMBINE_ADD] = a + b,
        [IST_COMBINE_SUBTRACT] = a - b,
        [IST_COMBINE_MULTIPLY] = a * b,
        [IST_COMBINE_DIVIDE] = a / b,
        [IST_COMBINE_DIVIDE_OR_ZERO] = b == 0 ? 0 : a / b,
        [IST_COMBINE_MINIMUM] = least(a, b),
        [IST_COMBINE_MAXIMUM] = most(a, b),
        [FILL] = c.value,
        [COPY] = a,
        [SCALE] = c.a_weight * a + c.value,
        [ADD_WEIGHTED] = c.a_weight * a + c.b_weight * b,
        [THRESHOLD] = is_in ? a : c.value,
        [IN_RANGE] = is_in,
        [CLAMP] = least(most(a, c.low), c.high),
        [MASK] = b != 0 ? a : c.value,
    };
    return results[c.kind];
}

static number product(int128 a, int128 b) {
    int128 result = 0;
    return __builtin_mul_overflow(a, b, &result) ? real(INFINITY) : integer(result);
}

/* floor(a / b + 1/2), and one less for a tie that gave an odd number. */
static number quotient(int128 a, int128 b) {
    if (b < 0)
        return quotient(-a, -b);
    int128 rest = ((2 * a + b) % (2 * b) + 2 * b) % (2 * b), result = (2 * a + b - rest) / (2 * b);
    return integer(result - (rest == 0 && result % 2));
}

static number in_integers(call c, int128 a, number b) {
    bool is_low = (long double)a<c.low, is_high = (long double)a> c.high;
    switch (c.kind) {
    case IST_COMBINE_ADD:
        return integer(a + b.integer);
    case IST_COMBINE_SUBTRACT:
        return integer(a - b.integer);
    case IST_COMBINE_MULTIPLY:
        return product(a, b.integer);
    case IST_COMBINE_DIVIDE:
    case IST_COMBINE_DIVIDE_OR_ZERO:
        return b.integer ? quotient(a, b.integer) : real(in_doubles(c, (double)a, 0));
    case IST_COMBINE_MINIMUM:
        return a < b.integer ? integer(a) : b;
    case IST_COMBINE_MAXIMUM:
        return a > b.integer ? integer(a) : b;
    case SCALE:
        return integer((int128)c.a_weight * a + (int128)c.value);
    case ADD_WEIGHTED:
        return integer((int128)c.a_weight * a + (int128)c.b_weight * b.integer);
    case THRESHOLD:
        return is_low || is_high ? real(c.value) : integer(a);
    case IN_RANGE:
        return integer(!is_low && !is_high);
    case CLAMP:
        return is_low ? real(c.low) : is_high ? real(c.high) : integer(a);
    case MASK:
        return b.real != 0 ? integer(a) : real(c.value);
    default:
        return integer(a);
    }
}

static bool is_whole(double x) {
    return fabs(x) < 0x1p62 && x == trunc(x);
}

static bool is_exact(call c, const ist_type *a, const ist_type *b, const ist_type *out) {
    if (c.kind > IST_COMBINE_MAXIMUM && c.kind != ADD_WEIGHTED)
        b = a;
    if (c.kind == FILL || holds_floats(a) || holds_floats(b))
        return false;
    bool gives_integers = !holds_floats(out) && out->kind != IST_TYPE_BOOL;
    bool has_64_bits = a->bytes == 8 || b->bytes == 8 || (gives_integers && out->bytes == 8);
    if (c.kind == SCALE || c.kind == ADD_WEIGHTED)
        return has_64_bits && is_whole(c.a_weight) && is_whole(c.kind == SCALE ? c.value : c.b_weight);
    if (c.kind == THRESHOLD || c.kind == MASK)
        return gives_integers || (has_64_bits && is_whole(c.value));
    if (c.kind == CLAMP || (c.kind >= IST_COMBINE_MULTIPLY && c.kind <= IST_COMBINE_DIVIDE_OR_ZERO))
        return gives_integers;
    return true;
}

static void expect(call c, const sample *a, const sample *b, const sample *out) {
    bool exact = is_exact(c, a->type, b->type, out->type);
    for (uint64_t i = 0; i < out->count; i++)
        for (uint64_t k = 0; k < out->components; k++) {
            number x = load_number(a->type, mirrored(a, i, k));
            number y = load_number(b->type, mirrored(b, i, k % b->components));
            store_number(exact ? in_integers(c, x.integer, y) : real(in_doubles(c, x.real, y.real)),
                         out->type, mirrored(out, i, k));
        }
}

static void every_call_follows_the_rules_for_any_types_strides_and_spaces(void) {
    for (int round = 0; round < 2500; round++) {
        call c = any_call();
        uint64_t count = below(round % 64 ? 40 : 2500), components = below(2) ? 1 : 1 + below(3);
        const ist_type *type = any_type();
        bool is_plain = below(3) == 0, is_one_type = below(3) == 0;
        sample a = new_sample(type, count, components, is_plain);
        sample b = new_sample(is_one_type ? type : any_type(), count,
                              c.kind == MASK && below(2) ? 1 : components, is_plain);
        sample apart = new_sample(is_one_type ? type : any_type(), count, components, is_plain);
        const sample *out = below(4) ? &apart : b.components == components && below(2) ? &b : &a;
        ist_stream *streams[] = {stream, stream, NULL, ist_stream_default(ist_device_cpu())};
        CHECK_OK(make(c, a.part, b.part, streams[below(4)], out->part));
        CHECK_OK(ist_stream_wait(stream));
        expect(c, &a, &b, out);
        check_and_release(&a);
        check_and_release(&b);
        check_and_release(&apart);
    }
}

static void overlapping_parts_give_what_separate_ones_would(void) {
    enum {
        LENGTH = 9000,
        COUNT = 1400
    };
    static int16_t before[LENGTH];
    for (int round = 0; round < 100; round++) {
        sample s = new_sample(IST_TYPE(int16_t), LENGTH, 1, true);
        memcpy(before, mirrored(&s, 0, 0), sizeof before);
        int64_t first[2], step[2], components = 1 + (int64_t)below(2);
        ist_part parts[2];
        for (int k = 0; k < 2; k++) {
            first[k] = LENGTH / 2 + (int64_t)below(4);
            step[k] = (components + (int64_t)below(2)) * (below(4) ? 1 : -1);
            parts[k] = ist_strided_part(s.type, s.block + s.start + 2 * first[k], COUNT, (uint64_t)components,
                                        2 * step[k]);
        }
        bool copies = below(2);
        CHECK_OK(copies ? ist_part_copy(parts[0], stream, parts[1])
                        : ist_part_scale(parts[0], 1, 1, stream, parts[1]));
        CHECK_OK(ist_stream_wait(stream));
        for (int64_t i = 0; i < COUNT; i++)
            for (int64_t k = 0; k < components; k++)
                store_number(integer(before[first[0] + i * step[0] + k] + !copies), s.type,
                             mirrored(&s, (uint64_t)(first[1] + i * step[1] + k), 0));
        check_and_release(&s);
    }
}

#define PART_OF(T, array) ist_strided_part(IST_TYPED(T, array), sizeof(array) / sizeof *(array), 1, 0)

static void integers_round_to_even_and_saturate_and_nan_gives_zero(void) {
    double reals[] = {0.5, 1.5, 2.5, -7, 255.5, INFINITY, NAN};
    uint8_t bytes[7] = {0};
    CHECK_OK(ist_part_copy(PART_OF(double, reals), stream, PART_OF(uint8_t, bytes)));
    CHECK(memcmp(bytes, (uint8_t[]){0, 2, 2, 0, 255, 255, 0}, sizeof bytes) == 0);
}

static void nanosecond_times_keep_every_digit(void) {
    int64_t start = INT64_C(1700000000123456789), starts[2] = {0}, ends[] = {start + 1, start - 3};
    float gaps[2] = {0};
    CHECK_OK(ist_part_fill_typed(IST_TYPED(int64_t, &start), stream, PART_OF(int64_t, starts)));
    CHECK_OK(ist_part_combine(PART_OF(int64_t, ends), IST_COMBINE_SUBTRACT, PART_OF(int64_t, starts), stream,
                              PART_OF(float, gaps)));
    CHECK(starts[1] == start && gaps[0] == 1 && gaps[1] == -3);
}

static void a_typed_fill_converts_as_a_copy_does(void) {
    for (int round = 0; round < 300; round++) {
        const ist_type *type = any_type();
        _Alignas(8) char value[8];
        store_number(any_number(type), type, value);
        sample out = new_sample(any_type(), 5, 1, false);
        CHECK_OK(ist_part_fill_typed(type, value, stream, out.part));
        CHECK_OK(ist_stream_wait(stream));
        for (uint64_t i = 0; i < out.count; i++)
            store_number(load_number(type, value), out.type, mirrored(&out, i, 0));
        check_and_release(&out);
    }
}

static void a_magnitude_neither_overflows_nor_underflows(void) {
    double vectors[][3] = {{3, -4, 12},  {0x3p900, 0x4p900, 1}, {0x3p-1074, 0, 0x4p-1074},
                           {0, -0.0, 0}, {1, -INFINITY, 1},     {1, NAN, 1}};
    double lengths[6] = {0};
    ist_part source = ist_strided_part(IST_TYPED(double, vectors[0]), 6, 3, 0);
    CHECK_OK(ist_part_magnitude(source, stream, PART_OF(double, lengths)));
    CHECK(lengths[0] == 13 && lengths[1] == 0x5p900 && lengths[2] == 0x5p-1074 && lengths[3] == 0);
    CHECK(lengths[4] == INFINITY && isnan(lengths[5]));
}

static void a_magnitude_is_the_root_of_the_sum_of_squares(void) {
    for (int round = 0; round < 100; round++) {
        const ist_type *type = any_type();
        uint64_t count = below(round % 16 ? 40 : 2500);
        sample a =
            new_sample(type->scalar == IST_FLOAT64 ? IST_TYPE(float) : type, count, 1 + below(4), false);
        sample out = new_sample(any_type(), count, 1, false);
        CHECK_OK(ist_part_magnitude(a.part, stream, out.part));
        CHECK_OK(ist_stream_wait(stream));
        for (uint64_t i = 0; i < count; i++) {
            double sum = 0;
            for (uint64_t k = 0; k < a.components; k++) {
                double x = load_number(a.type, mirrored(&a, i, k)).real;
                sum += x * x;
            }
            store_number(real(sqrt(sum)), out.type, mirrored(&out, i, 0));
        }
        check_and_release(&a);
        check_and_release(&out);
    }
}

static void the_callers_rounding_mode_changes_nothing(void) {
    int64_t values[1] = {0};
    CHECK_EQUAL(fesetround(FE_UPWARD), 0);
    CHECK_OK(ist_part_fill(2.25, stream, PART_OF(int64_t, values)));
    CHECK_EQUAL(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    CHECK_EQUAL(values[0], 2);
}

void test_elementwise(void) {
    RUN(every_call_follows_the_rules_for_any_types_strides_and_spaces);
    RUN(overlapping_parts_give_what_separate_ones_would);
    RUN(integers_round_to_even_and_saturate_and_nan_gives_zero);
    RUN(nanosecond_times_keep_every_digit);
    RUN(a_typed_fill_converts_as_a_copy_does);
    RUN(a_magnitude_neither_overflows_nor_underflows);
    RUN(a_magnitude_is_the_root_of_the_sum_of_squares);
    RUN(the_callers_rounding_mode_changes_nothing);
}
