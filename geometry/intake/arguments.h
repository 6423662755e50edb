/* What intake.c tells its kernel. */
#ifndef ISTI_INTAKE_ARGUMENTS_H
#define ISTI_INTAKE_ARGUMENTS_H

#include <isthmus/prelude.h>

/* A mesh's arrays, in the order in which their faults are reported. */
enum {
    ISTI_ROWS_OF_SURFACES,
    ISTI_ROWS_OF_VERTICES,
    ISTI_ROWS_OF_TRIANGLES,
    ISTI_KINDS_OF_ROWS
};

/* No array has so many rows. */
#define ISTI_NO_BAD_ROW 0xffffffffu

typedef struct isti_intake_array {
    IST_GLOBAL const char *rows;
    IST_GLOBAL char *copy; /* adjacent rows: of uint32_t for indices, and of the same type for vertices */
    int64_t stride;
    uint32_t count; /* 0 if the host copies this array */
    uint32_t bound; /* which each index must be below */
    uint32_t number_bytes, is_signed;
} isti_intake_array;

typedef struct isti_intake {
    isti_intake_array surfaces, vertices, triangles;
    IST_GLOBAL uint32_t *first_bad_rows; /* by kind; they start as ISTI_NO_BAD_ROW */
} isti_intake;
IST_PLAIN_ARGUMENTS(isti_intake);

#endif
