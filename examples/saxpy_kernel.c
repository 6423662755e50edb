#include "saxpy_kernel.h"

IST_KERNEL(saxpy, saxpy_arguments, arguments, i) {
    arguments.y[i] += arguments.a * arguments.x[i];
}
