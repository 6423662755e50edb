/* Compiled with the test and again at run time. Fusing, flushing or an approximation would change each
 * result. */
#include "compile_kernels.h"

IST_KERNEL(round_once, round_arguments, arguments, item) {
    double x = 1 + (double)((arguments.seed + item) * UINT64_C(0x9e3779b97f4a7c15) >> 12) * 0x1p-52;
    float y = (float)x;
    sample result = {x * x - ist_sqrt(x) / 3, {y * y - ist_sqrtf(y) / (y + 2), y * 1e-30F * 1e-10F}};
    ist_item(arguments.samples, item) = result;
}
