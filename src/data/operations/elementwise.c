#include <isthmus/operations.h>

#include "base/failure.h"
#include "base/float_mode.h"
#include "data/operations/job.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Below it, two products of a weight and a 64-bit integer have a sum that a wide integer holds. */
#define WHOLE_LIMIT 0x1p62

/* Checks */

typedef struct shape_words {
    char text[80];
} shape_words;

static shape_words words_of(const ist_strided_view *view) {
    shape_words words;
    if (view->rank == 3)
        snprintf(words.text, sizeof words.text, "%" PRIu64 " x %" PRIu64 " x %" PRIu64 " voxels",
                 view->shape[0], view->shape[1], view->shape[2]);
    else
        snprintf(words.text, sizeof words.text, "%" PRIu64 " entries", view->count);
    return words;
}

static ist_status check_shapes(const isti_job *job, const isti_operand *a, const isti_operand *b) {
    const ist_strided_view *x = &a->info.layout, *y = &b->info.layout;
    if (x->count != y->count || (x->rank == y->rank && memcmp(x->shape, y->shape, sizeof x->shape) != 0))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the shapes differ: '%s' has %s and '%s' has %s", job->call,
                        a->name, words_of(x).text, b->name, words_of(y).text);
    return IST_OK;
}

static ist_status check_operands(const isti_job *job, uint32_t operation) {
    const isti_operand *out = &job->operands[ISTI_OUT], *a = &job->operands[ISTI_A],
                       *b = &job->operands[ISTI_B];
    if (b->name) {
        IST_TRY(check_shapes(job, a, b));
        IST_TRY(check_shapes(job, b, out));
        if (operation != ISTI_MASK || b->info.layout.components != 1)
            IST_TRY(isti_job_check_components(job, a, b));
    }
    if (!a->name)
        return IST_OK;
    IST_TRY(check_shapes(job, a, out));
    if (operation != ISTI_MAGNITUDE)
        return isti_job_check_components(job, a, out);
    if (out->info.layout.components != 1)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: 'out' must have 1 component, not %" PRIu64, job->call,
                        out->info.layout.components);
    return IST_OK;
}

/* Choosing the kernel */

static bool is_whole(double x) {
    return ist_abs(x) < WHOLE_LIMIT && x == (double)(int64_t)x;
}

/* Whether doubles could lose digits of a 64-bit integer, and wide integers can give the result. */
static bool needs_wides(const isti_map *map) {
    const isti_formula *f = &map->formula;
    uint32_t a = map->a.type, b = f->operation == ISTI_MASK ? a : map->b.type, out = map->out.type;
    if (isti_is_float(a) || isti_is_float(b) ||
        !(isti_is_past_double(a) || isti_is_past_double(b) || isti_is_past_double(out)))
        return false;
    bool rounds = !isti_is_float(out) && out != ISTI_BOOL;
    switch (f->operation) {
    case ISTI_SCALE:
    case ISTI_ADD_WEIGHTED:
        return is_whole(f->a_weight) && is_whole(f->b_weight) && is_whole(f->value);
    case ISTI_THRESHOLD:
    case ISTI_MASK:
        return rounds || is_whole(f->value);
    case ISTI_CLAMP:
    case ISTI_MULTIPLY:
    case ISTI_DIVIDE:
    case ISTI_DIVIDE_OR_ZERO:
        return rounds;
    default:
        return true;
    }
}

static bool lies_in_quads(const isti_map *map) {
    return map->components == 1 && map->a.type == map->out.type && map->b.type == map->out.type &&
           isti_lies_in_quads(map->a) && isti_lies_in_quads(map->b) && isti_lies_in_quads(map->out);
}

/* Launches the whole runs, and leaves the rest in the map. */
static ist_status launch_quads(isti_map *map, ist_stream *stream) {
    isti_map head = *map;
    map->count %= ISTI_GPU_LANES;
    head.count -= map->count;
    map->a = isti_numbers_at(head.a, head.count, 0);
    map->b = isti_numbers_at(head.b, head.count, 0);
    map->out = isti_numbers_at(head.out, head.count, 0);
    return isti_launch_map(head.out.type == ISTI_FLOAT32 ? "map_float32_quads" : "map_float64_quads", head,
                           stream);
}

/* A source that the operation lacks repeats the operand before it. */
static ist_status launch(const isti_job *job) {
    const isti_operand *out = &job->operands[ISTI_OUT];
    const isti_operand *a = job->operands[ISTI_A].name ? &job->operands[ISTI_A] : out;
    const isti_operand *b = job->operands[ISTI_B].name ? &job->operands[ISTI_B] : a;
    isti_map map = {.formula = *(const isti_formula *)job->context,
                    .a = isti_numbers_of(&a->view),
                    .b = isti_numbers_of(&b->view),
                    .out = isti_numbers_of(&out->view),
                    .count = out->view.count,
                    .components = a->view.components};
    if (map.count == 0)
        return IST_OK;
    if (map.formula.operation == ISTI_MAGNITUDE)
        return isti_launch_map("map_magnitudes", map, job->stream);
    isti_map_flatten(&map);
    if (needs_wides(&map))
        return isti_launch_map("map_wides", map, job->stream);
    if (isti_lanes_on(job->stream) == ISTI_GPU_LANES && lies_in_quads(&map))
        IST_TRY(launch_quads(&map, job->stream));
    return isti_launch_map("map_reals", map, job->stream);
}

