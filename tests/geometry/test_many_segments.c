/* More segments than 32 bits can count. The rows overlap and lie in untouched pages, so they take no memory.
 */
#include "check.h"

#include <isthmus/geometry.h>

#include <math.h>
#include <sys/mman.h>

static bool note_progress(void *latest, uint64_t done, uint64_t total) {
    (void)total;
    *(uint64_t *)latest = done;
    return true;
}

static void segments_beyond_32_bits_are_read_once(void) {
    const uint64_t count = ((uint64_t)1 << 32) + 100;
    const size_t bytes = (count + 2) * sizeof(float);
    float *numbers =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (numbers == MAP_FAILED)
        skip_because("the system refuses 16 GiB of address space");
    numbers[count - 50] = NAN;
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){0}, (ist_triples){0}, NULL, &mesh));
    uint64_t done = 0;
    ist_triples points = {numbers, IST_FLOAT32, count, sizeof(float)};
    ist_intersect_options options = {IST_INTERSECT_ANY, 0, ist_device_cpu(), NULL, note_progress, &done};
    ist_intersect_summary summary;
    CHECK_OK(ist_mesh_intersect(mesh, points, points, &options, &(ist_intersect_outputs){0}, &summary));
    CHECK_EQUAL(summary.non_finite, 3);
    CHECK_EQUAL(done, count);
    ist_mesh_release(mesh);
    munmap(numbers, bytes);
}

int main(void) {
    RUN(segments_beyond_32_bits_are_read_once);
    return 0;
}
