/* Cooperative kernels that break the rules. They run on the host only. */
#include "block_kernels.h"

IST_BLOCK_KERNEL(read_unset, word_arguments, arguments, block, uint32_t, shared) {
    IST_SHARED_SPAN(uint32_t) words = ist_shared_span(uint32_t, block);
    IST_PER_THREAD(block, uint32_t, own);
    IST_PHASE (block, thread) {
        if (thread.rank != block.thread_count - 1)
            continue;
        ist_item(arguments.out, 3 * block.rank) = *shared;
        ist_item(arguments.out, 3 * block.rank + 1) = ist_item(words, words.count - 1);
        ist_item(arguments.out, 3 * block.rank + 2) = ist_own(own, thread);
        *shared = ist_item(words, words.count - 1) = ist_own(own, thread) = 0;
    }
}

/* A scan in one phase, which is right only if the threads come in order. */
IST_BLOCK_KERNEL(race, word_arguments, arguments, block) {
    IST_PHASE (block, thread)
        ist_item(arguments.out, thread.rank + 1) = ist_item(arguments.out, thread.rank) + 1;
}

IST_BLOCK_KERNEL(leave, word_arguments, arguments, block) {
    IST_PHASE (block, thread)
        if (block.index.y == arguments.height && thread.rank == arguments.width)
            return;
}

IST_BLOCK_KERNEL(nest, word_arguments, arguments, block) {
    IST_PHASE (block, outer)
        IST_PHASE (block, inner)
            ist_item(arguments.out, 0) = outer.rank + inner.rank;
}
