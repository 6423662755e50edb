#include "topology/edges.h"

#include "base/checked.h"
#include "mesh.h"
#include "topology/weld.h"

#include <stdlib.h>

/* One triangle's use of an edge whose lower end is known: its higher end in the upper 32 bits, then the
 * triangle in 31, then whether the triangle runs downwards. So uses sort by edge, and then by triangle. */
typedef uint64_t use;

_Static_assert(IST_MESH_MAX_TRIANGLES <= INT32_MAX, "a use has 31 bits for its triangle");

struct isti_edges {
    const ist_mesh *mesh;
    uint64_t *first; /* vertex v is the lower end of uses[first[v]] up to uses[first[v + 1]] */
    use *uses;
    /* These have an item for each surface. */
    uint32_t *shell_of;
    bool *is_open;
    isti_edge *tallies; /* of the edge being visited, by shell; no uses between edges */
};

static uint32_t higher_end(use of) {
    return (uint32_t)(of >> 32);
}

static uint32_t triangle_of(use of) {
    return (uint32_t)of >> 1;
}

/* A counting sort takes two passes: one counts, and the other places. */
static void pass_over_uses(isti_edges *edges, const uint32_t *welded, bool places) {
    for (uint32_t triangle = 0; triangle < edges->mesh->triangle_count; triangle++) {
        const uint32_t *given = edges->mesh->triangles[triangle];
        const uint32_t corners[] = {welded[given[0]], welded[given[1]], welded[given[2]], welded[given[0]]};
        if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0])
            continue;
        for (int side = 0; side < 3; side++) {
            uint32_t from = corners[side], to = corners[side + 1];
            uint64_t *first = &edges->first[isti_min(from, to)];
            if (places)
                edges->uses[--*first] = isti_max(from, to) << 32 | (use)triangle << 1 | (from > to);
            else
                ++*first;
        }
    }
}

static int compare_uses(const void *first, const void *second) {
    use a = *(const use *)first, b = *(const use *)second;
    return (a > b) - (a < b);
}

static void sort_uses(use *uses, uint64_t count) {
    const uint64_t most_to_insert = 32;
    if (count > most_to_insert) {
        qsort(uses, count, sizeof *uses, compare_uses);
        return;
    }
    for (uint64_t i = 1; i < count; i++) {
        use inserted = uses[i];
        uint64_t place = i;
        for (; place > 0 && uses[place - 1] > inserted; place--)
            uses[place] = uses[place - 1];
        uses[place] = inserted;
    }
}

static ist_status list_uses(isti_edges *edges) {
    uint64_t vertex_count = edges->mesh->vertex_count;
    uint32_t *welded = isti_weld(edges->mesh);
    if (!welded)
        return IST_OUT_OF_MEMORY;
    pass_over_uses(edges, welded, false);
    for (uint64_t v = 0; v < vertex_count; v++)
        edges->first[v + 1] += edges->first[v];
    pass_over_uses(edges, welded, true);
    free(welded);
    for (uint64_t v = 0; v < vertex_count; v++)
        sort_uses(edges->uses + edges->first[v], edges->first[v + 1] - edges->first[v]);
    return IST_OK;
}

static uint32_t shell_of_use(const isti_edges *edges, use of) {
    return edges->shell_of[isti_mesh_surface_of(edges->mesh, triangle_of(of))];
}

static void tally_use(isti_edges *edges, uint32_t lower, use of) {
    uint32_t shell = shell_of_use(edges, of), higher = higher_end(of);
    uint32_t from = of & 1 ? higher : lower, to = of & 1 ? lower : higher;
    isti_edge *tally = &edges->tallies[shell];
    if (tally->uses == 0)
        *tally = (isti_edge){{from, to}, triangle_of(of), shell};
    tally->uses++;
    tally->opposed += from != tally->ends[0];
}

