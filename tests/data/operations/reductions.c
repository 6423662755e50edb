/* The reductions, against plain loops. */
#include "data/operations/samples.h"

#include <math.h>

#define WHOLE 3 /* in place of an axis */

static number reduced(ist_reduction how, number a, number b) {
    if (how == IST_REDUCE_SUM)
        return a.is_integer ? integer(a.integer + b.integer) : real(a.real + b.real);
    if (isnan(a.real) || isnan(b.real))
        return real(NAN);
    bool is_less = a.is_integer       ? a.integer < b.integer
                   : a.real == b.real ? signbit(a.real)
                                      : a.real < b.real;
    return is_less == (how == IST_REDUCE_MINIMUM) ? a : b;
}

static ist_status reduce(ist_part source, ist_reduction how, int axis, ist_stream *on, ist_part out) {
    return axis == WHOLE ? ist_part_reduce(source, how, on, out)
                         : ist_part_reduce_slices(source, how, (ist_axis)axis, on, out);
}

static uint64_t slice_of(const uint64_t size[3], int axis, uint64_t voxel) {
    uint64_t places[] = {voxel % size[0], voxel / size[0] % size[1], voxel / size[0] / size[1], 0};
    return places[axis];
}

static void expect(const sample *source, const uint64_t size[3], ist_reduction how, int axis,
                   const sample *out) {
    number *totals = calloc(out->count, sizeof *totals);
    CHECK(totals);
    for (uint64_t k = 0; k < out->components; k++) {
        uint64_t begun = 0;
        for (uint64_t i = 0; i < source->count; i++) {
            number x = load_number(source->type, mirrored(source, i, k));
            uint64_t slice = slice_of(size, axis, i);
            totals[slice] = slice < begun ? reduced(how, totals[slice], x) : x;
            begun += slice == begun;
        }
        for (uint64_t slice = 0; slice < out->count; slice++)
            store_number(totals[slice], out->type, mirrored(out, slice, k));
    }
    free(totals);
}

/* Eighths of a few digits, whose sums are exact in any order. A few NaNs leave most slices without one. */
static void make_sums_exact(const sample *s) {
    for (uint64_t k = 0; k < s->count * s->components; k++) {
        double value = below(4 * s->count) ? ((double)below(1 << 20) - 500000) / 8 : NAN;
        store_number(real(value), s->type, mirrored(s, k / s->components, k % s->components));
    }
    send(s);
}

static ist_image *image_of(const sample *s, const uint64_t size[3]) {
    const ist_type *voxel = NULL;
    ist_field channel = {"value", s->type, .shape = {s->components > 1 ? (uint32_t)s->components : 0}};
    CHECK_OK(ist_type_make_record("voxel", &channel, 1, &voxel));
    ist_image *image = new_image(voxel, size[0], size[1], size[2]);
    CHECK_OK(ist_part_copy(s->part, stream, ist_image_part(image, NULL)));
    return image;
}

static void choose_size(uint64_t size[3]) {
    static const uint64_t lengths[] = {1, 1, 2, 3, 4, 8, 15, 16, 17, 65, 132, 257, 1028, 4100};
    do {
        for (int axis = 0; axis < 3; axis++)
            size[axis] = lengths[below(sizeof lengths / sizeof *lengths)];
    } while (size[0] * size[1] * size[2] > 20000);
}

static void each_slice_of_any_shape_and_type_equals_a_plain_loop(void) {
    for (int round = 0; round < 150; round++) {
        uint64_t size[3], components = below(3) ? 1 : 2 + below(2);
        choose_size(size);
        ist_reduction how = (ist_reduction)(IST_REDUCE_SUM + below(3));
        sample source = new_sample(any_type(), size[0] * size[1] * size[2], components, below(2));
        if (holds_floats(source.type) && (how == IST_REDUCE_SUM || below(2)))
            make_sums_exact(&source);
        ist_image *image = image_of(&source, size);
        for (int axis = 0; axis <= WHOLE; axis++) {
            const ist_type *type = below(2) ? source.type : below(2) ? IST_TYPE(double) : any_type();
            sample out = new_sample(type, axis == WHOLE ? 1 : size[axis], components, false);
            ist_part part = axis == WHOLE ? source.part : ist_image_part(image, NULL);
            CHECK_OK(reduce(part, how, axis, below(2) ? stream : NULL, out.part));
            CHECK_OK(ist_stream_wait(stream));
            expect(&source, size, how, axis, &out);
            check_and_release(&out);
        }
        ist_image_release(image);
        check_and_release(&source);
    }
}

static void float_sums_are_accurate_and_have_the_same_bits_everywhere(void) {
    static const uint64_t size[3] = {132, 37, 70}, count = 132 * 37 * 70;
    for (ist_scalar scalar = IST_FLOAT32; scalar <= IST_FLOAT64; scalar++) {
        sample source = new_sample(ist_type_of_scalar(scalar), count, 1, false);
        for (uint64_t i = 0; i < count; i++) {
            double value = (double)below(UINT64_MAX);
            store_number(real(ldexp(value, -(int)below(40))), source.type, mirrored(&source, i, 0));
        }
        send(&source);
        ist_image *image = image_of(&source, size);
        for (int axis = 0; axis <= WHOLE; axis++) {
            uint64_t slices = axis == WHOLE ? 1 : size[axis];
            double here[132] = {0}, on_cpu[132] = {0};
            long double exact[132] = {0};
            CHECK_OK(reduce(ist_image_part(image, NULL), IST_REDUCE_SUM, axis, stream,
                            ist_strided_part(IST_TYPED(double, here), slices, 1, 0)));
            CHECK_OK(reduce(axis == WHOLE ? source.part : ist_image_part(image, NULL), IST_REDUCE_SUM, axis,
                            ist_stream_default(ist_device_cpu()),
                            ist_strided_part(IST_TYPED(double, on_cpu), slices, 1, 0)));
            for (uint64_t i = 0; i < count; i++)
                exact[slice_of(size, axis, i)] += load_number(source.type, mirrored(&source, i, 0)).real;
            for (uint64_t k = 0; k < slices; k++)
                CHECK(here[k] == on_cpu[k] && fabsl(here[k] - exact[k]) < 1e-14 * exact[k]);
        }
        ist_image_release(image);
        check_and_release(&source);
    }
}

