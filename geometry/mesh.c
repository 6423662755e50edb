#include "mesh.h"

#include "base/checked.h"
#include "base/failure.h"
#include "intake/intake.h"
#include "intake/rows.h"
#include "placement.h"

#include <isthmus/profiler.h>

#include <inttypes.h>
#include <stdlib.h>

ist_status isti_check_alignment(const char *name, const void *data, ptrdiff_t stride, size_t size) {
    if ((uintptr_t)data % size != 0 || stride % (ptrdiff_t)size != 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: the address %p and the stride of %td bytes must be multiples of %zu", name, data,
                        stride, size);
    return IST_OK;
}

ist_status isti_triples_check(const char *name, bool are_points, ist_triples *rows) {
    if (rows->count == 0)
        return IST_OK;
    size_t size = ist_scalar_bytes(rows->type);
    bool is_float = rows->type == IST_FLOAT32 || rows->type == IST_FLOAT64;
    if (size == 0 || is_float != are_points)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the type is %s, but must be %s", name,
                        ist_scalar_name(rows->type), are_points ? "float32 or float64" : "an integer type");
    if (!rows->data)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the data of %" PRIu64 " rows is null", name, rows->count);
    if (rows->stride == 0)
        rows->stride = (ptrdiff_t)(3 * size);
    return isti_check_alignment(name, rows->data, rows->stride, size);
}

static ist_status check_array(const char *name, bool are_points, uint64_t limit, ist_triples *rows) {
    IST_TRY(isti_triples_check(name, are_points, rows));
    if (rows->count > limit)
        return ist_fail(IST_OVER_LIMIT, "a mesh of %" PRIu64 " %s passes the limit of %" PRIu64, rows->count,
                        name, limit);
    return IST_OK;
}

const char *ist_tree_builder_name(ist_tree_builder builder) {
    static const char *const names[] = {
        [IST_TREE_BUILDER_AUTO] = "auto", [IST_TREE_BUILDER_SAH] = "sah", [IST_TREE_BUILDER_RADIX] = "radix"};
    return (unsigned)builder < ISTI_LENGTH(names) ? names[builder] : NULL;
}

ist_status isti_check_builder(ist_tree_builder builder) {
    if (!ist_tree_builder_name(builder))
        return ist_fail(IST_INVALID_ARGUMENT, "the builder is %d, which is no ist_tree_builder",
                        (int)builder);
    return IST_OK;
}

static ist_status check_surfaces(ist_surfaces surfaces, uint64_t triangle_count) {
    if (surfaces.count == 0 || !surfaces.names)
        return ist_fail(IST_INVALID_ARGUMENT, "a mesh needs the name of at least one surface");
    if (surfaces.count > IST_MESH_MAX_SURFACES)
        return ist_fail(IST_OVER_LIMIT, "a mesh of %u surfaces passes the limit of %d", surfaces.count,
                        IST_MESH_MAX_SURFACES);
    if (surfaces.count > 1 && triangle_count > 0 && !surfaces.of_triangle)
        return ist_fail(IST_INVALID_ARGUMENT, "there are %u surfaces, but of_triangle is null",
                        surfaces.count);
    return isti_check_alignment("of_triangle", surfaces.of_triangle, 0, sizeof *surfaces.of_triangle);
}

/* Creation */

/* It takes an owner of the faces, even if it fails. */
static ist_status create(isti_faces *faces, const isti_mesh_source *source, ist_tree_builder builder,
                         uint32_t threads, ist_mesh **out) {
    ist_mesh *mesh = isti_new(1, sizeof *mesh, "a mesh");
    if (!mesh) {
        isti_faces_release(faces);
        return IST_OUT_OF_MEMORY;
    }
    isti_mutex_init(&mesh->fetching);
    isti_mutex_init(&mesh->making);
    isti_mutex_init(&mesh->lock);
    mesh->faces = faces;
    mesh->vertex_count = source->vertices.count;
    mesh->triangle_count = (uint32_t)(faces->corners.count / 3);
    mesh->surface_count = faces->surface_count;
    mesh->builder = builder;
    mesh->threads = threads;
    ist_status status = isti_mesh_take_in(source, mesh);
    if (status == IST_OK && !mesh->holder)
        status = ist_mesh_fetch(mesh);
    if (status == IST_OK)
        *out = mesh;
    else
        ist_mesh_release(mesh);
    return status;
}

ist_status ist_mesh_create(ist_triples vertices, ist_triples triangles, const ist_mesh_options *options,
                           ist_mesh **out) {
    static const char *const no_name = "";
    ISTI_REQUIRE(out);
    ist_mesh_options given = options ? *options : (ist_mesh_options){0};
    ist_surfaces surfaces = given.surfaces ? *given.surfaces : (ist_surfaces){&no_name, 1};
    IST_TRY(ISTI_CHECK_RESERVED(&given, ist_mesh_options));
    IST_TRY(isti_check_builder(given.builder));
    IST_TRY(check_array("vertices", true, IST_MESH_MAX_VERTICES, &vertices));
    IST_TRY(check_array("triangles", false, IST_MESH_MAX_TRIANGLES, &triangles));
    IST_TRY(check_surfaces(surfaces, triangles.count));
    isti_faces *faces = NULL;
    IST_TRY(isti_faces_create(surfaces, triangles.count, &faces));
    isti_mesh_source source = {vertices, triangles, surfaces.of_triangle, given.stream};
    return create(faces, &source, given.builder, given.threads, out);
}

