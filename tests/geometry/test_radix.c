/* The device's builder and its refit. A walk here decodes their blocks, and checks all that exactness rests
 * on.
 */
#include "base/checked.h"
#include "base/random.h"
#include "check.h"
#include "radix/arguments.h"
#include "radix/radix.h"
#include "readback/snapshot.h"
#include "tree/pack.h"

#include <isthmus/isthmus.h>

#define ISTI_STAGE ISTI_DOUBLE_STAGE
#include <isthmus/internal/search/load.h>
#include <isthmus/internal/search/walk.h>

#include <float.h>

enum {
    MOST_TRIANGLES = 4 * ISTI_TILE_KEYS + 1,
    USUAL_TRIANGLES = 2000
};

static ist_device *device;
static uint64_t seed = 1;

/* The scene. Triangle i has the vertices from 3i on, but they are stored in reverse. */
static double corners[MOST_TRIANGLES][3][3];
static uint32_t surfaces[MOST_TRIANGLES];
static uint32_t triangle_count;
static bool is_stored_as_floats, has_surfaces;

static void place_triangle(uint32_t i, const double *centre, double size) {
    for (int corner = 0; corner < 3; corner++)
        for (int axis = 0; axis < 3; axis++)
            corners[i][corner][axis] = centre[axis] + size * isti_random_unit(&seed);
}

/* Small triangles all over a cube of side 100. Floats hold them. */
static void scatter(uint32_t count) {
    triangle_count = count;
    is_stored_as_floats = has_surfaces = false;
    for (uint32_t i = 0; i < count; i++) {
        double centre[3];
        for (int axis = 0; axis < 3; axis++)
            centre[axis] = 100 * isti_random_unit(&seed);
        place_triangle(i, centre, 2);
        for (int k = 0; k < 9; k++)
            corners[i][k / 3][k % 3] = (float)corners[i][k / 3][k % 3];
        surfaces[i] = i % 5;
    }
}

static void transform(uint32_t first, uint32_t end, double scale, double offset) {
    for (uint32_t i = first; i < end; i++)
        for (int k = 0; k < 9; k++)
            corners[i][k / 3][k % 3] = corners[i][k / 3][k % 3] * scale + offset;
}

typedef struct uploaded {
    ist_vector *vertices, *triangles, *surfaces;
    isti_mesh_arrays arrays;
} uploaded;

static uploaded upload_scene(ist_device *to) {
    static double doubles[9 * MOST_TRIANGLES];
    static float floats[9 * MOST_TRIANGLES];
    static uint32_t indices[3 * MOST_TRIANGLES];
    uint64_t count = 3 * (uint64_t)triangle_count;
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = (uint32_t)count - 1 - i;
        memcpy(&doubles[3 * (size_t)indices[i]], corners[i / 3][i % 3], sizeof corners[0][0]);
    }
    for (uint32_t k = 0; is_stored_as_floats && k < 3 * count; k++)
        floats[k] = (float)doubles[k];
    uploaded scene = {0};
    CHECK_OK(is_stored_as_floats
                 ? ist_vector_upload(to, IST_TYPED(float, floats), 3 * count, NULL, &scene.vertices)
                 : ist_vector_upload(to, IST_TYPED(double, doubles), 3 * count, NULL, &scene.vertices));
    CHECK_OK(ist_vector_upload(to, IST_TYPED(uint32_t, indices), count, NULL, &scene.triangles));
    CHECK_OK(ist_vector_upload(to, IST_TYPED(uint32_t, surfaces), triangle_count, NULL, &scene.surfaces));
    scene.arrays = (isti_mesh_arrays){ist_vector_data(scene.vertices), ist_vector_data(scene.triangles),
                                      has_surfaces ? ist_vector_data(scene.surfaces) : NULL, triangle_count,
                                      !is_stored_as_floats};
    return scene;
}

static void release_scene(uploaded scene) {
    ist_vector_release(scene.vertices);
    ist_vector_release(scene.triangles);
    ist_vector_release(scene.surfaces);
}

