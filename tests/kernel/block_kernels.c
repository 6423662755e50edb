#include "block_kernels.h"

IST_FN uint64_t item_of(ist_block block, ist_thread thread) {
    return block.rank * block.thread_count + thread.rank;
}

IST_LEAN_BLOCK_KERNEL(locate, place_arguments, arguments, block) {
    IST_PHASE (block, thread) {
        place seen = {{thread.index.x, thread.index.y, thread.index.z},
                      {block.index.x, block.index.y, block.index.z},
                      {block.size.x, block.size.y, block.size.z},
                      {block.grid_size.x, block.grid_size.y, block.grid_size.z},
                      block.shared_bytes};
        ist_item(arguments.places, item_of(block, thread)) = seen;
    }
}

/* A function may hold phases, and gives every thread the same result. */
IST_FN uint32_t sum_of(ist_block block, IST_SHARED_SPAN(uint32_t) terms) {
    for (uint32_t count = block.thread_count; count > 1; count = (count + 1) / 2)
        IST_PHASE (block, thread)
            if (thread.rank < count / 2)
                ist_item(terms, thread.rank) += ist_item(terms, count - 1 - thread.rank);
    return ist_item(terms, 0);
}

/* Takes each block's sum from its words. The last phase overwrites what was read outside any. */
IST_LEAN_BLOCK_KERNEL(subtract_sum, word_arguments, arguments, block) {
    IST_SHARED_SPAN(uint32_t) terms = ist_shared_span(uint32_t, block);
    IST_PHASE (block, thread)
        ist_item(terms, thread.rank) = ist_item(arguments.in, item_of(block, thread));
    uint32_t sum = sum_of(block, terms);
    IST_PHASE (block, thread) {
        ist_item(terms, thread.rank) = ist_item(arguments.in, item_of(block, thread)) - sum;
        ist_item(arguments.out, item_of(block, thread)) = ist_item(terms, thread.rank);
    }
}

typedef struct block_words {
    uint32_t words[IST_BLOCK_MAX_THREADS];
} block_words;

/* An inclusive scan of each block's words, two to a thread. */
IST_LEAN_BLOCK_KERNEL(scan, word_arguments, arguments, block, block_words, shared) {
    IST_PER_THREAD(block, uint32_t, pair, 2);
    IST_PER_THREAD(block, uint32_t, before);
    IST_PHASE (block, thread) {
        for (uint32_t k = 0; k < 2; k++)
            ist_own(pair, thread)[k] = ist_item(arguments.in, 2 * item_of(block, thread) + k);
        ist_element(shared->words, thread.rank) = ist_own(pair, thread)[0] + ist_own(pair, thread)[1];
    }
    for (uint32_t step = 1; step < block.thread_count; step *= 2) {
        IST_PHASE (block, thread)
            ist_own(before, thread) = thread.rank < step ? 0 : ist_element(shared->words, thread.rank - step);
        IST_PHASE (block, thread)
            ist_element(shared->words, thread.rank) += ist_own(before, thread);
    }
    IST_PHASE (block, thread) {
        uint32_t sum = ist_element(shared->words, thread.rank);
        ist_item(arguments.out, 2 * item_of(block, thread)) = sum - ist_own(pair, thread)[1];
        ist_item(arguments.out, 2 * item_of(block, thread) + 1) = sum;
    }
}

typedef struct square_tile {
    uint32_t words[TILE][TILE + 1];
} square_tile;

/* Threads past an edge leave one phase by `break` and the other by `continue`. */
IST_BLOCK_KERNEL(transpose, word_arguments, arguments, block, square_tile, tile) {
    uint32_t left = block.index.x * TILE, top = block.index.y * TILE;
    IST_PHASE (block, thread) {
        uint32_t x = left + thread.index.x, y = top + thread.index.y;
        if (x >= arguments.width || y >= arguments.height)
            break;
        tile->words[thread.index.y][thread.index.x] = ist_item(arguments.in, y * arguments.width + x);
    }
    IST_PHASE (block, thread) {
        uint32_t x = left + thread.index.y, y = top + thread.index.x;
        if (x >= arguments.width || y >= arguments.height)
            continue;
        ist_item(arguments.out, x * arguments.height + y) = tile->words[thread.index.x][thread.index.y];
    }
}

typedef struct tally {
    uint32_t bins[BINS];
    float weight;
    double half_weight;
    int64_t least;
} tally;

