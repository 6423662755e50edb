#include "scene.h"

#include "check.h"

ist_mesh *create_sheets(double scale) {
    double vertices[SHEETS][4][3];
    int32_t triangles[SHEETS][6];
    for (int sheet = 0; sheet < SHEETS; sheet++) {
        for (int corner = 0; corner < 4; corner++) {
            vertices[sheet][corner][0] = scale * (corner == 1 || corner == 2);
            vertices[sheet][corner][1] = scale * (corner >= 2);
            vertices[sheet][corner][2] = scale * (sheet + 1);
        }
        const int corners[6] = {0, 1, 2, 0, 2, 3};
        for (int k = 0; k < 6; k++)
            triangles[sheet][k] = 4 * sheet + corners[k];
    }
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){vertices, IST_FLOAT64, 4 * SHEETS},
                             (ist_triples){triangles, IST_INT32, 2 * SHEETS}, NULL, &mesh));
    return mesh;
}

ist_mesh *create_boxes(void) {
    static const uint8_t corners[36] = {0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1,
                                        2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3};
    const char *names[SHEETS / 2];
    double vertices[SHEETS * 4][3];
    int32_t triangles[SHEETS * 18];
    uint32_t surfaces[SHEETS * 6];
    for (int k = 0; k < SHEETS * 4; k++) {
        int sheet = k / 4;
        vertices[k][0] = k & 1 ? 17.0 / 16 : -1.0 / 16;
        vertices[k][1] = k & 2 ? 17.0 / 16 : -1.0 / 16;
        vertices[k][2] = sheet + 1;
    }
    for (int k = 0; k < SHEETS * 18; k++) {
        triangles[k] = k / 36 * 8 + corners[k % 36];
        surfaces[k / 3] = (uint32_t)k / 36;
        names[k / 36] = "box";
    }
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create(
        (ist_triples){vertices, IST_FLOAT64, 4 * SHEETS}, (ist_triples){triangles, IST_INT32, 6 * SHEETS},
        &(ist_mesh_options){.surfaces = &(ist_surfaces){names, SHEETS / 2, surfaces}}, &mesh));
    return mesh;
}

/* In eighths. Segments at 9 pass beside the squares. */
static size_t x_of(size_t segment) {
    return segment % 10;
}

static size_t y_of(size_t segment) {
    return segment / 10 % 9;
}

double height_of(size_t segment) {
    return segment % 101 == 0 ? SHEETS : 0.5 * (double)(segment % 7);
}

void *create_segments(ist_scalar type, double scale, size_t count) {
    void *rows = calloc(6 * count + 1, ist_scalar_bytes(type));
    CHECK(rows);
    for (size_t i = 0; i < count; i++) {
        double x = (double)x_of(i) / 8;
        double y = (double)y_of(i) / 8;
        const double row[6] = {x, y, 0, x, y, height_of(i)};
        for (size_t k = 0; k < 6; k++)
            if (type == IST_FLOAT32)
                ((float *)rows)[6 * i + k] = (float)(scale * row[k]);
            else
                ((double *)rows)[6 * i + k] = scale * row[k];
    }
    return rows;
}

ist_triples half_of(const void *rows, ist_scalar type, size_t count, int half) {
    ptrdiff_t bytes = 3 * (ptrdiff_t)ist_scalar_bytes(type);
    return (ist_triples){(const char *)rows + half * bytes, type, count, 2 * bytes};
}

ist_status query_rows(ist_mesh *mesh, const void *rows, ist_scalar type, size_t count,
                      ist_intersect_options options, ist_intersect_outputs outputs) {
    return ist_mesh_intersect(mesh, half_of(rows, type, count, 0), half_of(rows, type, count, 1), &options,
                              &outputs, NULL);
}

int64_t expected_count(size_t segment) {
    return x_of(segment) > 8 ? 0 : (int64_t)height_of(segment);
}

int32_t expected_triangle(size_t segment) {
    return expected_count(segment) ? y_of(segment) > x_of(segment) : -1;
}

double expected_t(size_t segment) {
    return 1 / height_of(segment);
}

ist_status count_and_check(ist_mesh *mesh, size_t count, ist_intersect_options options) {
    void *rows = create_segments(IST_FLOAT32, 1, count);
    int64_t *counts = calloc(count + 1, sizeof *counts);
    CHECK(counts);
    options.mode = IST_INTERSECT_COUNT;
    ist_status status =
        query_rows(mesh, rows, IST_FLOAT32, count, options, (ist_intersect_outputs){.count = {counts}});
    for (size_t i = 0; status == IST_OK && i < count; i++)
        CHECK_EQUAL(counts[i], expected_count(i));
    free(counts);
    free(rows);
    return status;
}
