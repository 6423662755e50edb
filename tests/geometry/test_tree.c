/* What the walks rely on: a bounded depth, every triangle once, and boxes that nest. */
#include "base/random.h"
#include "cancelling.h"
#include "tree/frame.h"
#include "tree/pack.h"
#include "tree/wide.h"

#include <isthmus/intersect.h>

enum {
    TRIANGLES = 20000,
    FEW = 8,
    CANCELLED_TRIANGLES = 9000 /* enough for two threads */
};

static double corners[TRIANGLES][3][3];
static int visits[TRIANGLES];

static ist_mesh *mesh_of_corners(uint64_t triangles) {
    static int32_t indices[3 * TRIANGLES];
    for (int32_t i = 0; i < 3 * TRIANGLES; i++)
        indices[i] = i;
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){corners, IST_FLOAT64, 3 * TRIANGLES},
                             (ist_triples){indices, IST_INT32, triangles}, NULL, &mesh));
    return mesh;
}

static bool are_same(const void *a, const void *b, size_t bytes) {
    return memcmp(a, b, bytes) == 0;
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

/* Counts the visits to the triangles below a wide node, and gives the area of the wide nodes below it. */
static double check_wide_subtree(const isti_wide_tree *wide, int32_t node) {
    const isti_wide_node *self = &wide->nodes[node];
    double area = 0;
    for (int slot = 0; slot < ISTI_WIDTH; slot++) {
        isti_child child = {.link = self->links[slot]};
        for (int axis = 0; axis < 3; axis++) {
            child.low[axis] = self->planes[axis][0][slot];
            child.high[axis] = self->planes[axis][1][slot];
        }
        CHECK(child.link < 0 || (child.link > node && (uint32_t)child.link < wide->node_count));
        if (child.link >= 0)
            area += isti_child_area(&child) + check_wide_subtree(wide, child.link);
        else if (child.link != ISTI_NO_LINK)
            visits[~child.link]++;
    }
    return area;
}

static void check_wide_tree(const isti_tree *tree) {
    isti_wide_tree wide, threaded;
    CHECK_OK(isti_wide_tree_build(tree, 1, NULL, &wide));
    CHECK_OK(isti_wide_tree_build(tree, 8, NULL, &threaded));
    CHECK_EQUAL(wide.node_count, threaded.node_count);
    CHECK(are_same(wide.nodes, threaded.nodes, wide.node_count * sizeof *wide.nodes));
    check_wide_subtree(&wide, wide.root);
    free(wide.nodes);
    free(threaded.nodes);
}

typedef struct shape {
    int depth;
    bool is_compact;
} shape;

static shape check_tree(void) {
    ist_mesh *mesh = mesh_of_corners(TRIANGLES);
    isti_tree *tree = NULL;
    isti_tree *threaded = NULL;
    CHECK_OK(isti_tree_build(mesh, 1, NULL, &tree));
    CHECK_OK(isti_tree_build(mesh, 8, NULL, &threaded));
    CHECK(are_same(tree->nodes, threaded->nodes, tree->node_count * sizeof *tree->nodes));
    memset(visits, 0, sizeof visits);
    shape result = {check_subtree(tree, &tree->root), isti_nodes_plan(tree, 0).is_compact};
    for (int i = 0; i < TRIANGLES; i++)
        CHECK_EQUAL(visits[i], 1);
    check_wide_tree(tree);
    for (int i = 0; i < TRIANGLES; i++)
        CHECK_EQUAL(visits[i], 2);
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

/* The area of the nodes below `self`, and its own. */
static double area_of_nodes(const isti_tree *tree, const isti_child *self) {
    if (self->link < 0)
        return 0;
    const isti_child *children = tree->nodes[self->link].children;
    return isti_child_area(self) + area_of_nodes(tree, &children[0]) + area_of_nodes(tree, &children[1]);
}

/* The least that any tree of these leaves has. Each set of them tries all its divisions. */
static double least_area_of_nodes(const isti_child *leaves, uint32_t count) {
    double least[1 << FEW] = {0};
    for (uint32_t set = 1; set < 1u << count; set++) {
        if ((set & (set - 1)) == 0)
            continue;
        isti_child box = leaves[__builtin_ctz(set)];
        for (uint32_t k = 0; k < count; k++)
            for (int axis = 0; set >> k & 1 && axis < 3; axis++) {
                box.low[axis] = fminf(box.low[axis], leaves[k].low[axis]);
                box.high[axis] = fmaxf(box.high[axis], leaves[k].high[axis]);
            }
        least[set] = INFINITY;
        for (uint32_t part = (set - 1) & set; part; part = (part - 1) & set)
            least[set] = fmin(least[set], isti_child_area(&box) + least[part] + least[set ^ part]);
    }
    return least[(1u << count) - 1];
}

/* The tree of some of the scattered triangles, beside the best one. */
static double excess_of_tree(uint32_t first, uint32_t count) {
    static const int32_t indices[3 * FEW] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                             12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){corners[first], IST_FLOAT64, 3 * FEW},
                             (ist_triples){indices, IST_INT32, count}, NULL, &mesh));
    isti_tree *tree = NULL;
    CHECK_OK(isti_tree_build(mesh, 1, NULL, &tree));
    isti_child leaves[FEW];
    for (uint32_t k = 0; k < count; k++)
        leaves[k] = isti_frame_leaf(&tree->frame, mesh, k);
    double excess = area_of_nodes(tree, &tree->root) / least_area_of_nodes(leaves, count) - 1;
    isti_tree_release(tree);
    ist_mesh_release(mesh);
    return excess;
}

