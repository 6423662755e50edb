/* Trees that are read back: sound ones, damaged ones, and the queries that they explain. */
#include "base/internal.h"
#include "base/random.h"
#include "check.h"
#include "damage.h"
#include "readback/snapshot.h"
#include "scene.h"

#include <isthmus/copy.h>
#include <isthmus/emu.h>

enum {
    MOST_TRIANGLES = 3000,
    TRIANGLES = 90,
    PROBES = 3 * TRIANGLES
};

static ist_device *device;
static uint64_t seed = 1;
static int effort = 1;
static ist_tree_builder builder = IST_TREE_BUILDER_SAH;
static bool is_refitted; /* from the same corners, so that the links suit them */
static double corners[MOST_TRIANGLES][3][3];

static uint32_t below(size_t count) {
    return (uint32_t)(isti_random(&seed) % count);
}

/* It has two surfaces. */
static ist_mesh *mesh_of_corners(uint32_t count) {
    static const char *const names[] = {"even", "odd"};
    static uint32_t indices[3 * MOST_TRIANGLES], surfaces[MOST_TRIANGLES];
    for (uint32_t i = 0; i < 3 * count; i++) {
        indices[i] = i;
        surfaces[i / 3] = i / 3 % 2;
    }
    ist_mesh *mesh = NULL;
    ist_triples vertices = {corners, IST_FLOAT64, 3 * count};
    ist_mesh_options options = {&(ist_surfaces){names, 2, surfaces}, .builder = builder};
    CHECK_OK(ist_mesh_create(vertices, (ist_triples){indices, IST_UINT32, count}, &options, &mesh));
    if (!is_refitted)
        return mesh;
    ist_mesh *moved = NULL;
    CHECK_OK(ist_mesh_prepare(mesh, device, NULL));
    CHECK_OK(ist_mesh_create_refitted(mesh, vertices, NULL, &moved));
    ist_mesh_release(mesh);
    return moved;
}

/* On a lattice, so that corners, edges and planes are often shared. */
static void scatter(uint32_t count, double unit, double offset) {
    for (uint32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++) {
            uint32_t centre = below(12);
            for (int corner = 0; corner < 3; corner++)
                corners[i][corner][axis] = offset + unit * (centre + below(4));
        }
}

/* A stray vertex gives the kernels the full form. */
static ist_mesh *create_scene(uint32_t count, bool has_stray) {
    scatter(count, 1, 0);
    if (has_stray)
        corners[0][0][0] = 0x1p30;
    return mesh_of_corners(count);
}

static ist_mesh_tree *read_tree(ist_mesh *mesh) {
    ist_mesh_tree *tree = NULL;
    CHECK_OK(ist_mesh_tree_read(mesh, device, NULL, &tree));
    return tree;
}

static ist_mesh_tree_info info_of(ist_mesh *mesh) {
    ist_mesh_tree *tree = read_tree(mesh);
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    ist_mesh_tree_release(tree);
    return info;
}

/* Through a corner or the middle of an edge, or anywhere. */
static ist_mesh_tree_query random_query(uint32_t triangles, double unit) {
    ist_mesh_tree_query query = {
        .mode = (ist_intersect_mode)below(4), below(2), below(4) == 0, below(4) == 0};
    query.lift = below(4) ? 0 : unit;
    query.trim = below(4) ? 0 : unit;
    double(*triangle)[3] = corners[below(triangles)];
    uint32_t one = below(3), two = below(3), reach = below(3);
    bool is_aimed = below(4);
    for (int axis = 0; axis < 3; axis++) {
        double step = unit * (is_aimed ? (double)below(9) - 4 : 20 * isti_random_unit(&seed) - 10);
        double target = triangle[one][axis] / 2 + triangle[two][axis] / 2 + (is_aimed ? 0 : step * step / 99);
        query.start[axis] = target - step;
        query.end[axis] = query.is_ray ? step : target + reach * step;
    }
    return query;
}

static bool view_has(const ist_mesh_tree *tree, ist_mesh_tree_write_options options, const char *words) {
    char *text = NULL;
    CHECK_OK(ist_mesh_tree_write_to_string(tree, &options, &text));
    bool has = strstr(text, words);
    free(text);
    return has;
}

