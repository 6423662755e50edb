/* Numbers as spreadsheets write them, and the decimal mark that a file uses. */
#ifndef ISTI_IO_CSV_NUMBER_H
#define ISTI_IO_CSV_NUMBER_H

#include "io/input.h"

typedef struct isti_csv_number {
    double value;
    char mark;         /* '.', ',' or 0 for none */
    bool is_ambiguous; /* as in 1,234: the mark might separate thousands instead */
    bool has_groups;   /* the other mark separates thousands */
} isti_csv_number;

/* Takes either decimal mark, a typographic minus, Fortran's D for an exponent, and thousands separators where
 * they can be nothing else: 1,234.5 or 1.234.567 or 1 234. */
bool isti_csv_parse_number(isti_span field, isti_csv_number *number);

/* What the numbers so far say of a file's decimal mark. Starts as all zeros but for `usual`. */
typedef struct isti_csv_marks {
    char usual; /* the one that goes with the delimiter, and needs no proof */
    char seen;
    bool is_certain;
    bool has_groups; /* the other mark has surely separated thousands */
    uint64_t first_line;
    char first_number[ISTI_QUOTED_BYTES + 1];
} isti_csv_marks;

/* Reads the field of the column `name` in the input's latest line. A file may use only one mark. */
ist_status isti_csv_read_number(const isti_input *input, isti_csv_marks *marks, const char *name,
                                isti_span field, double *out);

/* At the end of the file: refuses it if its mark might, in every number, have separated thousands. */
ist_status isti_csv_check_marks(isti_input *input, const isti_csv_marks *marks);

#endif
