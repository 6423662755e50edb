/* Calls that fail on emu, or are cancelled. */
#include "rig.h"

#include "cancelling.h"

static void check_all_calls(bool has_room) {
    ist_image *image = new_image("cpu", voxels), *sum = new_image("cpu", NULL);
    ist_array *table = new_table("cpu");
    ist_voxels_options options = {name};
    ist_voxels_summary summaries[3];
    ist_jagged *rows = NULL;
    parts p = parts_at(tracks, COUNT);
    CHECK_OK(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, &options, &rows, &summaries[0]));
    check_rows(rows, NULL);
    CHECK_OK(project(image, parts_of(table), options, &summaries[1]));
    CHECK_OK(back_project(sum, p, options, &summaries[2]));
    for (int k = 0; k < 3; k++) {
        CHECK_EQUAL(summaries[k].non_finite, NON_FINITE);
        CHECK(has_room ||
              (!summaries[k].location.is_preferred && strstr(summaries[k].location.text, "host (")));
    }
    check_table(table);
    check_back_projection(sum, 1);
    ist_array_release(table);
    ist_image_release(image);
    ist_image_release(sum);
}

void a_full_device_gives_way_to_the_cpu(void) {
    configure((ist_emu_options){.capacity_bytes = 4096});
    check_all_calls(false);
    for (uint64_t nth = 1; nth <= 8; nth++) {
        configure((ist_emu_options){.fail_allocation = nth});
        check_all_calls(true);
    }
    configure((ist_emu_options){0});
}

void a_failed_copy_is_reported_and_loses_nothing(void) {
    ist_status status = IST_DEVICE_ERROR;
    for (uint64_t nth = 1; status != IST_OK; nth++) {
        ist_image *image = new_image("cpu", voxels);
        ist_array *table = new_table("cpu");
        ist_voxels_summary summary;
        configure((ist_emu_options){.fail_copy = nth});
        status = project(image, parts_of(table), (ist_voxels_options){name}, &summary);
        CHECK(status == IST_DEVICE_ERROR || nth > 1);
        configure((ist_emu_options){0});
        CHECK_OK(project(image, parts_of(table), (ist_voxels_options){name}, NULL));
        check_table(table);
        ist_array_release(table);
        ist_image_release(image);
    }
}

static ist_voxels_options cancelled_by(canceller *c) {
    return (ist_voxels_options){name, stream, 2, cancel_on_cue, c};
}

static ist_status project_watched(canceller *c) {
    ist_image *image = new_image(name, voxels);
    ist_array *table = new_table(name);
    ist_voxels_summary summary;
    ist_status status = project(image, parts_of(table), cancelled_by(c), &summary);
    if (status == IST_OK)
        check_table(table);
    ist_array_release(table);
    ist_image_release(image);
    return status;
}

static ist_status back_project_watched(canceller *c) {
    static float found[VOXELS];
    ist_image *sum = new_image(name, NULL);
    ist_status status = back_project(sum, parts_at(tracks, COUNT), cancelled_by(c), NULL);
    if (status == IST_OK) {
        CHECK_OK(ist_array_read(ist_image_array(sum), 0, VOXELS, stream, IST_TYPED(float, found)));
        for (int i = 0; device == ist_device_cpu() && i < VOXELS; i++)
            CHECK(found[i] == back_projection[i]);
        check_back_projection(sum, 1);
    }
    ist_image_release(sum);
    return status;
}

static ist_status traverse_watched(canceller *c) {
    ist_voxels_options options = cancelled_by(c);
    parts p = parts_at(tracks, COUNT);
    ist_jagged *rows = NULL;
    IST_TRY(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, &options, &rows, NULL));
    check_rows(rows, stream);
    return IST_OK;
}

void each_call_can_be_cancelled_and_watching_changes_no_result(void) {
    CHECK_EQUAL(cancel_at_each_call(project_watched), COUNT);
    CHECK_EQUAL(cancel_at_each_call(back_project_watched), COUNT);
    CHECK_EQUAL(cancel_at_each_call(traverse_watched), COUNT);
}

void a_call_that_only_queues_reports_just_its_start_and_its_end(void) {
    ist_image *image = new_image(name, voxels);
    ist_array *table = new_table(name);
    canceller c = {pthread_self(), UINT64_MAX};
    CHECK_OK(project(image, parts_of(table), cancelled_by(&c), NULL));
    CHECK(c.calls == 2 && c.done == COUNT);
    check_table(table);
    ist_array_release(table);
    ist_image_release(image);
}
