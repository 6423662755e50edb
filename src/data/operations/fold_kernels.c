#include "data/operations/fold_kernels.h"

/* What a GPU's thread asks for before it uses any. */
#define QUADS_IN_FLIGHT 8

/* An item's own columns. */
typedef struct run {
    isti_numbers source, out;
    int32_t count, last_row_count;
} run;

IST_FN run run_of(isti_fold fold, uint64_t item) {
    uint64_t index = item / fold.components, component = item - index * fold.components;
    uint64_t matrix = index / fold.runs, first = (index - matrix * fold.runs) * fold.lanes;
    run r = {
        isti_numbers_skip(isti_numbers_at(fold.source, first, component), (int64_t)matrix * fold.matrix_step),
        isti_numbers_at(fold.out, matrix * fold.width + first, component),
        isti_lanes_from(first, fold.width, fold.lanes),
        isti_lanes_from(first, fold.last_row_width, fold.lanes)};
    return r;
}

ISTI_ON_RUN add_reals(uint32_t reduction, const double *row, int32_t count, double *totals) {
    if (reduction == ISTI_FOLD_SUM) {
        ISTI_EACH_LANE (k, count)
            totals[k] += row[k];
    } else if (reduction == ISTI_FOLD_MINIMUM) {
        ISTI_EACH_LANE (k, count)
            totals[k] = isti_minimum(totals[k], row[k]);
    } else {
        ISTI_EACH_LANE (k, count)
            totals[k] = isti_maximum(totals[k], row[k]);
    }
}

/* Adds the first rows of a GPU's whole run, several at a time, and returns how many. */
IST_FN uint32_t add_quads(isti_fold fold, isti_numbers source, bool is_float64, double *totals) {
    uint32_t row_quads = is_float64 ? 2 : 1, rows_at_once = QUADS_IN_FLIGHT / row_quads, done = 0;
    for (; done + rows_at_once <= fold.whole_rows; done += rows_at_once) {
        ist_quad quads[QUADS_IN_FLIGHT];
        ISTI_UNROLLED
        for (uint32_t k = 0; k < QUADS_IN_FLIGHT; k++) {
            isti_numbers from = isti_numbers_skip(source, (done + k / row_quads) * fold.row_step);
            quads[k] = ist_load_quad((IST_GLOBAL const ist_quad *)from.data + k % row_quads);
        }
        ISTI_UNROLLED
        for (uint32_t k = 0; k < QUADS_IN_FLIGHT; k += row_quads) {
            double row[ISTI_GPU_LANES];
            if (is_float64)
                isti_unpack_float64(quads[k], quads[k + 1], row);
            else
                isti_unpack_float32(quads[k], row);
            add_reals(fold.reduction, row, ISTI_GPU_LANES, totals);
        }
    }
    return done;
}

IST_KERNEL(fold_reals, isti_fold, fold, item) {
    run r = run_of(fold, item);
    double totals[ISTI_MOST_LANES], row[ISTI_MOST_LANES];
    double extreme = fold.reduction == ISTI_FOLD_MINIMUM ? ist_infinity() : -ist_infinity();
    ISTI_EACH_LANE (k, r.count)
        totals[k] = fold.reduction == ISTI_FOLD_SUM ? 0 : extreme;
    uint32_t done = 0;
    if (r.count == ISTI_GPU_LANES && isti_lies_in_quads(r.source) && fold.row_step % ISTI_GPU_LANES == 0)
        done = r.source.type == ISTI_FLOAT64 ? add_quads(fold, r.source, true, totals)
                                             : add_quads(fold, r.source, false, totals);
    for (; done < fold.whole_rows + (r.last_row_count != 0); done++) {
        int32_t count = done < fold.whole_rows ? r.count : r.last_row_count;
        isti_load_reals(isti_numbers_skip(r.source, done * fold.row_step), count, row);
        add_reals(fold.reduction, row, count, totals);
    }
    isti_store_reals(totals, r.count, r.out);
}

/* There is a whole row at least. */
IST_KERNEL(fold_wides, isti_fold, fold, item) {
    run r = run_of(fold, item);
    isti_wide totals[ISTI_MOST_LANES], row[ISTI_MOST_LANES];
    isti_load_wides(r.source, r.count, totals);
    for (uint32_t done = 1; done < fold.whole_rows + (r.last_row_count != 0); done++) {
        int32_t count = done < fold.whole_rows ? r.count : r.last_row_count;
        isti_load_wides(isti_numbers_skip(r.source, done * fold.row_step), count, row);
        if (fold.reduction == ISTI_FOLD_SUM) {
            ISTI_EACH_LANE (k, count)
                totals[k] = isti_wide_add(totals[k], row[k]);
        } else if (fold.reduction == ISTI_FOLD_MINIMUM) {
            ISTI_EACH_LANE (k, count)
                totals[k] = isti_wide_minimum(totals[k], row[k]);
        } else {
            ISTI_EACH_LANE (k, count)
                totals[k] = isti_wide_maximum(totals[k], row[k]);
        }
    }
    isti_store_wides(totals, r.count, r.out);
}
