/* Which tree is read, when, and what is refused. */
#include "rig.h"

void the_tree_comes_from_the_device(void) {
    ist_mesh *mesh = create_scene(TRIANGLES, false);
    ist_mesh_tree *tree = NULL;
    CHECK_OK(ist_mesh_prepare(mesh, device, NULL));
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = 1}));
    CHECK_FAILS(ist_mesh_tree_read(mesh, device, NULL, &tree), IST_DEVICE_ERROR,
                "reading a tree back from emu");
    CHECK_OK(ist_emu_configure(device, NULL));
    ist_mesh_release(mesh);
}

static void *kernels_nodes(ist_mesh *mesh) {
    ist_ref ref;
    CHECK_OK(ist_mesh_ref(mesh, device, &ref));
    CHECK(!mesh->placements->is_wide);
    return (void *)mesh->placements->passes.tree.nodes;
}

/* The stream is never waited for, and emu does its work only when something does. */
void the_copy_follows_the_stream_and_may_be_of_the_kernels_tree(void) {
    ist_mesh *mesh = create_scene(TRIANGLES, false);
    ist_mesh_tree_read_options options = {.is_for_kernels = true};
    ist_mesh_tree *tree = NULL;
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_stream_create(device, &options.stream));
    CHECK_OK(ist_fill(0, 64, options.stream, (char *)kernels_nodes(mesh) + 64));
    CHECK_OK(ist_mesh_tree_read(mesh, NULL, &options, &tree));
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    CHECK(info.device == device && strcmp(info.form, "compact") == 0 && info.suggests_stray_write);
    CHECK_EQUAL(tree->findings[ISTI_FAULT_UNBUILT].count, 2);
    info = info_of(mesh);
    CHECK_EQUAL(info.faults == 0, strcmp(info.form, "wide") == 0);
    options.reserved[0] = 1;
    CHECK_FAILS(ist_mesh_tree_read(mesh, device, &options, &tree), IST_INVALID_ARGUMENT, "reserved");
    ist_mesh_tree_release(tree);
    ist_stream_release(options.stream);
    ist_mesh_release(mesh);
}

void wrong_calls_are_refused(void) {
    const struct {
        ist_mesh_tree_write_options options;
        const char *words;
    } calls[] = {
        {{(ist_mesh_tree_view)6}, "6 is not"},
        {{IST_MESH_TREE_STEPS}, "without a query"},
        {{IST_MESH_TREE_SVG, .is_json = true}, "no form in JSON"},
        {{IST_MESH_TREE_SVG, .axis = 'w'}, "x, y or z"},
        {{IST_MESH_TREE_DOT, .has_node = true, .node = TRIANGLES}, "there is no node 90"},
        {{IST_MESH_TREE_DOT, .query = &(ist_mesh_tree_query){.mode = (ist_intersect_mode)4}}, "not a mode"},
        {{IST_MESH_TREE_STEPS, .query = &(ist_mesh_tree_query){.trim = -1}}, "not negative"},
        {{.input_count = 1}, "null"},
        {{.reserved = {1}}, "reserved"}};
    ist_mesh *mesh = create_scene(TRIANGLES, false);
    ist_mesh_tree *tree = read_tree(mesh);
    char *text = NULL;
    for (size_t k = 0; k < ISTI_LENGTH(calls); k++)
        CHECK_FAILS(ist_mesh_tree_write_to_string(tree, &calls[k].options, &text), IST_INVALID_ARGUMENT,
                    calls[k].words);
    ist_mesh_tree_release(tree);
    ist_mesh_release(mesh);
}
