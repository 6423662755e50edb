/* Copies a tree from its device, and decodes it. A new form needs a decoder here. */
#include "readback/snapshot.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "tree/frame.h"
#include "tree/pack.h"

#define ISTI_STAGE ISTI_DOUBLE_STAGE
#include <isthmus/internal/search/walk.h>

#include <stdlib.h>
#include <string.h>

static isti_holding holding_of(const ist_mesh_tree *tree, int32_t link) {
    if (link >= 0)
        return (uint32_t)link < tree->node_count ? ISTI_HOLDS_NODE : ISTI_HOLDS_BAD_LINK;
    return (uint32_t)~link < tree->mesh->triangle_count ? ISTI_HOLDS_TRIANGLE : ISTI_HOLDS_BAD_LINK;
}

static float compact_plane(uint32_t planes, uint32_t selector) {
    return ist_float_from_bits(ist_permute_bytes(planes, ISTI_COMPACT_TOP_BYTE, selector));
}

/* Filler is any one word over and over. A sound child could be that by chance, so it must be absurd too. */
static isti_slot decode_compact(const ist_mesh_tree *tree, ist_quad quad) {
    const uint32_t planes[3] = {quad.x, quad.y, quad.z};
    isti_slot slot = {.link = (int32_t)quad.w, .holds = (uint8_t)holding_of(tree, (int32_t)quad.w)};
    for (int axis = 0; axis < 3; axis++) {
        slot.low[axis] = compact_plane(planes[axis], ISTI_SELECT_LOW_PLANE);
        slot.high[axis] = compact_plane(planes[axis], ISTI_SELECT_HIGH_PLANE);
    }
    if (quad.x == quad.w && quad.y == quad.w && quad.z == quad.w &&
        (slot.low[0] >= slot.high[0] || slot.holds == ISTI_HOLDS_BAD_LINK))
        slot.holds = ISTI_HOLDS_FILLER;
    return slot;
}

/* A padded box has two different planes on each axis. Only the last axis is compared, since a wide node that
 * is cut in the middle still has the others. */
static isti_slot decode_floats(const ist_mesh_tree *tree, const isti_child *child) {
    isti_slot slot = {.link = child->link, .holds = (uint8_t)holding_of(tree, child->link)};
    memcpy(slot.low, child->low, sizeof slot.low);
    memcpy(slot.high, child->high, sizeof slot.high);
    if (ist_float_bits(slot.low[2]) == (uint32_t)slot.link &&
        ist_float_bits(slot.high[2]) == (uint32_t)slot.link)
        slot.holds = ISTI_HOLDS_FILLER;
    return slot;
}

static isti_slot decode_wide(const ist_mesh_tree *tree, const isti_wide_node *node, uint32_t place) {
    isti_child child = {.link = node->links[place]};
    bool is_unused = child.link == ISTI_NO_LINK;
    for (int axis = 0; axis < 3; axis++) {
        child.low[axis] = node->planes[axis][0][place];
        child.high[axis] = node->planes[axis][1][place];
        is_unused = is_unused && isnan(child.low[axis]) && isnan(child.high[axis]);
    }
    return is_unused ? (isti_slot){.link = ISTI_NO_LINK} : decode_floats(tree, &child);
}

/* The walk reads three bits of each digit. */
static void check_orders(ist_mesh_tree *tree, uint32_t node) {
    for (int octant = 0; octant < 8; octant++) {
        uint32_t digits = tree->wide[node].orders[octant], seen = 0;
        for (int place = 0; place < ISTI_WIDTH; place++)
            seen |= 1u << (digits >> 4 * place & (ISTI_WIDTH - 1));
        if (seen != (1u << ISTI_WIDTH) - 1) {
            isti_note_fault(tree, ISTI_FAULT_BAD_ORDER, &tree->nodes[node].faults,
                            "node %u has the order %08x for octant %d", node, digits, octant);
            return;
        }
    }
}

static ist_status allocate_nodes(ist_mesh_tree *tree) {
    tree->slots = isti_new(tree->node_count, tree->width * sizeof *tree->slots, "a copy of a tree");
    tree->nodes = isti_new(tree->node_count, sizeof *tree->nodes, "a copy of a tree");
    return tree->slots && tree->nodes ? IST_OK : IST_OUT_OF_MEMORY;
}

