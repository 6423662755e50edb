#include "harness.h"

IST_RECORD(event, (double, energy), (int64_t, time));

static ist_part pair_of(double value) {
    double values[] = {value, value};
    return ist_strided_part(IST_TYPE(double), uploaded(values, sizeof values), 2, 1, 0);
}

static ist_status back_project(ist_part residual, ist_part update) {
    return ist_part_add_weighted(1, update, 8, residual, stream, update);
}

static ist_part image_of(uint64_t x, uint64_t y, uint64_t z) {
    ist_image *image = NULL;
    CHECK_OK(ist_image_create(IST_TYPE(float), &(ist_voxel_grid){{x, y, z}, {1, 1, 1}}, NULL, NULL, &image));
    return ist_image_part(image, NULL);
}

static ist_status run_page(void) {
    ist_part measured = pair_of(7), residual = pair_of(1), track_lengths = pair_of(2);
    ist_part update = pair_of(99), coverage = pair_of(4), image = pair_of(10);
    double relaxation = 0.5;
    /* page: Operations and reductions */
    CHECK(sum_of(image) == 2 * 13);
    print_failure(
        ist_part_combine(image_of(4, 3, 2), IST_COMBINE_ADD, image_of(2, 3, 4), NULL, image_of(4, 3, 2)));

    const event rows[] = {{1.5, 9}, {2.5, 4}};
    ist_array *events = NULL;
    IST_TRY(ist_array_create_table(IST_TYPE(event), 0, &(ist_array_options){"cuda"}, NULL, &events));
    IST_TRY(ist_array_append(events, IST_TYPED(event, rows), 2, NULL));
    /* page: Reductions */
    CHECK(energy == 4 && latest == 9);
    return IST_OK;
}
