#ifndef TESTS_DATA_PLACEMENT_KERNELS_H
#define TESTS_DATA_PLACEMENT_KERNELS_H

#include <isthmus/prelude.h>

IST_RECORD(cell, (uint32_t, key), (uint32_t, tag, 3), (cell_id, parent));

/* A write folds the old word into the new one, so that a lost, repeated or reordered write shows. */
IST_RECORD(change, (uint32_t, reads), (uint32_t, writes), (uint32_t, salt));

IST_FN uint32_t changed(change how, uint32_t old, uint64_t added) {
    return (how.reads ? 3 * old : 0) + how.salt + (uint32_t)added;
}

/* Works through a strided view of words, and notes in `seen` what it reads. */
typedef struct visit_arguments {
    IST_GLOBAL uint32_t *words;
    IST_GLOBAL uint32_t *seen;
    uint64_t stride_words, entry_words;
    change how;
    uint32_t unused;
} visit_arguments;
IST_PLAIN_ARGUMENTS(visit_arguments);

IST_FN void visit_entry(visit_arguments view, uint64_t entry) {
    for (uint64_t w = 0; w < view.entry_words; w++) {
        uint64_t number = entry * view.entry_words + w;
        IST_GLOBAL uint32_t *word = view.words + entry * view.stride_words + w;
        uint32_t old = view.how.reads ? *word : 0;
        view.seen[number] = old;
        if (view.how.writes)
            *word = changed(view.how, old, number);
    }
}

/* Each word of item i of `to` is changed by the same word of item i % period of `from`. */
IST_ARGUMENTS(words_arguments, (IST_CONST_SPAN(uint32_t), from), (IST_SPAN(uint32_t), to), (change, how),
              (uint32_t, period));
IST_ARGUMENTS(cells_arguments, (IST_CONST_SPAN(cell), from), (IST_SPAN(cell), to), (change, how),
              (uint32_t, period));
IST_ARGUMENTS(rows_arguments, (IST_CONST_COLUMNS(cell), from), (IST_COLUMNS(cell), to), (change, how),
              (uint32_t, period));

#endif
