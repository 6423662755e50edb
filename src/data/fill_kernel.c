#include "data/fill_kernel.h"

IST_KERNEL(fill_words, isti_fill_arguments, fill, k) {
    uint64_t item = k / fill.length, place = k - item * fill.length;
    ((IST_GLOBAL uint32_t *)fill.destination)[item * fill.stride + place] = fill.piece.words[place];
}

IST_KERNEL(fill_bytes, isti_fill_arguments, fill, k) {
    uint64_t item = k / fill.length, place = k - item * fill.length;
    ((IST_GLOBAL uint8_t *)fill.destination)[item * fill.stride + place] = fill.piece.bytes[place];
}
