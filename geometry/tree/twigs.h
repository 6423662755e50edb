/* Gives a few leaves the best of all their possible trees. */
#ifndef ISTI_TREE_TWIGS_H
#define ISTI_TREE_TWIGS_H

#include "tree/tree.h"

enum {
    ISTI_TWIG_LEAVES = 4
};

/* Sets `count` - 1 nodes from `first` on, in at most `levels` levels, which must be possible. The leaves may
 * lie in those nodes or in `top`. */
void isti_twig_build(const isti_child *leaves, uint32_t count, uint32_t levels, isti_node *nodes,
                     int32_t first, isti_child *top);

#endif