static ist_status check_and_run(isti_job *job, const isti_formula *f, ist_stream *stream) {
    if (!(f->low <= f->high))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: there is no range from %g to %g", job->call, f->low,
                        f->high);
    IST_TRY(isti_job_describe(job));
    bool keeps_bits = f->operation == ISTI_CONVERT &&
                      job->operands[ISTI_A].info.layout.item == job->operands[ISTI_OUT].info.layout.item;
    if (!keeps_bits)
        IST_TRY(isti_job_check_numbers(job));
    IST_TRY(check_operands(job, f->operation));
    job->program = isti_map_program();
    job->works_in_place = true;
    job->work = keeps_bits ? NULL : launch;
    job->context = f;
    return isti_job_run(job, ISTI_OUT, stream);
}

/* The constants are rounded and compared on the host, so the caller's floating-point mode is set aside. */
static ist_status run(isti_job *job, isti_formula f, ist_stream *stream) {
    isti_float_mode mode = isti_float_mode_reset();
    f.whole = isti_wide_of_real(f.value);
    ist_status status = check_and_run(job, &f, stream);
    isti_float_mode_restore(mode);
    return status;
}

static ist_status run_on_one(const char *call, ist_part source, isti_formula f, ist_stream *stream,
                             ist_part out) {
    return run(&(isti_job){call, {{"out", out}, {"source", source}}}, f, stream);
}

/* The calls */

ist_status ist_part_fill(double value, ist_stream *stream, ist_part out) {
    return run(&(isti_job){__func__, {{"out", out}}}, (isti_formula){ISTI_FILL, .value = value}, stream);
}

ist_status ist_part_fill_typed(const ist_type *type, const void *value, ist_stream *stream, ist_part out) {
    ISTI_REQUIRE(type);
    ISTI_REQUIRE(value);
    IST_TRY(isti_type_intern(type, &type));
    if (!isti_number_type(type))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the value is %s, not a number or a bool", __func__,
                        isti_title_of(type).text);
    if (ist_space_of(value).kind == IST_MEMORY_DEVICE)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the value is in device memory, not the host's", __func__);
    isti_numbers number = {(char *)value, .type = isti_number_type(type)};
    isti_formula f = {ISTI_FILL};
    isti_float_mode mode = isti_float_mode_reset();
    isti_load_reals(number, 1, &f.value);
    f.whole = isti_wide_of_real(f.value);
    if (!isti_is_float(number.type))
        isti_load_wides(number, 1, &f.whole);
    ist_status status = check_and_run(&(isti_job){__func__, {{"out", out}}}, &f, stream);
    isti_float_mode_restore(mode);
    return status;
}

ist_status ist_part_copy(ist_part source, ist_stream *stream, ist_part out) {
    return run_on_one(__func__, source, (isti_formula){ISTI_CONVERT}, stream, out);
}

ist_status ist_part_scale(ist_part source, double factor, double offset, ist_stream *stream, ist_part out) {
    isti_formula f = {ISTI_SCALE, .a_weight = factor, .value = offset};
    return run_on_one(__func__, source, f, stream, out);
}

ist_status ist_part_combine(ist_part a, ist_combination how, ist_part b, ist_stream *stream, ist_part out) {
    static const isti_formula formulas[] = {
        [IST_COMBINE_ADD] = {ISTI_ADD_WEIGHTED, .a_weight = 1, .b_weight = 1},
        [IST_COMBINE_SUBTRACT] = {ISTI_ADD_WEIGHTED, .a_weight = 1, .b_weight = -1},
        [IST_COMBINE_MULTIPLY] = {ISTI_MULTIPLY},
        [IST_COMBINE_DIVIDE] = {ISTI_DIVIDE},
        [IST_COMBINE_DIVIDE_OR_ZERO] = {ISTI_DIVIDE_OR_ZERO},
        [IST_COMBINE_MINIMUM] = {ISTI_MINIMUM},
        [IST_COMBINE_MAXIMUM] = {ISTI_MAXIMUM},
    };
    if (how < IST_COMBINE_ADD || how > IST_COMBINE_MAXIMUM)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %d is no ist_combination", __func__, (int)how);
    return run(&(isti_job){__func__, {{"out", out}, {"a", a}, {"b", b}}}, formulas[how], stream);
}

ist_status ist_part_add_weighted(double a_weight, ist_part a, double b_weight, ist_part b, ist_stream *stream,
                                 ist_part out) {
    isti_formula f = {ISTI_ADD_WEIGHTED, .a_weight = a_weight, .b_weight = b_weight};
    return run(&(isti_job){__func__, {{"out", out}, {"a", a}, {"b", b}}}, f, stream);
}

ist_status ist_part_threshold(ist_part source, double low, double high, double outside, ist_stream *stream,
                              ist_part out) {
    isti_formula f = {ISTI_THRESHOLD, .low = low, .high = high, .value = outside};
    return run_on_one(__func__, source, f, stream, out);
}

ist_status ist_part_in_range(ist_part source, double low, double high, ist_stream *stream, ist_part out) {
    return run_on_one(__func__, source, (isti_formula){ISTI_IN_RANGE, .low = low, .high = high}, stream, out);
}

ist_status ist_part_clamp(ist_part source, double low, double high, ist_stream *stream, ist_part out) {
    return run_on_one(__func__, source, (isti_formula){ISTI_CLAMP, .low = low, .high = high}, stream, out);
}

ist_status ist_part_mask(ist_part source, ist_part mask, double outside, ist_stream *stream, ist_part out) {
    isti_formula f = {ISTI_MASK, .value = outside};
    return run(&(isti_job){__func__, {{"out", out}, {"source", source}, {"mask", mask}}}, f, stream);
}

ist_status ist_part_magnitude(ist_part source, ist_stream *stream, ist_part out) {
    return run_on_one(__func__, source, (isti_formula){ISTI_MAGNITUDE}, stream, out);
}
