/* What the walks rely on: a bounded depth, every triangle once, and boxes that nest. */
#include "base/random.h"
#include "check.h"
#include "tree/pack.h"

enum {
    TRIANGLES = 20000
};

static double corners[TRIANGLES][3][3];
static int visits[TRIANGLES];

static ist_mesh *mesh_of_corners(void) {
    static int32_t indices[3 * TRIANGLES];
    for (int32_t i = 0; i < 3 * TRIANGLES; i++)
        indices[i] = i;
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){corners, IST_FLOAT64, 3 * TRIANGLES},
                             (ist_triples){indices, IST_INT32, TRIANGLES}, &mesh));
    return mesh;
}

/* Returns the most nodes on a way down. */
static int check_subtree(const isti_tree *tree, const isti_child *self) {
    if (self->link < 0) {
        visits[~self->link]++;
        return 0;
    }
    int deepest = 0;
    for (int k = 0; k < 2; k++) {
        const isti_child *child = &tree->nodes[self->link].children[k];
        for (int axis = 0; axis < 3; axis++)
            CHECK(self->low[axis] <= child->low[axis] && child->high[axis] <= self->high[axis]);
        int depth = check_subtree(tree, child);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + 1;
}

typedef struct shape {
    int depth;
    bool is_compact;
} shape;

static shape check_tree(void) {
    ist_mesh *mesh = mesh_of_corners();
    isti_tree *tree = NULL;
    isti_tree *threaded = NULL;
    CHECK_OK(isti_tree_build(mesh, 1, &tree));
    CHECK_OK(isti_tree_build(mesh, 8, &threaded));
    CHECK(memcmp((const char *)tree->nodes, (const char *)threaded->nodes,
                 tree->node_count * sizeof *tree->nodes) == 0);
    memset(visits, 0, sizeof visits);
    shape result = {check_subtree(tree, &tree->root), isti_nodes_plan(tree).is_compact};
    for (int i = 0; i < TRIANGLES; i++)
        CHECK_EQUAL(visits[i], 1);
    isti_tree_release(tree);
    isti_tree_release(threaded);
    ist_mesh_release(mesh);
    return result;
}

static void scatter_triangles(void) {
    uint64_t seed = 1;
    for (int i = 0; i < TRIANGLES; i++)
        for (int axis = 0; axis < 3; axis++) {
            double centre = 100 * isti_random_unit(&seed);
            for (int corner = 0; corner < 3; corner++)
                corners[i][corner][axis] = centre + isti_random_unit(&seed);
        }
}

static void a_usual_mesh_gets_a_shallow_tree_of_compact_nodes(void) {
    scatter_triangles();
    shape usual = check_tree();
    CHECK(usual.depth <= 22);
    CHECK(usual.is_compact);
}

static void a_stray_vertex_does_not_blur_the_other_boxes(void) {
    scatter_triangles();
    corners[7][0][0] = 1e9;
    shape strayed = check_tree();
    CHECK(strayed.depth <= 22);
    CHECK(!strayed.is_compact);
}

static void equal_triangles_are_halved(void) {
    memset(corners, 0, sizeof corners);
    CHECK_EQUAL(check_tree().depth, 15);
}

/* Each of a few triangles dwarfs all before it, so the cheapest split takes off one at a time. */
static void a_chain_is_cut_at_the_depth_limit(void) {
    memset(corners, 0, sizeof corners);
    for (int i = 0; i < TRIANGLES; i++)
        for (int axis = 0; axis < 3; axis++)
            corners[i][axis][axis] = ldexp(1, i % 2 ? 0 : i / 2 % 100 - 56);
    for (int i = 0; i < 600; i++)
        for (int corner = 0; corner < 3; corner++)
            corners[i][corner][i % 3] = ldexp(i % 2 ? 1 : -1, i / 6 - 56);
    CHECK_EQUAL(check_tree().depth, ISTI_MAX_DEPTH);
}

int main(void) {
    RUN(a_usual_mesh_gets_a_shallow_tree_of_compact_nodes);
    RUN(a_stray_vertex_does_not_blur_the_other_boxes);
    RUN(equal_triangles_are_halved);
    RUN(a_chain_is_cut_at_the_depth_limit);
    return 0;
}
