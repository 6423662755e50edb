#include "probe_kernel.h"

IST_KERNEL(square, isti_probe_arguments, arguments, item) {
    arguments.squares[item] = item * item;
}