/* A null source builds. */
static ist_status try_to_make(const uploaded *scene, ist_device *on, const isti_device_tree *source,
                              isti_device_tree *out) {
    return source ? isti_radix_refit(&scene->arrays, &source->header, ist_stream_default(on), out)
                  : isti_radix_build(&scene->arrays, ist_stream_default(on), out);
}

static isti_device_tree make(ist_device *on, const isti_device_tree *source) {
    uploaded scene = upload_scene(on);
    isti_device_tree tree;
    CHECK_OK(try_to_make(&scene, on, source, &tree));
    release_scene(scene);
    return tree;
}

static isti_mesh_block *download(const isti_device_tree *tree) {
    uint64_t count = ist_vector_count(tree->blocks);
    isti_mesh_block *blocks = malloc(count * sizeof *blocks);
    CHECK(blocks);
    CHECK_OK(ist_vector_read(tree->blocks, 0, count, NULL, IST_TYPED(isti_mesh_block, blocks)));
    return blocks;
}

/* The walk */

typedef struct findings {
    isti_mesh_header header;
    uint32_t depth, leaves;
    uint64_t links;  /* a hash of them, in the order of the walk */
    uint64_t visits; /* of nodes, by searches for some triangles' corners */
} findings;

static isti_child decode(const isti_tree_view *tree, size_t slot) {
    isti_child child;
    if (!tree->is_compact) {
        memcpy(&child, &tree->nodes[2 * slot], sizeof child);
        return child;
    }
    ist_quad quad = tree->nodes[slot];
    const uint32_t planes[3] = {quad.x, quad.y, quad.z};
    for (int axis = 0; axis < 3; axis++) {
        child.low[axis] = ist_float_from_bits(
            ist_permute_bytes(planes[axis], ISTI_COMPACT_TOP_BYTE, ISTI_SELECT_LOW_PLANE));
        child.high[axis] = ist_float_from_bits(
            ist_permute_bytes(planes[axis], ISTI_COMPACT_TOP_BYTE, ISTI_SELECT_HIGH_PLANE));
    }
    child.link = (int32_t)quad.w;
    return child;
}

static void check_leaf(const isti_child *leaf, bool *is_seen, findings *found) {
    uint32_t triangle = (uint32_t)~leaf->link;
    CHECK(triangle < triangle_count && !is_seen[triangle]);
    is_seen[triangle] = true;
    found->leaves++;
    for (int k = 0; k < 9; k++) {
        double coordinate = corners[triangle][k / 3][k % 3];
        CHECK(isti_plane_clears(&found->header.tree.frame, k % 3, leaf->low[k % 3], -1, coordinate));
        CHECK(isti_plane_clears(&found->header.tree.frame, k % 3, leaf->high[k % 3], 1, coordinate));
    }
}

static void check_subtree(const isti_child *self, uint32_t depth, bool *is_seen, findings *found) {
    CHECK(depth <= ISTI_MAX_DEPTH && self->link < (int32_t)triangle_count - 1);
    found->depth = (uint32_t)isti_max(found->depth, depth);
    found->links = found->links * 1000003 + (uint32_t)self->link;
    if (self->link < 0)
        check_leaf(self, is_seen, found);
    for (size_t side = 0; self->link >= 0 && side < 2; side++) {
        isti_child child = decode(&found->header.tree, 2 * (size_t)self->link + side);
        for (int axis = 0; axis < 3; axis++) {
            CHECK(self->low[axis] <= child.low[axis] && child.high[axis] <= self->high[axis]);
            CHECK(isinf(child.low[axis]) || fabsf(child.low[axis]) <= ISTI_PLANE_LIMIT);
        }
        check_subtree(&child, depth + 1, is_seen, found);
    }
}

static uint64_t count_visits(const isti_tree_view *tree, int32_t node, const double *point) {
    uint64_t visits = node >= 0;
    for (size_t side = 0; node >= 0 && side < 2; side++) {
        isti_child child = decode(tree, 2 * (size_t)node + side);
        bool holds = true;
        for (int axis = 0; axis < 3; axis++) {
            double x = (point[axis] - tree->frame.origin[axis]) * tree->frame.scale + tree->frame.bias[axis];
            holds = holds && child.low[axis] <= x && x <= child.high[axis];
        }
        visits += holds ? count_visits(tree, child.link, point) : 0;
    }
    return visits;
}

