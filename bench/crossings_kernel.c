#include "crossings_kernel.h"

IST_KERNEL(first_in_kernel, first_arguments, arguments, i) {
    double start[3], end[3];
    for (uint64_t axis = 0; axis < 3; axis++) {
        start[axis] = arguments.starts[3 * i + axis];
        end[axis] = arguments.ends[3 * i + axis];
    }
    ist_hit hit = ist_mesh_first_hit(arguments.mesh, ist_segment_between(start, end));
    arguments.triangles[i] = hit.verdict == IST_UNDECIDED ? UNDECIDED_TRIANGLE : hit.triangle;
}
