#include "holes/apart.h"

#include "base/number.h"
#include "holes/batch.h"
#include "holes/warnings.h"

#include <math.h>

/* Whether a hole would miss the box widely whichever way it pointed. One with no true end may go any way
 * down, so only the plan counts. */
static bool is_far(const isti_hole *hole, bool swaps_x_and_y, const double box[6]) {
    double gaps[3], longest_side = 0;
    for (int axis = 0; axis < 3; axis++) {
        double at = hole->position[swaps_x_and_y && axis < 2 ? 1 - axis : axis];
        gaps[axis] = fmax(0, fmax(box[axis] - at, at - box[3 + axis]));
        longest_side = fmax(longest_side, box[3 + axis] - box[axis]);
    }
    double in_plan = hypot(gaps[0], gaps[1]);
    return hole->length >= ISTI_STAND_IN_DEPTH
               ? in_plan > longest_side
               : hypot(in_plan, gaps[2]) > 2 * hole->length + longest_side / 10;
}

static bool are_all_far(const ist_holes *holes, bool swaps_x_and_y, const double box[6]) {
    uint64_t far = 0;
    while (far < holes->info.holes && is_far(&holes->list[far], swaps_x_and_y, box))
        far++;
    return far == holes->info.holes;
}

static void print_box(isti_text *message, const double box[6]) {
    for (int axis = 0; axis < 3; axis++) {
        char least[ISTI_NUMBER_BYTES], most[ISTI_NUMBER_BYTES];
        isti_print_double(round(100 * box[axis]) / 100, least);
        isti_print_double(round(100 * box[3 + axis]) / 100, most);
        isti_text_print(message, "%s%c %s to %s", axis ? ", " : "", "xyz"[axis], least, most);
    }
}

ist_status isti_holes_warn_if_apart(const ist_holes *holes, const ist_mesh *mesh,
                                    const ist_holes_options *options) {
    if (holes->info.holes == 0 || ist_mesh_triangle_count(mesh) == 0)
        return IST_OK;
    IST_TRY(ist_mesh_fetch(mesh));
    double of_mesh[6] = {0}, of_collars[6] = {0};
    isti_find_bounds(ist_mesh_vertices(mesh), of_mesh);
    if (!are_all_far(holes, false, of_mesh))
        return IST_OK;
    isti_find_bounds((ist_triples){holes->list->position, IST_FLOAT64, holes->info.holes, sizeof(isti_hole)},
                     of_collars);
    isti_text message = {0};
    isti_text_print(&message, "every hole lies far outside the mesh; %s: the collars span ",
                    are_all_far(holes, true, of_mesh) ? "check that both have one grid and unit"
                                                      : "east and north may be swapped");
    print_box(&message, of_collars);
    isti_text_print(&message, "; the mesh spans ");
    print_box(&message, of_mesh);
    return isti_holes_warn(options, &message);
}
