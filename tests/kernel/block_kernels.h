/* What the tests of cooperative kernels share with those kernels. */
#ifndef TESTS_KERNEL_BLOCK_KERNELS_H
#define TESTS_KERNEL_BLOCK_KERNELS_H

#include <isthmus/prelude.h>

#define TILE 16
#define BINS 37

/* All kernels but one take these. `width` and `height` are for the transpose. */
IST_ARGUMENTS(word_arguments, (IST_CONST_SPAN(uint32_t), in), (IST_SPAN(uint32_t), out), (uint32_t, width),
              (uint32_t, height));

/* What a thread sees. */
IST_RECORD(place, (uint32_t, thread, 3), (uint32_t, block, 3), (uint32_t, size, 3), (uint32_t, grid_size, 3),
           (uint64_t, shared_bytes));
IST_ARGUMENTS(place_arguments, (IST_SPAN(place), places));

#endif