static void check_triangles(const isti_mesh_header *header) {
    bool needs_doubles = false;
    double largest = DBL_MIN;
    for (uint32_t i = 0; i < triangle_count; i++) {
        double stored[12];
        isti_load_corners(header->triangles, (int32_t)i, stored);
        for (int k = 0; k < 9; k++) {
            CHECK(ist_double_bits(stored[k]) == ist_double_bits(corners[i][k / 3][k % 3]));
            needs_doubles = needs_doubles || fabs(stored[k]) > FLT_MAX || (float)stored[k] != stored[k];
            largest = fmax(largest, fabs(stored[k]));
        }
        CHECK_EQUAL(isti_surface_of(header->triangles, (int32_t)i), has_surfaces ? surfaces[i] : 0);
    }
    CHECK_EQUAL(header->triangles.is_double, needs_doubles);
    CHECK_EQUAL(header->triangles.exponent, ilogb(largest));
    for (int axis = 0; axis < 3 && !needs_doubles; axis++)
        CHECK((float)header->tree.frame.origin[axis] == header->tree.frame.origin[axis]);
}

enum {
    SEARCHES = 200
};

static findings check_tree(const isti_device_tree *tree) {
    static bool is_seen[MOST_TRIANGLES];
    memset(is_seen, 0, sizeof is_seen);
    isti_mesh_block *blocks = download(tree);
    findings found = {0};
    memcpy(&found.header, blocks, sizeof found.header);
    isti_mesh_header placed = isti_header_of(ist_vector_data(tree->blocks), found.header);
    CHECK(placed.triangles.quads == tree->header.triangles.quads &&
          placed.tree.root == tree->header.tree.root);
    CHECK(placed.tree.frame.scale == tree->header.tree.frame.scale && isnormal(placed.tree.frame.scale));
    found.header = isti_header_of(blocks, found.header);
    isti_child root = {{-INFINITY, -INFINITY, -INFINITY}, placed.tree.root, {INFINITY, INFINITY, INFINITY}};
    CHECK_EQUAL(root.link, triangle_count > 1 ? 0 : triangle_count ? ~0 : ISTI_NO_LINK);
    if (triangle_count)
        check_subtree(&root, 0, is_seen, &found);
    CHECK_EQUAL(found.leaves, triangle_count);
    check_triangles(&found.header);
    for (uint32_t k = 0; k < SEARCHES; k++)
        found.visits +=
            count_visits(&found.header.tree, root.link, corners[k * triangle_count / SEARCHES][0]);
    free(blocks);
    return found;
}

static bool have_equal_bytes(const isti_device_tree *a, const isti_device_tree *b) {
    isti_mesh_block *of_a = download(a), *of_b = download(b);
    uint64_t count = ist_vector_count(a->blocks);
    bool are_equal = count == ist_vector_count(b->blocks) && memcmp(of_a, of_b, count * sizeof *of_a) == 0;
    free(of_a);
    free(of_b);
    return are_equal;
}

/* Every scene must also give the CPU's bytes, and give them again when it is refitted unchanged. */
static findings check_scene(void) {
    isti_device_tree tree = make(device, NULL), refitted = make(device, &tree);
    findings found = check_tree(&tree);
    CHECK(have_equal_bytes(&tree, &refitted));
    if (device != ist_device_cpu()) {
        isti_device_tree on_cpu = make(ist_device_cpu(), NULL);
        CHECK(have_equal_bytes(&tree, &on_cpu));
        ist_vector_release(on_cpu.blocks);
    }
    ist_vector_release(tree.blocks);
    ist_vector_release(refitted.blocks);
    return found;
}

/* The tests */

static void any_number_of_triangles_gives_a_sound_tree(void) {
    const uint32_t counts[] = {0,
                               1,
                               2,
                               3,
                               ISTI_KEYS_PER_THREAD + 1,
                               42,
                               43,
                               ISTI_RADIX_THREADS,
                               ISTI_RADIX_THREADS + 1,
                               ISTI_TILE_KEYS - 1,
                               ISTI_TILE_KEYS,
                               ISTI_TILE_KEYS + 1,
                               2 * ISTI_TILE_KEYS,
                               MOST_TRIANGLES};
    for (size_t k = 0; k < ISTI_LENGTH(counts); k++) {
        scatter(counts[k]);
        is_stored_as_floats = k % 2;
        has_surfaces = k % 3 == 1;
        findings found = check_scene();
        CHECK_EQUAL(found.header.tree.is_compact, counts[k] > 1);
        CHECK(found.depth <= 20);
    }
}