static void show_in_every_way(const ist_mesh_tree *tree, const ist_mesh_tree_query *query) {
    for (int view = IST_MESH_TREE_STATISTICS; view <= IST_MESH_TREE_SVG; view++) {
        bool shows_nodes = view >= IST_MESH_TREE_DUMP;
        ist_mesh_tree_write_options options = {(ist_mesh_tree_view)view, !shows_nodes && below(2),
                                               .query =
                                                   view == IST_MESH_TREE_STEPS || below(2) ? query : NULL};
        options.has_node = shows_nodes && tree->node_count && below(3) == 0;
        options.node = options.has_node ? below(tree->node_count) : 0;
        options.depth = shows_nodes && below(3) == 0 ? 1u << below(8) : 0;
        CHECK(view_has(tree, options, ist_device_name(device)));
    }
}

/* Sound trees */

static void check_sound(uint32_t count, double unit) {
    ist_mesh *mesh = mesh_of_corners(count);
    ist_mesh_tree *tree = read_tree(mesh);
    ist_mesh_release(mesh);
    CHECK_OK(ist_mesh_tree_check(tree));
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    CHECK_EQUAL(info.leaves, count);
    CHECK(info.builder == builder && info.is_refitted == is_refitted);
    CHECK(info.device == device && isfinite(info.sah_cost) && (info.sah_cost >= 1) == (count > 0));
    for (int k = 0; k < 8 * effort; k++) {
        ist_mesh_tree_query query = random_query(count ? count : 1, unit);
        ist_mesh_tree_answer answer = {0};
        CHECK_OK(ist_mesh_tree_explain(tree, &query, &answer));
        CHECK(answer.is_confirmed);
        if (k == 0)
            show_in_every_way(tree, &query);
    }
    ist_mesh_tree_release(tree);
}

static void extreme_scenes_are_sound_and_explained(void) {
    const double scenes[][2] = {{1, 0},      {0.01, 7497890.2}, {1e299, 0},    {1e307, -8e307},
                                {1e-300, 0}, {0x1p-1074, 0},    {0x1p-40, 1e3}};
    for (size_t k = 0; k < ISTI_LENGTH(scenes); k++) {
        scatter(TRIANGLES, scenes[k][0], scenes[k][1]);
        check_sound(TRIANGLES, scenes[k][0]);
    }
    const double strays[] = {1e9, -1e30, 1.7e308};
    for (size_t k = 0; k < ISTI_LENGTH(strays); k++) {
        scatter(TRIANGLES, 1, 0);
        corners[5][1][k] = strays[k];
        check_sound(TRIANGLES, 1);
    }
    scatter(1200, 1, 0);
    check_sound(1200, 1);
    for (uint32_t count = 0; count < 4; count++)
        check_sound(count, 1);
    memset(corners, 0, sizeof corners);
    check_sound(TRIANGLES, 1);
}

static void each_form_is_read(void) {
    for (int has_stray = 0; has_stray < 2; has_stray++) {
        ist_mesh *mesh = create_scene(TRIANGLES, has_stray);
        ist_mesh_tree_info info = info_of(mesh);
        bool is_wide = mesh->placements->is_wide;
        CHECK(strcmp(info.form, is_wide ? "wide" : has_stray ? "full" : "compact") == 0);
        CHECK(is_wide ? info.nodes < TRIANGLES / 2 : info.nodes == TRIANGLES - 1);
        CHECK_EQUAL(info.node_bytes, info.nodes * (is_wide ? 256 : has_stray ? 64 : 32));
        CHECK_EQUAL(info.triangle_bytes, TRIANGLES * 48);
        ist_mesh_release(mesh);
    }
}

/* The second has an area that rounding would lose, and the third none. */
static void zero_areas_are_counted_exactly(void) {
    const double big = 0x1p27, given[3][3][3] = {{{0, 0, 0}, {1e-200, 0, 0}, {0, 1e-200, 0}},
                                                 {{0, 0, 0}, {big + 1, big, 0}, {big, big - 1, 0}},
                                                 {{1e300, 0, 1}, {0, 0, 2}, {-1e300, 0, 3}}};
    memcpy(corners, given, sizeof given);
    ist_mesh *mesh = mesh_of_corners(3);
    CHECK_EQUAL(info_of(mesh).zero_area_triangles, 1);
    ist_mesh_release(mesh);
}

