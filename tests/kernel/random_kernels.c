/* Uses every distribution, so that check-kernels compiles each for every target. */
#include "random_kernels.h"

IST_KERNEL(draw, random_arguments, arguments, item) {
    ist_random random = arguments.generators[item];
    if (arguments.skipped)
        ist_random_skip(&random, arguments.skipped);
    arguments.samples[item] = draw_sample(&random, arguments.distribution, arguments.bound);
    arguments.generators[item] = random;
}
