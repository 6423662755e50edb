/* The generator's words against cuRAND's Philox, whose header also compiles for the host. */
#define QUALIFIERS static inline
#include <cuda_runtime.h>
#include <curand_kernel.h>

#include <isthmus/prelude.h>

#include "base/random.h"
#include "check.h"

static void words_equal_curands_for_any_seed_sequence_and_position() {
    uint64_t state = 1;
    for (int trial = 0; trial < 10000; trial++) {
        uint64_t seed = isti_random(&state), sequence = isti_random(&state) >> trial % 64;
        /* Every other trial crosses a carry in the counter. */
        uint64_t position = isti_random(&state) >> (1 + trial % 63);
        if (trial % 2)
            position = (position | ((UINT64_C(1) << 34) - 1)) - position % 8;
        curandStatePhilox4_32_10_t theirs;
        curand_init(seed, sequence, position, &theirs);
        ist_random ours = ist_random_start(seed, sequence);
        ist_random_skip(&ours, position);
        for (int word = 0; word < 10; word++)
            CHECK_EQUAL(ist_random_u32(&ours), curand(&theirs));
    }
}

int main() {
    RUN(words_equal_curands_for_any_seed_sequence_and_position);
    return 0;
}
