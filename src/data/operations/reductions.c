/* A reduction is a few folds, each of which leaves a fraction of the numbers. Their sizes follow from the
 * shape alone, and so does the order of a sum. A fold reads whole rows, so every axis streams through memory.
 */
#include <isthmus/reductions.h>

#include "base/checked.h"
#include "base/failure.h"
#include "data/operations/fold_kernels.h"
#include "data/operations/job.h"

#include <inttypes.h>

/* A fold takes as many rows as leave a GPU enough columns to be busy. A small one is bound by the latency of
 * its rows, so it takes few. Changing these changes the last bits of sums. The first fold of integers up to
 * 32 bits is exact in doubles while it has fewer than 2^21 rows. */
#define FEWEST_ROWS 16
#define MOST_ROWS 256
#define ENOUGH_COLUMNS (1 << 19)

_Static_assert((int)ISTI_FOLD_SUM == IST_REDUCE_SUM && (int)ISTI_FOLD_MAXIMUM == IST_REDUCE_MAXIMUM,
               "the codes are ist_reduction's");

/* Entries as a C array [outer][slices][inner], of which only the slices are to remain. */
typedef struct shape {
    uint64_t outer, slices, inner;
} shape;

typedef struct plan {
    ist_reduction how;
    shape shape;
    size_t offsets[2]; /* in the scratch, of the totals that folds write by turns */
} plan;

static uint64_t entries_of(shape s) {
    return s.outer * s.slices * s.inner;
}

static bool is_reduced(shape s) {
    return s.outer == 1 && s.inner == 1;
}

/* A multiple of a GPU's lanes keeps the rows aligned. */
static uint64_t folded_length(uint64_t length, uint64_t rows) {
    return length <= rows ? 1 : isti_align_up(isti_divide_up(length, rows), ISTI_GPU_LANES);
}

/* Folding `outer` gives the longest rows, so it comes first unless it would leave too many totals. */
static shape folded(shape s) {
    uint64_t rows = FEWEST_ROWS;
    while (rows < MOST_ROWS && entries_of(s) / (2 * rows) >= ENOUGH_COLUMNS)
        rows *= 2;
    if (s.outer > 1 && s.outer >= isti_min(s.inner, FEWEST_ROWS))
        s.outer = folded_length(s.outer, rows);
    else
        s.inner = folded_length(s.inner, rows);
    return s;
}

/* Totals of narrow integers are int64 at first, and those of wider ones are wide. */
static isti_numbers totals_at(void *data, uint32_t source_type, shape s) {
    uint32_t type = isti_is_float(source_type)         ? ISTI_FLOAT64
                    : isti_is_past_double(source_type) ? ISTI_WIDE
                                                       : ISTI_INT64;
    return (isti_numbers){data, 1, (int64_t)entries_of(s), type,
                          type == ISTI_WIDE ? sizeof(isti_wide) : sizeof(double)};
}

static ist_status launch_fold(const isti_job *job, isti_numbers source, shape from, shape to,
                              isti_numbers out) {
    bool folds_outer = to.outer < from.outer;
    uint64_t matrices = folds_outer ? 1 : from.outer * from.slices;
    uint64_t length = folds_outer ? entries_of(from) : from.inner;
    uint64_t width = folds_outer ? entries_of(to) : to.inner;
    isti_fold fold = {.source = source,
                      .out = out,
                      .row_step = (int64_t)width * source.step,
                      .matrix_step = (int64_t)length * source.step,
                      .width = width,
                      .components = job->operands[ISTI_OUT].view.components,
                      .last_row_width = length % width,
                      .whole_rows = (uint32_t)(length / width),
                      .reduction = ((const plan *)job->context)->how,
                      .lanes = isti_lanes_on(job->stream)};
    if (width == 1 && fold.lanes == ISTI_CPU_LANES) { /* for long runs, each matrix is a column of one */
        fold.source.step = fold.matrix_step;
        fold.width = matrices;
        matrices = 1;
    }
    fold.runs = isti_divide_up(fold.width, fold.lanes);
    const char *kernel = length && isti_is_past_double(source.type) ? "fold_wides" : "fold_reals";
    return isti_launch_runs(isti_fold_program(), kernel, matrices * fold.runs * fold.components,
                            entries_of(from) * fold.components, IST_TYPED(isti_fold, &fold), job->stream);
}

