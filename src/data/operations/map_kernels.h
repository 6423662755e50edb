/* What the elementwise kernels and their launcher share. */
#ifndef ISTI_DATA_OPERATIONS_MAP_KERNELS_H
#define ISTI_DATA_OPERATIONS_MAP_KERNELS_H

#include "data/operations/lanes.h"

/* What to make of the sources a and b. Those from ISTI_ADD_WEIGHTED on have b. */
enum {
    ISTI_FILL, /* with `value`; it has no a */
    ISTI_CONVERT,
    ISTI_SCALE, /* a_weight * a + value */
    ISTI_THRESHOLD,
    ISTI_IN_RANGE,
    ISTI_CLAMP,
    ISTI_MAGNITUDE,
    ISTI_ADD_WEIGHTED,
    ISTI_MULTIPLY,
    ISTI_DIVIDE,
    ISTI_DIVIDE_OR_ZERO,
    ISTI_MINIMUM,
    ISTI_MAXIMUM,
    ISTI_MASK
};

/* The constants that an operation does not use are 0. */
typedef struct isti_formula {
    uint32_t operation;
    double a_weight, b_weight;
    double low, high;
    double value;    /* also what stands in for numbers that are left out */
    isti_wide whole; /* the value as an integer */
} isti_formula;

/* An item takes one component of a run of entries. For a magnitude it takes them all. */
typedef struct isti_map {
    isti_formula formula;
    isti_numbers a, b, out;
    uint64_t count, components;
    uint32_t lanes;
} isti_map;
IST_PLAIN_ARGUMENTS(isti_map);

#endif
