#include "launch_kernels.h"

/* It has the name of a kernel in the target's other program. */
IST_KERNEL(mark, mark_arguments, arguments, item) {
    arguments.words[item] = 1000U * arguments.mark;
}
