/* What the reductions' kernels and their launcher share.
 *
 * A fold reduces each column of some matrices, from the first row to the last. No two items share a column,
 * so the result does not depend on the device, the lanes or the threads. */
#ifndef ISTI_DATA_OPERATIONS_FOLD_KERNELS_H
#define ISTI_DATA_OPERATIONS_FOLD_KERNELS_H

#include "data/operations/lanes.h"

/* As in ist_reduction. */
enum {
    ISTI_FOLD_SUM = 1,
    ISTI_FOLD_MINIMUM,
    ISTI_FOLD_MAXIMUM
};

/* An item takes one component of a run of one matrix's columns. */
typedef struct isti_fold {
    isti_numbers source; /* its entries are the first row's */
    isti_numbers out;    /* an entry for each column, matrix by matrix */
    int64_t row_step, matrix_step;
    uint64_t width, components;
    uint64_t runs;           /* in a row */
    uint64_t last_row_width; /* of a row after the whole ones; it may be 0 */
    uint32_t whole_rows;
    uint32_t reduction, lanes;
} isti_fold;
IST_PLAIN_ARGUMENTS(isti_fold);

#endif
