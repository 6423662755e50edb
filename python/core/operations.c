/* Arithmetic on parts. */
#include "binding.h"

/* _operations.py has the same list. */
typedef enum operation {
    COPY,
    SCALE,
    COMBINE,
    ADD_WEIGHTED,
    THRESHOLD,
    IN_RANGE,
    CLAMP,
    MASK,
    MAGNITUDE,
    REDUCE,
    REDUCE_X,
    REDUCE_Y,
    REDUCE_Z
} operation;

static ist_status operate(operation which, int how, ist_part a, ist_part b, const double n[3],
                          ist_stream *stream, ist_part out) {
    switch (which) {
    case COPY:
        return ist_part_copy(a, stream, out);
    case SCALE:
        return ist_part_scale(a, n[0], n[1], stream, out);
    case COMBINE:
        return ist_part_combine(a, (ist_combination)how, b, stream, out);
    case ADD_WEIGHTED:
        return ist_part_add_weighted(n[0], a, n[1], b, stream, out);
    case THRESHOLD:
        return ist_part_threshold(a, n[0], n[1], n[2], stream, out);
    case IN_RANGE:
        return ist_part_in_range(a, n[0], n[1], stream, out);
    case CLAMP:
        return ist_part_clamp(a, n[0], n[1], stream, out);
    case MASK:
        return ist_part_mask(a, b, n[0], stream, out);
    case MAGNITUDE:
        return ist_part_magnitude(a, stream, out);
    case REDUCE:
        return ist_part_reduce(a, (ist_reduction)how, stream, out);
    default:
        return ist_part_reduce_slices(a, (ist_reduction)how, (ist_axis)(which - REDUCE_X), stream, out);
    }
}

/* Each operation takes what it needs of the two parts and the three numbers. */
ISTP_FUNCTION(part_operate) {
    int which = 0, how = 0;
    ist_part a, b, out;
    double numbers[3];
    ist_stream *stream = NULL;
    if (!PyArg_ParseTuple(arguments, "iiO&O&(ddd)O&O&", &which, &how, istp_to_part, &a, istp_to_part, &b,
                          &numbers[0], &numbers[1], &numbers[2], istp_to_stream, &stream, istp_to_part, &out))
        return NULL;
    istp_pause pause = istp_pause_begin();
    return istp_pause_end_none(&pause, operate((operation)which, how, a, b, numbers, stream, out));
}

PyMethodDef istp_operation_functions[] = {ISTP_ENTRY(part_operate), {NULL}};
