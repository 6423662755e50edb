/* The statistics and the check, as text and as JSON. */
#include "readback/page.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/number.h"

#include <inttypes.h>

#define NARROWED_IDS "int64 triangle ids were read as int32"
#define STOPPED_BUILD "the build stopped early"
#define STRAY_WRITE "a stray write"

enum {
    BAR_WIDTH = 40,
    DEPTHS = ISTI_MAX_DEPTH + 2 /* the last is for all that are too deep */
};

isti_words isti_check_in_a_line(const ist_mesh_tree *tree) {
    if (tree->suggests_stray_write)
        return isti_words_of("%s; likely cause: " STRAY_WRITE, isti_counted(tree->fault_count, "fault").text);
    bool ids = tree->suggests_narrowed_ids, stop = tree->suggests_stopped_build;
    return isti_words_of("%s%s%s%s%s", isti_counted(tree->fault_count, "fault").text,
                         ids && stop   ? "; likely causes: "
                         : ids || stop ? "; likely cause: "
                                       : "",
                         ids ? NARROWED_IDS : "", ids && stop ? ", and " : "", stop ? STOPPED_BUILD : "");
}

ist_status ist_mesh_tree_check(const ist_mesh_tree *tree) {
    ISTI_REQUIRE(tree);
    if (!tree->fault_count)
        return IST_OK;
    return ist_fail(IST_BAD_DATA, "the %s tree on %s has %s", tree->form,
                    ist_device_name(tree->placement->device), isti_check_in_a_line(tree).text);
}

/* Statistics */

static void put_statistics(isti_tree_page *page, const ist_mesh_tree_info *info, const uint64_t *by_depth) {
    isti_json_writer *json = &page->json;
    isti_begin_json(page);
    isti_json_put_string(json, "builder", ist_tree_builder_name(info->builder));
    isti_json_put_bool(json, "refitted", info->is_refitted);
    isti_json_put_unsigned(json, "triangles", info->triangles);
    isti_json_put_unsigned(json, "zero_area_triangles", info->zero_area_triangles);
    isti_json_put_unsigned(json, "nodes", info->nodes);
    isti_json_put_unsigned(json, "leaves", info->leaves);
    isti_json_put_unsigned(json, "node_bytes", info->node_bytes);
    isti_json_put_unsigned(json, "triangle_bytes", info->triangle_bytes);
    isti_json_put_unsigned(json, "min_depth", info->min_depth);
    isti_json_put_unsigned(json, "max_depth", info->max_depth);
    isti_json_put_double(json, "mean_depth", info->mean_depth);
    isti_json_put_double(json, "depth_deviation", info->depth_deviation);
    isti_json_put_double(json, "sibling_overlap", info->sibling_overlap);
    isti_json_put_double(json, "sah_nodes", info->sah_nodes);
    isti_json_put_double(json, "sah_leaves", info->sah_leaves);
    isti_json_put_double(json, "sah_cost", info->sah_cost);
    isti_json_put_unsigned(json, "faults", info->faults);
    isti_json_begin_array(json, "leaves_by_depth");
    for (uint32_t depth = 0; info->leaves && depth <= info->max_depth && depth < DEPTHS; depth++)
        isti_json_put_unsigned(json, NULL, by_depth[depth]);
    isti_json_end(json);
    isti_end_json(page);
}

static void say_depths(isti_tree_page *page, const ist_mesh_tree_info *info, const uint64_t *by_depth) {
    static const char bar[BAR_WIDTH + 1] = "########################################";
    uint64_t most = 1;
    for (uint32_t depth = 0; depth < DEPTHS; depth++)
        most = isti_max(most, by_depth[depth]);
    isti_say(page, "\ndepth      leaves\n");
    for (uint32_t depth = (uint32_t)isti_min(info->min_depth, DEPTHS - 1);
         depth <= info->max_depth && depth < DEPTHS; depth++)
        isti_say(page, "%5u%c %10" PRIu64 "%s%.*s\n", depth, depth == DEPTHS - 1 ? '+' : ' ', by_depth[depth],
                 by_depth[depth] ? "  " : "", (int)isti_divide_up(BAR_WIDTH * by_depth[depth], most), bar);
}