static void the_padding_is_checked_exactly(void) {
    isti_frame frame = {{0, 0x1p-900, -0x1p-900}, 1};
    for (int sign = -1; sign <= 1; sign += 2) {
        float inner = (float)sign * (1 - 0x1p-21f), outer = (float)sign * (1 + 0x1p-21f);
        for (int axis = 0; axis < 3; axis++) {
            double nearer = frame.origin[axis] * sign;
            CHECK_EQUAL(isti_plane_clears(&frame, axis, inner, -sign, sign), nearer <= 0);
            CHECK_EQUAL(isti_plane_clears(&frame, axis, outer, sign, sign), nearer >= 0);
            CHECK(!isti_plane_clears(&frame, axis, (float)sign, sign, sign));
        }
    }
}

/* Queries */

static void explanations_have_the_answers_that_are_plain_to_see(void) {
    enum {
        COUNT = 104
    };
    ist_mesh *mesh = create_sheets(1);
    ist_mesh_tree *tree = read_tree(mesh);
    double(*rows)[2][3] = create_segments(IST_FLOAT64, 1, COUNT);
    for (size_t i = 0; i < 4 * COUNT; i++) {
        size_t row = i / 4;
        ist_mesh_tree_query query = {.mode = (ist_intersect_mode)(i % 4), .is_float32 = row % 3 != 1};
        memcpy(query.start, rows[row][0], sizeof query.start);
        memcpy(query.end, rows[row][1], sizeof query.end);
        ist_mesh_tree_answer answer = {0};
        CHECK_OK(ist_mesh_tree_explain(tree, &query, &answer));
        bool is_placed = query.mode == IST_INTERSECT_FIRST || query.mode == IST_INTERSECT_ALL;
        CHECK(answer.is_confirmed);
        CHECK_EQUAL(answer.contacts,
                    query.mode >= IST_INTERSECT_COUNT ? expected_count(row) : expected_count(row) > 0);
        CHECK_EQUAL(answer.nearest.triangle, is_placed ? expected_triangle(row) : -1);
        CHECK(answer.nearest.triangle < 0 || fabs(answer.nearest.t - expected_t(row)) < 1e-9);
        if (query.mode == IST_INTERSECT_COUNT && expected_count(row) == SHEETS)
            CHECK(view_has(tree, (ist_mesh_tree_write_options){IST_MESH_TREE_STEPS, .query = &query},
                           "another round"));
    }
    free(rows);
    ist_mesh_tree_release(tree);
    ist_mesh_release(mesh);
}

/* The tree of the library's queries is damaged after the copy. The device then disagrees, unless the copy is
 * of another tree. */
static void confirm_after_damage(bool is_for_kernels) {
    ist_mesh *mesh = create_sheets(1);
    ist_mesh_tree *tree = NULL;
    CHECK_OK(ist_mesh_tree_read(mesh, device, &(ist_mesh_tree_read_options){.is_for_kernels = is_for_kernels},
                                &tree));
    held_tree held = hold_tree(mesh, device);
    memset(held.triangles, 0, 2 * sizeof(ist_quad[ISTI_FLOAT_TRIANGLE_QUADS]));
    put_back(&held);
    for (int mode = IST_INTERSECT_FIRST; mode <= IST_INTERSECT_ALL; mode++) {
        ist_mesh_tree_query query = {{0.5, 0.25, 0}, {0.5, 0.25, 1.5}, (ist_intersect_mode)mode};
        ist_mesh_tree_answer answer = {0};
        CHECK_OK(ist_mesh_tree_explain(tree, &query, &answer));
        CHECK(answer.contacts == 1 && answer.is_confirmed == (is_for_kernels && held.width > 2));
        CHECK(answer.triangle_past[0] == -1 && answer.triangle_past[1] == -1 &&
              isnan(answer.distance_past[1]));
    }
    ist_mesh_tree_release(tree);
    ist_mesh_release(mesh);
}

