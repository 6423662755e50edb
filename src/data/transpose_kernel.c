#include "data/transpose_kernel.h"

typedef struct tile_memory {
    uint32_t words[ISTI_TILE_WORDS];
} tile_memory;

typedef struct tile {
    IST_SHARED uint32_t *words;
    uint32_t pitch;
    uint32_t first_row, rows;
} tile;

IST_FN tile tile_at(uint32_t index, uint32_t tile_rows, uint32_t row_count, uint32_t pitch,
                    IST_SHARED tile_memory *memory) {
    uint32_t first = index * tile_rows, left = row_count - first;
    tile result = {memory->words, pitch, first, left < tile_rows ? left : tile_rows};
    return result;
}

/* Moves one thread's share of a strip. The last two arguments are constants once it is inlined. */
IST_FN void move_units(tile t, isti_strip strip, uint32_t thread, bool is_of_words, bool is_into_tile) {
    IST_GLOBAL uint32_t *words = (IST_GLOBAL uint32_t *)strip.data;
    IST_GLOBAL uint8_t *bytes = (IST_GLOBAL uint8_t *)strip.data;
    IST_SHARED uint8_t *tile_bytes = (IST_SHARED uint8_t *)t.words;
    for (uint32_t k = thread; k < t.rows * strip.length; k += ISTI_TILE_THREADS) {
        uint32_t row = (uint32_t)((uint64_t)k * strip.inverse >> ISTI_INVERSE_SHIFT);
        uint32_t place = k - row * strip.length;
        uint32_t inside = row * (is_of_words ? t.pitch : 4 * t.pitch) + strip.place + place;
        uint64_t outside = (uint64_t)(t.first_row + row) * strip.pitch + place;
        if (is_of_words && is_into_tile)
            t.words[inside] = words[outside];
        else if (is_of_words)
            words[outside] = t.words[inside];
        else if (is_into_tile)
            tile_bytes[inside] = bytes[outside];
        else
            bytes[outside] = tile_bytes[inside];
    }
}

IST_FN void move(tile t, isti_strip strip, uint32_t thread, bool is_into_tile) {
    if (strip.is_of_words)
        move_units(t, strip, thread, true, is_into_tile);
    else
        move_units(t, strip, thread, false, is_into_tile);
}

IST_BLOCK_KERNEL(to_columns, isti_window, window, block, tile_memory, memory) {
    tile t = tile_at(block.index.x, window.tile_rows, window.row_count, window.tile_pitch, memory);
    IST_PHASE (block, thread) {
        move(t, window.records, thread.index.x, true);
    }
    IST_PHASE (block, thread) {
        for (uint32_t k = 0; k < window.column_count; k++)
            move(t, window.columns[k], thread.index.x, false);
    }
}

IST_BLOCK_KERNEL(to_records, isti_window, window, block, tile_memory, memory) {
    tile t = tile_at(block.index.x, window.tile_rows, window.row_count, window.tile_pitch, memory);
    if (window.has_gaps) {
        IST_PHASE (block, thread) {
            for (uint32_t k = thread.index.x; k < t.rows * t.pitch; k += ISTI_TILE_THREADS)
                t.words[k] = 0;
        }
    }
    IST_PHASE (block, thread) {
        for (uint32_t k = 0; k < window.column_count; k++)
            move(t, window.columns[k], thread.index.x, true);
    }
    IST_PHASE (block, thread) {
        move(t, window.records, thread.index.x, false);
    }
}
