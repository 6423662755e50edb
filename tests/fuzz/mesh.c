/* The fuzz target of each mesh format, which EXTENSION names. */
#include <isthmus/mesh.h>

#include "fuzz/fuzz.h"
#include "io/utf8.h"

#include <math.h>

static void check_surfaces(ist_surfaces surfaces, uint64_t triangles) {
    uint32_t used = 1; /* they are numbered as they come */
    for (uint64_t i = 0; surfaces.of_triangle && i < triangles; i++) {
        CHECK(surfaces.of_triangle[i] <= used);
        used += surfaces.of_triangle[i] == used;
    }
    CHECK_EQUAL(surfaces.count, used);
    for (uint32_t k = 0; k < surfaces.count; k++) {
        CHECK(surfaces.names[k][0] && isti_is_utf8(surfaces.names[k]));
        for (uint32_t other = 0; other < k; other++)
            CHECK(strcmp(surfaces.names[k], surfaces.names[other]) != 0);
    }
}

static void check_mesh(const ist_mesh *mesh) {
    ist_triples vertices = ist_mesh_vertices(mesh), triangles = ist_mesh_triangles(mesh);
    for (uint64_t i = 0; i < 3 * vertices.count; i++)
        CHECK(isfinite(((const double *)vertices.data)[i]));
    for (uint64_t i = 0; i < 3 * triangles.count; i++)
        CHECK(((const uint32_t *)triangles.data)[i] < vertices.count);
    check_surfaces(ist_mesh_surfaces(mesh), triangles.count);
}

/* The length chooses the options, and whether the file is given twice. */
bool fuzz_one(const char *bytes, size_t count) {
    const char *path = fuzz_file("input" EXTENSION, bytes, count);
    const char *paths[] = {path, path};
    ist_mesh_load_options options = {.surfaces_by =
                                         count % 2 ? IST_SURFACES_BY_GROUP : IST_SURFACES_BY_OBJECT};
    ist_mesh *mesh = NULL;
    if (!fuzz_check(ist_mesh_load_many(paths, count % 7 ? 1 : 2, &options, &mesh))) {
        CHECK(strncmp(ist_last_error(), path, strlen(path)) == 0);
        return false;
    }
    check_mesh(mesh);
    ist_mesh_release(mesh);
    return true;
}
