/* What radix.c tells its kernels. */
#ifndef ISTI_RADIX_ARGUMENTS_H
#define ISTI_RADIX_ARGUMENTS_H

#include "tree/planes.h"

enum {
    ISTI_RADIX_THREADS = 256, /* of each block of a cooperative kernel */

    /* An odd number, so that the threads' pieces of a tile begin in different banks of shared memory. */
    ISTI_KEYS_PER_THREAD = 7,
    ISTI_TILE_KEYS = ISTI_RADIX_THREADS * ISTI_KEYS_PER_THREAD,

    ISTI_CODE_BITS = 96
};

/* A triangle's code and then its index, as one number. No two are equal, so only one order sorts them. */
typedef struct __attribute__((aligned(16))) isti_key {
    uint64_t low, high;
} isti_key;

/* Each of these is the greatest over all triangles, so low planes are negated. */
enum {
    ISTI_WHOLE_LOW = 0, /* three planes each, of the root's box */
    ISTI_WHOLE_HIGH = 3,
    ISTI_CORE_LOW = 6, /* the same for the centres that lie near the origin */
    ISTI_CORE_HIGH = 9,
    ISTI_TOP_EXPONENT = 12,
    ISTI_NEEDS_DOUBLES,
    ISTI_EXTREMES
};

/* All that the host reads. */
typedef struct isti_survey {
    isti_frame frame;
    float extremes[ISTI_EXTREMES];
    uint32_t blurred; /* the leaves that are too small for compact nodes */
    uint32_t height;  /* the most nodes above a leaf */
} isti_survey;

IST_FN isti_child isti_surveyed_box(IST_GLOBAL const isti_survey *survey, int32_t low, int32_t high) {
    isti_child box = {{0, 0, 0}, 0, {0, 0, 0}, 0};
    for (int32_t axis = 0; axis < 3; axis++) {
        box.low[axis] = -survey->extremes[low + axis];
        box.high[axis] = survey->extremes[high + axis];
    }
    return box;
}

/* Two threads that climb the tree meet by exchanging a word. The first finds this there, and stops. The
 * second finds all that it needs of the first, so no other access has to be ordered, and there is no fence.
 */
#define ISTI_NOBODY UINT64_MAX

/* A slot is twice a node's index, plus 1 for its second child. The root has none. */
#define ISTI_NO_SLOT UINT32_MAX

typedef struct isti_radix_job {
    IST_GLOBAL const void *vertices;
    IST_GLOBAL const uint32_t *triangles;
    IST_GLOBAL const uint32_t *surface_of;
    uint32_t triangle_count;
    uint32_t has_double_vertices;

    IST_GLOBAL isti_survey *survey;
    IST_GLOBAL isti_key *keys;
    IST_GLOBAL isti_key *merged;     /* where a pass of the sort puts them */
    IST_GLOBAL int32_t *links;       /* for each slot, until the children are made */
    IST_GLOBAL uint32_t *slots;      /* that hold the nodes, for as long */
    IST_GLOBAL isti_child *children; /* for each slot */
    IST_GLOBAL uint8_t *heights;     /* of the nodes */

    /* These start as ISTI_NOBODY. */
    IST_GLOBAL uint64_t *box_meetings;   /* for each axis of each node */
    IST_GLOBAL uint64_t *range_meetings; /* for each gap between two keys */
    IST_GLOBAL uint64_t *claims;         /* for each node */

    uint64_t run_length; /* of the sorted runs that a pass merges */
    uint32_t code_bits;  /* that the tree heeds */
    uint32_t sweep;      /* of rotations, from 0 */

    isti_tree_view source; /* of a refit */
    isti_mesh_header header;
    isti_mesh_block header_block;
    double zoom;                 /* from the survey's frame to the header's */
    IST_GLOBAL ist_quad *stored; /* the blocks of the result */
} isti_radix_job;
IST_PLAIN_ARGUMENTS(isti_radix_job);

#endif