/* Counts the words by their remainder. Past the bins come two more counts and the largest word. */
IST_BLOCK_KERNEL(histogram, word_arguments, arguments, block, tally, shared) {
    uint64_t stride = (uint64_t)block.grid_size.x * block.thread_count;
    IST_PHASE (block, thread) {
        for (uint32_t bin = thread.rank; bin < BINS; bin += block.thread_count)
            shared->bins[bin] = 0;
        if (thread.rank == 0)
            shared->weight = 0, shared->half_weight = 0, shared->least = 0;
    }
    IST_PHASE (block, thread)
        for (uint64_t i = item_of(block, thread); i < arguments.in.count; i += stride) {
            uint32_t word = ist_load_item(arguments.in, i);
            ist_shared_atomic_add_u32(&shared->bins[word % BINS], 1);
            ist_shared_atomic_add_f32(&shared->weight, 1);
            ist_shared_atomic_add_f64(&shared->half_weight, 0.5);
            ist_shared_atomic_min_i64(&shared->least, -(int64_t)word);
        }
    IST_PHASE (block, thread) {
        for (uint32_t bin = thread.rank; bin < BINS; bin += block.thread_count)
            ist_atomic_add_u32(&ist_item(arguments.out, bin), shared->bins[bin]);
        if (thread.rank != 0)
            break;
        ist_atomic_add_u32(&ist_item(arguments.out, BINS), (uint32_t)shared->weight);
        ist_atomic_add_u32(&ist_item(arguments.out, BINS + 1), (uint32_t)(2 * shared->half_weight));
        ist_atomic_max_u32(&ist_item(arguments.out, BINS + 2), (uint32_t)-shared->least);
    }
}

/* Counts the halvings that bring all of a block's words to 0, in a loop that shared memory ends. */
IST_LEAN_BLOCK_KERNEL(halve, word_arguments, arguments, block, uint32_t, remaining) {
    if (block.rank >= arguments.out.count)
        return;
    IST_PER_THREAD(block, uint32_t, word);
    IST_PHASE (block, thread)
        ist_own(word, thread) = ist_item(arguments.in, item_of(block, thread));
    uint32_t rounds = 0;
    do {
        IST_PHASE (block, thread)
            if (thread.rank == 0)
                *remaining = 0;
        IST_PHASE (block, thread)
            ist_shared_atomic_or_u32(remaining, ist_own(word, thread) /= 2);
        rounds++;
    } while (*remaining != 0);
    IST_PHASE (block, thread)
        if (thread.rank == 0)
            ist_item(arguments.out, block.rank) = rounds;
}

typedef struct odd_bytes {
    uint8_t bytes[5];
} odd_bytes;

/* Fills static memory, three bytes of the launch's, and its rest as wide words. Then it gives the count of
 * those words, the sum of the bytes, and the words from last to first. */
IST_BLOCK_KERNEL(divide, word_arguments, arguments, block, odd_bytes, own) {
    IST_SHARED_SPAN(uint8_t) bytes = ist_subspan(ist_shared_span(uint8_t, block), 0, 3);
    IST_SHARED_SPAN(uint64_t) words = ist_shared_span_after(uint64_t, block, bytes);
    IST_PHASE (block, thread) {
        if (thread.rank < 5)
            own->bytes[thread.rank] = 10;
        if (thread.rank < 3)
            ist_item(bytes, thread.rank) = 1;
    }
    IST_PHASE (block, thread)
        for (uint64_t i = thread.rank; i < words.count; i += block.thread_count)
            ist_item(words, i) = i << 32;
    IST_PHASE (block, thread) {
        for (uint64_t i = thread.rank; i < words.count; i += block.thread_count)
            ist_item(arguments.out, 2 + i) = (uint32_t)(ist_item(words, words.count - 1 - i) >> 32);
        if (thread.rank != 0)
            continue;
        ist_item(arguments.out, 0) = (uint32_t)words.count;
        ist_item(arguments.out, 1) = 0;
        for (uint32_t i = 0; i < 8; i++)
            ist_item(arguments.out, 1) += i < 5 ? own->bytes[i] : ist_item(bytes, i - 5);
    }
}

/* Lists the threads of two phases as they come. The first word is the count. */
IST_BLOCK_KERNEL(queue_up, word_arguments, arguments, block) {
    for (int phase = 0; phase < 2; phase++)
        IST_PHASE (block, thread)
            ist_item(arguments.out, 1 + ist_atomic_add_u32(arguments.out.data, 1)) =
                (uint32_t)item_of(block, thread);
}

IST_KERNEL(copy, word_arguments, arguments, item) {
    ist_item(arguments.out, item) = ist_item(arguments.in, item);
}