static void an_answer_is_confirmed_by_the_tree_that_was_read(void) {
    confirm_after_damage(false);
    confirm_after_damage(true);
}

/* Damage */

static void check_causes(ist_mesh *mesh, bool ids, bool stop) {
    ist_mesh_tree *tree = read_tree(mesh);
    CHECK_FAILS(ist_mesh_tree_check(tree), IST_BAD_DATA, ist_device_name(device));
    CHECK_EQUAL(strstr(ist_last_error(), "int64 triangle ids were read as int32") != NULL, ids);
    CHECK_EQUAL(strstr(ist_last_error(), "the build stopped early") != NULL, stop);
    ist_mesh_tree_release(tree);
}

static void ids_that_were_read_as_int32_are_named(void) {
    const uint32_t counts[] = {7, 8, 33, 400};
    for (size_t k = 0; k < 2 * ISTI_LENGTH(counts); k++) {
        ist_mesh *mesh = create_scene(counts[k / 2], k % 2);
        held_tree held = hold_tree(mesh, device);
        narrow_ids(&held);
        put_back(&held);
        check_causes(mesh, true, false);
        ist_mesh_release(mesh);
    }
}

static void a_build_that_stopped_early_is_named(void) {
    const uint32_t fillers[] = {0, EMU_POISON, 0xffffffff, 0xcdcdcdcd};
    for (size_t k = 0; k < 6 * ISTI_LENGTH(fillers); k++) {
        ist_mesh *mesh = create_scene(TRIANGLES, k % 2);
        held_tree held = hold_tree(mesh, device);
        uint32_t last = held.node_count - 1, node = last * (uint32_t)(k / 2 % 3) / 2;
        stop_build(&held, node, fillers[k / 6]);
        put_back(&held);
        check_causes(mesh, false, true);
        ist_mesh_tree *tree = read_tree(mesh);
        CHECK_EQUAL(tree->first_unfinished, node);
        CHECK_EQUAL(tree->findings[ISTI_FAULT_UNBUILT].count + tree->findings[ISTI_FAULT_HALF_BUILT].count,
                    last - node + 1);
        CHECK(held.width > 2 || tree->findings[ISTI_FAULT_HALF_BUILT].count == 1);
        ist_mesh_tree_release(tree);
        ist_mesh_release(mesh);
    }
}

static void both_causes_are_named_together(void) {
    ist_mesh *mesh = create_scene(TRIANGLES, false);
    held_tree held = hold_tree(mesh, device);
    narrow_ids(&held);
    stop_build(&held, held.node_count / 2, 0);
    put_back(&held);
    check_causes(mesh, true, true);
    ist_mesh_release(mesh);
}

static void check_stray_write(ist_mesh *mesh, const char *words) {
    ist_mesh_tree_info info = info_of(mesh);
    CHECK(info.faults && !info.suggests_stopped_build);
    CHECK_EQUAL(info.suggests_stray_write, words != NULL);
    ist_mesh_tree *tree = read_tree(mesh);
    CHECK(!words || view_has(tree, (ist_mesh_tree_write_options){IST_MESH_TREE_FAULTS}, words));
    ist_mesh_tree_release(tree);
}

static void one_run_of_damage_is_a_stray_write(void) {
    const int fillers[] = {0, 0xab};
    for (size_t k = 0; k < 2 * ISTI_LENGTH(fillers); k++) {
        ist_mesh *mesh = create_scene(TRIANGLES, k % 2);
        int filler = fillers[k / 2];
        held_tree held = hold_tree(mesh, device);
        memset(held.nodes + 2 * held.node_words, filler, 3 * sizeof *held.nodes * held.node_words);
        put_back(&held);
        check_stray_write(mesh, filler ? "from node 2 to node 4. It is filled with 0xabababab"
                                       : "from node 2 to node 4");
        held = hold_tree(mesh, device);
        held.triangles[4 * ISTI_FLOAT_TRIANGLE_QUADS * 7] ^= 1;
        put_back(&held);
        check_stray_write(mesh, NULL);
        ist_mesh_release(mesh);

        mesh = create_scene(TRIANGLES, k % 2);
        held = hold_tree(mesh, device);
        uint32_t *last = held.width == 2 ? held.triangles - held.node_words : held.triangles;
        memset(last, filler,
               sizeof *last * (size_t)(held.triangles + 4 * ISTI_FLOAT_TRIANGLE_QUADS * 6 - last));
        put_back(&held);
        check_stray_write(mesh,
                          held.width == 2 ? "from node 88 to triangle 5" : "from triangle 0 to triangle 5");
        held = hold_tree(mesh, device);
        memset(held.words, filler, sizeof *held.words * held.block_words);
        put_back(&held);
        check_stray_write(mesh, "from the header to ");
        ist_mesh_release(mesh);
    }
}

