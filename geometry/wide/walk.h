/* Answers a batch on the calling thread, with AVX2 and FMA. */
#ifndef ISTI_WIDE_WALK_H
#define ISTI_WIDE_WALK_H

#include "search/arguments.h"
#include "tree/wide.h"

/* It exists only where ISTI_HAS_AVX2 is defined, and the processor must have both extensions. */
ist_status isti_wide_walk(const isti_wide_tree *tree, int mode, const isti_batch *batch);

#endif
