/* A merge sort. Blocks sort tiles, and then each pass merges pairs of runs, a tile of its output to a block.
 * For keys this long it takes fewer passes than a sort by digits, and it needs nothing of a warp. */
#ifndef ISTI_RADIX_SORT_H
#define ISTI_RADIX_SORT_H

#include "arguments.h"

typedef struct key_tile {
    isti_key keys[ISTI_TILE_KEYS + 1]; /* a merge reads one past its runs */
    uint32_t cuts[2];
} key_tile;

IST_FN bool precedes(isti_key a, isti_key b) {
    return (bool)((uint32_t)(a.high < b.high) | ((uint32_t)(a.high == b.high) & (uint32_t)(a.low < b.low)));
}

/* A choice between whole structs would keep both in a GPU's memory, and not in its registers. */
IST_FN isti_key either(bool takes_a, isti_key a, isti_key b) {
    isti_key key = {takes_a ? a.low : b.low, takes_a ? a.high : b.high};
    return key;
}

IST_FN uint32_t lesser(uint64_t a, uint32_t b) {
    return a < b ? (uint32_t)a : b;
}

/* Two sorted runs lie side by side: from 0 to `middle`, and from there to `end`. The function tells how many
 * of their `taken` least keys are in the first. OpenCL needs one for each kind of memory. */
#define DEFINE_CUT(name, space)                                                                              \
    IST_FN uint32_t name(space const isti_key *keys, uint32_t middle, uint32_t end, uint32_t taken) {        \
        uint32_t low = taken - lesser(taken, end - middle), high = lesser(taken, middle);                    \
        while (low < high) {                                                                                 \
            uint32_t probe = (low + high) / 2;                                                               \
            if (precedes(keys[probe], keys[middle + (taken - 1 - probe)]))                                   \
                low = probe + 1;                                                                             \
            else                                                                                             \
                high = probe;                                                                                \
        }                                                                                                    \
        return low;                                                                                          \
    }

DEFINE_CUT(cut_in_tile, IST_SHARED)
DEFINE_CUT(cut_in_runs, IST_GLOBAL)

/* Gives a thread's piece of the merger of two such runs, after the `taken` least keys. */
IST_FN void merge_piece(IST_SHARED const isti_key *keys, uint32_t middle, uint32_t end, uint32_t taken,
                        isti_key *piece) {
    uint32_t first = cut_in_tile(keys, middle, end, taken), second = middle + taken - first;
    isti_key of_first = keys[first], of_second = keys[second];
    for (int32_t k = 0; k < ISTI_KEYS_PER_THREAD; k++) {
        bool takes_first = second == end || (first < middle && precedes(of_first, of_second));
        piece[k] = either(takes_first, of_first, of_second);
        first += takes_first;
        second += !takes_first;
        isti_key next = keys[takes_first ? first : second];
        of_first = either(takes_first, next, of_first);
        of_second = either(takes_first, of_second, next);
    }
}

/* Merges each `length` keys of the tile, whose second run begins after `middle` of them. */
IST_FN void merge_in_tile(ist_block block, IST_SHARED key_tile *tile, uint32_t middle, uint32_t length) {
    IST_PER_THREAD(block, isti_key, piece, ISTI_KEYS_PER_THREAD);
    IST_PHASE (block, thread) {
        uint32_t place = thread.rank * ISTI_KEYS_PER_THREAD, taken = place % length;
        merge_piece(tile->keys + (place - taken), middle, length, taken, ist_own(piece, thread));
    }
    IST_PHASE (block, thread) {
        for (uint32_t k = 0; k < ISTI_KEYS_PER_THREAD; k++)
            tile->keys[thread.rank * ISTI_KEYS_PER_THREAD + k] = ist_own(piece, thread)[k];
    }
}

/* Fills the tile with `middle` keys from one place, those up to `count` from another, and then keys that
 * follow all others. */