/* The number of the next slot, beyond the root's, that holds a leaf or a node. */
static uint32_t find_slot(const held_tree *held, bool wants_leaf, uint32_t after) {
    for (uint32_t slot = after < held->width ? held->width : after + 1;; slot++) {
        CHECK(slot < held->node_count * held->width);
        int32_t link = *link_of(held, slot / held->width, slot % held->width);
        if (link != ISTI_NO_LINK && (link < 0) == wants_leaf)
            return slot;
    }
}

/* Returns false if the form cannot have it. */
static bool plant(const held_tree *held, isti_fault kind) {
    uint32_t leaf = find_slot(held, true, 0), inner = find_slot(held, false, 0), width = held->width;
    int32_t *triangle = link_of(held, leaf / width, leaf % width),
            *node = link_of(held, inner / width, inner % width);
    switch (kind) {
    case ISTI_FAULT_HEADER:
        held->words[offsetof(isti_mesh_header, tree.root) / 4] ^= 1;
        return true;
    case ISTI_FAULT_UNBUILT:
        memset(held->nodes + held->node_words, 0, 4 * held->node_words);
        return true;
    case ISTI_FAULT_HALF_BUILT:
        memset(held->nodes + held->node_words * 3 / 2, 0, 2 * held->node_words);
        return width == 2;
    case ISTI_FAULT_BAD_ORDER:
        held->nodes[held->node_words - 1] = 0x76543211;
        return width > 2;
    case ISTI_FAULT_BAD_LINK:
    case ISTI_FAULT_UNREACHABLE:
        *node = (int32_t)held->node_count;
        return true;
    case ISTI_FAULT_CYCLE:
        *node = 0;
        return true;
    case ISTI_FAULT_SHARED:
        *link_of(held, 0, 1) = *link_of(held, 0, 0) >= 0 ? *link_of(held, 0, 0) : *link_of(held, 0, 1);
        return *link_of(held, 0, 0) >= 0;
    case ISTI_FAULT_BAD_BOX:
        triangle[width > 2 ? -ISTI_WIDTH : -1] = held->node_words == 8 ? 0x00010002 : 0x7fc00000;
        return true;
    case ISTI_FAULT_OUTSIDE_PARENT:
        copy_box(held, leaf, inner);
        return true;
    case ISTI_FAULT_OUTSIDE_LEAF:
        copy_box(held, find_slot(held, true, leaf + 20), leaf);
        return true;
    case ISTI_FAULT_REPEATED:
    case ISTI_FAULT_MISSING:
        *triangle = *triangle == ~0 ? ~1 : ~0;
        return true;
    case ISTI_FAULT_CHANGED:
        held->triangles[4 * ISTI_FLOAT_TRIANGLE_QUADS - 1] ^= 1;
        return true;
    default:
        return false;
    }
}

