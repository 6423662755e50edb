/* Copies between two GPUs of the driver that the argument names. With only one GPU, it is its own peer, which
 * makes the same calls. On the fake driver it also checks that access is granted where there is a link. */
#include <isthmus/isthmus.h>

#include "device/backend.h"
#include "fake_cuda.h"
#include "fixtures.h"

#include <dlfcn.h>

#define BYTES ((size_t)9 << 20) /* several of a pool's pieces */

static const char *backend;
static bool has_links;

static void copy_between(ist_device *const devices[2], const char *const forms[2]) {
    static uint8_t sent[BYTES], received[BYTES];
    ist_resource *resources[2];
    void *blocks[2];
    for (size_t i = 0; i < BYTES; i += 1 + i % 1000)
        sent[i]++;
    for (int k = 0; k < 2; k++) {
        char spec[64];
        snprintf(spec, sizeof spec, forms[k], ist_device_name(devices[k]));
        CHECK_OK(ist_resource_parse(spec, &resources[k]));
        CHECK_OK(ist_allocate(resources[k], BYTES, 0, NULL, &blocks[k]));
    }
    CHECK_OK(ist_copy(sent, BYTES, NULL, blocks[0]));
    const char *source = (char *)blocks[0] + 1;
    CHECK_OK(devices[0] == devices[1]
                 ? isti_raw_copy_between_peers(source, devices[0], BYTES - 1, devices[1], blocks[1])
                 : ist_copy(source, BYTES - 1, NULL, blocks[1]));
    CHECK_OK(ist_copy(blocks[1], BYTES - 1, NULL, received));
    CHECK(memcmp(sent + 1, received, BYTES - 1) == 0);
    for (int k = 0; k < 2; k++) {
        ist_deallocate(resources[k], blocks[k], BYTES, NULL);
        ist_resource_release(resources[k]);
    }
}

static void plain_and_pooled_blocks_arrive_whole(void) {
    static const char *const forms[] = {"%s", "pool(%s)", "pool(%s)", "%s", "%s"};
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    fake_cuda_controls *fake = driver ? dlsym(driver, "fake_cuda") : NULL;
    if (fake) {
        fake->device_count = 2;
        fake->has_links = has_links;
    }
    char second[32];
    snprintf(second, sizeof second, "%s:1", backend);
    ist_device *devices[2] = {get_device(backend)};
    if (ist_device_get(second, &devices[1]) != IST_OK)
        devices[1] = devices[0];
    for (size_t k = 0; k < 4; k++)
        copy_between(devices, forms + k);
    ist_device_counters counters;
    CHECK_OK(ist_device_read_counters(devices[1], &counters));
    CHECK_EQUAL(counters.peer_copies, 4);
    if (fake)
        CHECK(devices[0] != devices[1] && fake->direct_copies == (has_links ? 4 : 0));
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    backend = argv[1];
    RUN_ALONE(plain_and_pooled_blocks_arrive_whole);
    has_links = true;
    RUN_ALONE(plain_and_pooled_blocks_arrive_whole);
    return 0;
}
