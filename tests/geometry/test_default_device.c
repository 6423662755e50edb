/* Where a query runs when it names no device. The GPU is a fake one that is at first too old for the kernels.
 */
#include "check.h"
#include "device/fake_cuda.h"
#include "scene.h"

#include <isthmus/isthmus.h>
#include <isthmus/program.h>

#include <dlfcn.h>

static ist_mesh *mesh;
static int lookups;

ist_status __real_ist_module_find(ist_module *module, const char *name, ist_kernel **out);
ist_status __wrap_ist_module_find(ist_module *module, const char *name, ist_kernel **out);

ist_status __wrap_ist_module_find(ist_module *module, const char *name, ist_kernel **out) {
    lookups++;
    return __real_ist_module_find(module, name, out);
}

static void a_gpu_that_cannot_run_the_kernels_gives_way_to_the_cpu(void) {
    ist_device *first = NULL;
    CHECK_OK(ist_device_get("auto", &first));
    CHECK(first != ist_device_cpu());
    CHECK_OK(ist_mesh_prepare(mesh, NULL, NULL));
    CHECK_OK(count_and_check(mesh, 100, (ist_intersect_options){0}));
}

IST_RECORD(track, (float, start, 3), (float, end, 3), (int64_t, count));

static void work_on_placed_data_gives_way_too_and_applies_once(void) {
    ist_array *tracks = NULL;
    ist_location location;
    ist_intersect_summary summary;
    double sum = 0;
    CHECK_OK(ist_array_create_table(IST_TYPE(track), 7, &(ist_array_options){"cuda"}, NULL, &tracks));
    CHECK_OK(ist_array_location(tracks, &location));
    CHECK(location.is_preferred);
    ist_part starts = ist_array_part(tracks, "start"), ends = ist_array_part(tracks, "end");
    ist_part height = ist_array_part(tracks, "end[2]");
    CHECK_FAILS(ist_part_scale(height, 1, 1, ist_stream_default(location.device), height), IST_UNAVAILABLE,
                "cuda:0");
    CHECK_OK(ist_part_scale(height, 1, 2.5, NULL, height));
    CHECK_OK(ist_mesh_intersect_parts(mesh, starts, ends, &(ist_intersect_options){IST_INTERSECT_COUNT},
                                      tracks, &summary));
    CHECK_OK(ist_part_sum(ist_array_part(tracks, "count"), NULL, &sum));
    CHECK(summary.device == ist_device_cpu() && sum == 7 * 2);
    CHECK_OK(ist_array_prefer(tracks, "cuda", NULL));
    CHECK_OK(ist_part_sum(height, NULL, &sum));
    CHECK(sum == 7 * 2.5);
    ist_array_release(tracks);
}

static void a_mesh_that_prefers_it_says_why_it_is_on_the_host(void) {
    ist_mesh *other = create_sheets(1);
    ist_location location;
    CHECK_OK(ist_mesh_prefer(other, "cuda"));
    CHECK_OK(ist_mesh_location(other, &location));
    CHECK(location.device == ist_device_cpu() && !location.is_preferred && strstr(location.text, "cuda:0"));
    CHECK_OK(count_and_check(other, 100, (ist_intersect_options){0}));
    ist_mesh_release(other);
}

static void a_gpu_that_was_asked_for_does_not(void) {
    setenv("ISTHMUS_DEVICE", "cuda", true);
    CHECK_FAILS(ist_mesh_prepare(mesh, NULL, NULL), IST_UNAVAILABLE, "cuda:0");
    CHECK_FAILS(count_and_check(mesh, 100, (ist_intersect_options){0}), IST_UNAVAILABLE, "cuda:0");
}

static void a_gpu_that_takes_the_kernels_is_asked_only_once(void) {
    CHECK_OK(ist_mesh_prepare(mesh, NULL, NULL));
    int earlier = lookups;
    CHECK_OK(ist_mesh_prepare(mesh, NULL, NULL));
    CHECK(earlier > 0 && lookups == earlier);
}

int main(void) {
    void *driver = dlopen(FAKE_DRIVER, RTLD_NOW);
    CHECK(driver != NULL);
    fake_cuda_controls *fake = dlsym(driver, "fake_cuda");
    fake->load_result = ISTI_CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    unsetenv("ISTHMUS_DEVICE");
    mesh = create_sheets(1);
    RUN(a_gpu_that_cannot_run_the_kernels_gives_way_to_the_cpu);
    RUN(work_on_placed_data_gives_way_too_and_applies_once);
    RUN(a_mesh_that_prefers_it_says_why_it_is_on_the_host);
    RUN(a_gpu_that_was_asked_for_does_not);
    unsetenv("ISTHMUS_DEVICE");
    fake->load_result = ISTI_CUDA_SUCCESS;
    bool has_cuda_kernels = ist_geometry_program(0)->cuda_image != NULL;
    RUN_IF(has_cuda_kernels, a_gpu_that_takes_the_kernels_is_asked_only_once);
    ist_mesh_release(mesh);
    return 0;
}