static void each_fault_is_found_and_marked_but_not_blamed_on_a_builder(void) {
    for (int k = 0; k < 2 * ISTI_FAULT_KINDS; k++) {
        isti_fault kind = (isti_fault)(k / 2);
        ist_mesh *mesh = create_scene(200, k % 2);
        held_tree held = hold_tree(mesh, device);
        bool is_planted = plant(&held, kind);
        put_back(&held);
        ist_mesh_tree *tree = read_tree(mesh);
        if (is_planted) {
            CHECK(tree->findings[kind].count > 0);
            check_causes(mesh, false, false);
            CHECK(view_has(tree, (ist_mesh_tree_write_options){IST_MESH_TREE_FAULTS},
                           tree->findings[kind].examples[0]));
        }
        if (is_planted && kind != ISTI_FAULT_HEADER) {
            CHECK(view_has(tree, (ist_mesh_tree_write_options){IST_MESH_TREE_DUMP}, "<<< FAULT"));
            CHECK(view_has(tree, (ist_mesh_tree_write_options){IST_MESH_TREE_DOT}, "#fde3e1"));
        }
        ist_mesh_tree_release(tree);
        ist_mesh_release(mesh);
    }
}

/* Equal triangles have equal boxes, so any links nest. */
static void a_chain_may_be_as_deep_as_the_stacks_and_no_deeper(void) {
    const uint32_t counts[] = {ISTI_MAX_DEPTH + 1, ISTI_MAX_DEPTH + 2, MOST_TRIANGLES};
    const ist_mesh_tree_query query = {{1, 1, -1}, {1, 1, 1}, IST_INTERSECT_COUNT};
    for (uint32_t i = 0; i < MOST_TRIANGLES; i++)
        memcpy(corners[i], (double[3][3]){{0, 0, 0}, {4, 0, 0}, {0, 4, 0}}, sizeof corners[i]);
    for (size_t k = 0; k < ISTI_LENGTH(counts); k++) {
        ist_mesh *mesh = mesh_of_corners(counts[k]);
        held_tree held = hold_tree(mesh, device);
        for (uint32_t node = 0; held.width == 2 && node < held.node_count; node++) {
            *link_of(&held, node, 0) = node + 1 < held.node_count ? (int32_t)node + 1 : ~(int32_t)(node + 1);
            *link_of(&held, node, 1) = ~(int32_t)node;
        }
        put_back(&held);
        ist_mesh_tree *tree = read_tree(mesh);
        CHECK_EQUAL(tree->fault_count, held.width == 2 ? counts[k] - counts[0] : 0);
        CHECK_EQUAL(tree->findings[ISTI_FAULT_TOO_DEEP].count, tree->fault_count);
        ist_mesh_tree_answer answer = {0};
        CHECK_OK(ist_mesh_tree_explain(tree, &query, &answer));
        CHECK(answer.contacts == 2 && answer.is_confirmed == !tree->fault_count);
        show_in_every_way(tree, &query);
        ist_mesh_tree_release(tree);
        ist_mesh_release(mesh);
    }
}

/* Half of it is slight, since only that can go unreported. */
static void damage_at_random(const held_tree *held) {
    size_t node_words = (size_t)held->node_count * held->node_words;
    uint32_t *word = below(4) ? held->nodes + below(node_words) : held->words + below(held->word_count);
    size_t length = 1 + below(below(2) ? 12 : (size_t)(held->words + held->word_count - word));
    uint32_t way = below(10), filler = below(2) ? 0 : (uint32_t)isti_random(&seed);
    if (way < 3)
        *word ^= 1u << below(32);
    else if (way < 6)
        *word += (below(2) ? 1 : UINT32_MAX) << (below(2) ? below(4) : 16);
    else if (way == 6)
        *word = held->nodes[below(node_words)];
    else if (way == 7)
        for (uint32_t left = 1u << below(6); left > 0; left--)
            *link_of(held, below(held->node_count), below(held->width)) =
                (int32_t)below(2 * TRIANGLES) - TRIANGLES;
    else
        for (; length > 0 && word < held->words + held->word_count; length--)
            *word++ = way == 8 ? filler : (uint32_t)isti_random(&seed);
}

/* Rows of contacts, of segments that touch each corner and so lie on the very planes of the boxes. */
static ist_contact *probe_corners(ist_mesh *mesh, double (*rows)[6], uint64_t *count) {
    ist_jagged *found = NULL;
    CHECK_OK(ist_mesh_intersect_all(mesh, half_of(rows, IST_FLOAT64, PROBES, 0),
                                    half_of(rows, IST_FLOAT64, PROBES, 1), NULL, NULL,
                                    &(ist_intersect_options){.device = device}, &found, NULL));
    *count = ist_jagged_capacity(found);
    ist_contact *contacts = calloc(*count + 1, sizeof *contacts);
    CHECK(contacts);
    CHECK_OK(ist_jagged_read(found, 0, *count, NULL, IST_TYPED(ist_contact, contacts)));
    ist_jagged_release(found);
    return contacts;
}

