/* One batch of answers, and the raw files that they go to. */
#ifndef ISTI_GEOMETRY_RSI_RAW_RESULTS_H
#define ISTI_GEOMETRY_RSI_RAW_RESULTS_H

#include <isthmus/rsi.h>

#include "base/text.h"
#include "io/output.h"

#define ISTI_MAX_RAW_RESULTS 4

typedef struct isti_raw_results {
    ist_intersect_mode mode;
    ist_intersect_outputs outputs; /* `hit` is there in every mode */
    size_t file_count;
    isti_output *files[ISTI_MAX_RAW_RESULTS];
    isti_text paths[ISTI_MAX_RAW_RESULTS];
    void *narrowed; /* one output, as its file has it */
} isti_raw_results;

/* `results` starts as all zeros; release it even after a failure. A null folder is the current one. */
ist_status isti_raw_results_open(ist_rsi_mode mode, const char *folder, size_t rows,
                                 isti_raw_results *results);
void isti_raw_results_release(isti_raw_results *results);

/* Writes the first `count` answers. */
ist_status isti_raw_results_append(isti_raw_results *results, size_t count);

#endif
