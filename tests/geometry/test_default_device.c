/* Where a query runs when it names no device. The GPU is a fake one that is too old for the kernels. */
#include "check.h"
#include "device/fake_cuda.h"
#include "scene.h"

#include <dlfcn.h>

static ist_mesh *mesh;

static void a_gpu_that_cannot_run_the_kernels_gives_way_to_the_cpu(void) {
    ist_device *first = NULL;
    CHECK_OK(ist_device_get("auto", &first));
    CHECK(first != ist_device_cpu());
    CHECK_OK(ist_mesh_prepare(mesh, NULL));
    CHECK_OK(count_and_check(mesh, 100, (ist_intersect_options){0}));
}

static void a_gpu_that_was_asked_for_does_not(void) {
    setenv("ISTHMUS_DEVICE", "cuda", true);
    CHECK_FAILS(ist_mesh_prepare(mesh, NULL), IST_UNAVAILABLE, "cuda:0");
    CHECK_FAILS(count_and_check(mesh, 100, (ist_intersect_options){0}), IST_UNAVAILABLE, "cuda:0");
}

int main(void) {
    void *driver = dlopen(FAKE_DRIVER, RTLD_NOW);
    CHECK(driver != NULL);
    fake_cuda_controls *fake = dlsym(driver, "fake_cuda");
    fake->load_result = ISTI_CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    unsetenv("ISTHMUS_DEVICE");
    mesh = create_sheets(1);
    RUN(a_gpu_that_cannot_run_the_kernels_gives_way_to_the_cpu);
    RUN(a_gpu_that_was_asked_for_does_not);
    ist_mesh_release(mesh);
    return 0;
}