static ist_status decode_wide_tree(const isti_wide_tree *stored, ist_mesh_tree *tree) {
    tree->form = "wide";
    tree->width = ISTI_WIDTH;
    tree->node_count = stored->node_count;
    tree->node_bytes = stored->node_count * sizeof *stored->nodes;
    tree->frame = stored->frame;
    tree->root.link = stored->root;
    IST_TRY(allocate_nodes(tree));
    tree->wide = aligned_alloc(_Alignof(isti_wide_node), isti_max(tree->node_bytes, sizeof *tree->wide));
    if (!tree->wide)
        return ist_fail(IST_OUT_OF_MEMORY, "the host has no memory for a copy of %u nodes", tree->node_count);
    memcpy(tree->wide, stored->nodes, tree->node_bytes);
    for (uint32_t node = 0; node < tree->node_count; node++) {
        isti_slot *slots = isti_slots_of(tree, node);
        for (uint32_t k = 0; k < ISTI_WIDTH; k++)
            slots[k] = decode_wide(tree, &tree->wide[node], k);
        if (slots[ISTI_WIDTH - 1].holds != ISTI_HOLDS_FILLER)
            check_orders(tree, node);
    }
    return IST_OK;
}

static ist_status decode_binary_tree(const isti_mesh_header *header, ist_mesh_tree *tree) {
    const isti_tree_view *stored = &header->tree;
    tree->form = stored->is_compact ? "compact" : "full";
    tree->width = 2;
    tree->node_count = (uint32_t)(header->node_quads / (stored->is_compact ? 2 : 4));
    tree->node_bytes = header->node_quads * sizeof(ist_quad);
    tree->frame = stored->frame;
    tree->root.link = stored->root;
    IST_TRY(allocate_nodes(tree));
    for (size_t i = 0; i < 2 * (size_t)tree->node_count; i++) {
        if (stored->is_compact) {
            tree->slots[i] = decode_compact(tree, stored->nodes[i]);
            continue;
        }
        isti_child child;
        memcpy(&child, &stored->nodes[2 * i], sizeof child);
        tree->slots[i] = decode_floats(tree, &child);
    }
    return IST_OK;
}

static void check_header(const isti_mesh_header *given, ist_mesh_tree *tree) {
#define FIELD(name, member) name, offsetof(isti_mesh_header, member), sizeof given->member
    const struct {
        const char *name;
        size_t offset, bytes;
    } fields[] = {{FIELD("origin", tree.frame.origin)},
                  {FIELD("scale", tree.frame.scale)},
                  {FIELD("bias", tree.frame.bias)},
                  {FIELD("root", tree.root)},
                  {FIELD("form", tree.is_compact)},
                  {FIELD("size of the nodes", node_quads)},
                  {FIELD("largest exponent", triangles.exponent)},
                  {FIELD("precision", triangles.is_double)},
                  {FIELD("flag for surfaces", triangles.has_surfaces)}};
#undef FIELD
    tree->mended_header = tree->blocks[0];
    for (size_t k = 0; k < ISTI_LENGTH(fields); k++) {
        const char *sound = (const char *)given + fields[k].offset;
        char *stored = (char *)&tree->mended_header + fields[k].offset;
        if (memcmp(sound, stored, fields[k].bytes) != 0)
            isti_note_fault(tree, ISTI_FAULT_HEADER, NULL, "its %s", fields[k].name);
        memcpy(stored, sound, fields[k].bytes);
    }
}

isti_slot isti_slot_of_node(const ist_mesh_tree *tree, uint32_t node) {
    const isti_node_facts *facts = &tree->nodes[node];
    if (facts->is_reached && facts->parent != ISTI_NO_NODE)
        return isti_slots_of(tree, facts->parent)[facts->parent_slot];
    isti_slot whole = {{INFINITY, INFINITY, INFINITY},
                       {-INFINITY, -INFINITY, -INFINITY},
                       (int32_t)node,
                       .holds = ISTI_HOLDS_NODE,
                       .is_followed = true};
    const isti_slot *slots = isti_slots_of(tree, node);
    for (uint32_t k = 0; k < tree->width; k++)
        for (int axis = 0; axis < 3 && isti_has_box(&slots[k]); axis++) {
            whole.low[axis] = fminf(whole.low[axis], slots[k].low[axis]);
            whole.high[axis] = fmaxf(whole.high[axis], slots[k].high[axis]);
        }
    return whole;
}

