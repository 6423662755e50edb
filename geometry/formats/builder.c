#include "formats/builder.h"

#include "base/checked.h"
#include "formats/polygon.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A polygon is a fan until all vertices are known. */
typedef struct fan {
    uint32_t first_triangle, corners;
} fan;

void *isti_list_append(isti_list *list, size_t item_bytes) {
    const uint64_t least_capacity = 16;
    if (list->count == list->capacity) {
        uint64_t capacity = isti_max(2 * list->capacity, least_capacity);
        void *items = reallocarray(list->items, capacity, item_bytes);
        if (!items) {
            ist_fail(IST_OUT_OF_MEMORY, "no host memory for a mesh: %" PRIu64 " items of %zu bytes", capacity,
                     item_bytes);
            return NULL;
        }
        list->items = items;
        list->capacity = capacity;
    }
    return (char *)list->items + list->count++ * item_bytes;
}

static ist_status append(isti_list *list, const void *item, size_t item_bytes) {
    void *place = isti_list_append(list, item_bytes);
    if (!place)
        return IST_OUT_OF_MEMORY;
    memcpy(place, item, item_bytes);
    return IST_OK;
}

static ist_status refuse_size(const isti_mesh_builder *builder, uint64_t limit, const char *things) {
    isti_input_fail(builder->input, "the mesh passes the limit of %" PRIu64 " %s", limit, things);
    return IST_OVER_LIMIT;
}

ist_status isti_builder_add_vertex(isti_mesh_builder *builder, const double point[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (!isfinite(point[axis]))
            return isti_input_fail(builder->input, "vertex %" PRIu64 " is not finite: its %c is %g",
                                   builder->vertices.count, "xyz"[axis], point[axis]);
    if (builder->vertices.count == IST_MESH_MAX_VERTICES)
        return refuse_size(builder, IST_MESH_MAX_VERTICES, "vertices");
    return append(&builder->vertices, point, sizeof(double[3]));
}

ist_status isti_builder_add_corner(isti_mesh_builder *builder, double index, uint64_t vertex_count) {
    bool is_in_range = index >= 0 && index < (double)isti_min(vertex_count, IST_MESH_MAX_VERTICES);
    if (!is_in_range || index != (uint32_t)index)
        return isti_input_fail(builder->input,
                               "the vertex index %.15g is out of range: there are %" PRIu64 " vertices",
                               index, vertex_count);
    uint32_t triangle[3] = {builder->first, builder->last, (uint32_t)index};
    builder->last = triangle[2];
    if (++builder->corners == 1)
        builder->first = builder->last;
    if (builder->corners < 3)
        return IST_OK;
    if (builder->triangles.count == IST_MESH_MAX_TRIANGLES)
        return refuse_size(builder, IST_MESH_MAX_TRIANGLES, "triangles");
    return append(&builder->triangles, triangle, sizeof triangle);
}

ist_status isti_builder_end_face(isti_mesh_builder *builder) {
    uint32_t corners = (uint32_t)builder->corners;
    builder->corners = 0;
    if (corners <= 3)
        return IST_OK;
    if (corners > ISTI_MAX_POLYGON_CORNERS)
        return refuse_size(builder, ISTI_MAX_POLYGON_CORNERS, "corners in one face");
    fan polygon = {(uint32_t)builder->triangles.count - (corners - 2), corners};
    return append(&builder->polygons, &polygon, sizeof polygon);
}

static ist_status triangulate_polygons(isti_mesh_builder *builder) {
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
    return IST_OK;
}

ist_status isti_builder_finish(isti_mesh_builder *builder, ist_mesh **out) {
    IST_TRY(triangulate_polygons(builder));
    return ist_mesh_create((ist_triples){builder->vertices.items, IST_FLOAT64, builder->vertices.count},
                           (ist_triples){builder->triangles.items, IST_UINT32, builder->triangles.count},
                           out);
}

void isti_builder_release(isti_mesh_builder *builder) {
    free(builder->vertices.items);
    free(builder->triangles.items);
    free(builder->polygons.items);
}