static void survive_damage(bool has_stray) {
    static double rows[PROBES][6];
    ist_mesh *mesh = create_scene(TRIANGLES, has_stray);
    for (int i = 0; i < 3 * PROBES; i++) {
        rows[i / 3][i % 3] = corners[i / 9][i / 3 % 3][i % 3] + (double)below(3) - 1;
        rows[i / 3][3 + i % 3] = corners[i / 9][i / 3 % 3][i % 3];
    }
    uint64_t expected_count = 0, count = 0, reported = 0, harmless = 0;
    ist_contact *expected = probe_corners(mesh, rows, &expected_count);
    for (int trial = 0; trial < 80 * effort; trial++) {
        held_tree sound = hold_tree(mesh, device), held = hold_tree(mesh, device);
        damage_at_random(&held);
        size_t last_link =
            (size_t)((uint32_t *)link_of(&held, held.node_count - 1, held.width - 1) - held.words);
        bool reaches_end = held.words[last_link] != sound.words[last_link];
        put_back(&held);
        ist_mesh_tree *tree = read_tree(mesh);
        CHECK(!tree->suggests_narrowed_ids && (reaches_end || !tree->suggests_stopped_build));
        ist_mesh_tree_query query = random_query(TRIANGLES, 1);
        ist_mesh_tree_answer answer = {0};
        CHECK_OK(ist_mesh_tree_explain(tree, &query, &answer));
        CHECK(answer.is_confirmed == !tree->fault_count);
        if (!tree->fault_count) {
            ist_contact *contacts = probe_corners(mesh, rows, &count);
            CHECK(count == expected_count &&
                  memcmp((char *)contacts, (char *)expected, count * sizeof *contacts) == 0);
            free(contacts);
            harmless++;
        } else if (reported++ % 4 == 0) {
            show_in_every_way(tree, &query);
        }
        ist_mesh_tree_release(tree);
        put_back(&sound);
    }
    CHECK(reported > 20 && harmless > 0);
    free(expected);
    ist_mesh_release(mesh);
}

static void random_damage_is_reported_or_changes_no_answer(void) {
    survive_damage(false);
    survive_damage(true);
}

/* The calls */

static void the_tree_comes_from_the_device(void) {
    ist_mesh *mesh = create_scene(TRIANGLES, false);
    ist_mesh_tree *tree = NULL;
    CHECK_OK(ist_mesh_prepare(mesh, device, NULL));
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = 1}));
    CHECK_FAILS(ist_mesh_tree_read(mesh, device, NULL, &tree), IST_DEVICE_ERROR,
                "reading a tree back from emu");
    CHECK_OK(ist_emu_configure(device, NULL));
    ist_mesh_release(mesh);
}

static void *kernels_nodes(ist_mesh *mesh) {
    ist_ref ref;
    CHECK_OK(ist_mesh_ref(mesh, device, &ref));
    CHECK(!mesh->placements->is_wide);
    return (void *)mesh->placements->passes.tree.nodes;
}

/* The stream is never waited for, and emu does its work only when something does. */
static void the_copy_follows_the_stream_and_may_be_of_the_kernels_tree(void) {
    ist_mesh *mesh = create_scene(TRIANGLES, false);
    ist_mesh_tree_read_options options = {.is_for_kernels = true};
    ist_mesh_tree *tree = NULL;
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_stream_create(device, &options.stream));
    CHECK_OK(ist_fill(0, 64, options.stream, (char *)kernels_nodes(mesh) + 64));
    CHECK_OK(ist_mesh_tree_read(mesh, NULL, &options, &tree));
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    CHECK(info.device == device && strcmp(info.form, "compact") == 0 && info.suggests_stray_write);
    CHECK_EQUAL(tree->findings[ISTI_FAULT_UNBUILT].count, 2);
    info = info_of(mesh);
    CHECK_EQUAL(info.faults == 0, strcmp(info.form, "wide") == 0);
    options.reserved[0] = 1;
    CHECK_FAILS(ist_mesh_tree_read(mesh, device, &options, &tree), IST_INVALID_ARGUMENT, "reserved");
    ist_mesh_tree_release(tree);
    ist_stream_release(options.stream);
    ist_mesh_release(mesh);
}

