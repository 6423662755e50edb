#include "workload.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const ist_intersect_mode modes[MODES] = {IST_INTERSECT_ANY, IST_INTERSECT_FIRST, IST_INTERSECT_COUNT};

const char *mode_name(ist_intersect_mode mode) {
    return mode == IST_INTERSECT_ANY ? "any" : mode == IST_INTERSECT_FIRST ? "first" : "count";
}

static ist_triples read_rows(const char *folder, const char *name, const char *file, ist_scalar type) {
    enum {
        ROW_BYTES = 12,
        EMBREE_PADDING = 4
    };
    char path[4096];
    snprintf(path, sizeof path, "%s/%s/%s", folder, name, file);
    FILE *stream = fopen(path, "rb");
    struct stat facts;
    if (stream && fstat(fileno(stream), &facts) == 0) {
        size_t count = (size_t)facts.st_size / ROW_BYTES;
        void *data = touched_memory(count * ROW_BYTES + EMBREE_PADDING);
        if (fread(data, ROW_BYTES, count, stream) == count && fclose(stream) == 0)
            return (ist_triples){data, type, count};
        free(data);
    }
    ist_fail(IST_IO_ERROR, "cannot read %s; workloads.py writes it", path);
    give_up();
}

workload read_workload(const char *folder, const char *name) {
    workload load = {name, read_rows(folder, name, "vertices_f32", IST_FLOAT32),
                     read_rows(folder, name, "triangles_i32", IST_INT32),
                     read_rows(folder, name, "rayFrom_f32", IST_FLOAT32),
                     read_rows(folder, name, "rayTo_f32", IST_FLOAT32)};
    require(ist_mesh_create(load.vertices, load.triangles, NULL, &load.mesh));
    return load;
}

static ist_triples moved_to_map(ist_triples points) {
    const double offset[3] = {512345.678, 7497890.123, 1234.567};
    double *moved = touched_memory(3 * points.count * sizeof *moved);
    for (uint64_t i = 0; i < 3 * points.count; i++)
        moved[i] = ((const float *)points.data)[i] + offset[i % 3];
    return (ist_triples){moved, IST_FLOAT64, points.count};
}

workload in_map_coordinates(const workload *load) {
    workload moved = {load->name, moved_to_map(load->vertices), load->triangles, moved_to_map(load->starts),
                      moved_to_map(load->ends)};
    size_t bytes = 3 * load->triangles.count * sizeof(int32_t);
    moved.triangles.data = memcpy(touched_memory(bytes), load->triangles.data, bytes);
    require(ist_mesh_create(moved.vertices, moved.triangles, NULL, &moved.mesh));
    return moved;
}

static ist_quad random_words(uint32_t item, uint64_t purpose) {
    return ist_philox((ist_quad){item, 0, 0, 0}, purpose);
}

static ist_triples make_hills(uint32_t side) {
    float(*points)[3] =
        touched_memory(((size_t)side * side + 1) * sizeof *points); /* Embree reads past them */
    for (uint32_t i = 0; i < side * side; i++) {
        ist_quad noise = random_words(i, 1);
        uint32_t column = i % side, row = i / side;
        double x = column + noise.x * 0x1p-34, y = row + noise.y * 0x1p-34;
        points[i][0] = (float)x;
        points[i][1] = (float)y;
        points[i][2] = (float)(30 * sin(x / 97) * cos(y / 131) + 3 * sin(x / 11 + y / 7) + noise.z * 0x1p-34);
    }
    return (ist_triples){points, IST_FLOAT32, (uint64_t)side * side};
}

workload make_terrain(uint32_t triangles, bool is_shuffled) {
    uint32_t cells = (uint32_t)ceil(sqrt(triangles / 2.0)), side = cells + 1;
    uint32_t(*corners)[3] = touched_memory(triangles * sizeof *corners);
    for (uint32_t i = 0; i < triangles; i++) {
        uint32_t first = i / 2 / cells * side + i / 2 % cells;
        uint32_t place = is_shuffled ? ist_high_product_u32(random_words(i, 2).x, i + 1) : i;
        memmove(corners[i], corners[place], sizeof *corners);
        corners[place][0] = i % 2 ? first + side + 1 : first;
        corners[place][1] = i % 2 ? first + side : first + 1;
        corners[place][2] = i % 2 ? first + 1 : first + side;
    }
    return (workload){
        is_shuffled ? "shuffled hills" : "hills", make_hills(side), {corners, IST_INT32, triangles}};
}

void release_workload(workload *load) {
    ist_mesh_release(load->mesh);
    free((void *)load->vertices.data);
    free((void *)load->triangles.data);
    free((void *)load->starts.data);
    free((void *)load->ends.data);
}

answers answers_in(void *block, uint64_t segments) {
    answers parts = {.t = block};
    parts.u = parts.t + segments;
    parts.v = parts.u + segments;
    parts.count = (int64_t *)(parts.v + segments);
    parts.triangle = (int32_t *)(parts.count + segments);
    parts.hit = (uint8_t *)(parts.triangle + segments);
    return parts;
}

double time_query(const workload *load, ist_intersect_options options, answers into) {
    ist_intersect_outputs outputs = {.hit = {into.hit}};
    if (options.mode == IST_INTERSECT_COUNT)
        outputs = (ist_intersect_outputs){.count = {into.count}};
    if (options.mode == IST_INTERSECT_FIRST)
        outputs =
            (ist_intersect_outputs){.triangle = {into.triangle}, .t = {into.t}, .u = {into.u}, .v = {into.v}};
    double start = isti_seconds();
    require(ist_mesh_intersect(load->mesh, load->starts, load->ends, &options, &outputs, NULL));
    return isti_seconds() - start;
}

double time_small_queries(const workload *load, uint64_t segments, ist_intersect_options options,
                          answers into) {
    enum {
        CALLS = 201
    };
    double seconds[CALLS];
    size_t row_bytes = 3 * ist_scalar_bytes(load->starts.type);
    workload few = *load;
    few.starts.count = few.ends.count = segments;
    for (uint64_t call = 0; call < CALLS; call++) {
        size_t offset = call % (load->starts.count / segments) * segments * row_bytes;
        few.starts.data = (const char *)load->starts.data + offset;
        few.ends.data = (const char *)load->ends.data + offset;
        seconds[call] = time_query(&few, options, into);
    }
    return sort_to_median(seconds, CALLS);
}
