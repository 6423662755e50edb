/* Numbers as spreadsheets write them, and the decimal mark that a file uses. */
#ifndef ISTI_IO_CSV_NUMBER_H
#define ISTI_IO_CSV_NUMBER_H

#include "io/input.h"

#define ISTI_CSV_RESPELLED_BYTES 128

/* It may point into itself, so it is not to be copied. */
typedef struct isti_csv_number {
    double value;
    isti_span plain; /* as base/number.h reads it, without a sign */
    bool is_negative;
    char mark;         /* '.', ',' or 0 for none */
    bool is_ambiguous; /* as in 1,234: the mark might separate thousands instead */
    bool has_groups;   /* the other mark separates thousands */
    char respelled[ISTI_CSV_RESPELLED_BYTES];
} isti_csv_number;

/* Takes either decimal mark, a typographic minus, Fortran's D for an exponent, and thousands separators where
 * they can be nothing else: 1,234.5 or 1.234.567 or 1 234. */
bool isti_csv_parse_number(isti_span field, isti_csv_number *number);

/* What the numbers so far say of a file's decimal mark. Starts as all zeros but for `usual`. */
typedef struct isti_csv_marks {
    char usual; /* the one that goes with the delimiter, and needs no proof */
    char seen;
    bool is_certain;
    bool has_groups;     /* the other mark has surely separated thousands */
    uint64_t first_line; /* 0 if the caller chose the mark */
    char first_number[ISTI_QUOTED_BYTES + 1];
    bool has_option; /* the caller could have chosen it */
} isti_csv_marks;

/* Reads the field of the column `name` in the input's latest line. A file may use only one mark. */
ist_status isti_csv_read_number(const isti_input *input, isti_csv_marks *marks, const char *name,
                                isti_span field, double *out);

/* The same, for a caller that reads the number's spelling as some other type. */
ist_status isti_csv_read_spelling(const isti_input *input, isti_csv_marks *marks, const char *name,
                                  isti_span field, isti_csv_number *number);

/* How surely the marks, or one number, tell a file's decimal mark. A file that is read twice is given the
 * marks of its most telling number. */
typedef enum isti_csv_evidence {
    ISTI_CSV_NO_MARK,
    ISTI_CSV_DOUBTFUL_MARK,
    ISTI_CSV_USUAL_MARK,
    ISTI_CSV_SURE_MARK,
    ISTI_CSV_BOTH_MARKS
} isti_csv_evidence;

isti_csv_evidence isti_csv_evidence_of(const isti_csv_number *number, char usual);

/* What the number in the input's latest line says by itself. */
isti_csv_marks isti_csv_marks_of(const isti_input *input, isti_span field, const isti_csv_number *number,
                                 char usual);

/* At the end of the file: refuses it if its mark might, in every number, have separated thousands. */
ist_status isti_csv_check_marks(isti_input *input, const isti_csv_marks *marks);

#endif
