/* So many segments that a GPU prepares for them. */
#include "rig.h"

/* Rows of short segments side by side, or the same in no order. */
static void make_crowd(bool is_shuffled, track *crowd, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t k = is_shuffled ? (uint32_t)((uint64_t)i * 104729 % count) : i, row = k / 256;
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t role = (axis + row) % 3;
            float start = role == 0 ? (float)(k % 256) / 4 : (float)(row * (role + 6) % 47);
            crowd[i].start[axis] = start;
            crowd[i].end[axis] = start + (role == 1 ? 5 : 1.5f) * (row >> axis & 1 ? 1.0f : -1.0f);
        }
    }
}

/* A GPU sorts a crowd and gives it a turned image. The CPU does neither. */
static void check_crowd(bool is_shuffled) {
    enum {
        CROWD = (1 << 18) + 45,
        LARGE = 70 * 50 * 41
    };
    static const ist_voxel_grid large = {{70, 50, 41}, {1, 1, 1}, {0, 0, 0}};
    static track crowd[CROWD], found[CROWD];
    static float numbers[2][LARGE];
    ist_image *images[2] = {NULL, NULL};
    ist_array *array = NULL;
    CHECK_OK(ist_array_create(IST_TYPE(track), CROWD, &(ist_array_options){name}, stream, &array));
    for (int i = 0; i < LARGE; i++)
        numbers[0][i] = voxels[i % VOXELS];
    for (int k = 0; k < 2; k++) {
        CHECK_OK(ist_image_create(IST_TYPE(float), &large, &(ist_array_options){k ? name : "cpu"}, stream,
                                  &images[k]));
        CHECK_OK(ist_array_write(ist_image_array(images[k]), 0, IST_TYPED(float, numbers[0]), LARGE, stream));
    }
    make_crowd(is_shuffled, crowd, CROWD);
    CHECK_OK(ist_array_write(array, 0, IST_TYPED(track, crowd), CROWD, stream));
    ist_voxels_summary summary;
    CHECK_OK(project(images[1], parts_of(array), (ist_voxels_options){.stream = stream}, &summary));
    CHECK(summary.location.device == device);
    CHECK_OK(back_project(images[1], parts_of(array), (ist_voxels_options){.stream = stream}, NULL));
    CHECK_OK(project(images[0], parts_at(crowd, CROWD), (ist_voxels_options){0}, NULL));
    CHECK_OK(back_project(images[0], parts_at(crowd, CROWD), (ist_voxels_options){0}, NULL));
    CHECK_OK(ist_array_read(array, 0, CROWD, stream, IST_TYPED(track, found)));
    for (int i = 0; i < CROWD; i++)
        CHECK(found[i].value == crowd[i].value);
    for (int k = 0; k < 2; k++) {
        CHECK_OK(ist_array_read(ist_image_array(images[k]), 0, LARGE, stream, IST_TYPED(float, numbers[k])));
        ist_image_release(images[k]);
    }
    for (int i = 0; i < LARGE; i++)
        CHECK(fabsf(numbers[1][i] - numbers[0][i]) <= 1e-4f * (1 + numbers[0][i]));
    ist_array_release(array);
}

void preparing_for_a_crowd_changes_no_answer(void) {
    check_crowd(false);
    check_crowd(true);
}

void a_crowd_does_without_scratch_memory(void) {
    configure((ist_emu_options){.capacity_bytes = 14 << 20});
    check_crowd(false);
    configure((ist_emu_options){0});
}