static void equal_triangles_are_halved(void) {
    scatter(4096);
    for (uint32_t i = 1; i < triangle_count; i++)
        memcpy(corners[i], corners[0], sizeof corners[0]);
    CHECK_EQUAL(check_scene().depth, 12);
    transform(0, 100, 0, 7);
    triangle_count = 100;
    CHECK_EQUAL(check_scene().depth, 7);
}

/* Each of the first triangles has a code with one bit of its own, so the whole codes make a chain that is
 * far too deep. Equal ones hang from its end, and the rest set the frame. */
static void a_chain_of_codes_is_cut_at_the_depth_limit(void) {
    scatter(USUAL_TRIANGLES);
    transform(0, USUAL_TRIANGLES, 1, 1);
    transform(0, 300, 0, 0);
    transform(300, 301, 0, 128);
    for (uint32_t i = 0; i < 60; i++)
        for (int corner = 0; corner < 3; corner++)
            corners[i][corner][i % 3] = ldexp(1.5, 6 - (int)i / 3);
    CHECK(check_scene().depth > 32);
}

static void triangles_may_be_spaced_exponentially(void) {
    for (int step = 1; step <= 16; step *= 4) {
        scatter(USUAL_TRIANGLES);
        for (uint32_t i = 0; i < triangle_count; i++)
            transform(i, i + 1, ldexp(i % 2 ? 1 : -1, ((int)i - 1000) / step), 0);
        check_scene();
    }
}

static void coordinates_may_be_extreme(void) {
    const struct {
        double scale, offset;
        bool is_compact;
    } cases[] = {{1, 7497890.123, true}, {1e298, 0, true},  {1e290, -1e300, true},
                 {0x1p-1070, 0, false},  {1e-300, 0, true}, {0x1p-20, 0x1p30, true}};
    for (size_t k = 0; k < ISTI_LENGTH(cases); k++) {
        scatter(500);
        has_surfaces = true;
        transform(0, triangle_count, cases[k].scale, cases[k].offset);
        findings found = check_scene();
        CHECK(found.header.triangles.is_double);
        CHECK_EQUAL(found.header.tree.is_compact, cases[k].is_compact);
    }
    transform(0, 200, 0, DBL_MAX);
    transform(200, 450, 0, -DBL_MAX);
    check_scene();
    scatter(500);
    is_stored_as_floats = true;
    for (int k = 0; k < 9 * 500; k++)
        corners[k / 9][k / 3 % 3][k % 3] = (int)(isti_random(&seed) % 1000) * (double)FLT_TRUE_MIN;
    CHECK(check_scene().header.tree.is_compact);
    corners[3][1][2] = -FLT_MAX;
    CHECK(!check_scene().header.tree.is_compact);
}

/* A tree in the order of these triangles' indices would cost a search about a hundred times as much. */
static void check_searches_are_short(uint64_t usual_visits, uint64_t extra_each) {
    CHECK(check_scene().visits <= usual_visits + extra_each * SEARCHES);
}

static void odd_triangles_do_not_spoil_the_tree_for_the_rest(void) {
    const uint32_t last = USUAL_TRIANGLES - 1;
    scatter(USUAL_TRIANGLES);
    uint64_t usual = check_scene().visits;
    CHECK(usual < 16 * SEARCHES);
    for (int exponent = 10; exponent < 1000; exponent *= 3) {
        corners[last][0][1] = ldexp(1, exponent);
        check_searches_are_short(usual, 4);
    }
    scatter(USUAL_TRIANGLES);
    for (uint32_t i = 0; i < 50; i++) { /* they cover everything, from centres all over the rest */
        double *a = corners[last - i][0], *b = corners[last - i][1];
        for (int axis = 0; axis < 3; axis++) {
            a[axis] -= 1000;
            b[axis] += 1000;
        }
    }
    check_searches_are_short(usual, 50 + 4);
}

