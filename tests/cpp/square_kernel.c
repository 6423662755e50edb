#include "square_kernel.h"

IST_KERNEL(square, square_arguments, arguments, item) {
    arguments.squares[item] = arguments.values[item] * arguments.values[item];
}