static void complete_root(ist_mesh_tree *tree) {
    int32_t link = tree->root.link;
    isti_holding holds = holding_of(tree, link);
    if (holds == ISTI_HOLDS_NODE) {
        tree->root = isti_slot_of_node(tree, (uint32_t)link);
    } else if (holds == ISTI_HOLDS_TRIANGLE) {
        isti_child leaf = isti_child_opened(isti_frame_leaf(&tree->frame, tree->mesh, (uint32_t)~link));
        tree->root = decode_floats(tree, &leaf);
    } else {
        tree->root.holds = link == ISTI_NO_LINK ? ISTI_HOLDS_NOTHING : ISTI_HOLDS_BAD_LINK;
    }
}

/* Queries get the header as an argument, from the host. So that copy says where things lie, and nothing that
 * is read from the device ever becomes an address or a size. Users' kernels read the device's copy. */
static ist_status read_tree(ist_stream *stream, ist_mesh_tree *tree) {
    const isti_placement *placement = tree->placement;
    uint64_t count = ist_vector_count(placement->blocks);
    tree->blocks = isti_new(count, sizeof *tree->blocks, "a copy of a tree");
    if (!tree->blocks)
        return IST_OUT_OF_MEMORY;
    if (stream && placement->device == ist_device_cpu()) {
        IST_TRY(ist_stream_wait(stream));
        stream = NULL;
    }
    IST_TRY(ist_vector_read(placement->blocks, 0, count, stream, IST_TYPED(isti_mesh_block, tree->blocks)));
    isti_mesh_header header = isti_header_of(tree->blocks, isti_placement_header(placement));
    tree->triangles = header.triangles;
    tree->triangle_bytes =
        isti_triangles_quads(tree->mesh->triangle_count, header.triangles) * sizeof(ist_quad);
    check_header(&header, tree);
    IST_TRY(placement->is_wide ? decode_wide_tree(&placement->wide, tree)
                               : decode_binary_tree(&header, tree));
    complete_root(tree);
    IST_TRY(isti_find_faults(tree));
    isti_find_causes(tree);
    bool wants_cause = tree->fault_count && !tree->suggests_narrowed_ids && !tree->suggests_stopped_build;
    return wants_cause ? isti_find_stray_write(tree) : IST_OK;
}

ist_status ist_mesh_tree_read(ist_mesh *mesh, ist_device *device, const ist_mesh_tree_read_options *options,
                              ist_mesh_tree **out) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    ist_mesh_tree_read_options given = options ? *options : (ist_mesh_tree_read_options){0};
    IST_TRY(ISTI_CHECK_RESERVED(&given, ist_mesh_tree_read_options));
    if (!device && given.stream)
        device = ist_stream_device(given.stream);
    const isti_placement *placement = NULL;
    IST_TRY(given.is_for_kernels ? isti_mesh_prepare_for_kernels(mesh, device, &placement)
                                 : isti_mesh_prepare(mesh, device, &placement));
    IST_TRY(ist_mesh_fetch(mesh));
    ist_mesh_tree *tree = isti_new(1, sizeof *tree, "a copy of a tree");
    if (!tree)
        return IST_OUT_OF_MEMORY;
    tree->mesh = isti_mesh_retain(mesh);
    tree->placement = placement;
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = read_tree(given.stream, tree);
    isti_float_mode_restore(previous);
    if (status == IST_OK) {
        *out = tree;
        return IST_OK;
    }
    ist_fail(status, "reading a tree back from %s: %s", ist_device_name(placement->device), ist_last_error());
    ist_mesh_tree_release(tree);
    return status;
}

void ist_mesh_tree_release(ist_mesh_tree *tree) {
    if (!tree)
        return;
    ist_mesh_release(tree->mesh);
    free(tree->slots);
    free(tree->blocks);
    free(tree->wide);
    free(tree->nodes);
    free(tree->leaves);
    free(tree->triangle_faults);
    free(tree);
}
