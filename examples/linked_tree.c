/* Finding a fault in a tree of pointers that a device built: check the struct's layout, print the tree, and
 * compare it with the host's.  Usage: linked_tree [DEVICE] */
#include <isthmus/isthmus.h>

#include "linked_tree_kernel.h"

#include <string.h>

#define LEAVES 4
#define PLACES (2 * LEAVES - 1)

IST_DECLARE_PROGRAM(linked_tree_program);

typedef struct tree {
    bvh_node nodes[LEAVES - 1], leaves[LEAVES];
    int64_t triangles[LEAVES]; /* the fault: the kernel reads these as int32 */
} tree;

static ist_part part_of(const bvh_node *nodes, uint64_t count) {
    return ist_part_of(ist_span_ref(IST_TYPED(bvh_node, nodes), count), NULL);
}

static ist_status build_and_inspect(ist_device *device, tree *far, ist_comparison *result) {
    const int32_t triangles[LEAVES] = {0, 3, 1, 2};
    tree near = {.triangles = {0, 3, 1, 2}};
    IST_TRY(ist_copy(&near, sizeof near, NULL, far));
    for (uint64_t place = 0; place < PLACES; place++)
        link_node((link_arguments){near.nodes, near.leaves, triangles, LEAVES}, place);

    ist_module *module = NULL;
    ist_kernel *link = NULL;
    link_arguments arguments = {far->nodes, far->leaves, (const int32_t *)far->triangles, LEAVES};
    IST_TRY(ist_module_load(device, linked_tree_program(), &module));
    IST_TRY(ist_module_check_layout(module, IST_TYPE(bvh_node), NULL));
    IST_TRY(ist_module_find(module, "link", &link));
    IST_TRY(ist_launch(link, PLACES, IST_TYPED(link_arguments, &arguments), NULL, NULL));

    const ist_known_array known[] = {{"nodes", part_of(far->nodes, LEAVES - 1)},
                                     {"leaves", part_of(far->leaves, LEAVES)},
                                     {"nodes", part_of(near.nodes, LEAVES - 1)},
                                     {"leaves", part_of(near.leaves, LEAVES)}};
    for (int k = 0; k < 2; k++) {
        ist_print_options options = {.name = known[k].name, .known = known, .known_count = 2};
        IST_TRY(ist_part_print(known[k].part, &options, NULL, stdout));
    }
    ist_compare_options options = {.name = "leaves", .known = known, .known_count = 4};
    return ist_parts_compare(known[3].part, known[1].part, &options, NULL, result);
}

int main(int argc, char **argv) {
    ist_device *device = NULL;
    ist_resource *resource = NULL;
    void *far = NULL;
    ist_comparison result = {0};
    bool failed = ist_device_get(argc > 1 ? argv[1] : "auto", &device) ||
                  ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &resource) ||
                  ist_allocate(resource, sizeof(tree), 0, NULL, &far) ||
                  build_and_inspect(device, far, &result);
    if (failed)
        fprintf(stderr, "linked_tree: %s\n", ist_last_error());
    else
        puts(result.text);
    if (far)
        ist_deallocate(resource, far, sizeof(tree), NULL);
    ist_resource_release(resource);
    return failed || strcmp(result.path, "leaves[1].triangle") != 0 ||
           !strstr(result.hint, "int64 is read as int32");
}
