/* What tells a CSV's header from the lines around it: its names, comments, and a row of units. */
#ifndef ISTI_IO_CSV_HEADER_H
#define ISTI_IO_CSV_HEADER_H

#include "base/internal.h"
#include "io/csv/fields.h"

/* In names, neither case nor punctuation counts, nor a unit in brackets at the end. */
typedef struct isti_csv_names {
    size_t count;
    const char *const *names;
    /* They are a record's, and so may differ in just those ways. The closest spelling then wins, and [2] is
     * an index. */
    bool may_be_alike;
    bool are_all_text; /* the columns are */
} isti_csv_names;

/* Bytes past ASCII count, so that a name with a Greek delta before it is another name. */
static inline bool isti_csv_counts_in_name(char c) {
    return isti_is_letter(c) || isti_is_digit(c) || (unsigned char)c > 0x7f;
}

/* A line read as a header. */
typedef struct isti_csv_match {
    size_t fields, through_last_filled;
    isti_csv_fault fault;
    size_t found;
    const char *missing;  /* a name that no field has, or null */
    const char *repeated; /* one that two fields have */
    const char *alike[2]; /* two that one field has */
} isti_csv_match;

/* Sets the position among the fields of each name that it finds. */
isti_csv_match isti_csv_match_names(isti_span line, char delimiter, const isti_csv_names *wanted,
                                    size_t *positions);

/* Whether the line begins with '#', but not with a spreadsheet's error such as #N/A. */
bool isti_csv_is_comment(isti_span line);

/* A header may be a comment, as numpy.savetxt writes it, and may then have a label: "# columns: ...". */
isti_span isti_csv_uncomment(isti_span line);

/* Whether the field is a common unit, words in brackets, or the dash of a pure number. */
bool isti_csv_is_unit(isti_span field);

/* The symbol of the length or the angle that the text's first word names, as in "(metres RL)"; or null. */
const char *isti_csv_unit_of_coordinate(isti_span text);

/* Whether the line has no value and no word such as NA, and some field is a unit. */
bool isti_csv_may_be_units(isti_span line, char delimiter);

/* Whether the fields are the bare numbers 0, 1, 2 and so on, as pandas labels unnamed columns. */
bool isti_csv_counts_from_zero(isti_span line, char delimiter);

#endif
