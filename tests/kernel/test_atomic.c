/* Every atomic operation against plain sequential C. The argument names the device. */
#include "atomic_kernels.h"
#include "base/internal.h"
#include "base/random.h"
#include "device/fixtures.h"

#include <float.h>
#include <math.h>

#define COUNT 8192
#define CROWDED_CELLS 3

IST_DECLARE_PROGRAM(atomic_test_program);

static ist_device *device;
static uint64_t random_state = 1;
static word before[COUNT], after[COUNT];
static attempt attempts[COUNT];

static bool is_narrow(enum kind kind) {
    return kind == U32 || kind == I32 || kind == F32;
}

static enum operation operation_count(enum kind kind) {
    return kind >= F32 ? COMPARE_EXCHANGE : kind >= I32 ? AND : OPERATION_COUNT;
}

static word from_bits(enum kind kind, uint64_t bits) {
    word result = {0};
    if (is_narrow(kind))
        result.u32 = (uint32_t)bits;
    else
        result.u64 = bits;
    return result;
}

static uint64_t to_bits(enum kind kind, word value) {
    return is_narrow(kind) ? value.u32 : value.u64;
}

static word from_real(enum kind kind, double value) {
    return from_bits(kind, kind == F32 ? ist_float_bits((float)value) : ist_double_bits(value));
}

static double to_real(enum kind kind, word value) {
    return kind == F32 ? value.f32 : value.f64;
}

static bool is_below(enum kind kind, word a, word b) {
    if (kind < I32)
        return to_bits(kind, a) < to_bits(kind, b);
    if (kind < F32)
        return kind == I32 ? a.i32 < b.i32 : a.i64 < b.i64;
    double x = to_real(kind, a), y = to_real(kind, b);
    return x < y || (x == y && signbit(x) && !signbit(y));
}

static word apply_plainly(enum operation operation, enum kind kind, word held, attempt with) {
    uint64_t a = to_bits(kind, held), b = to_bits(kind, with.value);
    switch (operation) {
    case LOAD:
        return held;
    case ADD:
        return kind < F32 ? from_bits(kind, a + b)
                          : from_real(kind, to_real(kind, held) + to_real(kind, with.value));
    case MIN:
        return is_below(kind, with.value, held) ? with.value : held;
    case MAX:
        return is_below(kind, held, with.value) ? with.value : held;
    case COMPARE_EXCHANGE:
        return held.u64 == with.expected.u64 ? with.value : held;
    case AND:
    case OR:
    case XOR:
        return from_bits(kind, operation == AND ? a & b : operation == OR ? a | b : a ^ b);
    default:
        return with.value;
    }
}

static void apply_on_device(enum operation operation, enum kind kind, size_t cell_count, size_t count) {
    ist_stream *stream = ist_stream_default(device);
    atomic_arguments arguments = {new_block(device, IST_MEMORY_DEVICE, sizeof before),
                                  new_block(device, IST_MEMORY_DEVICE, sizeof attempts), cell_count,
                                  operation, kind};
    CHECK_OK(isti_raw_copy(before, sizeof before, stream, arguments.cells));
    CHECK_OK(isti_raw_copy(attempts, sizeof attempts, stream, arguments.attempts));
    ist_kernel *kernel = get_kernel(device, atomic_test_program(), "apply");
    CHECK_OK(ist_launch(kernel, count, IST_TYPED(atomic_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(arguments.cells, sizeof after, stream, after));
    CHECK_OK(isti_raw_copy(arguments.attempts, sizeof attempts, stream, attempts));
    free_block(arguments.cells, sizeof before);
    free_block(arguments.attempts, sizeof attempts);
}

/* The floating numbers are such that any sum of COUNT of them is exact. */
static word draw(enum kind kind) {
    uint64_t bits = isti_random(&random_state);
    return kind < F32 ? from_bits(kind, bits) : from_real(kind, ((double)(bits % 2001) - 1000) / 4);
}

static void draw_attempts(enum kind kind, size_t cell_count) {
    for (size_t i = 0; i < COUNT; i++) {
        before[i] = draw(kind);
        attempts[i] = (attempt){draw(kind), i % 2 ? before[i % cell_count] : draw(kind)};
    }
}

static void check_alone(enum operation operation, enum kind kind, size_t count) {
    apply_on_device(operation, kind, count, count);
    for (size_t i = 0; i < count; i++) {
        CHECK_EQUAL(after[i].u64, apply_plainly(operation, kind, before[i], attempts[i]).u64);
        CHECK(operation == STORE || attempts[i].found.u64 == before[i].u64);
    }
}

static void each_operation_gives_its_result_and_returns_the_old_value(void) {
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        for (enum operation operation = 0; operation < operation_count(kind); operation++) {
            draw_attempts(kind, COUNT);
            check_alone(operation, kind, 500);
        }
}

static uint64_t scrambled(word value, size_t cell) {
    uint64_t state = value.u64 + cell * 0x1234567;
    return isti_random(&state);
}

/* If the operations took turns, each value that a cell was given was found by the next, or is the last. So
 * the two collections are equal, and so are the sums of their hashes. */
static void operations_on_one_address_take_turns(void) {
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        for (enum operation operation = ADD; operation < operation_count(kind); operation++) {
            draw_attempts(kind, CROWDED_CELLS);
            apply_on_device(operation, kind, CROWDED_CELLS, COUNT);
            uint64_t given = 0, found = 0;
            for (size_t cell = 0; cell < CROWDED_CELLS; cell++) {
                given += scrambled(before[cell], cell);
                found += scrambled(after[cell], cell);
            }
            for (size_t i = 0; i < COUNT; i++) {
                size_t cell = i % CROWDED_CELLS;
                given += scrambled(apply_plainly(operation, kind, attempts[i].found, attempts[i]), cell);
                found += scrambled(attempts[i].found, cell);
            }
            CHECK_EQUAL(found, given);
        }
}

static void floating_extremes_order_zeros_keep_subnormals_and_ignore_nan(void) {
    for (enum kind kind = F32; kind <= F64; kind++) {
        double tiny = kind == F32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
        double values[] = {-INFINITY, -2, -1, -tiny, -0.0, 0, tiny, 1, 2, INFINITY, NAN, -NAN};
        size_t count = 0;
        for (size_t held = 0; !isnan(values[held]); held++)
            for (size_t given = 0; given < ISTI_LENGTH(values); given++) {
                before[count] = from_real(kind, values[held]);
                attempts[count++] = (attempt){from_real(kind, values[given])};
            }
        check_alone(MIN, kind, count);
        check_alone(MAX, kind, count);
    }
}

static void floating_sums_pass_on_nan_and_doubles_keep_subnormals(void) {
    for (enum kind kind = F32; kind <= F64; kind++) {
        before[0] = attempts[1].value = from_real(kind, NAN);
        before[1] = attempts[0].value = from_real(kind, 1);
        before[2] = attempts[2].value = from_bits(kind, 3);
        apply_on_device(ADD, kind, 3, 3);
        CHECK(isnan(to_real(kind, after[0])) && isnan(to_real(kind, after[1])));
        CHECK(to_bits(kind, after[2]) == 6 || (kind == F32 && after[2].u32 == 0));
    }
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    RUN(each_operation_gives_its_result_and_returns_the_old_value);
    RUN(operations_on_one_address_take_turns);
    RUN(floating_extremes_order_zeros_keep_subnormals_and_ignore_nan);
    RUN(floating_sums_pass_on_nan_and_doubles_keep_subnormals);
    return 0;
}
