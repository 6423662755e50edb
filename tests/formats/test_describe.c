#include "check.h"

#include <isthmus/mesh.h>

#include <math.h>

/* A tetrahedron; then its first vertex again, with negative zeros; then a vertex that no triangle uses. */
static const double corners[6][3] = {{0, 0, 0}, {2, 0, 0}, {0, 2, 0}, {0, 0, 2}, {-0.0, 0, -0.0}, {9, 9, 9}};

static ist_mesh_info describe(double scale, const void *triangles, uint64_t count) {
    double vertices[6][3];
    for (int i = 0; i < 6; i++)
        for (int axis = 0; axis < 3; axis++)
            vertices[i][axis] = corners[i][axis] * scale;
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){vertices, IST_FLOAT64, 6},
                             (ist_triples){triangles, IST_INT32, count}, NULL, &mesh));
    ist_mesh_info info;
    CHECK_OK(ist_mesh_describe(mesh, &info));
    ist_mesh_release(mesh);
    return info;
}

static const int32_t faces[][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}, {1, 2, 3}};

static void a_tetrahedron_has_its_area_and_the_bounds_of_its_used_vertices(void) {
    ist_mesh_info info = describe(1, faces, 4);
    CHECK_EQUAL(info.triangles, 4);
    CHECK_EQUAL(info.vertices, 6);
    CHECK(fabs(info.area - (6 + 2 * sqrt(3))) < 1e-14);
    for (int axis = 0; axis < 3; axis++)
        CHECK(info.bounds[0][axis] == 0 && info.bounds[1][axis] == 2);
}

static void a_mesh_is_closed_only_if_every_edge_is_used_an_even_number_of_times(void) {
    CHECK(!describe(1, faces, 3).is_closed);
    CHECK(describe(1, faces, 4).is_closed);
    CHECK(!describe(1, faces, 5).is_closed);
    CHECK(describe(1, faces + 3, 2).is_closed);
}

static void coincident_vertices_count_as_one_and_collapsed_triangles_open_nothing(void) {
    static const int32_t seamed[][3] = {{4, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}, {0, 4, 5}};
    CHECK(describe(1, seamed, 4).is_closed);
    CHECK(describe(1, seamed, 5).is_closed);
}

static void the_area_survives_scales_whose_fourth_power_is_no_double(void) {
    CHECK(describe(0x1p500, faces, 3).area == 6 * 0x1p1000);
    CHECK(describe(0x1p-500, faces, 3).area == 6 * 0x1p-1000);
}

static void an_empty_mesh_is_all_zeros_and_not_closed(void) {
    ist_mesh_info info = describe(1, NULL, 0);
    CHECK(info.triangles == 0 && info.area == 0 && info.bounds[1][0] == 0 && !info.is_closed);
}

int main(void) {
    RUN(a_tetrahedron_has_its_area_and_the_bounds_of_its_used_vertices);
    RUN(a_mesh_is_closed_only_if_every_edge_is_used_an_even_number_of_times);
    RUN(coincident_vertices_count_as_one_and_collapsed_triangles_open_nothing);
    RUN(the_area_survives_scales_whose_fourth_power_is_no_double);
    RUN(an_empty_mesh_is_all_zeros_and_not_closed);
    return 0;
}
