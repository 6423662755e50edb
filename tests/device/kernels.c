#include "kernels.h"

IST_KERNEL(scramble, scramble_arguments, arguments, item) {
    arguments.values[item] = scrambled(arguments.values[item], arguments.rounds);
}
