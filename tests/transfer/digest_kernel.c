#include "digest_kernel.h"

IST_FN IST_GLOBAL uint8_t *item_of(digest_array array, uint64_t item) {
    return array.data + (int64_t)item * array.stride;
}

IST_KERNEL(digest, digest_arguments, arguments, item) {
    uint64_t sum = (arguments.first + item) % 251;
    for (uint64_t k = 0; k < arguments.input.item_bytes; k++)
        sum = 3 * sum + item_of(arguments.input, item)[k];
    arguments.scratch[item] = (uint8_t)sum;
}

IST_KERNEL(spread, digest_arguments, arguments, item) {
    for (uint64_t k = 0; k < arguments.tally.item_bytes; k++)
        item_of(arguments.tally, item)[k]++;
    for (uint64_t k = 0; k < arguments.output.item_bytes; k++)
        item_of(arguments.output, item)[k] = (uint8_t)(arguments.scratch[item] + k);
}
