#include "lengths_kernel.h"

IST_KERNEL(measure, lengths_arguments, arguments, i) {
    IST_GLOBAL const float *v = arguments.vectors + 3 * i;
    arguments.lengths[i] = ist_sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}
