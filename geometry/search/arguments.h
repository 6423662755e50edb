/* What the host tells the search, on any device. */
#ifndef ISTI_SEARCH_ARGUMENTS_H
#define ISTI_SEARCH_ARGUMENTS_H

#include <isthmus/internal/search/layout.h>

/* An item for each segment, or in ISTI_MODE_ALL for each contact. A null column is not wanted. */
typedef struct isti_column {
    IST_GLOBAL char *data;
    int64_t stride;
} isti_column;

enum {
    ISTI_STARTS,
    ISTI_ENDS,
    ISTI_HIT,
    ISTI_COUNT,
    ISTI_WHERE,
    ISTI_TRIANGLE,
    ISTI_SURFACE,
    ISTI_SIDE,
    ISTI_T,
    ISTI_DISTANCE,
    ISTI_POINT,
    ISTI_U,
    ISTI_V,
    ISTI_NORMAL,
    ISTI_COLUMNS
};

enum {
    ISTI_MODE_FIRST,
    ISTI_MODE_ANY,
    ISTI_MODE_COUNT,
    ISTI_MODE_ALL,       /* fills rows that ISTI_MODE_COUNT has measured */
    ISTI_MODE_LOCATE,    /* has only starts */
    ISTI_MODE_INTERVALS, /* measures rows, or with offsets fills them */
    ISTI_MODES
};

enum {
    ISTI_OUTSIDE,
    ISTI_INSIDE,
    ISTI_ON_SURFACE
};

/* The layout of ist_interval. */
typedef struct isti_interval {
    double t[2], distance[2];
    int32_t triangle[2];
    int64_t solid;
} isti_interval;

/* Segments, the triangles that they may meet, and where the answers go. */
typedef struct isti_batch {
    isti_triangle_view triangles;
    isti_column columns[ISTI_COLUMNS];
    IST_GLOBAL uint64_t *non_finite;   /* counts such segments, unless it is null */
    IST_GLOBAL const int64_t *offsets; /* of each segment's row, and of the end of the last */
    IST_GLOBAL isti_interval *intervals;
    IST_GLOBAL const uint32_t *solid_of; /* for each surface; null if there is one, or solids do not matter */
    uint32_t count;
    uint32_t are_rays, has_open_ends;
    uint32_t is_double[2];   /* for the starts and the ends */
    uint32_t wants_position; /* some column from ISTI_T on is wanted */
} isti_batch;

/* The 32-bit words of scratch memory that the exact stage needs on each thread, if all coordinates are floats
 * and otherwise. exact.h derives them. */
enum {
    ISTI_FLOAT_SCRATCH_WORDS = 7 * 27,
    ISTI_DOUBLE_SCRATCH_WORDS = 7 * 198
};

/* Indices into a batch, with room for all of it. */
typedef struct isti_segment_list {
    IST_GLOBAL uint32_t *length;
    IST_GLOBAL uint32_t *items;
} isti_segment_list;

enum {
    ISTI_SURVEY_THREADS = 256,
    ISTI_MOST_LANES = 32 /* a relay's workers are a multiple of this */
};

typedef struct isti_counters {
    uint32_t lengths[2]; /* of the lists */
    uint32_t is_for_relay;
    uint32_t padding; /* to 16 bytes, so that the lists after it stay aligned */
} isti_counters;

/* The arguments of every kernel. */
typedef struct isti_pass {
    isti_batch batch;
    isti_tree_view tree;
    isti_segment_list to_do; /* unless the stage is the first */
    isti_segment_list undecided;
    IST_GLOBAL isti_counters *counters; /* null unless the batch is surveyed */
    IST_GLOBAL int32_t *nearest;        /* the relay's note of each segment's first triangle */
    IST_GLOBAL uint32_t *scratch;
    uint32_t least_unevenness; /* in percent, which makes a batch the relay's */
    uint32_t scratch_words;    /* for each worker */
    uint32_t workers;          /* the launch's count */
} isti_pass;
IST_PLAIN_ARGUMENTS(isti_pass);

#endif