static void four_triangles_get_the_best_tree_and_eight_nearly(void) {
    const uint32_t trials = 200;
    scatter_triangles();
    double excess = 0;
    for (uint32_t trial = 0; trial < trials; trial++) {
        CHECK(fabs(excess_of_tree(FEW * trial, 3)) < 1e-6);
        CHECK(fabs(excess_of_tree(FEW * trial, 4)) < 1e-6);
        excess += excess_of_tree(FEW * trial, FEW) / trials;
    }
    CHECK(excess < 0.03);
}

/* The least area of the wide nodes for a subtree that may fill from 1 to 8 slots. */
static void least_wide_areas(const isti_tree *tree, const isti_child *self, double *areas) {
    double below[2][ISTI_WIDTH + 1];
    for (int slots = 1; slots <= ISTI_WIDTH; slots++)
        areas[slots] = self->link < 0 ? 0 : INFINITY;
    if (self->link < 0)
        return;
    for (int side = 0; side < 2; side++)
        least_wide_areas(tree, &tree->nodes[self->link].children[side], below[side]);
    for (int left = 1; left < ISTI_WIDTH; left++)
        for (int right = 1; left + right <= ISTI_WIDTH; right++)
            areas[left + right] = fmin(areas[left + right], below[0][left] + below[1][right]);
    for (int slots = 1; slots < ISTI_WIDTH; slots++)
        areas[slots] = fmin(areas[slots], areas[ISTI_WIDTH] + isti_child_area(self));
}

/* The triangles stand in a row, out of order. */
static void a_wide_node_orders_its_children_from_far_to_near(void) {
    memset(corners, 0, sizeof corners);
    for (int along = 0; along < 3; along++) {
        for (int i = 0; i < 3 * FEW; i++)
            for (int axis = 0; axis < 3; axis++)
                corners[i / 3][i % 3][axis] = (axis == i % 3) + (axis == along ? 10 * (i / 3 * 3 % FEW) : 0);
        ist_mesh *mesh = mesh_of_corners(FEW);
        isti_tree *tree = NULL;
        isti_wide_tree wide;
        CHECK_OK(isti_tree_build(mesh, 1, NULL, &tree));
        CHECK_OK(isti_wide_tree_build(tree, 1, NULL, &wide));
        CHECK_EQUAL(wide.node_count, 1);
        for (int octant = 0; octant < 8; octant++)
            for (int k = 0; k < FEW; k++) {
                int triangle = ~wide.nodes->links[wide.nodes->orders[octant] >> 4 * k & 15];
                CHECK_EQUAL(triangle * 3 % FEW, octant >> along & 1 ? k : FEW - 1 - k);
            }
        free(wide.nodes);
        isti_tree_release(tree);
        ist_mesh_release(mesh);
    }
}