static void parts_that_lie_far_apart_each_get_a_good_tree(void) {
    scatter(USUAL_TRIANGLES);
    uint64_t usual = check_scene().visits;
    for (uint32_t moved = 400; moved < USUAL_TRIANGLES; moved += 600) {
        scatter(USUAL_TRIANGLES);
        transform(0, moved, 1, 1e6);
        check_searches_are_short(usual, 8);
        scatter(USUAL_TRIANGLES);
        transform(0, moved, moved < 1000 ? 1e9 : 1e-4, 0);
        check_searches_are_short(usual, 8);
    }
}

static void a_refit_keeps_the_links_and_chooses_the_rest_afresh(void) {
    scatter(USUAL_TRIANGLES);
    isti_device_tree tree = make(device, NULL);
    uint64_t links = check_tree(&tree).links;
    for (int round = 0; round < 3; round++) {
        scatter(USUAL_TRIANGLES);
        transform(0, round == 0 ? 1 : round == 1 ? USUAL_TRIANGLES : 0, 1, 1e9 + 0.1);
        isti_device_tree refitted = make(device, &tree);
        ist_vector_release(tree.blocks);
        tree = refitted;
        findings found = check_tree(&tree);
        CHECK(found.links == links);
        CHECK_EQUAL(found.header.tree.is_compact, round > 0);
        CHECK_EQUAL(found.header.triangles.is_double, round < 2);
    }
    ist_vector_release(tree.blocks);
}

static uint64_t held_bytes(void) {
    ist_emu_counters now;
    CHECK_OK(ist_emu_read_counters(device, &now));
    return now.held_bytes;
}

static void a_failing_allocation_or_copy_leaks_nothing(void) {
    scatter(100);
    isti_device_tree source = make(device, NULL);
    uploaded scene = upload_scene(device);
    uint64_t before = held_bytes(), failures = 0;
    for (uint64_t k = 0; k < 12; k++) {
        bool refits = k & 1, fails_copy = k & 2;
        uint64_t nth = 1 + k / 4;
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = k,
                                                              .fail_allocation = fails_copy ? 0 : nth,
                                                              .fail_copy = fails_copy ? nth : 0}));
        isti_device_tree tree = {0};
        ist_status status = try_to_make(&scene, device, refits ? &source : NULL, &tree);
        CHECK(status == IST_OK ? tree.blocks != NULL
                               : !tree.blocks && strstr(ist_last_error(), "a tree of 100"));
        failures += status != IST_OK;
        CHECK_OK(ist_emu_configure(device, NULL));
        CHECK(!tree.blocks || have_equal_bytes(&tree, &source));
        ist_vector_release(tree.blocks);
        CHECK_OK(ist_stream_wait(ist_stream_default(device)));
        CHECK_EQUAL(held_bytes(), before);
    }
    CHECK_EQUAL(failures, 2 * 3); /* the scratch memory, the survey and the blocks */
    release_scene(scene);
    ist_vector_release(source.blocks);
}

int main(int count, char **words) {
    CHECK(count == 2);
    CHECK_OK(ist_device_get(words[1], &device));
    bool is_emulated = strcmp(words[1], "emu") == 0;
    if (is_emulated) /* with no pool, each block starts poisoned and each allocation can fail */
        CHECK(setenv("ISTHMUS_RESOURCE", "device", 1) == 0);
    RUN(any_number_of_triangles_gives_a_sound_tree);
    RUN(equal_triangles_are_halved);
    RUN(a_chain_of_codes_is_cut_at_the_depth_limit);
    RUN(triangles_may_be_spaced_exponentially);
    RUN(coordinates_may_be_extreme);
    RUN_IF(!TESTS_UNDER_TSAN, odd_triangles_do_not_spoil_the_tree_for_the_rest);
    RUN_IF(!TESTS_UNDER_TSAN, parts_that_lie_far_apart_each_get_a_good_tree);
    RUN(a_refit_keeps_the_links_and_chooses_the_rest_afresh);
    if (is_emulated)
        RUN(a_failing_allocation_or_copy_leaks_nothing);
    return 0;
}
