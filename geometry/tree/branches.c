#include "tree/branches.h"

#include "base/checked.h"

isti_subtree isti_subtree_child(const isti_tree *tree, isti_subtree parent, int side) {
    const isti_child *children = tree->nodes[parent.link].children;
    uint32_t below = parent.node_count - 1;
    uint32_t left = children[1].link < 0 ? below : (uint32_t)(children[1].link - parent.link - 1);
    return (isti_subtree){children[side].link, side ? below - left : left};
}

/* With no list yet, it only counts. */
static void list_branches(const isti_tree *tree, isti_subtree part, isti_subtree *list, uint32_t *count) {
    if (!isti_is_branch(part)) {
        for (int side = 0; side < 2; side++)
            list_branches(tree, isti_subtree_child(tree, part, side), list, count);
        return;
    }
    if (list)
        list[*count] = part;
    ++*count;
}

isti_subtree *isti_tree_branches(const isti_tree *tree, uint32_t *count) {
    *count = 0;
    list_branches(tree, isti_whole_tree(tree), NULL, count);
    isti_subtree *list = isti_new(*count, sizeof *list, "the branches of a mesh's tree");
    *count = 0;
    if (list)
        list_branches(tree, isti_whole_tree(tree), list, count);
    return list;
}
