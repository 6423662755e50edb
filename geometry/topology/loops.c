/* The open edges of a shell are the boundary of its triangles, so an even number of them meet at each vertex.
 * Pairing them there makes closed trails, and those are cut into loops wherever they touch themselves. */
#include "topology/loops.h"

#include "base/checked.h"
#include "mesh.h"
#include "topology/edges.h"
#include "topology/normal.h"

#include <stdlib.h>

/* An end of an open edge. Edge e has the ends 2e and 2e + 1, and its cap should run from the first. */
typedef struct edge_end {
    uint64_t partner; /* the end by which a trail goes on */
    uint32_t vertex, shell, triangle;
    bool is_walked;
} edge_end;

/* An end, to be sorted among those that meet it. */
typedef struct spoke {
    uint64_t meeting; /* the shell and the vertex */
    uint64_t end;
    double angle;
} spoke;

typedef struct loop_finder {
    const ist_mesh *mesh;
    edge_end *ends;
    uint64_t end_count;
    uint64_t *path;    /* the ends by which the trail left each vertex that is in no loop yet */
    uint32_t *place;   /* for each vertex, its place in the path plus 1, or 0 */
    uint32_t *borders; /* for each surface; zeros between loops */
    isti_loops *out;
} loop_finder;

static bool is_arrival(uint64_t end) {
    return end % 2 == 1;
}

static void count_ends(void *context, const isti_edge *edge) {
    *(uint64_t *)context += isti_edge_is_open(edge) ? 2 : 0;
}

/* A cap runs against most of the edge's uses. */
static void add_ends(void *context, const isti_edge *edge) {
    loop_finder *finder = context;
    int from = edge->opposed <= edge->uses / 2;
    for (int i = 0; i < 2 && isti_edge_is_open(edge); i++)
        finder->ends[finder->end_count++] =
            (edge_end){.vertex = edge->ends[from ^ i], .shell = edge->shell, .triangle = edge->triangle};
}

static ist_status list_ends(loop_finder *finder) {
    isti_edges *edges = NULL;
    IST_TRY(isti_edges_create(finder->mesh, &edges));
    uint64_t count = 0;
    isti_edges_visit(edges, count_ends, &count);
    finder->ends = isti_new(count, sizeof *finder->ends, "a mesh's open edges");
    if (finder->ends)
        isti_edges_visit(edges, add_ends, finder);
    isti_edges_release(edges);
    return finder->ends ? IST_OK : IST_OUT_OF_MEMORY;
}

static int compare_spokes(const void *first, const void *second) {
    const spoke *a = first, *b = second;
    if (a->meeting != b->meeting)
        return a->meeting < b->meeting ? -1 : 1;
    if (a->angle != b->angle)
        return a->angle < b->angle ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static void spoke_direction(const loop_finder *finder, uint64_t end, long double direction[3]) {
    const double *from = finder->mesh->vertices[finder->ends[end].vertex];
    const double *to = finder->mesh->vertices[finder->ends[end ^ 1].vertex];
    for (int axis = 0; axis < 3; axis++)
        direction[axis] = (long double)to[axis] - from[axis];
}

/* Anticlockwise about the mean normal of their triangles. */
static void sort_by_angle(const loop_finder *finder, spoke *spokes, uint64_t count) {
    long double up[3] = {0}, east[3], north[3], direction[3];
    for (uint64_t i = 0; i < count; i++) {
        uint32_t triangle = finder->ends[spokes[i].end].triangle;
        long double length = isti_normal_of(finder->mesh, finder->mesh->triangles[triangle], direction);
        for (int axis = 0; axis < 3 && length > 0; axis++)
            up[axis] += direction[axis] / length;
    }
    long double aside[3] = {0};
    aside[fabsl(up[0]) > fabsl(up[1])] = 1;
    isti_cross(aside, up, east);
    isti_cross(up, east, north);
    for (uint64_t i = 0; i < count; i++) {
        spoke_direction(finder, spokes[i].end, direction);
        spokes[i].angle = (double)atan2l(isti_dot(direction, north), isti_dot(direction, east));
    }
    qsort(spokes, count, sizeof *spokes, compare_spokes);
}

static void pair(loop_finder *finder, uint64_t a, uint64_t b) {
    finder->ends[a].partner = b;
    finder->ends[b].partner = a;
}

/* Where gaps touch, each lies between a departure and the arrival that is next anticlockwise. Pairing those
 * keeps a loop to one gap. Ends that find no opposite wait in the spokes that are done with. */
static void pair_spokes(loop_finder *finder, spoke *spokes, uint64_t count) {
    if (count > 2)
        sort_by_angle(finder, spokes, count);
    uint64_t first = spokes[0].end, skipped = is_arrival(first), waiting = 0;
    for (uint64_t i = skipped; i < count + skipped; i++) {
        uint64_t end = i < count ? spokes[i].end : first;
        if (waiting > 0 && is_arrival(spokes[waiting - 1].end) != is_arrival(end))
            pair(finder, spokes[--waiting].end, end);
        else
            spokes[waiting++].end = end;
    }
    for (uint64_t i = 0; i < waiting; i += 2)
        pair(finder, spokes[i].end, spokes[i + 1].end);
}

static ist_status pair_ends(loop_finder *finder) {
    spoke *spokes = isti_new(finder->end_count, sizeof *spokes, "a mesh's open edges");
    if (!spokes)
        return IST_OUT_OF_MEMORY;
    for (uint64_t i = 0; i < finder->end_count; i++)
        spokes[i] = (spoke){(uint64_t)finder->ends[i].shell << 32 | finder->ends[i].vertex, i};
    qsort(spokes, finder->end_count, sizeof *spokes, compare_spokes);
    for (uint64_t first = 0, next = 0; first < finder->end_count; first = next) {
        while (next < finder->end_count && spokes[next].meeting == spokes[first].meeting)
            next++;
        pair_spokes(finder, spokes + first, next - first);
    }
    free(spokes);
    return IST_OK;
}

static uint32_t surface_at(const loop_finder *finder, uint64_t end) {
    return isti_mesh_surface_of(finder->mesh, finder->ends[end].triangle);
}

static uint32_t commonest_surface(loop_finder *finder, const uint64_t *steps, uint32_t count) {
    uint32_t commonest = surface_at(finder, steps[0]);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t surface = surface_at(finder, steps[i]);
        if (++finder->borders[surface] > finder->borders[commonest])
            commonest = surface;
    }
    for (uint32_t i = 0; i < count; i++)
        finder->borders[surface_at(finder, steps[i])] = 0;
    return commonest;
}

