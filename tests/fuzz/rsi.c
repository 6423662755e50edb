/* The fuzz target of the raw files of `isthmus rsi`. The first byte counts those of the vertices, and the
 * triangles follow them. The vertices then serve as segments too. */
#include <isthmus/intersect.h>

#include "base/checked.h"
#include "fuzz/fuzz.h"
#include "rsi/raw_input.h"

static void check_modes_agree(ist_mesh *mesh, ist_triples points) {
    uint8_t hits[2][UINT8_MAX] = {{0}};
    ist_triples ends = {(const float *)points.data + 3, IST_FLOAT32, points.count - 1};
    points.count--;
    for (int k = 0; k < 2; k++) {
        ist_intersect_options options = {k ? IST_INTERSECT_COUNT : IST_INTERSECT_ANY, 1, ist_device_cpu()};
        CHECK_OK(ist_mesh_intersect(mesh, points, ends, &options, &(ist_intersect_outputs){{hits[k]}}, NULL));
    }
    CHECK(memcmp(hits[0], hits[1], sizeof hits[0]) == 0);
}

bool fuzz_one(const char *bytes, size_t count) {
    if (count == 0)
        return false;
    size_t vertex_bytes = isti_min((uint8_t)bytes[0], count - 1);
    const char *vertices = fuzz_file("vertices_f32", bytes + 1, vertex_bytes);
    const char *triangles = fuzz_file("triangles_i32", bytes + 1 + vertex_bytes, count - 1 - vertex_bytes);
    ist_mesh *mesh = NULL;
    if (!fuzz_check(isti_raw_load_mesh(vertices, triangles, NULL, &mesh)))
        return false;
    isti_input input;
    ist_triples points = {0};
    CHECK_OK(isti_raw_open(vertices, &input));
    CHECK_OK(isti_raw_read(&input, IST_FLOAT32, UINT8_MAX, &points));
    CHECK_EQUAL(points.count, ist_mesh_vertices(mesh).count);
    if (points.count > 1)
        check_modes_agree(mesh, points);
    isti_input_close(&input);
    ist_mesh_release(mesh);
    return true;
}
