/* Sound trees, and the queries that they explain. */
#include "rig.h"

static void check_sound(uint32_t count, double unit) {
    ist_mesh *mesh = mesh_of_corners(count);
    ist_mesh_tree *tree = read_tree(mesh);
    ist_mesh_release(mesh);
    CHECK_OK(ist_mesh_tree_check(tree));
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    CHECK_EQUAL(info.leaves, count);
    CHECK(info.builder == builder && info.is_refitted == is_refitted);
    CHECK(info.device == device && isfinite(info.sah_cost) && (info.sah_cost >= 1) == (count > 0));
    for (int k = 0; k < 8 * effort; k++) {
        ist_mesh_tree_query query = random_query(count ? count : 1, unit);
        ist_mesh_tree_answer answer = {0};
        CHECK_OK(ist_mesh_tree_explain(tree, &query, &answer));
        CHECK(answer.is_confirmed);
        if (k == 0)
            show_in_every_way(tree, &query);
    }
    ist_mesh_tree_release(tree);
}

void extreme_scenes_are_sound_and_explained(void) {
    const double scenes[][2] = {{1, 0},      {0.01, 7497890.2}, {1e299, 0},    {1e307, -8e307},
                                {1e-300, 0}, {0x1p-1074, 0},    {0x1p-40, 1e3}};
    for (size_t k = 0; k < ISTI_LENGTH(scenes); k++) {
        scatter(TRIANGLES, scenes[k][0], scenes[k][1]);
        check_sound(TRIANGLES, scenes[k][0]);
    }
    const double strays[] = {1e9, -1e30, 1.7e308};
    for (size_t k = 0; k < ISTI_LENGTH(strays); k++) {
        scatter(TRIANGLES, 1, 0);
        corners[5][1][k] = strays[k];
        check_sound(TRIANGLES, 1);
    }
    scatter(1200, 1, 0);
    check_sound(1200, 1);
    for (uint32_t count = 0; count < 4; count++)
        check_sound(count, 1);
    memset(corners, 0, sizeof corners);
    check_sound(TRIANGLES, 1);
}

void each_form_is_read(void) {
    for (int has_stray = 0; has_stray < 2; has_stray++) {
        ist_mesh *mesh = create_scene(TRIANGLES, has_stray);
        ist_mesh_tree_info info = info_of(mesh);
        bool is_wide = mesh->placements->is_wide;
        CHECK(strcmp(info.form, is_wide ? "wide" : has_stray ? "full" : "compact") == 0);
        CHECK(is_wide ? info.nodes < TRIANGLES / 2 : info.nodes == TRIANGLES - 1);
        CHECK_EQUAL(info.node_bytes, info.nodes * (is_wide ? 256 : has_stray ? 64 : 32));
        CHECK_EQUAL(info.triangle_bytes, TRIANGLES * 48);
        ist_mesh_release(mesh);
    }
}

/* The second has an area that rounding would lose, and the third none. */
void zero_areas_are_counted_exactly(void) {
    const double big = 0x1p27, given[3][3][3] = {{{0, 0, 0}, {1e-200, 0, 0}, {0, 1e-200, 0}},
                                                 {{0, 0, 0}, {big + 1, big, 0}, {big, big - 1, 0}},
                                                 {{1e300, 0, 1}, {0, 0, 2}, {-1e300, 0, 3}}};
    memcpy(corners, given, sizeof given);
    ist_mesh *mesh = mesh_of_corners(3);
    CHECK_EQUAL(info_of(mesh).zero_area_triangles, 1);
    ist_mesh_release(mesh);
}

void the_padding_is_checked_exactly(void) {
    isti_frame frame = {{0, 0x1p-900, -0x1p-900}, 1};
    for (int sign = -1; sign <= 1; sign += 2) {
        float inner = (float)sign * (1 - 0x1p-21f), outer = (float)sign * (1 + 0x1p-21f);
        for (int axis = 0; axis < 3; axis++) {
            double nearer = frame.origin[axis] * sign;
            CHECK_EQUAL(isti_plane_clears(&frame, axis, inner, -sign, sign), nearer <= 0);
            CHECK_EQUAL(isti_plane_clears(&frame, axis, outer, sign, sign), nearer >= 0);
            CHECK(!isti_plane_clears(&frame, axis, (float)sign, sign, sign));
        }
    }
}

void explanations_have_the_answers_that_are_plain_to_see(void) {
    enum {
        COUNT = 104
    };
    ist_mesh *mesh = create_sheets(1);
    ist_mesh_tree *tree = read_tree(mesh);
    double(*rows)[2][3] = create_segments(IST_FLOAT64, 1, COUNT);
    for (size_t i = 0; i < 4 * COUNT; i++) {
        size_t row = i / 4;
        ist_mesh_tree_query query = {.mode = (ist_intersect_mode)(i % 4), .is_float32 = row % 3 != 1};
        memcpy(query.start, rows[row][0], sizeof query.start);
        memcpy(query.end, rows[row][1], sizeof query.end);
        ist_mesh_tree_answer answer = {0};
        CHECK_OK(ist_mesh_tree_explain(tree, &query, &answer));
        bool is_placed = query.mode == IST_INTERSECT_FIRST || query.mode == IST_INTERSECT_ALL;
        CHECK(answer.is_confirmed);
        CHECK_EQUAL(answer.contacts,
                    query.mode >= IST_INTERSECT_COUNT ? expected_count(row) : expected_count(row) > 0);
        CHECK_EQUAL(answer.nearest.triangle, is_placed ? expected_triangle(row) : -1);
        CHECK(answer.nearest.triangle < 0 || fabs(answer.nearest.t - expected_t(row)) < 1e-9);
        if (query.mode == IST_INTERSECT_COUNT && expected_count(row) == SHEETS)
            CHECK(view_has(tree, (ist_mesh_tree_write_options){IST_MESH_TREE_STEPS, .query = &query},
                           "another round"));
    }
    free(rows);
    ist_mesh_tree_release(tree);
    ist_mesh_release(mesh);
}