static void say_statistics(isti_tree_page *page, const ist_mesh_tree_info *info) {
    char sizes[3][ISTI_NUMBER_BYTES];
    isti_print_size(info->node_bytes + info->triangle_bytes, sizes[0]);
    isti_print_size(info->node_bytes, sizes[1]);
    isti_print_size(info->triangle_bytes, sizes[2]);
    isti_say(page, "device            %s\n", ist_device_name(info->device));
    isti_say(page, "form              %s, up to %u children a node\n", info->form, page->tree->width);
    isti_say(page, "builder           %s%s\n", ist_tree_builder_name(info->builder),
             info->is_refitted ? ", refitted" : "");
    isti_say(page, "triangles         %" PRIu64 ", %" PRIu64 " of zero area\n", info->triangles,
             info->zero_area_triangles);
    isti_say(page, "nodes             %" PRIu64 "\n", info->nodes);
    isti_say(page, "leaves            %" PRIu64 "\n", info->leaves);
    isti_say(page, "bytes             %s: %s of nodes, %s of triangles\n", sizes[0], sizes[1], sizes[2]);
    isti_say(page, "depth             %u to %u, mean %s, standard deviation %s\n", info->min_depth,
             info->max_depth, isti_rounded(info->mean_depth, -1).text,
             isti_rounded(info->depth_deviation, -1).text);
    isti_say(page, "sibling overlap   %s%%\n", isti_rounded(100 * info->sibling_overlap, -1).text);
    isti_say(page, "SAH cost          %s: %s for nodes, %s for leaves\n",
             isti_rounded(info->sah_cost, -2).text, isti_rounded(info->sah_nodes, -2).text,
             isti_rounded(info->sah_leaves, -2).text);
    isti_say(page, "check             %s\n", info->faults ? isti_check_in_a_line(page->tree).text : "sound");
}

ist_status isti_write_statistics(isti_tree_page *page) {
    const ist_mesh_tree *tree = page->tree;
    ist_mesh_tree_info info = {0};
    IST_TRY(ist_mesh_tree_describe(tree, &info));
    uint64_t by_depth[DEPTHS] = {0};
    for (size_t i = 0; i < tree->leaf_count; i++)
        by_depth[isti_min(isti_depth_of_leaf(tree, tree->leaves[i]), DEPTHS - 1)]++;
    if (page->options.is_json) {
        put_statistics(page, &info, by_depth);
        return IST_OK;
    }
    say_statistics(page, &info);
    if (info.leaves)
        say_depths(page, &info, by_depth);
    return IST_OK;
}

/* Faults */

static void put_faults(isti_tree_page *page) {
    const ist_mesh_tree *tree = page->tree;
    isti_json_writer *json = &page->json;
    isti_begin_json(page);
    isti_json_put_unsigned(json, "faults", tree->fault_count);
    isti_json_begin_array(json, "kinds");
    for (int kind = 0; kind < ISTI_FAULT_KINDS; kind++) {
        const isti_finding *finding = &tree->findings[kind];
        if (!finding->count)
            continue;
        isti_json_begin_object(json, NULL);
        isti_json_put_string(json, "kind", isti_faults_in_words[kind].key);
        isti_json_put_unsigned(json, "count", finding->count);
        isti_json_begin_array(json, "examples");
        for (uint64_t k = 0; k < isti_min(finding->count, ISTI_FAULT_EXAMPLES); k++)
            isti_json_put_string(json, NULL, finding->examples[k]);
        isti_json_end(json);
        isti_json_end(json);
    }
    isti_json_end(json);
    isti_json_begin_array(json, "likely_causes");
    if (tree->suggests_narrowed_ids)
        isti_json_put_string(json, NULL, "narrowed_ids");
    if (tree->suggests_stopped_build)
        isti_json_put_string(json, NULL, "stopped_build");
    if (tree->suggests_stray_write)
        isti_json_put_string(json, NULL, "stray_write");
    isti_json_end(json);
    isti_end_json(page);
}

