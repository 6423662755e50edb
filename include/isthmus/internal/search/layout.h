/* A mesh in a device's memory. */
#ifndef ISTI_SEARCH_LAYOUT_H
#define ISTI_SEARCH_LAYOUT_H

#include <isthmus/prelude.h>

/* No leaf of a tree has more nodes above it than this, whatever the mesh. */
#define ISTI_MAX_DEPTH 48

/* A link is a node's index, or the complement of a triangle's index, or this, which leads nowhere. */
#define ISTI_NO_LINK (-0x7fffffff - 1)

/* Boxes are stored in a frame of their own, so that floats serve for a mesh of any size in any place.
 * There a coordinate x is (x - origin) * scale + bias. Each plane lies outside what it bounds by at least
 * 2^-21 of its distance from the origin, as the box tests need. */
typedef struct isti_frame {
    double origin[3];
    double scale;
    float bias[3];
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

/* Each triangle's nine coordinates, in the mesh's order and padded to whole quads. The last word of the
 * padding is the triangle's surface. */
enum {
    ISTI_FLOAT_TRIANGLE_QUADS = 3,
    ISTI_DOUBLE_TRIANGLE_QUADS = 5
};

typedef struct isti_triangle_view {
    IST_GLOBAL const ist_quad *quads;
    int32_t exponent; /* no coordinate's binary exponent is higher */
    uint16_t is_double;
    uint16_t has_surfaces; /* more than one */
} isti_triangle_view;

/* A mesh is an array of blocks. The first holds its header, and the nodes and the triangles follow.
 * Users' compiled kernels read all of it, so a new layout needs a new record: a launch can then tell which
 * one a kernel takes. */
IST_ALIGNED_RECORD(isti_mesh_block, 16, (uint32_t, words, 32));

typedef struct isti_mesh_header {
    isti_tree_view tree;
    isti_triangle_view triangles;
    uint64_t node_quads;
} isti_mesh_header;

ISTI_ASSERT(sizeof(isti_mesh_header) <= sizeof(isti_mesh_block), "the header fits in a block");

/* A header is stored without its addresses. */
IST_FN isti_mesh_header isti_header_of(IST_GLOBAL const isti_mesh_block *blocks, isti_mesh_header stored) {
    stored.tree.nodes = (IST_GLOBAL const ist_quad *)(blocks + 1);
    stored.triangles.quads = stored.tree.nodes + stored.node_quads;
    return stored;
}

#endif
