/* What the host tells the search, on any device. */
#ifndef ISTI_SEARCH_ARGUMENTS_H
#define ISTI_SEARCH_ARGUMENTS_H

#include <isthmus/prelude.h>

/* No leaf of a tree has more nodes above it than this, whatever the mesh. */
#define ISTI_MAX_DEPTH 48

/* A link is a node's index, or the complement of a triangle's index, or this, which leads nowhere. */
#define ISTI_NO_LINK (-0x7fffffff - 1)

/* Boxes are stored in a frame of their own, so that floats serve for a mesh of any size in any place.
 * There a coordinate x is (x - origin) * scale + bias. */
typedef struct isti_frame {
    double origin[3];
    double scale;
    float bias[3];
    float radius; /* no coordinate of the mesh is larger in this frame; it may be infinite */
} isti_frame;

/* A compact node's planes are floats from 2^15 to 2^17 whose lowest byte is zero. They share this highest
 * byte, so only the middle two are stored. */
#define ISTI_COMPACT_TOP_BYTE 0x47000000u

/* A binary tree. A node is its two children, and a child is
 *     compact    one quad: the low and high planes of x, of y and of z, 16 bits each, and the link
 *     otherwise  two quads: three low planes and the link, then three high planes */
typedef struct isti_tree_view {
    IST_GLOBAL const ist_quad *nodes;
    isti_frame frame;
    int32_t root;
    uint32_t is_compact;
} isti_tree_view;

/* Each triangle's nine coordinates, in the mesh's order and padded to whole quads. */
enum {
    ISTI_FLOAT_TRIANGLE_QUADS = 3,
    ISTI_DOUBLE_TRIANGLE_QUADS = 5
};

typedef struct isti_triangle_view {
    IST_GLOBAL const ist_quad *quads;
    uint32_t is_double;
} isti_triangle_view;

/* An item for each segment. A null column is not wanted. */
typedef struct isti_column {
    IST_GLOBAL char *data;
    int64_t stride;
} isti_column;

enum {
    ISTI_STARTS,
    ISTI_ENDS,
    ISTI_HIT,
    ISTI_COUNT,
    ISTI_TRIANGLE,
    ISTI_T,
    ISTI_DISTANCE,
    ISTI_POINT,
    ISTI_U,
    ISTI_V,
    ISTI_COLUMNS
};

enum {
    ISTI_MODE_FIRST,
    ISTI_MODE_ANY,
    ISTI_MODE_COUNT,
    ISTI_MODES
};

/* Segments, the triangles that they may meet, and where the answers go. */
typedef struct isti_batch {
    isti_triangle_view triangles;
    isti_column columns[ISTI_COLUMNS];
    IST_GLOBAL uint64_t *non_finite; /* counts such segments, unless it is null */
    uint32_t count;
    uint32_t is_double[2];   /* for the starts and the ends */
    uint32_t wants_position; /* some column from ISTI_T on is wanted */
} isti_batch;

/* The 32-bit words of scratch memory that the exact stage needs on each thread, if all coordinates are floats
 * and otherwise. exact.h derives them. */
enum {
    ISTI_FLOAT_SCRATCH_WORDS = 7 * 27,
    ISTI_DOUBLE_SCRATCH_WORDS = 7 * 197
};

/* Indices into a batch, with room for all of it. */
typedef struct isti_segment_list {
    IST_GLOBAL uint32_t *length;
    IST_GLOBAL uint32_t *items;
} isti_segment_list;

/* The arguments of every kernel. */
typedef struct isti_pass {
    isti_batch batch;
    isti_tree_view tree;
    isti_segment_list to_do; /* null for the whole batch */
    isti_segment_list undecided;
    IST_GLOBAL uint32_t *scratch;
    uint32_t scratch_words; /* for each worker */
    uint32_t workers;       /* the launch's count */
} isti_pass;
IST_PLAIN_ARGUMENTS(isti_pass);

#endif
