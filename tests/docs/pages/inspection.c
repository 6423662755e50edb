#include "harness.h"

/* page: * */

#define tree_program PAGE_PROGRAM

#ifdef KERNELS
#pragma pack(push, 4)
#else
#pragma pack(push, 8)
#endif
typedef struct shifted {
    int32_t tag;
    double mass;
} shifted;
#pragma pack(pop)
IST_DESCRIBE(shifted, (int32_t, tag), (double, mass));

#ifdef KERNELS
IST_LAYOUT_KERNEL(shifted);
#else
static ist_status compare(ist_part host_leaves, ist_part device_leaves, const ist_known_array *known) {
    /* page: Comparing */
    return IST_OK;
}

static ist_part part_of(bvh_node *nodes, uint64_t count) {
    return ist_part_of(ist_span_ref(IST_TYPED(bvh_node, nodes), count), NULL);
}

/* Three nodes, and then four leaves, with the links that they need at `at`. */
static void link_tree(bvh_node *at, const int32_t *triangles, bvh_node *out) {
    for (int i = 0; i < 7; i++) {
        out[i].left = i < 3 ? at + 2 * i + 1 : NULL;
        out[i].right = i < 3 ? at + 2 * i + 2 : NULL;
        out[i].parent = i > 0 ? at + (i - 1) / 2 : NULL;
        out[i].triangle = i < 3 ? -1 : triangles[i - 3];
    }
}

static ist_status run_page(void) {
    bvh_node tree[7], *device_nodes = allocated(resource, sizeof tree), *device_leaves = device_nodes + 3;
    link_tree(device_nodes, (const int32_t[]){2, 0, 3, 0}, tree);
    IST_TRY(ist_copy(tree, sizeof tree, stream, device_nodes));
    /* page: Printing */

    link_tree(tree, (const int32_t[]){2, 3, 0, 1}, tree);
    ist_known_array known[] = {
        {"nodes", part_of(tree, 3)}, {"nodes", nodes}, {"leaves", part_of(tree + 3, 4)}, leaves};
    IST_TRY(compare(known[2].part, leaves.part, known));

    ist_module *module = NULL;
    /* page: Checking a layout */
    print_failure(ist_module_check_layout(module, IST_TYPE(shifted), stream));
    return IST_OK;
}
#endif
