/* One batch of answers, seen as a query's outputs and as a table's columns. */
#ifndef ISTI_GEOMETRY_FILES_RESULTS_H
#define ISTI_GEOMETRY_FILES_RESULTS_H

#include <isthmus/intersect.h>

#include "io/table_writer.h"

typedef struct isti_results {
    int64_t *segments;             /* the indices, for the caller to fill */
    ist_intersect_outputs outputs; /* `hit` is there in every mode */
    isti_table_column columns[ISTI_MAX_WRITTEN_COLUMNS];
    size_t column_count;
} isti_results;

/* Release the results even after a failure. */
ist_status isti_results_create(ist_intersect_mode mode, size_t rows, isti_results *results);

/* Results that are all zeros are ignored. */
void isti_results_release(isti_results *results);

#endif
