#include "late_kernel.h"

/* A xorshift never reaches zero, but the compiler cannot tell, and keeps the loop. */
IST_KERNEL(write_late, late_arguments, arguments, item) {
    uint32_t state = (uint32_t)item + 1;
    for (uint32_t round = 0; round < arguments.rounds; round++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    if (state != 0)
        arguments.bytes[item] = (uint8_t)arguments.value;
}
