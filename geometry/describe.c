/* A mesh's area, bounds and closedness. */
#include "mesh.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "base/random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MAX_EXP >= 8 * DBL_MAX_EXP, "a long double must hold the fourth power of any double");

static double total_area(const ist_mesh *mesh) {
    long double twice = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i];
        long double a[3], b[3];
        for (int axis = 0; axis < 3; axis++) {
            long double origin = mesh->vertices[corners[0]][axis];
            a[axis] = mesh->vertices[corners[1]][axis] - origin;
            b[axis] = mesh->vertices[corners[2]][axis] - origin;
        }
        long double x = a[1] * b[2] - a[2] * b[1], y = a[2] * b[0] - a[0] * b[2],
                    z = a[0] * b[1] - a[1] * b[0];
        twice += sqrtl(x * x + y * y + z * z);
    }
    return (double)(twice / 2);
}

/* Adding zero turns -0 into 0. */
static void find_bounds(const ist_mesh *mesh, double bounds[2][3]) {
    for (uint64_t i = 0; i < 3 * (uint64_t)mesh->triangle_count; i++)
        for (int axis = 0; axis < 3; axis++) {
            double coordinate = mesh->vertices[mesh->triangles[i / 3][i % 3]][axis] + 0.0;
            if (i == 0 || coordinate < bounds[0][axis])
                bounds[0][axis] = coordinate;
            if (i == 0 || coordinate > bounds[1][axis])
                bounds[1][axis] = coordinate;
        }
}

static uint64_t hash_point(const double point[3]) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        double coordinate = point[axis] + 0.0;
        uint64_t bits = 0;
        memcpy(&bits, &coordinate, sizeof bits);
        bits ^= hash;
        hash = isti_random(&bits);
    }
    return hash;
}

static bool same_point(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* Gives each vertex the index of the first one at its position. */
static ist_status weld(const ist_mesh *mesh, uint32_t *welded) {
    uint64_t slot_count = 2 * mesh->vertex_count;
    uint32_t *slots = isti_new(slot_count, sizeof *slots, "welding vertices"); /* an index plus 1, or 0 */
    if (!slots)
        return IST_OUT_OF_MEMORY;
    for (uint64_t i = 0; i < mesh->vertex_count; i++) {
        uint64_t slot = hash_point(mesh->vertices[i]) % slot_count;
        while (slots[slot] && !same_point(mesh->vertices[slots[slot] - 1], mesh->vertices[i]))
            slot = slot + 1 < slot_count ? slot + 1 : 0;
        if (!slots[slot])
            slots[slot] = (uint32_t)i + 1;
        welded[i] = slots[slot] - 1;
    }
    free(slots);
    return IST_OK;
}

/* The edges, grouped by their lower vertex: vertex v's lead to higher[first[v]] up to higher[first[v + 1]].
 */
typedef struct edge_lists {
    uint64_t *first;
    uint32_t *higher;
} edge_lists;

/* A counting sort: one pass counts, and the other places. An edge of no length is none. */
static void list_edges(const ist_mesh *mesh, const uint32_t *welded, edge_lists edges) {
    for (int pass = 0; pass < 2; pass++) {
        for (uint64_t i = 0; i < 3 * (uint64_t)mesh->triangle_count; i++) {
            uint32_t a = welded[mesh->triangles[i / 3][i % 3]],
                     b = welded[mesh->triangles[i / 3][(i + 1) % 3]];
            if (a != b && pass == 0)
                edges.first[isti_min(a, b)]++;
            else if (a != b)
                edges.higher[--edges.first[isti_min(a, b)]] = (uint32_t)isti_max(a, b);
        }
        for (uint64_t v = 0; v < mesh->vertex_count && pass == 0; v++)
            edges.first[v + 1] += edges.first[v];
    }
}

static bool all_edges_are_even(uint64_t vertex_count, edge_lists edges, bool *is_odd) {
    for (uint64_t v = 0; v < vertex_count; v++) {
        for (uint64_t i = edges.first[v]; i < edges.first[v + 1]; i++)
            is_odd[edges.higher[i]] = !is_odd[edges.higher[i]];
        for (uint64_t i = edges.first[v]; i < edges.first[v + 1]; i++)
            if (is_odd[edges.higher[i]])
                return false;
    }
    return true;
}

static ist_status find_closed(const ist_mesh *mesh, bool *closed) {
    uint32_t *welded = isti_new(mesh->vertex_count, sizeof *welded, "welding vertices");
    bool *is_odd = isti_new(mesh->vertex_count, sizeof *is_odd, "a mesh's edges");
    edge_lists edges = {isti_new(mesh->vertex_count + 1, sizeof(uint64_t), "a mesh's edges"),
                        isti_new(mesh->triangle_count, sizeof(uint32_t[3]), "a mesh's edges")};
    ist_status status =
        welded && is_odd && edges.first && edges.higher ? weld(mesh, welded) : IST_OUT_OF_MEMORY;
    if (status == IST_OK) {
        list_edges(mesh, welded, edges);
        *closed = all_edges_are_even(mesh->vertex_count, edges, is_odd);
    }
    free(welded);
    free(is_odd);
    free(edges.first);
    free(edges.higher);
    return status;
}

ist_status ist_mesh_describe(const ist_mesh *mesh, ist_mesh_info *out) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    *out = (ist_mesh_info){.triangles = mesh->triangle_count, .vertices = mesh->vertex_count};
    if (mesh->triangle_count == 0)
        return IST_OK;
    isti_float_mode previous = isti_float_mode_reset();
    out->area = total_area(mesh);
    find_bounds(mesh, out->bounds);
    ist_status status = find_closed(mesh, &out->closed);
    isti_float_mode_restore(previous);
    return status;
}
