#include "check.h"

#include <isthmus/defects.h>
#include <isthmus/inside.h>

#include "base/threads.h"
#include "mesh.h"

enum {
    BODIES = 3,
    FACES = 4 * BODIES
};

/* Overlapping tetrahedra, with the first `count` of their faces. */
static ist_mesh *tetrahedra(uint64_t count, const uint32_t *surface_of) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    static const int32_t faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};
    double vertices[FACES][3];
    int32_t triangles[FACES][3];
    for (int i = 0; i < FACES; i++)
        for (int k = 0, body = i / 4; k < 3; k++) {
            vertices[i][k] = 0.25 * body + (i % 4 == k + 1 ? 2 : 0);
            triangles[i][k] = 4 * body + faces[i % 4][k];
        }
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create(
        (ist_triples){vertices, IST_FLOAT64, FACES}, (ist_triples){triangles, IST_INT32, count},
        &(ist_mesh_options){.surfaces = &(ist_surfaces){names, ISTI_LENGTH(names), surface_of}}, &mesh));
    return mesh;
}

/* The first body is two patches, the second is whole, the third is two patches, and surface 0 is empty. */
static const uint32_t patches[FACES] = {4, 4, 2, 2, 1, 1, 1, 1, 3, 5, 5, 5};

static void check_solids(void *mesh, uint32_t worker) {
    (void)worker;
    static const uint32_t expected[] = {0, 1, 2, 3, 2, 3};
    const uint32_t *solid_of = NULL;
    CHECK_OK(isti_mesh_solids(mesh, &solid_of));
    CHECK(memcmp(solid_of, expected, sizeof expected) == 0);
}

static void each_closed_surface_or_shell_of_patches_is_a_solid_for_every_thread(void) {
    ist_mesh *mesh = tetrahedra(FACES, patches);
    isti_run_workers(4, check_solids, mesh);
    ist_mesh_release(mesh);
}

static void an_open_mesh_is_refused_with_an_edge_until_its_gaps_are_closed(void) {
    ist_mesh *mesh = tetrahedra(FACES - 1, patches), *closed = NULL;
    const uint32_t *solid_of = NULL;
    for (int attempt = 0; attempt < 2; attempt++)
        CHECK_FAILS(isti_mesh_solids(mesh, &solid_of), IST_BAD_DATA,
                    "3 open edges, such as that of triangle 8 from (0.5, 2.5, 0.5) to (2.5, 0.5, 0.5)");
    CHECK_OK(ist_mesh_close_gaps(mesh, &closed, NULL));
    ist_mesh_release(mesh);
    check_solids(closed, 0);
    ist_mesh_release(closed);
}

/* Were they one solid, the point in both would be outside by parity. */
static void overlapping_bodies_with_gaps_become_a_solid_each(void) {
    static const double vertices[][3] = {{0, 0, 0}, {8, 0, 0}, {0, 8, 0}, {0, 0, 8},
                                         {1, 1, 1}, {9, 1, 1}, {1, 9, 1}, {1, 1, 9}};
    static const int32_t triangles[][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {4, 6, 5}, {4, 5, 7}, {4, 7, 6}};
    static const double points[][3] = {{0.5, 0.5, 0.5}, {2, 2, 2}, {3, 3, 3}, {4, 4, 4}};
    static const char *const names[] = {"a", "b"};
    ist_mesh *mesh = NULL, *closed = NULL;
    CHECK_OK(ist_mesh_create(
        (ist_triples){vertices, IST_FLOAT64, 8}, (ist_triples){triangles, IST_INT32, 6},
        &(ist_mesh_options){.surfaces = &(ist_surfaces){names, 2, (uint32_t[]){0, 0, 0, 1, 1, 1}}}, &mesh));
    CHECK_OK(ist_mesh_close_gaps(mesh, &closed, NULL));
    int32_t solids[4];
    CHECK_OK(ist_mesh_locate(closed, (ist_triples){points, IST_FLOAT64, 4},
                             &(ist_intersect_options){.device = ist_device_cpu()},
                             &(ist_locate_outputs){.surface = {solids}}, NULL));
    CHECK(memcmp(solids, (int32_t[]){0, 0, 1, -1}, sizeof solids) == 0);
    ist_mesh_release(mesh);
    ist_mesh_release(closed);
}

static void defects_come_as_records_and_a_closed_mesh_has_none(void) {
    for (uint64_t missing = 0; missing < 2; missing++) {
        ist_mesh *mesh = tetrahedra(FACES - missing, patches);
        ist_vector *vector = NULL;
        CHECK_OK(ist_mesh_defects(mesh, &vector));
        ist_mesh_release(mesh);
        CHECK_EQUAL(ist_vector_count(vector), 3 * missing);
        ist_defect defects[3] = {0};
        CHECK_OK(ist_vector_read(vector, 0, 3 * missing, NULL, IST_TYPED(ist_defect, defects)));
        for (const ist_defect *defect = defects; defect < defects + 3 * missing; defect++) {
            CHECK(defect->kind == IST_EDGE_OPEN && defect->uses == 1);
            CHECK_EQUAL(defect->surface, patches[defect->triangle]);
            CHECK(defect->start[0] + defect->start[1] + defect->start[2] == 3.5);
        }
        ist_vector_release(vector);
    }
}

static void a_mesh_with_no_triangles_is_not_closed_and_cannot_be(void) {
    ist_mesh *mesh = tetrahedra(0, patches), *capped = NULL;
    ist_gaps gaps;
    const uint32_t *solid_of = NULL;
    CHECK_OK(ist_mesh_close_gaps(mesh, &capped, &gaps));
    CHECK_EQUAL(gaps.loops, 0);
    CHECK_FAILS(isti_mesh_solids(capped, &solid_of), IST_BAD_DATA, "no triangles");
    ist_mesh_release(mesh);
    ist_mesh_release(capped);
}

int main(void) {
    RUN(each_closed_surface_or_shell_of_patches_is_a_solid_for_every_thread);
    RUN(an_open_mesh_is_refused_with_an_edge_until_its_gaps_are_closed);
    RUN(overlapping_bodies_with_gaps_become_a_solid_each);
    RUN(defects_come_as_records_and_a_closed_mesh_has_none);
    RUN(a_mesh_with_no_triangles_is_not_closed_and_cannot_be);
    return 0;
}
