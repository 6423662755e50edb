#include "saxpy_kernel.h"

IST_KERNEL(saxpy, saxpy_arguments, arguments, i) {
    ist_item(arguments.y, i) += arguments.a * ist_item(arguments.x, i);
}