static void wrong_calls_are_refused(void) {
    const struct {
        ist_mesh_tree_write_options options;
        const char *words;
    } calls[] = {
        {{(ist_mesh_tree_view)6}, "6 is not"},
        {{IST_MESH_TREE_STEPS}, "without a query"},
        {{IST_MESH_TREE_SVG, .is_json = true}, "no form in JSON"},
        {{IST_MESH_TREE_SVG, .axis = 'w'}, "x, y or z"},
        {{IST_MESH_TREE_DOT, .has_node = true, .node = TRIANGLES}, "there is no node 90"},
        {{IST_MESH_TREE_DOT, .query = &(ist_mesh_tree_query){.mode = (ist_intersect_mode)4}}, "not a mode"},
        {{IST_MESH_TREE_STEPS, .query = &(ist_mesh_tree_query){.trim = -1}}, "not negative"},
        {{.input_count = 1}, "null"},
        {{.reserved = {1}}, "reserved"}};
    ist_mesh *mesh = create_scene(TRIANGLES, false);
    ist_mesh_tree *tree = read_tree(mesh);
    char *text = NULL;
    for (size_t k = 0; k < ISTI_LENGTH(calls); k++)
        CHECK_FAILS(ist_mesh_tree_write_to_string(tree, &calls[k].options, &text), IST_INVALID_ARGUMENT,
                    calls[k].words);
    ist_mesh_tree_release(tree);
    ist_mesh_release(mesh);
}

static void run_on_this_form(void) {
    RUN(each_form_is_read);
    RUN(extreme_scenes_are_sound_and_explained);
    RUN(explanations_have_the_answers_that_are_plain_to_see);
    RUN(ids_that_were_read_as_int32_are_named);
    RUN(a_build_that_stopped_early_is_named);
    RUN(one_run_of_damage_is_a_stray_write);
    RUN(the_copy_follows_the_stream_and_may_be_of_the_kernels_tree);
    RUN(an_answer_is_confirmed_by_the_tree_that_was_read);
    RUN(both_causes_are_named_together);
    RUN(each_fault_is_found_and_marked_but_not_blamed_on_a_builder);
    RUN(a_chain_may_be_as_deep_as_the_stacks_and_no_deeper);
    RUN(random_damage_is_reported_or_changes_no_answer);
}

static void run_on_other_trees(void) {
    for (int kind = 1; kind < 4; kind++) {
        builder = kind % 2 ? IST_TREE_BUILDER_RADIX : IST_TREE_BUILDER_SAH;
        is_refitted = kind / 2;
        RUN(each_form_is_read);
        RUN(a_build_that_stopped_early_is_named);
        RUN(one_run_of_damage_is_a_stray_write);
    }
    RUN(extreme_scenes_are_sound_and_explained);
    builder = IST_TREE_BUILDER_SAH;
    is_refitted = false;
}

/* A second argument multiplies the random trials, and a third is the seed. */
int main(int count, char **words) {
    CHECK(count >= 2);
    CHECK_OK(ist_device_get(words[1], &device));
    effort = count > 2 ? (int)strtol(words[2], NULL, 10) : 1;
    seed = count > 3 ? strtoull(words[3], NULL, 10) : 1;
    run_on_this_form();
    run_on_other_trees();
    if (device == ist_device_cpu()) {
        CHECK(setenv("ISTHMUS_AVX2", "0", 1) == 0);
        RUN(each_form_is_read);
        RUN(zero_areas_are_counted_exactly);
        RUN(the_padding_is_checked_exactly);
        RUN(wrong_calls_are_refused);
    }
    if (strcmp(words[1], "emu") == 0)
        RUN(the_tree_comes_from_the_device);
    return 0;
}