static void the_wide_tree_has_the_least_area_that_a_collapse_can_give(void) {
    scatter_triangles();
    ist_mesh *mesh = mesh_of_corners(TRIANGLES);
    isti_tree *tree = NULL;
    isti_wide_tree wide;
    CHECK_OK(isti_tree_build(mesh, 0, NULL, &tree));
    CHECK_OK(isti_wide_tree_build(tree, 0, NULL, &wide));
    double least[ISTI_WIDTH + 1];
    least_wide_areas(tree, &tree->root, least);
    CHECK(fabs(check_wide_subtree(&wide, wide.root) / least[ISTI_WIDTH] - 1) < 1e-5);
    free(wide.nodes);
    isti_tree_release(tree);
    ist_mesh_release(mesh);
}

static void check_refit(uint32_t triangles) {
    scatter_triangles();
    ist_mesh *mesh = mesh_of_corners(triangles);
    uint64_t seed = 2;
    for (int i = 0; i < 9 * TRIANGLES; i++)
        corners[i / 9][i / 3 % 3][i % 3] += 1e6 + 50 * isti_random_unit(&seed);
    ist_mesh *moved = mesh_of_corners(triangles);
    isti_tree *source = NULL, *tree = NULL, *back = NULL;
    CHECK_OK(isti_tree_build(mesh, 0, NULL, &source));
    CHECK_OK(isti_tree_refit(source, moved, 3, NULL, &tree));
    CHECK(tree->root.link == source->root.link && tree->node_count == source->node_count);
    for (uint32_t i = 0; i < 2 * tree->node_count; i++) {
        isti_child child = tree->nodes[i / 2].children[i % 2];
        CHECK_EQUAL(child.link, source->nodes[i / 2].children[i % 2].link);
        isti_child leaf =
            child.link < 0 ? isti_frame_leaf(&tree->frame, moved, (uint32_t)~child.link) : child;
        CHECK(are_same(&child, &leaf, sizeof child));
    }
    if (triangles) {
        CHECK(tree->frame.origin[0] > 1e6);
        check_subtree(tree, &tree->root);
    }
    CHECK_OK(isti_tree_refit(tree, mesh, 1, NULL, &back));
    CHECK(are_same(&back->root, &source->root, sizeof back->root));
    CHECK(!triangles || are_same(back->nodes, source->nodes, back->node_count * sizeof *back->nodes));
    isti_tree_release(source);
    isti_tree_release(tree);
    isti_tree_release(back);
    ist_mesh_release(mesh);
    ist_mesh_release(moved);
}

static void a_refit_keeps_the_links_and_moving_back_restores_the_boxes(void) {
    for (uint32_t triangles = 0; triangles < 4; triangles++)
        check_refit(triangles);
    check_refit(TRIANGLES);
}

static ist_mesh *cancelled_mesh;

static ist_status prepare_anew(canceller *c) {
    ist_mesh *mesh = mesh_of_corners(CANCELLED_TRIANGLES);
    ist_status status =
        ist_mesh_prepare(mesh, ist_device_cpu(), &(ist_mesh_prepare_options){cancel_on_cue, c, 2});
    CHECK((status == IST_OK) == (mesh->placements != NULL));
    ist_mesh_release(mesh);
    return status;
}

