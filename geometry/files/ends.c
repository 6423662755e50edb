#include "files/ends.h"

#include "triples.h"

#include <math.h>
#include <string.h>

ist_status isti_check_moves(const ist_intersect_files_options *options) {
    if (!isfinite(options->trim) || options->trim < 0 || !isfinite(options->lift))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "the lift and the trim must be finite, and the trim not negative");
    return IST_OK;
}

/* Whether anything is left. The step is a quarter of the true one, so that neither it nor its length
 * overflows. A row that is not finite, or has no length, stays as it is. */
static bool shorten(const ist_intersect_files_options *options, isti_moved_segment *row) {
    double step[3];
    for (int axis = 0; axis < 3; axis++)
        step[axis] = row->end[axis] / 4 - (options->are_rays ? 0 : row->start[axis] / 4);
    double length = hypot(hypot(step[0], step[1]), step[2]);
    row->fraction = 0;
    if (!isfinite(length) || (options->are_rays && length == 0))
        return true;
    if (!options->are_rays && 2 * length <= options->trim) {
        memcpy(row->end, row->start, sizeof row->end);
        return false;
    }
    row->fraction = options->trim / 4 / length;
    for (int axis = 0; axis < 3; axis++) {
        double move = step[axis] / length * options->trim;
        row->start[axis] += move;
        row->end[axis] -= options->are_rays ? 0 : move;
    }
    return true;
}

uint64_t isti_move_segments(const ist_intersect_files_options *options, isti_moved_segment *moved,
                            ist_triples *starts, ist_triples *ends) {
    uint64_t too_short = 0;
    for (size_t i = 0; i < starts->count; i++) {
        isti_triples_read(*starts, i, moved[i].start);
        isti_triples_read(*ends, i, moved[i].end);
        moved[i].start[2] += options->lift;
        moved[i].end[2] += options->are_rays ? 0 : options->lift;
        too_short += options->trim > 0 && !shorten(options, &moved[i]);
    }
    *starts = (ist_triples){moved->start, IST_FLOAT64, starts->count, sizeof *moved};
    *ends = (ist_triples){moved->end, IST_FLOAT64, ends->count, sizeof *moved};
    return too_short;
}
