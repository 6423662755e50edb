/* The record that a CSV's header and cells describe. */
#ifndef ISTI_IO_CSV_RECORD_H
#define ISTI_IO_CSV_RECORD_H

#include "io/csv/layout.h"
#include "io/csv/traits.h"

/* It starts as all zeros, and is to be released even after a failure. */
typedef struct isti_csv_titles {
    size_t count;
    char (*names)[IST_TYPE_MAX_NAME_BYTES + 1]; /* by position; "column3" where the header gives none */
    bool is_made_up[IST_TYPE_MAX_FIELDS];
} isti_csv_titles;

/* Refuses names that are too long, or repeated. */
ist_status isti_csv_titles_read(isti_input *input, const isti_csv_layout *layout, isti_csv_titles *titles);

void isti_csv_titles_release(isti_csv_titles *titles);

/* A column with no name and no cells is left out, unless it is the only one. */
static inline bool isti_csv_keeps_column(const isti_csv_titles *titles, const isti_csv_traits *traits,
                                         size_t i) {
    return !titles->is_made_up[i] || traits[i].longest > 0 || titles->count == 1;
}

/* Makes the record whose columns have those names. Names such as v[0] and track.x become arrays and nested
 * records if they make up whole ones. At least one column must be kept. */
ist_status isti_csv_make_record(const isti_csv_titles *titles, const isti_csv_traits *traits, char mark,
                                const ist_type **out);

#endif