/* What a byte of the stray write's allocation belongs to. */
static isti_words place_of(const ist_mesh_tree *tree, size_t offset) {
    size_t nodes_start = tree->stray.is_in_wide_nodes ? 0 : sizeof *tree->blocks;
    size_t nodes_end = nodes_start + (tree->wide && !tree->stray.is_in_wide_nodes ? 0 : tree->node_bytes);
    if (offset < nodes_start)
        return isti_words_of("the header");
    if (offset < nodes_end)
        return isti_words_of("node %" PRIu64, (offset - nodes_start) / (tree->node_bytes / tree->node_count));
    if (offset - nodes_end >= tree->triangle_bytes)
        return isti_words_of("the end");
    return isti_words_of("triangle %" PRIu64,
                         (offset - nodes_end) / (tree->triangle_bytes / tree->mesh->triangle_count));
}

static void say_stray_write(isti_tree_page *page) {
    const ist_mesh_tree *tree = page->tree;
    const isti_changed_run *run = &tree->stray;
    const void *start = run->is_in_wide_nodes ? (const void *)tree->placement->wide.nodes
                                              : ist_vector_data(tree->placement->blocks);
    isti_words first = place_of(tree, run->offset), last = place_of(tree, run->offset + run->bytes - 1);
    isti_words where = strcmp(first.text, last.text) == 0
                           ? isti_words_of("in %s", first.text)
                           : isti_words_of("from %s to %s", first.text, last.text);
    isti_say(page,
             "\nlikely cause: " STRAY_WRITE "\n"
             "  All the damage is in one run of %zu bytes at 0x%" PRIxPTR ", %s. It %s 0x%08x.\n"
             "  Look for a kernel, a copy or a fill that overruns its array, or uses one that was freed.\n",
             run->bytes, (uintptr_t)start + run->offset, where.text,
             run->is_fill ? "is filled with" : "begins with", run->first_word);
}

static void say_faults(isti_tree_page *page) {
    const ist_mesh_tree *tree = page->tree;
    isti_say(page, "%s, %s, %s: %s\n", isti_heading(page).text, isti_counted(tree->node_count, "node").text,
             isti_counted(tree->mesh->triangle_count, "triangle").text,
             tree->fault_count ? isti_counted(tree->fault_count, "fault").text : "sound");
    for (int kind = 0; kind < ISTI_FAULT_KINDS; kind++) {
        const isti_finding *finding = &tree->findings[kind];
        if (finding->count)
            isti_say(page, "\n%s: %" PRIu64 "\n", isti_faults_in_words[kind].sentence, finding->count);
        for (uint64_t k = 0; k < isti_min(finding->count, ISTI_FAULT_EXAMPLES); k++)
            isti_say(page, "  %s\n", finding->examples[k]);
    }
    if (tree->suggests_narrowed_ids)
        isti_say(page, "\nlikely cause: " NARROWED_IDS "\n"
                       "  Every second leaf has triangle 0, which is the upper half of the id before it.\n"
                       "  Compare the type of the array of ids with that of the pointer that reads it.\n");
    if (tree->suggests_stopped_build)
        isti_say(
            page,
            "\nlikely cause: " STOPPED_BUILD "\n"
            "  From node %u on, no node was finished.\n"
            "  Compare the builder's grid with the number of triangles, and wait for it before any copy.\n",
            tree->first_unfinished);
    if (tree->suggests_stray_write)
        say_stray_write(page);
}

ist_status isti_write_faults(isti_tree_page *page) {
    (page->options.is_json ? put_faults : say_faults)(page);
    return IST_OK;
}