IST_FN void load_tile(ist_block block, IST_GLOBAL const isti_key *first, IST_GLOBAL const isti_key *second,
                      uint32_t middle, uint32_t count, IST_SHARED key_tile *tile) {
    IST_PHASE (block, thread) {
        const isti_key last = {UINT64_MAX, UINT64_MAX};
        isti_key loaded[ISTI_KEYS_PER_THREAD];
        for (uint32_t k = 0; k < ISTI_KEYS_PER_THREAD; k++) {
            uint32_t place = k * ISTI_RADIX_THREADS + thread.rank;
            IST_GLOBAL const isti_key *source = place < middle ? first + place : second + (place - middle);
            loaded[k] = either(place < count, *(place < count ? source : first), last);
        }
        for (uint32_t k = 0; k < ISTI_KEYS_PER_THREAD; k++)
            tile->keys[k * ISTI_RADIX_THREADS + thread.rank] = loaded[k];
        if (thread.rank == 0)
            tile->keys[ISTI_TILE_KEYS] = last;
    }
}

/* clang would copy a whole struct in two halves, but joins the copies of its fields. */
IST_FN void store_tile(ist_block block, IST_SHARED const key_tile *tile, uint32_t count,
                       IST_GLOBAL isti_key *keys) {
    IST_PHASE (block, thread) {
        for (uint32_t place = thread.rank; place < count; place += ISTI_RADIX_THREADS) {
            uint64_t low = tile->keys[place].low, high = tile->keys[place].high;
            keys[place].low = low;
            keys[place].high = high;
        }
    }
}

/* Exchanges neighbours in a fixed order, so that the piece stays in registers. */
IST_FN void sort_piece(IST_SHARED isti_key *keys) {
    isti_key piece[ISTI_KEYS_PER_THREAD];
    for (int32_t k = 0; k < ISTI_KEYS_PER_THREAD; k++)
        piece[k] = keys[k];
    for (int32_t pass = 0; pass < ISTI_KEYS_PER_THREAD; pass++)
        for (int32_t k = 1; k < ISTI_KEYS_PER_THREAD; k++) {
            isti_key a = piece[k - 1], b = piece[k];
            bool swaps = k % 2 == pass % 2 && precedes(b, a);
            piece[k - 1] = either(swaps, b, a);
            piece[k] = either(swaps, a, b);
        }
    for (int32_t k = 0; k < ISTI_KEYS_PER_THREAD; k++)
        keys[k] = piece[k];
}

IST_BLOCK_KERNEL(sort_tiles, isti_radix_job, job, block, key_tile, tile) {
    const uint64_t start = block.rank * ISTI_TILE_KEYS;
    const uint32_t count = lesser(job.triangle_count - start, ISTI_TILE_KEYS);
    load_tile(block, job.keys + start, job.keys, count, count, tile);
    IST_PHASE (block, thread) {
        sort_piece(&tile->keys[thread.rank * (size_t)ISTI_KEYS_PER_THREAD]);
    }
    for (uint32_t run = ISTI_KEYS_PER_THREAD; run < count; run *= 2)
        merge_in_tile(block, tile, run, 2 * run);
    store_tile(block, tile, count, job.keys + start);
}

IST_BLOCK_KERNEL(merge_runs, isti_radix_job, job, block, key_tile, tile) {
    const uint32_t start = (uint32_t)block.rank * ISTI_TILE_KEYS;
    const uint32_t count = lesser(job.triangle_count - start, ISTI_TILE_KEYS);
    const uint32_t taken = (uint32_t)(start % (2 * job.run_length));
    const uint32_t end = lesser(2 * job.run_length, job.triangle_count - (start - taken));
    const uint32_t middle = lesser(job.run_length, end);
    IST_GLOBAL const isti_key *const runs = job.keys + (start - taken);
    IST_PHASE (block, thread) {
        if (thread.rank < 2)
            tile->cuts[thread.rank] = cut_in_runs(runs, middle, end, taken + thread.rank * count);
    }
    const uint32_t cut = tile->cuts[0], from_first = tile->cuts[1] - cut;
    load_tile(block, runs + cut, runs + middle + (taken - cut), from_first, count, tile);
    merge_in_tile(block, tile, from_first, ISTI_TILE_KEYS);
    store_tile(block, tile, count, job.merged + start);
}

#endif
