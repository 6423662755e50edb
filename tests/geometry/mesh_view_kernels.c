#include "mesh_view_kernels.h"

IST_KERNEL(ask, ask_arguments, arguments, i) {
    question given = ist_item(arguments.questions, i);
    ist_segment line = arguments.are_rays ? ist_ray_from(given.start, given.end)
                                          : ist_segment_between(given.start, given.end);
    line.has_open_ends = arguments.has_open_ends;
    reply said = ist_item(arguments.replies, i);
    said.any_verdict = (int32_t)ist_mesh_any_hit(arguments.mesh, line);
    /* The second turn leaves out what the first one hit. */
    for (int32_t turn = 0; turn < 2; turn++) {
        ist_hit hit = ist_mesh_first_hit(arguments.mesh, line);
        position found = {hit.t,      hit.distance, {hit.point[0], hit.point[1], hit.point[2]},
                          hit.u,      hit.v,        hit.triangle,
                          hit.surface};
        if (turn == 0) {
            said.first = found;
            said.first_verdict = (int32_t)hit.verdict;
        }
        said.next_triangle = hit.verdict == IST_UNDECIDED ? -2 : hit.triangle;
        line.ignored_triangle = hit.triangle;
    }
    said.has_normal =
        said.first_verdict == IST_HIT && ist_mesh_normal(arguments.mesh, said.first.triangle, said.normal);
    ist_item(arguments.replies, i) = said;
}

IST_KERNEL(step_through, step_arguments, arguments, i) {
    question given = ist_item(arguments.questions, i);
    IST_GLOBAL route *taken = &ist_item(arguments.routes, i);
    ist_voxel_walk walk;
    taken->verdict = (int32_t)ist_voxel_walk_begin(arguments.grid, given.start, given.end, &walk);
    taken->count = 0;
    for (ist_voxel_crossing crossing; taken->count < MOST_CROSSINGS && ist_voxel_walk_next(&walk, &crossing);)
        taken->crossings[taken->count++] = crossing;
}
