#include "workload.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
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
    require(ist_mesh_create(load.vertices, load.triangles, &load.mesh));
    return load;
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
