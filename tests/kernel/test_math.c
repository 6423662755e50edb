/* The prelude's mathematics against the C library's wider functions, and bit for bit against `cpu`.
 *
 *     test_math DEVICE [ROUNDS]    tries 65,536 arguments of each type in a round
 *     test_math every-float        tries all floats on the host, in about ten minutes */
#include "base/internal.h"
#include "base/random.h"
#include "device/fixtures.h"
#include "math_kernels.h"

#include <float.h>
#include <math.h>

#define COUNT 65536

IST_DECLARE_PROGRAM(math_test_program);

typedef struct format {
    const char *name;
    int digits, min_exponent, max_exponent;
    double bounds[FLOOR]; /* in units in the last place, as docs/prelude.md states them */
} format;

static const format formats[] = {{"double", DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP, {1, 1, 1, 1}},
                                 {"float", FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP, {1, 1, 1, 1}}};
static const char *const names[] = {"exp", "log", "sin", "cos"};

static evaluation evaluations[COUNT], on_cpu[COUNT];
static double worst[2][FLOOR];
static uint64_t random_state = 1;

static double argument_of(const evaluation *one, bool is_float) {
    return is_float ? one->xf : one->x;
}

static double result_of(const evaluation *one, bool is_float, enum function function) {
    return is_float ? one->resultsf[function] : one->results[function];
}

static double between(double low, double high) {
    return low + (high - low) * isti_random_unit(&random_state);
}

/* Of either sign, and of every size from 2^low to 2^high. */
static double of_any_size(double low, double high) {
    return copysign(ldexp(between(1, 2), (int)floor(between(low, high))), between(-1, 1));
}

/* Within a distance that is as likely to be a few last places as a few percent. */
static double near(long double center, const format *in) {
    return (double)(center * (1 + (long double)of_any_size(-in->digits - 2, -4)));
}

static double draw(size_t regime, const format *in) {
    int lowest = in->min_exponent - in->digits;
    switch (regime % 10) {
    case 0:
        return of_any_size(lowest - 1, in->max_exponent);
    case 1:
        return of_any_size(-30, in->digits + 2);
    case 2:
        return between(lowest - 3, in->max_exponent + 1) * M_LN2;
    case 3: /* where exp is subnormal */
        return between(lowest - 3, in->min_exponent) * M_LN2;
    case 4: /* where exp changes its k */
        return near((floor(between(-40, 40)) + 0.5) * M_LN2, in);
    case 5: /* where log cancels, or changes its k */
        return near(powl(2, floor(between(-3, 4)) / 2), in);
    case 6: /* where the angle cancels, or changes its quarter */
        return near(rint(of_any_size(0, 24)) * M_PI_4l, in);
    case 7: /* ties of rint */
        return rint(of_any_size(-1, in->digits + 1)) / 2;
    case 8:
        return between(0, 2);
    default:
        return between(-8, 8);
    }
}

static const double edges[] = {
    0, 1, INFINITY, NAN, 0.5, M_PI, M_PI_2, DBL_TRUE_MIN, DBL_MIN, DBL_MAX, FLT_TRUE_MIN, FLT_MIN, FLT_MAX,
    /* where exp overflows or vanishes, and where a function changes its method */
    0x1.62e42fefa39efp9, 0x1.74910d52d3051p9, 0x1.62e42ep6, 0x1.9fe368p6, 746, 104, 0x1p20, 0x1p12,
    /* the double and the float that come nearest to a multiple of pi / 2 */
    0x1.6ac5b262ca1ffp849, 0x1.f37c8ap95};

static void draw_arguments(void) {
    for (size_t i = 0; i < COUNT; i++)
        evaluations[i] = (evaluation){.x = draw(i, &formats[0]),
                                      .xf = (float)draw(i, &formats[1]),
                                      .factors = {isti_random(&random_state), isti_random(&random_state)}};
    for (size_t i = 0; i < 6 * ISTI_LENGTH(edges); i++) {
        double edge = i % 2 ? -edges[i / 6] : edges[i / 6];
        double toward = i % 3 == 0 ? edge : i % 3 == 1 ? INFINITY : -INFINITY;
        evaluations[i].x = nextafter(edge, toward);
        evaluations[i].xf = nextafterf((float)edge, (float)toward);
    }
    evaluations[0].factors[0] = evaluations[0].factors[1] = UINT64_MAX;
}