/* The segment passes through the middle of the first triangle. */
static ist_status query_first_triangle(ist_progress_function *progress, void *context) {
    double ends[2][3];
    for (int axis = 0; axis < 3; axis++) {
        double middle = (corners[0][0][axis] + corners[0][1][axis] + corners[0][2][axis]) / 3;
        ends[0][axis] = middle - 1e-6;
        ends[1][axis] = middle + 1e-6;
    }
    int32_t triangle = -1;
    ist_intersect_options options = {
        .device = ist_device_cpu(), .progress = progress, .progress_context = context};
    IST_TRY(ist_mesh_intersect(cancelled_mesh, (ist_triples){ends[0], IST_FLOAT64, 1},
                               (ist_triples){ends[1], IST_FLOAT64, 1}, &options,
                               &(ist_intersect_outputs){.triangle = {&triangle}}, NULL));
    CHECK_EQUAL(triangle, 0);
    return IST_OK;
}

static ist_status query_again(canceller *c) {
    ist_status status = query_first_triangle(cancel_on_cue, c);
    CHECK(c->refused_call > 5 || !cancelled_mesh->tree);
    return status;
}

static void a_build_can_be_cancelled_at_any_point_and_begun_again(void) {
    scatter_triangles();
    CHECK_EQUAL(cancel_at_each_call(prepare_anew), CANCELLED_TRIANGLES);
    cancelled_mesh = mesh_of_corners(CANCELLED_TRIANGLES);
    CHECK_EQUAL(cancel_at_each_call(query_again), 1);
    CHECK_FAILS(ist_mesh_prepare(cancelled_mesh, NULL, &(ist_mesh_prepare_options){.reserved = {1}}),
                IST_INVALID_ARGUMENT, "reserved");
    ist_mesh_release(cancelled_mesh);
}

static void *wait_and_give_up(void *unused) {
    canceller c = {pthread_self(), 3};
    CHECK_FAILS(query_first_triangle(cancel_on_cue, &c), IST_CANCELLED, "cancelled");
    ist_location location;
    CHECK_OK(ist_mesh_location(cancelled_mesh, &location));
    return unused;
}

static void *wait_and_take_over(void *unused) {
    CHECK_OK(query_first_triangle(NULL, NULL));
    return unused;
}

static bool cancel_after_others_have_come(void *heir, uint64_t done, uint64_t total) {
    (void)total;
    if (done == 0)
        return true;
    pthread_t quitter;
    CHECK(pthread_create(heir, NULL, wait_and_take_over, NULL) == 0);
    CHECK(pthread_create(&quitter, NULL, wait_and_give_up, NULL) == 0 && pthread_join(quitter, NULL) == 0);
    return false;
}

static void a_thread_that_waits_for_a_build_may_give_up_or_take_it_over(void) {
    scatter_triangles();
    cancelled_mesh = mesh_of_corners(CANCELLED_TRIANGLES);
    pthread_t heir = pthread_self();
    ist_mesh_prepare_options options = {cancel_after_others_have_come, &heir};
    CHECK_FAILS(ist_mesh_prepare(cancelled_mesh, ist_device_cpu(), &options), IST_CANCELLED, "cancelled");
    CHECK(pthread_join(heir, NULL) == 0);
    ist_mesh_release(cancelled_mesh);
}

int main(void) {
    RUN(a_usual_mesh_gets_a_shallow_tree_of_compact_nodes);
    RUN(a_stray_vertex_does_not_blur_the_other_boxes);
    RUN(equal_triangles_are_halved);
    RUN(a_chain_is_cut_at_the_depth_limit);
    RUN(four_triangles_get_the_best_tree_and_eight_nearly);
    RUN(a_wide_node_orders_its_children_from_far_to_near);
    RUN(the_wide_tree_has_the_least_area_that_a_collapse_can_give);
    RUN(a_refit_keeps_the_links_and_moving_back_restores_the_boxes);
    RUN(a_build_can_be_cancelled_at_any_point_and_begun_again);
    RUN(a_thread_that_waits_for_a_build_may_give_up_or_take_it_over);
    return 0;
}