static void add_loop(loop_finder *finder, const uint64_t *steps, uint32_t count) {
    isti_loops *out = finder->out;
    uint32_t backwards = 0;
    for (uint32_t i = 0; i < count; i++)
        backwards += is_arrival(steps[i]);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t vertex = finder->ends[steps[backwards > count / 2 ? count - 1 - i : i]].vertex;
        out->vertices[out->edges++] = vertex;
        finder->place[vertex] = 0;
    }
    out->loops[out->count++] = (isti_loop){count, commonest_surface(finder, steps, count)};
}

/* The trail ends where it began, so its last loop empties the path. */
static void walk_trail(loop_finder *finder, uint64_t end) {
    for (uint32_t length = 0; !finder->ends[end].is_walked; end = finder->ends[end ^ 1].partner) {
        edge_end *from = &finder->ends[end], *to = &finder->ends[end ^ 1];
        from->is_walked = to->is_walked = true;
        finder->path[length++] = end;
        finder->place[from->vertex] = length;
        uint32_t place = finder->place[to->vertex];
        if (place > 0) {
            add_loop(finder, finder->path + place - 1, length - place + 1);
            length = place - 1;
        }
    }
}

static ist_status find_loops(loop_finder *finder) {
    const char *what = "a mesh's open loops";
    IST_TRY(list_ends(finder));
    IST_TRY(pair_ends(finder));
    uint64_t edges = finder->end_count / 2;
    finder->path = isti_new(edges, sizeof *finder->path, what);
    finder->place = isti_new(finder->mesh->vertex_count, sizeof *finder->place, what);
    finder->borders = isti_new(finder->mesh->surface_count, sizeof *finder->borders, what);
    finder->out->loops = isti_new(edges / 3, sizeof(isti_loop), what);
    finder->out->vertices = isti_new(edges, sizeof(uint32_t), what);
    if (!finder->path || !finder->place || !finder->borders || !finder->out->loops || !finder->out->vertices)
        return IST_OUT_OF_MEMORY;
    for (uint64_t end = 0; end < finder->end_count; end += 2)
        walk_trail(finder, end);
    return IST_OK;
}

ist_status isti_loops_find(const ist_mesh *mesh, isti_loops *out) {
    *out = (isti_loops){0};
    loop_finder finder = {.mesh = mesh, .out = out};
    ist_status status = find_loops(&finder);
    free(finder.ends);
    free(finder.path);
    free(finder.place);
    free(finder.borders);
    return status;
}

void isti_loops_release(isti_loops *loops) {
    free(loops->loops);
    free(loops->vertices);
}
