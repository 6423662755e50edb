#include "harness.h"

/* page: * */

static const float lines[] = {1, 1, -1, 1, 1, 7, 9, 9, -1, 9, 9, 7};

static ist_status on_placed_arrays(ist_mesh *mesh) {
    track through = {{1, 1, -1}, {1, 1, 7}, 0};
    ist_array *tracks = NULL;
    IST_TRY(ist_array_create_table(IST_TYPE(track), 0, &(ist_array_options){"cuda"}, NULL, &tracks));
    IST_TRY(ist_array_append(tracks, IST_TYPED(track, &through), 1, NULL));
    /* page: On placed arrays */
    CHECK(sum_of(ist_array_part(tracks, "count")) == 2);
    return IST_OK;
}

static ist_status list_all(ist_mesh *mesh, ist_triples starts, ist_triples ends) {
    /* page: All contacts */
    crossing found[2];
    IST_TRY(ist_jagged_read(rows, 0, 2, NULL, IST_TYPED(crossing, found)));
    CHECK(found[0].distance == 1 && found[0].side == -1 && found[1].distance == 3 && found[1].side == 1);
    return IST_OK;
}

static ist_status run_page(void) {
    ist_mesh *mesh = sample_mesh("ore.stl");
    const float *rows = lines;
    uint64_t count = 2;
    struct {
        double energy;
        int64_t crossings;
    } tracks[2];
    /* page: Calling */
    CHECK(tracks[0].crossings == 2 && tracks[1].crossings == 0);
    IST_TRY(list_all(mesh, starts, ends));
    return on_placed_arrays(mesh);
}