static ist_status launch_folds(const isti_job *job) {
    const plan *p = job->context;
    isti_numbers source = isti_numbers_of(&job->operands[ISTI_A].view);
    isti_numbers out = isti_numbers_of(&job->operands[ISTI_OUT].view);
    shape from = p->shape;
    if (from.slices == 0)
        return IST_OK;
    if (from.inner == 0) /* nothing is read, but the kernel forms addresses */
        source.data = out.data;
    for (size_t turn = 0; !is_reduced(folded(from)); turn ^= 1) {
        shape to = folded(from);
        isti_numbers totals = totals_at(job->scratch.data + p->offsets[turn], source.type, to);
        IST_TRY(launch_fold(job, source, from, to, totals));
        source = totals;
        from = to;
    }
    return launch_fold(job, source, from, folded(from), out);
}

/* The first two folds' totals are the largest. */
static ist_status plan_scratch(const ist_strided_view *source, plan *p, size_t *scratch_bytes) {
    isti_numbers totals = {.type = isti_number_type(source->item)};
    shape s = folded(p->shape);
    *scratch_bytes = 0;
    for (size_t turn = 0; turn < 2 && s.slices && !is_reduced(s); turn++, s = folded(s)) {
        size_t bytes = 0;
        totals = totals_at(NULL, totals.type, s);
        p->offsets[turn] = *scratch_bytes = isti_align_up(*scratch_bytes, ISTI_STORAGE_ALIGNMENT);
        if (!isti_multiply(entries_of(s), source->components * totals.bytes, &bytes) ||
            bytes > PTRDIFF_MAX / 2)
            return ist_fail(IST_OUT_OF_MEMORY, "no address space has room to reduce %" PRIu64 " entries",
                            source->count);
        *scratch_bytes += bytes;
    }
    return IST_OK;
}

static shape shape_along(const ist_strided_view *source, const ist_axis *axis) {
    if (!axis)
        return (shape){1, 1, source->count};
    shape s = {1, source->shape[*axis], 1};
    for (ist_axis other = IST_AXIS_X; other <= IST_AXIS_Z; other++) {
        s.inner *= other < *axis ? source->shape[other] : 1;
        s.outer *= other > *axis ? source->shape[other] : 1;
    }
    return s;
}

/* A null axis reduces all. */
static ist_status reduce(const char *call, ist_part source, ist_reduction how, const ist_axis *axis,
                         ist_stream *stream, ist_part out) {
    if (how < IST_REDUCE_SUM || how > IST_REDUCE_MAXIMUM)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %d is no ist_reduction", call, (int)how);
    plan p = {how};
    isti_job job = {
        call, {{"out", out}, {"source", source}}, isti_fold_program(), .work = launch_folds, .context = &p};
    const isti_operand *from = &job.operands[ISTI_A], *to = &job.operands[ISTI_OUT];
    IST_TRY(isti_job_describe(&job));
    IST_TRY(isti_job_check_numbers(&job));
    IST_TRY(isti_job_check_components(&job, from, to));
    p.shape = shape_along(&from->info.layout, axis);
    uint64_t given = to->info.layout.count;
    if (given != p.shape.slices && !axis)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: 'out' must have 1 entry, not %" PRIu64, call, given);
    if (given != p.shape.slices)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: 'source' has %" PRIu64 " slices along %c, and 'out' has %" PRIu64 " entries",
                        call, p.shape.slices, "xyz"[*axis], given);
    IST_TRY(plan_scratch(&from->info.layout, &p, &job.scratch_bytes));
    return isti_job_run(&job, ISTI_A, stream);
}

ist_status ist_part_reduce(ist_part source, ist_reduction how, ist_stream *stream, ist_part out) {
    return reduce(__func__, source, how, NULL, stream, out);
}

ist_status ist_part_reduce_slices(ist_part source, ist_reduction how, ist_axis axis, ist_stream *stream,
                                  ist_part out) {
    if ((unsigned)axis > IST_AXIS_Z)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %d is no ist_axis", __func__, (int)axis);
    return reduce(__func__, source, how, &axis, stream, out);
}

/* The result is pageable, so it has arrived when the job ends, wherever `out` lies. */
static ist_status reduce_to_host(const char *call, ist_part source, ist_reduction how, ist_stream *stream,
                                 double *out) {
    if (!out)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: 'out' is null", call);
    double result = 0;
    IST_TRY(reduce(call, source, how, NULL, stream, ist_strided_part(IST_TYPED(double, &result), 1, 1, 0)));
    *out = result;
    return IST_OK;
}

ist_status ist_part_sum(ist_part source, ist_stream *stream, double *out) {
    return reduce_to_host(__func__, source, IST_REDUCE_SUM, stream, out);
}

ist_status ist_part_minimum(ist_part source, ist_stream *stream, double *out) {
    return reduce_to_host(__func__, source, IST_REDUCE_MINIMUM, stream, out);
}

ist_status ist_part_maximum(ist_part source, ist_stream *stream, double *out) {
    return reduce_to_host(__func__, source, IST_REDUCE_MAXIMUM, stream, out);
}
