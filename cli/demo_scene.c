/* The ground rises by less than 0.7 along each axis, and a segment leans by at most 0.4. So its height above
 * the ground only falls, and it meets the ground at most once: where it was aimed, if it goes that far. It is
 * aimed most of a metre from any edge, and stops a metre from the ground, against roundings of under a
 * millimetre. Some are plumb lines exactly through a vertex instead, where inexact methods leak or count
 * twice. */
#include "demo_scene.h"

#include "base/checked.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum {
    CELLS = 128,
    SIDE = CELLS + 1,
    TRIANGLES = 2 * CELLS * CELLS,
    CELL_METRES = 20,
    SEGMENTS_PER_PLUMB_LINE = 1000
};

typedef struct terrain_arrays {
    float vertices[SIDE][SIDE][3];
    uint32_t triangles[CELLS][CELLS][2][3];
} terrain_arrays;

static double height_at(double x, double y) {
    return 60 * sin(x / 300) * cos(y / 230) + 12 * sin((x + y) / 70) + 4 * cos(x / 31) * sin(y / 27);
}

ist_status cli_demo_terrain(ist_mesh **out) {
    terrain_arrays *arrays = isti_new(1, sizeof *arrays, "the terrain");
    if (!arrays)
        return IST_OUT_OF_MEMORY;
    for (uint32_t row = 0; row < SIDE; row++)
        for (uint32_t column = 0; column < SIDE; column++) {
            float *vertex = arrays->vertices[row][column];
            vertex[0] = (float)(column * CELL_METRES);
            vertex[1] = (float)(row * CELL_METRES);
            vertex[2] = (float)height_at(vertex[0], vertex[1]);
            uint32_t k = row * SIDE + column;
            const uint32_t corners[6] = {k, k + 1, k + SIDE, k + 1, k + SIDE + 1, k + SIDE};
            for (int n = 0; row < CELLS && column < CELLS && n < 6; n++)
                arrays->triangles[row][column][n / 3][n % 3] = corners[n];
        }
    ist_status status = ist_mesh_create((ist_triples){arrays->vertices, IST_FLOAT32, (uint64_t)SIDE * SIDE},
                                        (ist_triples){arrays->triangles, IST_UINT32, TRIANGLES}, NULL, out);
    free(arrays);
    return status;
}

static double between(double least, double most, uint64_t *seed) {
    return least + (most - least) * isti_random_unit(seed);
}

int32_t cli_demo_aim(const ist_mesh *terrain, uint64_t index, cli_demo_segment *out) {
    const double *vertices = ist_mesh_vertices(terrain).data;
    const uint32_t *corners = ist_mesh_triangles(terrain).data;
    uint64_t seed = index;
    bool is_plumb = index % SEGMENTS_PER_PLUMB_LINE == 0;
    /* The middle corner of an odd triangle belongs to no triangle before it. */
    size_t triangle = isti_random(&seed) % TRIANGLES | is_plumb;
    double u = is_plumb ? 1 : between(0.1, 0.45, &seed);
    double v = is_plumb ? 0 : between(0.1, 0.45, &seed);
    bool reaches = isti_random(&seed) % 2;
    double start_height = between(10, 60, &seed);
    double end_height = reaches ? between(-30, -1, &seed) : between(1, 9, &seed);
    corners += 3 * triangle;
    for (size_t axis = 0; axis < 3; axis++) {
        double target = (1 - u - v) * vertices[3 * corners[0] + axis] + u * vertices[3 * corners[1] + axis] +
                        v * vertices[3 * corners[2] + axis];
        double lean = axis == 2 ? 1 : is_plumb ? 0 : between(-0.4, 0.4, &seed);
        out->start[axis] = (float)(target + start_height * lean);
        out->end[axis] = (float)(target + end_height * lean);
    }
    return reaches ? (int32_t)triangle : -1;
}
