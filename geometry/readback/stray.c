/* Every builder is deterministic, so making a tree again gives the very bytes that the device should hold.
 * This finds where they differ, and whether one write could have done it all. */
#include "placement_trees.h"
#include "readback/snapshot.h"

#include <stdlib.h>
#include <string.h>

enum {
    HEADER_WORDS = sizeof(isti_mesh_block) / sizeof(uint32_t)
};

/* One allocation of a placement. */
typedef struct copies {
    const void *stored, *sound;
    size_t words;
    size_t unknown; /* the first so many words have padding, which cannot be compared */
} copies;

static uint32_t word_at(const void *words, size_t index) {
    uint32_t word;
    memcpy(&word, (const char *)words + index * sizeof word, sizeof word);
    return word;
}

static bool differs(const copies *both, size_t index) {
    return word_at(both->stored, index) != word_at(both->sound, index);
}

/* A write may leave a word as it was: a zero, or the word that it fills with. Any other is a gap. Returns
 * whether there is none. */
static bool find_run(const copies *both, isti_changed_run *run) {
    size_t first = 0, end = both->words;
    while (first < end && !differs(both, first))
        first++;
    while (end > first && !differs(both, end - 1))
        end--;
    *run = (isti_changed_run){first * sizeof(uint32_t), (end - first) * sizeof(uint32_t),
                              first < end ? word_at(both->stored, first) : 0, .is_fill = true};
    for (size_t k = first + 1; k < end; k++) {
        uint32_t word = word_at(both->stored, k);
        run->is_fill &= word == run->first_word;
        if (k >= both->unknown && word && word != word_at(both->stored, k - 1) && !differs(both, k))
            return false;
    }
    return true;
}

static ist_status compare_blocks(const ist_mesh_tree *tree, isti_changed_run *run, bool *is_one) {
    size_t count = ist_vector_count(tree->placement->blocks);
    isti_mesh_block *sound = NULL;
    IST_TRY(isti_placement_remake(tree->mesh, tree->placement, &sound));
    sound[0] = tree->mended_header;
    *is_one = find_run(&(copies){tree->blocks, sound, count * HEADER_WORDS, HEADER_WORDS}, run);
    free(sound);
    return IST_OK;
}

static ist_status compare_wide_nodes(const ist_mesh_tree *tree, isti_changed_run *run, bool *is_one) {
    isti_wide_tree sound = {0};
    IST_TRY(isti_wide_tree_build(tree->mesh->tree, tree->mesh->threads, NULL, &sound));
    *is_one = find_run(&(copies){tree->wide, sound.nodes, tree->node_bytes / sizeof(uint32_t)}, run);
    run->is_in_wide_nodes = true;
    free(sound.nodes);
    return IST_OK;
}

ist_status isti_find_stray_write(ist_mesh_tree *tree) {
    isti_changed_run in_blocks = {0}, in_wide = {0};
    bool is_one_in_blocks = true, is_one_in_wide = true;
    ist_status status = compare_blocks(tree, &in_blocks, &is_one_in_blocks);
    /* The faults are worth more than their cause, so a device that is too full to tell must not hide them. */
    if (status == IST_OUT_OF_MEMORY && tree->placement->is_made_on_device)
        return IST_OK;
    IST_TRY(status);
    if (tree->wide)
        IST_TRY(compare_wide_nodes(tree, &in_wide, &is_one_in_wide));
    tree->suggests_stray_write = is_one_in_blocks && is_one_in_wide && !in_blocks.bytes != !in_wide.bytes;
    tree->stray = in_wide.bytes ? in_wide : in_blocks;
    return IST_OK;
}
