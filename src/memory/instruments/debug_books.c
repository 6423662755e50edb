#include "memory/instruments/debug_books.h"

#include "base/checked.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

isti_block_name isti_debug_name_block(const char *start, size_t bytes, const ist_label *label) {
    isti_block_name name;
    snprintf(name.text, sizeof name.text, "the block of %zu bytes at %p %s%s%s", bytes, (const void *)start,
             label->text[0] ? "labelled '" : "with no label", label->text, label->text[0] ? "'" : "");
    return name;
}

/* Blocks that overlap count as equal. Those in the tree never do, so this orders them. */
static int compare_addresses(const void *first, const void *second) {
    const isti_debug_block *a = first, *b = second;
    uintptr_t a_start = (uintptr_t)a->outer, b_start = (uintptr_t)b->outer;
    if (a_start < b_start)
        return b_start - a_start >= a->outer_bytes ? -1 : 0;
    return a_start - b_start >= b->outer_bytes ? 1 : 0;
}

ist_status isti_debug_books_add(isti_debug_books *books, isti_debug_block *block) {
    isti_debug_block **listed = tsearch(block, &books->tree, compare_addresses);
    if (!listed)
        return ist_fail(IST_OUT_OF_MEMORY, "no host memory for the record of a block");
    if (*listed != block)
        return ist_fail(IST_BAD_DATA, "the upstream gave %zu bytes at %p, which overlap %s",
                        block->outer_bytes, (void *)block->outer,
                        isti_debug_name_block((*listed)->start, (*listed)->bytes, &(*listed)->label).text);
    block->older = books->newest;
    block->newer = NULL;
    *(books->newest ? &books->newest->newer : &books->oldest) = block;
    books->newest = block;
    books->live_blocks++;
    books->live_bytes += block->bytes;
    return IST_OK;
}

void isti_debug_books_remove(isti_debug_books *books, isti_debug_block *block) {
    tdelete(block, &books->tree, compare_addresses);
    *(block->older ? &block->older->newer : &books->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &books->newest) = block->older;
    books->live_blocks--;
    books->live_bytes -= block->bytes;
}

void isti_debug_books_note_free(isti_debug_books *books, const isti_debug_block *block) {
    books->freed[books->frees++ % ISTI_DEBUG_REMEMBERED_FREES] =
        (isti_freed_block){block->start, block->bytes, block->label};
}

/* Only misuse comes here, so a search of the ring is cheaper in all than an index would be. */
static const isti_freed_block *find_freed(const isti_debug_books *books, const void *pointer) {
    for (uint64_t age = 1; age <= isti_min(books->frees, ISTI_DEBUG_REMEMBERED_FREES); age++) {
        const isti_freed_block *freed = &books->freed[(books->frees - age) % ISTI_DEBUG_REMEMBERED_FREES];
        if (freed->start == pointer)
            return freed;
    }
    return NULL;
}

static void explain(const isti_debug_books *books, const void *pointer, const isti_debug_block *around) {
    const isti_freed_block *freed = find_freed(books, pointer);
    if (freed)
        ist_fail(IST_INVALID_ARGUMENT, "%s was freed already",
                 isti_debug_name_block(freed->start, freed->bytes, &freed->label).text);
    else if (around)
        ist_fail(IST_INVALID_ARGUMENT, "%p is not the start of a block, but offset %td of %s", pointer,
                 (const char *)pointer - around->start,
                 isti_debug_name_block(around->start, around->bytes, &around->label).text);
    else if (books->frees <= ISTI_DEBUG_REMEMBERED_FREES)
        ist_fail(IST_INVALID_ARGUMENT, "%p was not allocated here", pointer);
    else
        ist_fail(IST_INVALID_ARGUMENT, "%p was not allocated here, or was freed more than %d frees ago",
                 pointer, ISTI_DEBUG_REMEMBERED_FREES);
}

isti_debug_block *isti_debug_books_find(const isti_debug_books *books, const void *pointer) {
    isti_debug_block byte = {.outer = (char *)pointer, .outer_bytes = 1};
    isti_debug_block **listed = tfind(&byte, &books->tree, compare_addresses);
    if (listed && (*listed)->start == pointer)
        return *listed;
    explain(books, pointer, listed ? *listed : NULL);
    return NULL;
}

static int compare_labels(const void *first, const void *second) {
    const isti_label_total *a = first, *b = second;
    return strcmp(a->label.text, b->label.text);
}

static int compare_totals(const void *first, const void *second) {
    const isti_label_total *a = first, *b = second;
    return a->bytes == b->bytes ? compare_labels(a, b) : a->bytes > b->bytes ? -1 : 1;
}

ist_status isti_debug_books_total(const isti_debug_books *books, isti_label_total **totals, size_t *count) {
    isti_label_total *rows = isti_new(books->live_blocks, sizeof *rows, "the list of live blocks");
    if (!rows)
        return IST_OUT_OF_MEMORY;
    size_t blocks = 0, labels = 0;
    for (const isti_debug_block *block = books->oldest; block; block = block->newer)
        rows[blocks++] = (isti_label_total){block->label, 1, block->bytes};
    qsort(rows, blocks, sizeof *rows, compare_labels);
    for (size_t i = 0; i < blocks; i++)
        if (labels > 0 && compare_labels(&rows[labels - 1], &rows[i]) == 0) {
            rows[labels - 1].blocks++;
            rows[labels - 1].bytes += rows[i].bytes;
        } else {
            rows[labels++] = rows[i];
        }
    qsort(rows, labels, sizeof *rows, compare_totals);
    *totals = rows;
    *count = labels;
    return IST_OK;
}