void isti_edges_visit(isti_edges *edges, isti_edge_function *visit, void *context) {
    for (uint64_t lower = 0; lower < edges->mesh->vertex_count; lower++) {
        const use *next = edges->uses + edges->first[lower], *end = edges->uses + edges->first[lower + 1];
        while (next < end) {
            const use *of_edge = next;
            for (; next < end && higher_end(*next) == higher_end(*of_edge); next++)
                tally_use(edges, (uint32_t)lower, *next);
            for (; of_edge < next; of_edge++) {
                isti_edge *tally = &edges->tallies[shell_of_use(edges, *of_edge)];
                if (tally->uses > 0)
                    visit(context, tally);
                tally->uses = 0;
            }
        }
    }
}

/* A forest of surfaces, in which each one's parent is no higher than itself. */
typedef struct stitching {
    uint32_t *parent;
    bool *is_open;
    isti_edge last_open; /* its ends are equal until there is one */
} stitching;

static uint32_t find_root(uint32_t *parent, uint32_t surface) {
    while (parent[surface] != surface)
        surface = parent[surface] = parent[parent[surface]];
    return surface;
}

static bool have_same_ends(const uint32_t a[2], const uint32_t b[2]) {
    return (a[0] == b[0] && a[1] == b[1]) || (a[0] == b[1] && a[1] == b[0]);
}

/* Each surface is still a shell here. */
static void stitch(void *context, const isti_edge *edge) {
    stitching *forest = context;
    if (!isti_edge_is_open(edge))
        return;
    forest->is_open[edge->shell] = true;
    if (have_same_ends(edge->ends, forest->last_open.ends)) {
        uint32_t a = find_root(forest->parent, edge->shell);
        uint32_t b = find_root(forest->parent, forest->last_open.shell);
        forest->parent[isti_max(a, b)] = (uint32_t)isti_min(a, b);
    }
    forest->last_open = *edge;
}

static ist_status find_shells(isti_edges *edges) {
    uint32_t count = edges->mesh->surface_count;
    stitching forest = {isti_new(count, sizeof(uint32_t), "a mesh's shells"), edges->is_open};
    if (!forest.parent)
        return IST_OUT_OF_MEMORY;
    for (uint32_t k = 0; k < count; k++)
        edges->shell_of[k] = forest.parent[k] = k;
    isti_edges_visit(edges, stitch, &forest);
    for (uint32_t k = 0; k < count; k++)
        edges->shell_of[k] = edges->shell_of[forest.parent[k]];
    free(forest.parent);
    return IST_OK;
}

static ist_status fill_edges(const ist_mesh *mesh, isti_edges *edges) {
    const char *what = "a mesh's edges";
    *edges = (isti_edges){
        .mesh = mesh,
        .first = isti_new(mesh->vertex_count + 1, sizeof(uint64_t), what),
        .uses = isti_new(mesh->triangle_count, sizeof(use[3]), what),
        .shell_of = isti_new(mesh->surface_count, sizeof(uint32_t), what),
        .is_open = isti_new(mesh->surface_count, sizeof(bool), what),
        .tallies = isti_new(mesh->surface_count, sizeof(isti_edge), what),
    };
    if (!edges->first || !edges->uses || !edges->shell_of || !edges->is_open || !edges->tallies)
        return IST_OUT_OF_MEMORY;
    IST_TRY(list_uses(edges));
    return find_shells(edges);
}

ist_status isti_edges_create(const ist_mesh *mesh, isti_edges **out) {
    IST_TRY(ist_mesh_fetch(mesh));
    isti_edges *edges = isti_new(1, sizeof *edges, "a mesh's edges");
    ist_status status = edges ? fill_edges(mesh, edges) : IST_OUT_OF_MEMORY;
    if (status == IST_OK)
        *out = edges;
    else
        isti_edges_release(edges);
    return status;
}

void isti_edges_release(isti_edges *edges) {
    if (!edges)
        return;
    free(edges->first);
    free(edges->uses);
    free(edges->shell_of);
    free(edges->is_open);
    free(edges->tallies);
    free(edges);
}

uint32_t isti_edges_shell_of(const isti_edges *edges, uint32_t surface) {
    return edges->shell_of[surface];
}

bool isti_edges_leave_open(const isti_edges *edges, uint32_t surface) {
    return edges->is_open[surface];
}
