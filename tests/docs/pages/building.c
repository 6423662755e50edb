#include "harness.h"

static float corners[3][3] = {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}};

static ist_status deform(ist_triples vertices, ist_stream *on) {
    for (int i = 0; i < 3; i++)
        corners[i][2] += 1;
    return ist_copy(corners, sizeof corners, on, (void *)vertices.data);
}

static ist_status run_page(void) {
    const int32_t triangle[] = {0, 1, 2};
    void *device_vertices = uploaded(corners, sizeof corners);
    void *device_triangles = uploaded(triangle, sizeof triangle);
    uint64_t vertex_count = 3, triangle_count = 1;
    ist_mesh *mesh = NULL;
    /* page: Meshes in device memory */
    CHECK(ist_mesh_holder(mesh) == device);

    int steps = 3;
    double line[] = {1, 1, 0, 1, 1, 8}, distance = 0;
    ist_triples vertices = {device_vertices, IST_FLOAT32, 3};
    ist_triples starts = {line, IST_FLOAT64, 1}, ends = {line + 3, IST_FLOAT64, 1};
    ist_intersect_outputs outputs = {.distance = {&distance}};
    /* page: Vertices that move */
    CHECK(distance == 3);
    return IST_OK;
}
