#include "kernels.h"

IST_KERNEL(saxpy, saxpy_arguments, a, i) {
    ist_item(a.y, i) += a.a * ist_item(a.x, i);
}

IST_KERNEL(raw_saxpy, raw_saxpy_arguments, a, i) {
    a.y[i] += a.a * a.x[i];
}

IST_KERNEL(nothing, saxpy_arguments, a, i) {
    (void)a;
    (void)i;
}

IST_KERNEL(select_keys, select_arguments, a, i) {
    uint32_t key = ist_item(a.keys, i);
    if ((key & a.mask) == 0)
        ist_append(a.out, key);
}
