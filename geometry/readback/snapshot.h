/* A device's tree, decoded. Only read.c knows how a form is stored; all else works from this. */
#ifndef ISTI_READBACK_SNAPSHOT_H
#define ISTI_READBACK_SNAPSHOT_H

#include "placement.h"

#include <isthmus/mesh_tree.h>

typedef enum isti_fault {
    ISTI_FAULT_HEADER,
    ISTI_FAULT_UNBUILT,
    ISTI_FAULT_HALF_BUILT,
    ISTI_FAULT_UNREACHABLE,
    ISTI_FAULT_TOO_DEEP,
    ISTI_FAULT_BAD_ORDER,
    ISTI_FAULT_BAD_LINK,
    ISTI_FAULT_CYCLE,
    ISTI_FAULT_SHARED,
    ISTI_FAULT_BAD_BOX,
    ISTI_FAULT_OUTSIDE_PARENT,
    ISTI_FAULT_OUTSIDE_LEAF,
    ISTI_FAULT_REPEATED,
    ISTI_FAULT_MISSING,
    ISTI_FAULT_CHANGED,
    ISTI_FAULT_KINDS
} isti_fault;

/* A bit for each kind. */
typedef uint16_t isti_fault_set;

typedef enum isti_holding {
    ISTI_HOLDS_NOTHING, /* a node needs no child here */
    ISTI_HOLDS_FILLER,  /* one word over and over, such as zeros or poison; the link is that word */
    ISTI_HOLDS_BAD_LINK,
    ISTI_HOLDS_NODE,
    ISTI_HOLDS_TRIANGLE
} isti_holding;

/* A node's place for a child. The planes are in the tree's frame, as the box tests read them. */
typedef struct isti_slot {
    float low[3], high[3];
    int32_t link;
    uint32_t leaf; /* its place among the leaves, if it is followed to a triangle */
    isti_fault_set faults;
    uint8_t holds;
    bool is_followed; /* whatever the damage, these slots make a true tree */
} isti_slot;

#define ISTI_NO_NODE UINT32_MAX

/* What the check learns of a node. If it is not reached, it has only faults. */
typedef struct isti_node_facts {
    uint32_t parent; /* or ISTI_NO_NODE */
    uint32_t depth;
    uint32_t rank, descendants; /* its place in a walk that takes parents first, and the nodes below it */
    uint32_t first_leaf, leaves;
    uint32_t faulty_below; /* nodes, itself included */
    isti_fault_set faults; /* its own, without its slots' */
    uint8_t parent_slot;
    bool is_reached;
} isti_node_facts;

enum {
    ISTI_FAULT_EXAMPLES = 3,
    ISTI_EXAMPLE_BYTES = 120
};

typedef struct isti_finding {
    uint64_t count;
    char examples[ISTI_FAULT_EXAMPLES][ISTI_EXAMPLE_BYTES];
} isti_finding;

/* From the first word that is not as it was built to the last. */
typedef struct isti_changed_run {
    size_t offset, bytes; /* in the placement's blocks, or else in its wide nodes */
    uint32_t first_word;
    bool is_fill; /* all are that word */
    bool is_in_wide_nodes;
} isti_changed_run;

struct ist_mesh_tree {
    ist_mesh *mesh;
    const isti_placement *placement;

    /* From read.c. */
    const char *form;
    uint32_t width; /* slots a node, at most ISTI_WIDTH */
    uint32_t node_count;
    uint64_t node_bytes, triangle_bytes;
    isti_frame frame;
    isti_slot root; /* no form stores its box, so that is the one around its children */
    isti_slot *slots;
    isti_triangle_view triangles; /* within `blocks` */
    isti_mesh_block *blocks;
    isti_mesh_block mended_header; /* the first of those, with each field as the host has it */
    isti_wide_node *wide;          /* null unless the wide walk must order the children */

    /* From check.c. */
    isti_node_facts *nodes;
    const isti_slot **leaves; /* from left to right */
    size_t leaf_count;
    isti_fault_set *triangle_faults;
    isti_finding findings[ISTI_FAULT_KINDS];
    uint64_t fault_count;

    /* From causes.c. */
    bool suggests_narrowed_ids, suggests_stopped_build;
    uint32_t first_unfinished; /* node, if the build stopped */

    /* From stray.c. */
    bool suggests_stray_write;
    isti_changed_run stray;
};

static inline isti_fault_set isti_fault_bit(isti_fault kind) {
    return (isti_fault_set)(1u << kind);
}

static inline isti_slot *isti_slots_of(const ist_mesh_tree *tree, uint32_t node) {
    return tree->slots + (size_t)node * tree->width;
}

/* Of one of the tree's `leaves`; ISTI_NO_NODE for the root. */
static inline uint32_t isti_parent_of_leaf(const ist_mesh_tree *tree, const isti_slot *leaf) {
    return leaf == &tree->root ? ISTI_NO_NODE : (uint32_t)((size_t)(leaf - tree->slots) / tree->width);
}

static inline uint32_t isti_depth_of_leaf(const ist_mesh_tree *tree, const isti_slot *leaf) {
    return leaf == &tree->root ? 0 : tree->nodes[isti_parent_of_leaf(tree, leaf)].depth + 1;
}

/* Whether its planes bound anything. */
static inline bool isti_has_box(const isti_slot *slot) {
    return slot->holds > ISTI_HOLDS_FILLER && slot->low[0] <= slot->high[0] &&
           slot->low[1] <= slot->high[1] && slot->low[2] <= slot->high[2];
}

/* A plane in the mesh's coordinates. */
static inline long double isti_plane_in_mesh(const isti_frame *frame, int axis, float plane) {
    return ((long double)plane - frame->bias[axis]) / frame->scale + frame->origin[axis];
}

/* read.c */

/* The slot that leads to a node. If none does, this makes one whose box is around the node's children. */
isti_slot isti_slot_of_node(const ist_mesh_tree *tree, uint32_t node);

/* check.c */

/* Counts a fault, and keeps its words if it is among the first. `faults` gains it, unless that is null. */
void isti_note_fault(ist_mesh_tree *tree, isti_fault kind, isti_fault_set *faults, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

ist_status isti_find_faults(ist_mesh_tree *tree);

/* A node's own and those of its slots. */
isti_fault_set isti_faults_in(const ist_mesh_tree *tree, uint32_t node);

/* causes.c */
void isti_find_causes(ist_mesh_tree *tree);

/* stray.c */
ist_status isti_find_stray_write(ist_mesh_tree *tree);

/* padding.c */

/* Whether a plane lies outside a coordinate by the padding of layout.h, in exact arithmetic. `outward` is -1
 * for a low plane and 1 for a high one. */
bool isti_plane_clears(const isti_frame *frame, int axis, float plane, int outward, double coordinate);

#endif