ist_status ist_mesh_create_refitted(ist_mesh *source, ist_triples vertices,
                                    const ist_mesh_refit_options *options, ist_mesh **out) {
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(out);
    ist_mesh_refit_options given = options ? *options : (ist_mesh_refit_options){0};
    IST_TRY(ISTI_CHECK_RESERVED(&given, ist_mesh_refit_options));
    IST_TRY(isti_triples_check("vertices", true, &vertices));
    if (vertices.count != source->vertex_count)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "the mesh has %" PRIu64 " vertices, and cannot be refitted to %" PRIu64,
                        source->vertex_count, vertices.count);
    ist_mesh *mesh = NULL;
    IST_TRY(create(isti_faces_retain(source->faces), &(isti_mesh_source){vertices, .stream = given.stream},
                   source->builder, source->threads, &mesh));
    ist_status status = isti_mesh_inherit(source, !given.rebuilds, mesh);
    if (status == IST_OK)
        *out = mesh;
    else
        ist_mesh_release(mesh);
    return status;
}

void isti_mesh_adopt(ist_mesh *mesh, double (*vertices)[3], uint64_t vertex_count, uint32_t (*triangles)[3],
                     uint32_t triangle_count, uint32_t *surface_of) {
    free(mesh->vertices);
    mesh->vertices = vertices;
    mesh->vertex_count = vertex_count;
    mesh->triangles = triangles;
    mesh->triangle_count = triangle_count;
    mesh->surface_of = surface_of;
    mesh->faces->corners = (isti_indices){3 * (uint64_t)triangle_count, (uint32_t *)triangles};
    mesh->faces->surface_of = (isti_indices){surface_of ? triangle_count : 0, surface_of};
}

void ist_mesh_release(ist_mesh *mesh) {
    if (!mesh || atomic_fetch_sub(&mesh->extra_owners, 1) > 0)
        return;
    isti_mesh_unplace(mesh);
    isti_mutex_destroy(&mesh->fetching);
    isti_mutex_destroy(&mesh->making);
    isti_mutex_destroy(&mesh->lock);
    isti_faces_release(mesh->faces);
    ist_vector_release(mesh->held_vertices);
    free(mesh->solid_of);
    free(mesh->vertices);
    free(mesh);
}

/* What it holds */

uint64_t ist_mesh_vertex_count(const ist_mesh *mesh) {
    return mesh->vertex_count;
}

uint64_t ist_mesh_triangle_count(const ist_mesh *mesh) {
    return mesh->triangle_count;
}

uint32_t ist_mesh_surface_count(const ist_mesh *mesh) {
    return mesh->surface_count;
}

const char *ist_mesh_surface_name(const ist_mesh *mesh, uint32_t surface) {
    return surface < mesh->surface_count ? mesh->faces->names[surface] : NULL;
}

ist_device *ist_mesh_holder(const ist_mesh *mesh) {
    return mesh->holder ? mesh->holder : ist_device_cpu();
}

static ist_status fetch_vertices(ist_mesh *mesh) {
    const ist_type *item = ist_vector_type(mesh->held_vertices);
    isti_rows held = {{ist_vector_data(mesh->held_vertices), item->scalar, mesh->vertex_count,
                       (ptrdiff_t)(3 * item->bytes)},
                      ISTI_ROWS_OF_VERTICES,
                      .space = {mesh->holder, IST_MEMORY_DEVICE}};
    void *copy = NULL;
    ist_profiler_push("fetch a mesh from %s", ist_device_name(mesh->holder));
    ist_status status = isti_rows_copy(&held, NULL, mesh->threads, &copy);
    ist_profiler_pop();
    mesh->vertices = copy;
    return status;
}

static ist_status fetch(ist_mesh *mesh) {
    isti_faces *faces = mesh->faces;
    uint32_t *corners = NULL;
    IST_TRY(isti_faces_find(faces, &faces->corners, ist_device_cpu(), NULL, &corners));
    IST_TRY(isti_faces_find(faces, &faces->surface_of, ist_device_cpu(), NULL, &mesh->surface_of));
    mesh->triangles = (uint32_t(*)[3])corners;
    if (mesh->holder)
        IST_TRY(fetch_vertices(mesh));
    mesh->is_fetched = true;
    return IST_OK;
}

/* The copy is a cache, so to its callers the mesh stays constant. */
ist_status ist_mesh_fetch(const ist_mesh *mesh) {
    ISTI_REQUIRE(mesh);
    if (mesh->is_fetched)
        return IST_OK;
    ist_mesh *own = (ist_mesh *)mesh;
    isti_mutex_lock(&own->fetching);
    ist_status status = own->is_fetched ? IST_OK : fetch(own);
    isti_mutex_unlock(&own->fetching);
    if (status != IST_OK)
        return ist_fail(status, "fetching a mesh of %u triangles to the host: %s", mesh->triangle_count,
                        ist_last_error());
    return IST_OK;
}

ist_triples ist_mesh_vertices(const ist_mesh *mesh) {
    const void *data = ist_mesh_fetch(mesh) == IST_OK ? mesh->vertices : NULL;
    return (ist_triples){data, IST_FLOAT64, mesh->vertex_count, sizeof *mesh->vertices};
}

ist_triples ist_mesh_triangles(const ist_mesh *mesh) {
    const void *data = ist_mesh_fetch(mesh) == IST_OK ? mesh->triangles : NULL;
    return (ist_triples){data, IST_UINT32, mesh->triangle_count, sizeof *mesh->triangles};
}

ist_surfaces ist_mesh_surfaces(const ist_mesh *mesh) {
    bool has_array = mesh->surface_count > 1 && ist_mesh_fetch(mesh) == IST_OK;
    return (ist_surfaces){(const char *const *)mesh->faces->names, mesh->surface_count,
                          has_array ? mesh->surface_of : NULL};
}
