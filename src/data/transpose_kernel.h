/* What the transposition's kernels and their launcher share.
 *
 * A launch converts one window of the record: some adjacent bytes of it. Each block takes a tile of rows
 * through shared memory, so that neighboring threads touch neighboring words of both the records and the
 * columns. */
#ifndef ISTI_DATA_TRANSPOSE_KERNEL_H
#define ISTI_DATA_TRANSPOSE_KERNEL_H

#include <isthmus/prelude.h>

#define ISTI_WINDOW_BYTES 512
#define ISTI_WINDOW_COLUMNS 32
#define ISTI_TILE_THREADS 256

/* A tile's rows are a multiple of this, so that even a column of bytes is moved in whole sectors. */
#define ISTI_TILE_ROW_STEP 32

/* A row of the tile has an odd number of words, which spreads a column over all banks. */
#define ISTI_TILE_WORDS (ISTI_TILE_ROW_STEP * (ISTI_WINDOW_BYTES / 4 + 1))

#define ISTI_INVERSE_SHIFT 31

/* The part of a column, or of the records, that lies in the window. It counts in words or else in bytes. */
typedef struct isti_strip {
    IST_GLOBAL void *data; /* in the first row */
    uint32_t pitch;        /* from one row to the next */
    /* 2^31 / length, rounded up. It divides any number below 2^31 / length exactly. */
    uint32_t inverse;
    uint16_t place; /* in the window */
    uint16_t length;
    bool is_of_words;
} isti_strip;

typedef struct isti_window {
    isti_strip records;
    isti_strip columns[ISTI_WINDOW_COLUMNS];
    uint32_t column_count;
    uint32_t row_count;
    uint32_t tile_rows;
    uint32_t tile_pitch; /* in words */
    bool has_gaps;       /* the columns leave some bytes out */
} isti_window;
IST_PLAIN_ARGUMENTS(isti_window);

#endif
