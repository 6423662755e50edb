#include "data/rig.h"

#include "base/random.h"

ist_device *device;
ist_stream *stream;
ist_resource *pools[SPACES];

void start_tests(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    stream = new_stream(device);
    for (int k = 0; k < SPACES; k++)
        pools[k] = new_pool(device, (ist_memory_kind)k);
}

void end_tests(void) {
    for (int k = 0; k < SPACES; k++)
        release_pool(pools[k]);
    ist_stream_release(stream);
}

uint64_t below(uint64_t limit) {
    static uint64_t seed = 1;
    return isti_random(&seed) % limit;
}