/* From 2^24 voxels on, a fold takes more rows. */
static void every_voxel_of_a_large_image_counts_once(void) {
    static const uint64_t size[3] = {260, 257, 255}, count = 260 * 257 * 255;
    ist_image *image = new_image(IST_TYPE(float), size[0], size[1], size[2]);
    CHECK_OK(ist_part_fill(1, stream, ist_image_part(image, NULL)));
    for (int axis = 0; axis < WHOLE; axis++) {
        uint64_t sums[260] = {0};
        CHECK_OK(reduce(ist_image_part(image, NULL), IST_REDUCE_SUM, axis, stream,
                        ist_strided_part(IST_TYPED(uint64_t, sums), size[axis], 1, 0)));
        for (uint64_t k = 0; k < size[axis]; k++)
            CHECK_EQUAL(sums[k], count / size[axis]);
    }
    ist_image_release(image);
}

static void an_integer_sum_is_exact_though_its_terms_pass_64_bits(void) {
    int64_t terms[] = {INT64_MAX, INT64_MAX, -7, INT64_MIN}, sum = 0;
    ist_part out = ist_strided_part(IST_TYPED(int64_t, &sum), 1, 1, 0);
    CHECK_OK(
        ist_part_reduce(ist_strided_part(IST_TYPED(int64_t, terms), 4, 1, 0), IST_REDUCE_SUM, stream, out));
    CHECK_EQUAL(sum, INT64_MAX - 8);
    CHECK_OK(
        ist_part_reduce(ist_strided_part(IST_TYPED(int64_t, terms), 3, 1, 0), IST_REDUCE_SUM, stream, out));
    CHECK_EQUAL(sum, INT64_MAX);
}

/* Each lies just above a tie of float32, and a double would land on the tie. */
static void a_large_integer_is_rounded_once_to_float32(void) {
    const int64_t above = (INT64_C(1) << 62) + (INT64_C(1) << 38);
    int64_t terms[] = {above + 1, above, above, above};
    float results[2] = {0};
    CHECK_OK(ist_part_copy(ist_strided_part(IST_TYPED(int64_t, terms), 1, 1, 0), stream,
                           ist_strided_part(IST_TYPED(float, results), 1, 1, 0)));
    CHECK_OK(ist_part_reduce(ist_strided_part(IST_TYPED(int64_t, terms), 4, 1, 0), IST_REDUCE_SUM, stream,
                             ist_strided_part(IST_TYPED(float, results + 1), 1, 1, 0)));
    CHECK(results[0] == 0x1.000002p62f && results[1] == 0x1.000002p64f);
}

static void an_empty_part_gives_zero_and_the_infinities(void) {
    for (ist_scalar scalar = IST_INT8; scalar <= IST_FLOAT64; scalar++) {
        ist_part none = ist_strided_part(ist_type_of_scalar(scalar), NULL, 0, 1, 0);
        double sum = 1, least = 0, most = 0;
        CHECK_OK(ist_part_sum(none, stream, &sum));
        CHECK_OK(ist_part_minimum(none, stream, &least));
        CHECK_OK(ist_part_maximum(none, stream, &most));
        CHECK(sum == 0 && least == INFINITY && most == -INFINITY);
        CHECK_OK(ist_part_reduce_slices(none, IST_REDUCE_SUM, IST_AXIS_X, stream, none));
    }
}

static void a_result_may_lie_within_its_source(void) {
    sample s = new_sample(IST_TYPE(double), 40, 2, true);
    make_sums_exact(&s);
    sample out = s;
    out.count = 1;
    out.start += sizeof(double); /* each total lands on a number of the other component */
    ist_part part = ist_strided_part(s.type, s.block + out.start, 1, 2, 0);
    CHECK_OK(ist_part_reduce(s.part, IST_REDUCE_SUM, stream, part));
    CHECK_OK(ist_stream_wait(stream));
    number totals[2] = {real(0), real(0)};
    for (uint64_t k = 0; k < 80; k++)
        totals[k % 2].real += load_number(s.type, mirrored(&s, k / 2, k % 2)).real;
    for (uint64_t k = 0; k < 2; k++)
        store_number(totals[k], s.type, mirrored(&out, 0, k));
    check_and_release(&s);
}

void test_reductions(void) {
    RUN(each_slice_of_any_shape_and_type_equals_a_plain_loop);
    RUN(float_sums_are_accurate_and_have_the_same_bits_everywhere);
    RUN(every_voxel_of_a_large_image_counts_once);
    RUN(an_integer_sum_is_exact_though_its_terms_pass_64_bits);
    RUN(a_large_integer_is_rounded_once_to_float32);
    RUN(an_empty_part_gives_zero_and_the_infinities);
    RUN(a_result_may_lie_within_its_source);
}