static void evaluate_on(ist_device *device, evaluation *results) {
    ist_stream *stream = ist_stream_default(device);
    math_arguments arguments = {new_block(device, IST_MEMORY_DEVICE, sizeof evaluations)};
    CHECK_OK(isti_raw_copy(evaluations, sizeof evaluations, stream, arguments.evaluations));
    ist_kernel *kernel = get_kernel(device, math_test_program(), "evaluate");
    CHECK_OK(ist_launch(kernel, COUNT, IST_TYPED(math_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(arguments.evaluations, sizeof evaluations, stream, results));
    free_block(arguments.evaluations, sizeof evaluations);
}

/* The bits of a NaN differ between processors. */
static bool is_same(double actual, double expected) {
    return isnan(expected) ? isnan(actual) : ist_double_bits(actual) == ist_double_bits(expected);
}

/* Where the rounded truth is not finite, or x is 0 or an infinity, only the very result will do. */
static double error_of(double x, double actual, long double truth, bool is_float) {
    const format *in = &formats[is_float];
    double rounded = is_float ? (float)truth : (double)truth;
    if (!isfinite(rounded) || x == 0 || !isfinite(x) || truth == 0)
        return is_same(actual, rounded) ? 0 : INFINITY;
    int exponent = ilogbl(truth) + 1;
    int last_place = (exponent < in->min_exponent ? in->min_exponent : exponent) - in->digits;
    return (double)ldexpl(fabsl(actual - truth), -last_place);
}

static void check_error(enum function function, bool is_float, double x, double actual, long double truth) {
    double error = error_of(x, actual, truth, is_float);
    bool is_within = error < formats[is_float].bounds[function];
    if (!is_within)
        fprintf(stderr, "%s %s(%a) is %a, not %La\n", formats[is_float].name, names[function], x, actual,
                truth);
    CHECK(is_within);
    worst[is_float][function] = fmax(worst[is_float][function], error);
}

static void errors_stay_below_the_stated_bounds(void) {
    for (size_t i = 0; i < COUNT; i++)
        for (int is_float = 0; is_float < 2; is_float++) {
            double x = argument_of(&evaluations[i], is_float);
            long double truths[] = {expl(x), logl(x), sinl(x), cosl(x)};
            for (enum function function = 0; function < FLOOR; function++)
                check_error(function, is_float, x, result_of(&evaluations[i], is_float, function),
                            truths[function]);
        }
}

static void errors_stay_below_the_stated_bounds_for_every_float(void) {
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits++) {
        float x = ist_float_from_bits((uint32_t)bits), results[FLOOR] = {ist_expf(x), ist_logf(x)};
        ist_sincosf(x, &results[SIN], &results[COS]);
        double wide = x, truths[] = {exp(wide), log(wide), sin(wide), cos(wide)};
        for (enum function function = 0; function < FLOOR; function++)
            if (!is_same(results[function], (float)truths[function]))
                check_error(function, true, x, results[function], truths[function]);
    }
}

static void exact_functions_equal_those_of_c(void) {
    for (size_t i = 0; i < COUNT; i++)
        for (int is_float = 0; is_float < 2; is_float++) {
            long double x = argument_of(&evaluations[i], is_float);
            long double pi = is_float ? (float)M_PI : M_PI;
            long double truths[FUNCTION_COUNT] = {[FLOOR] = floorl(x), ceill(x),   truncl(x),    rintl(x),
                                                  copysignl(pi, x),    !!isnan(x), !!isfinite(x)};
            for (enum function function = FLOOR; function < FUNCTION_COUNT; function++)
                CHECK(is_same(result_of(&evaluations[i], is_float, function), (double)truths[function]));
        }
}

static void high_products_equal_those_of_long_multiplication(void) {
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t a = evaluations[i].factors[0], b = evaluations[i].factors[1];
        uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
        uint64_t first = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
        uint64_t second = (a & UINT32_MAX) * (b >> 32) + (first & UINT32_MAX);
        CHECK_EQUAL(evaluations[i].high_u32, low >> 32);
        CHECK_EQUAL(evaluations[i].high_u64, (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32));
    }
}

static void every_result_has_the_bits_of_the_cpus(void) {
    for (size_t i = 0; i < COUNT; i++)
        for (int is_float = 0; is_float < 2; is_float++)
            for (enum function function = 0; function < FUNCTION_COUNT; function++)
                CHECK(is_same(result_of(&evaluations[i], is_float, function),
                              result_of(&on_cpu[i], is_float, function)));
}

static void try_a_round_on(ist_device *device) {
    if (LDBL_MANT_DIG < 64)
        skip_because("long double is too narrow here to judge a double");
    draw_arguments();
    evaluate_on(get_device("cpu"), on_cpu);
    evaluate_on(device, evaluations);
    RUN(errors_stay_below_the_stated_bounds);
    RUN(exact_functions_equal_those_of_c);
    RUN(high_products_equal_those_of_long_multiplication);
    RUN(every_result_has_the_bits_of_the_cpus);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 || argc == 3);
    bool is_every_float = strcmp(argv[1], "every-float") == 0;
    if (is_every_float)
        RUN(errors_stay_below_the_stated_bounds_for_every_float);
    else
        for (long rounds = argc == 3 ? strtol(argv[2], NULL, 10) : 1; rounds > 0; rounds--)
            try_a_round_on(get_device(argv[1]));
    for (int is_float = is_every_float; is_float < 2; is_float++)
        for (enum function function = 0; function < FLOOR; function++)
            printf("%s %s: at most %.4f ulp\n", formats[is_float].name, names[function],
                   worst[is_float][function]);
    return 0;
}
