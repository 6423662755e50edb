#include "formats/builder.h"

#include "base/checked.h"
#include "formats/polygon.h"
#include "io/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A polygon is a fan until all vertices are known. */
typedef struct fan {
    uint32_t first_triangle, corners;
} fan;

static ist_status refuse_size(const isti_mesh_builder *builder, uint64_t limit, const char *things) {
    isti_input_fail(builder->input, "the mesh passes the limit of %" PRIu64 " %s", limit, things);
    return IST_OVER_LIMIT;
}

ist_status isti_number_name(isti_names *names, const char *name, uint32_t *number) {
    int64_t known = isti_names_find(names, name);
    *number = known < 0 ? isti_name_count(names) : (uint32_t)known;
    return known < 0 ? isti_names_add(names, *number, name) : IST_OK;
}

isti_span isti_base_name(const char *path, bool has_extension) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    return (isti_span){name, has_extension || !dot || dot == name ? strlen(name) : (size_t)(dot - name)};
}

ist_status isti_builder_name_surface(isti_mesh_builder *builder, isti_span name) {
    if (builder->options->surfaces_by == IST_SURFACES_BY_FILE ||
        isti_span_equals(name, (isti_span){builder->name.bytes, builder->name.length}))
        return IST_OK;
    builder->is_in_run = false;
    isti_text_cut(&builder->name, 0);
    isti_text_add(&builder->name, name.text, name.length);
    return isti_text_check(&builder->name, "a surface's name");
}

static ist_status begin_run(isti_mesh_builder *builder) {
    if (builder->name.length == 0) {
        isti_span base = isti_base_name(builder->input->name, false);
        isti_text_add(&builder->name, base.text, base.length);
        IST_TRY(isti_text_check(&builder->name, "a surface's name"));
    }
    isti_span name = {builder->name.bytes, builder->name.length};
    isti_surface_run run = {(uint32_t)builder->triangles.count};
    isti_text room = {0};
    ist_status status = isti_make_utf8(&name, &room);
    if (status == IST_OK)
        status = isti_number_name(&builder->surfaces, name.text, &run.surface);
    isti_text_release(&room);
    IST_TRY(status);
    if (isti_name_count(&builder->surfaces) > IST_MESH_MAX_SURFACES)
        return refuse_size(builder, IST_MESH_MAX_SURFACES, "surfaces");
    builder->is_in_run = true;
    return isti_list_add(&builder->runs, &run, sizeof run);
}

ist_status isti_builder_add_vertex(isti_mesh_builder *builder, const double point[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (!isfinite(point[axis]))
            return isti_input_fail(builder->input, "vertex %" PRIu64 " is not finite: its %c is %g",
                                   builder->vertices.count, "xyz"[axis], point[axis]);
    if (builder->vertices.count == IST_MESH_MAX_VERTICES)
        return refuse_size(builder, IST_MESH_MAX_VERTICES, "vertices");
    return isti_list_add(&builder->vertices, point, sizeof(double[3]));
}

ist_status isti_builder_refuse_index(const isti_mesh_builder *builder, double index, uint64_t vertex_count) {
    return isti_input_fail(builder->input,
                           "the vertex index %.15g is out of range: there are %" PRIu64 " vertices", index,
                           vertex_count);
}

ist_status isti_builder_add_corner(isti_mesh_builder *builder, double index, uint64_t vertex_count) {
    bool is_in_range = index >= 0 && index < (double)isti_min(vertex_count, IST_MESH_MAX_VERTICES);
    if (!is_in_range || index != (uint32_t)index)
        return isti_builder_refuse_index(builder, index, vertex_count);
    uint32_t triangle[3] = {builder->first, builder->last, (uint32_t)index};
    builder->last = triangle[2];
    if (++builder->corners == 1)
        builder->first = builder->last;
    if (builder->corners < 3)
        return IST_OK;
    if (builder->triangles.count == IST_MESH_MAX_TRIANGLES)
        return refuse_size(builder, IST_MESH_MAX_TRIANGLES, "triangles");
    if (!builder->is_in_run)
        IST_TRY(begin_run(builder));
    return isti_list_add(&builder->triangles, triangle, sizeof triangle);
}

ist_status isti_builder_add_corner_at(isti_mesh_builder *builder, const double point[3]) {
    IST_TRY(isti_builder_add_vertex(builder, point));
    return isti_builder_add_corner(builder, (double)(builder->vertices.count - 1), builder->vertices.count);
}

ist_status isti_builder_end_face(isti_mesh_builder *builder) {
    uint32_t corners = (uint32_t)builder->corners;
    builder->corners = 0;
    if (corners <= 3)
        return IST_OK;
    if (corners > ISTI_MAX_POLYGON_CORNERS)
        return refuse_size(builder, ISTI_MAX_POLYGON_CORNERS, "corners in one face");
    fan polygon = {(uint32_t)builder->triangles.count - (corners - 2), corners};
    return isti_list_add(&builder->polygons, &polygon, sizeof polygon);
}

ist_status isti_builder_finish(isti_mesh_builder *builder) {
    const fan *fans = builder->polygons.items;
    uint32_t(*triangles)[3] = builder->triangles.items;
    uint32_t most_corners = 0;
    for (uint64_t i = 0; i < builder->polygons.count; i++)
        most_corners = (uint32_t)isti_max(most_corners, fans[i].corners);
    isti_triangulator *triangulator = isti_triangulator_create(most_corners);
    if (!triangulator)
        return IST_OUT_OF_MEMORY;
    for (uint64_t i = 0; i < builder->polygons.count; i++)
        isti_triangulate(triangulator, builder->vertices.items, fans[i].corners,
                         triangles + fans[i].first_triangle);
    isti_triangulator_release(triangulator);
    free(builder->polygons.items);
    builder->polygons = (isti_list){0};
    return IST_OK;
}

void isti_builder_release(isti_mesh_builder *builder) {
    free(builder->vertices.items);
    free(builder->triangles.items);
    free(builder->polygons.items);
    free(builder->runs.items);
    isti_names_destroy(&builder->surfaces);
    isti_text_release(&builder->name);
    *builder = (isti_mesh_builder){0};
}
