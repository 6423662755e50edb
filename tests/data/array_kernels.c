#include "data/array_kernels.h"

IST_KERNEL(shift, shift_arguments, a, i) {
    ist_item(a.to, i) = ist_item(a.from, i) + a.step;
}

IST_KERNEL(sum, sum_arguments, a, i) {
    IST_GLOBAL const float *position = ist_item(a.hits.position, i);
    ist_item(a.hits.energy, i) = position[0] + position[1] + position[2];
}
