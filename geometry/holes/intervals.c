/* Joins the chords' intervals. One that begins at the very depth where its solid's latest ended goes on with
 * it: either they share a joint, or the gap between them is too short for any depth to show. */
#include "base/checked.h"
#include "holes/batch.h"

#include <isthmus/inside.h>

#include <stdlib.h>
#include <string.h>

/* `latest` has, for each solid, one more than the index of its latest result. */
static void add(isti_hole_batch *batch, size_t first_of_hole, const isti_chord *chord,
                const ist_interval *piece, size_t *latest) {
    ist_hole_interval *results = batch->results;
    ist_hole_interval next = {.triangle = {piece->triangle[0], piece->triangle[1]},
                              .surface = piece->surface};
    next.depth[0] = isti_chord_at(chord, piece->t[0], next.from);
    next.depth[1] = isti_chord_at(chord, piece->t[1], next.to);
    size_t *place = &latest[piece->surface];
    ist_hole_interval *above = *place > first_of_hole ? &results[*place - 1] : NULL;
    if (above && above->depth[1] >= next.depth[0]) {
        above->depth[1] = next.depth[1];
        above->triangle[1] = next.triangle[1];
        memcpy(above->to, next.to, sizeof next.to);
    } else {
        results[batch->result_count++] = next;
        *place = batch->result_count;
    }
}

static void join(isti_hole_batch *batch, const ist_jagged *found, size_t *latest) {
    const int64_t *offsets = ist_jagged_offsets(found);
    const ist_interval *pieces = ist_jagged_data(found);
    for (size_t hole = 0; hole < batch->hole_count; hole++) {
        size_t first = batch->result_count;
        for (size_t chord = batch->chord_offsets[hole]; chord < batch->chord_offsets[hole + 1]; chord++)
            for (int64_t i = offsets[chord]; i < offsets[chord + 1]; i++)
                add(batch, first, &batch->chords.list[chord], &pieces[i], latest);
        batch->result_offsets[hole + 1] = (int64_t)batch->result_count;
    }
}

static ist_status answer(isti_hole_batch *batch) {
    ist_jagged *found = NULL;
    IST_TRY(ist_mesh_intervals(batch->mesh, isti_chord_ends(&batch->chords, 0),
                               isti_chord_ends(&batch->chords, 1), batch->host, &batch->options, &found,
                               &batch->answered));
    size_t *latest = isti_new(ist_mesh_surface_count(batch->mesh), sizeof *latest, "the intervals of solids");
    ist_status status =
        latest ? isti_hole_batch_reserve(batch, ist_jagged_capacity(found), sizeof(ist_hole_interval))
               : IST_OUT_OF_MEMORY;
    if (status == IST_OK)
        join(batch, found, latest);
    free(latest);
    ist_jagged_release(found);
    return status;
}

const isti_hole_question isti_hole_intervals = {sizeof(ist_hole_interval), answer};
