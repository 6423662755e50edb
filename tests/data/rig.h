/* What a container's test works with: the device that its argument names, a stream, and a pool in each space.
 */
#ifndef TESTS_DATA_RIG_H
#define TESTS_DATA_RIG_H

#include "data/spaces.h"

extern ist_device *device;
extern ist_stream *stream;
extern ist_resource *pools[SPACES];

void start_tests(int argc, char **argv);

/* Every block must have been freed. */
void end_tests(void);

/* The next of a seeded sequence. */
uint64_t below(uint64_t limit);

#endif
