/* Closes a mesh's gaps, with a polygon over each loop of open edges. */
#include <isthmus/defects.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "formats/polygon.h"
#include "topology/loops.h"
#include "topology/normal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The triangles of the closed mesh. */
typedef struct capping {
    const ist_mesh *mesh;
    isti_triangulator *triangulator;
    uint32_t (*triangles)[3];
    uint32_t *surface_of;
    uint64_t count;
    ist_gaps gaps;
} capping;

static double loop_width(const ist_mesh *mesh, const uint32_t *vertices, uint32_t corners) {
    long double extent[3];
    for (int axis = 0; axis < 3; axis++) {
        double least = INFINITY, most = -INFINITY;
        for (uint32_t i = 0; i < corners; i++) {
            least = fmin(least, mesh->vertices[vertices[i]][axis]);
            most = fmax(most, mesh->vertices[vertices[i]][axis]);
        }
        extent[axis] = (long double)most - least;
    }
    return (double)sqrtl(isti_dot(extent, extent));
}

static void measure_cap(capping *job, const uint32_t *vertices, uint32_t corners, double area) {
    ist_gaps *gaps = &job->gaps;
    double width = loop_width(job->mesh, vertices, corners);
    gaps->area += area;
    if (area < gaps->largest_area || (area == gaps->largest_area && width <= gaps->largest_width))
        return;
    gaps->largest_edges = corners;
    gaps->largest_area = area;
    gaps->largest_width = width;
    memcpy(gaps->largest_at, job->mesh->vertices[vertices[0]], sizeof gaps->largest_at);
}

static void add_cap(capping *job, isti_loop loop, const uint32_t *vertices) {
    uint32_t(*cap)[3] = job->triangles + job->count;
    for (uint32_t i = 0; i + 2 < loop.corners; i++) {
        memcpy(cap[i], (uint32_t[]){vertices[0], vertices[i + 1], vertices[i + 2]}, sizeof cap[i]);
        job->surface_of[job->count++] = loop.surface;
    }
    if (loop.corners > 3)
        isti_triangulate_without_fan(job->triangulator, job->mesh->vertices[0], loop.corners, cap);
    measure_cap(job, vertices, loop.corners, isti_area_of(job->mesh, (uint32_t *)cap, loop.corners - 2));
}

static ist_status make_room(capping *job, const isti_loops *loops) {
    uint64_t total = job->mesh->triangle_count + job->gaps.triangles;
    if (total > IST_MESH_MAX_TRIANGLES) {
        ist_fail(IST_OVER_LIMIT,
                 "with its caps the mesh has %" PRIu64 " triangles, which passes the limit of %d", total,
                 IST_MESH_MAX_TRIANGLES);
        return IST_OVER_LIMIT;
    }
    uint32_t most_corners = 0;
    for (uint64_t i = 0; i < loops->count; i++)
        most_corners = (uint32_t)isti_max(most_corners, loops->loops[i].corners);
    job->triangulator = isti_triangulator_create(most_corners);
    job->triangles = isti_new(total, sizeof *job->triangles, "a mesh with its caps");
    job->surface_of = isti_new(total, sizeof *job->surface_of, "a mesh with its caps");
    return job->triangulator && job->triangles && job->surface_of ? IST_OK : IST_OUT_OF_MEMORY;
}

static ist_status cap_loops(capping *job, const isti_loops *loops, ist_mesh **out) {
    const ist_mesh *mesh = job->mesh;
    job->gaps = (ist_gaps){
        .loops = loops->count, .edges = loops->edges, .triangles = loops->edges - 2 * loops->count};
    IST_TRY(make_room(job, loops));
    job->count = mesh->triangle_count;
    if (job->count > 0)
        memcpy(job->triangles, mesh->triangles, job->count * sizeof *job->triangles);
    if (mesh->surface_of)
        memcpy(job->surface_of, mesh->surface_of, job->count * sizeof *job->surface_of);
    const uint32_t *vertices = loops->vertices;
    for (uint64_t i = 0; i < loops->count; vertices += loops->loops[i++].corners)
        add_cap(job, loops->loops[i], vertices);
    ist_surfaces surfaces = ist_mesh_surfaces(mesh);
    surfaces.of_triangle = job->surface_of;
    ist_mesh_options options = {&surfaces, .builder = mesh->builder, .threads = mesh->threads};
    IST_TRY(ist_mesh_create(ist_mesh_vertices(mesh), (ist_triples){job->triangles, IST_UINT32, job->count},
                            &options, out));
    (*out)->negated_vertices = mesh->negated_vertices;
    return IST_OK;
}

ist_status ist_mesh_close_gaps(const ist_mesh *mesh, ist_mesh **out, ist_gaps *gaps) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    isti_float_mode previous = isti_float_mode_reset();
    capping job = {.mesh = mesh};
    isti_loops loops;
    ist_status status = isti_loops_find(mesh, &loops);
    if (status == IST_OK)
        status = cap_loops(&job, &loops, out);
    if (gaps)
        *gaps = job.gaps;
    isti_loops_release(&loops);
    if (job.triangulator)
        isti_triangulator_release(job.triangulator);
    free(job.triangles);
    free(job.surface_of);
    isti_float_mode_restore(previous);
    return status;
}
