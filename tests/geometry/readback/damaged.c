/* Damaged trees: each fault is found and given its cause, or changes no answer. */
#include "rig.h"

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

void an_answer_is_confirmed_by_the_tree_that_was_read(void) {
    confirm_after_damage(false);
    confirm_after_damage(true);
}

static void check_causes(ist_mesh *mesh, bool ids, bool stop) {
    ist_mesh_tree *tree = read_tree(mesh);
    CHECK_FAILS(ist_mesh_tree_check(tree), IST_BAD_DATA, ist_device_name(device));
    CHECK_EQUAL(strstr(ist_last_error(), "int64 triangle ids were read as int32") != NULL, ids);
    CHECK_EQUAL(strstr(ist_last_error(), "the build stopped early") != NULL, stop);
    ist_mesh_tree_release(tree);
}

void ids_that_were_read_as_int32_are_named(void) {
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

void a_build_that_stopped_early_is_named(void) {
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

void both_causes_are_named_together(void) {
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

void one_run_of_damage_is_a_stray_write(void) {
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

void each_fault_is_found_and_marked_but_not_blamed_on_a_builder(void) {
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
void a_chain_may_be_as_deep_as_the_stacks_and_no_deeper(void) {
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

void random_damage_is_reported_or_changes_no_answer(void) {
    survive_damage(false);
    survive_damage(true);
}
