#include "job.h"

#include "progress.h"

#include "base/internal.h"

#include <inttypes.h>
#include <stdio.h>

const cli_option cli_surfaces_option = {"surfaces-by", 0, "WHAT",
                                        "a named surface is an object (the default), a group or a file"};
const cli_option cli_close_gaps_option = {"close-gaps", 0, NULL, "cap the mesh's loops of open edges first"};
const cli_option cli_keep_depths_option = {
    "keep-depths", 0, NULL, "leave z as it is in a TSurf whose z is a depth; else it is negated"};
const cli_option cli_builder_option = {
    "builder", 0, "NAME",
    "of the tree: auto (the default), sah (quicker queries) or radix (a quicker build)"};
const cli_option cli_raw_ids_option = {"raw-ids", 0, NULL,
                                       "put no apostrophe before ids that a spreadsheet would run, as =1+1"};
const cli_option cli_output_option = {"output", 'o', "FILE",
                                      "a .csv, .tsv, .npy, .ply or .vtp (default: CSV on standard output)"};

static ist_status choose_surfaces(const cli_arguments *arguments, ist_surfaces_by *out) {
    static const char *const words[] = {[IST_SURFACES_BY_OBJECT] = "object",
                                        [IST_SURFACES_BY_GROUP] = "group",
                                        [IST_SURFACES_BY_FILE] = "file"};
    size_t choice = IST_SURFACES_BY_OBJECT;
    IST_TRY(cli_choice(arguments, &cli_surfaces_option, words, ISTI_LENGTH(words), &choice));
    *out = (ist_surfaces_by)choice;
    return IST_OK;
}

static const char *builder_name(size_t builder) {
    return ist_tree_builder_name((ist_tree_builder)builder);
}

ist_status cli_builder(const cli_arguments *arguments, ist_tree_builder *out) {
    size_t choice = IST_TREE_BUILDER_AUTO;
    IST_TRY(cli_named_choice(arguments, &cli_builder_option, builder_name, &choice));
    *out = (ist_tree_builder)choice;
    return IST_OK;
}

ist_status cli_mesh_files(const cli_arguments *arguments, ist_mesh_files *out) {
    *out = (ist_mesh_files){arguments->repeated, arguments->repeated_count,
                            .closes_gaps = cli_value(arguments, &cli_close_gaps_option) != NULL,
                            .keeps_depths = cli_value(arguments, &cli_keep_depths_option) != NULL};
    IST_TRY(cli_builder(arguments, &out->builder));
    return choose_surfaces(arguments, &out->surfaces_by);
}

ist_status cli_load_mesh(const ist_mesh_files *files, ist_mesh **out, ist_gaps *gaps) {
    ist_mesh_load_options options = {.progress = cli_progress_of_mesh,
                                     .surfaces_by = files->surfaces_by,
                                     .keeps_depths = files->keeps_depths,
                                     .builder = files->builder};
    cli_progress_begin();
    ist_status status = ist_mesh_load_many(files->paths, files->count, &options, out);
    cli_progress_erase();
    if (status != IST_OK || !files->closes_gaps)
        return status;
    ist_mesh *open = *out;
    status = ist_mesh_close_gaps(open, out, gaps);
    ist_mesh_release(open);
    return status;
}

void cli_print_warning(void *context, const char *message) {
    (void)context;
    cli_progress_erase();
    fprintf(stderr, "isthmus: warning: %s\n", message);
}

ist_status cli_name_piped_mesh(const cli_arguments *arguments, bool is_taken) {
    for (size_t i = 0; i < arguments->repeated_count; i++) {
        if (cli_path(arguments->repeated[i]))
            continue;
        if (is_taken)
            return ist_fail(IST_INVALID_ARGUMENT, "only one file can be -, which is standard input");
        arguments->repeated[i] = "/dev/stdin";
        is_taken = true;
    }
    return IST_OK;
}

const char *cli_output(const cli_arguments *arguments) {
    return cli_path(cli_value(arguments, &cli_output_option));
}

static void print_gaps(const ist_mesh_files *meshes, const ist_gaps *gaps) {
    if (meshes->closes_gaps && gaps->loops == 0)
        fputs("the mesh has no gaps to close\n", stderr);
    if (gaps->loops == 0)
        return;
    fprintf(stderr,
            "closed %" PRIu64 " open loop%s of %" PRIu64 " edges with %" PRIu64
            " triangle%s of area %.6g; the largest has %" PRIu64
            " edges, area %.6g and width %.6g, at (%.10g, %.10g, %.10g)\n",
            gaps->loops, cli_plural(gaps->loops), gaps->edges, gaps->triangles, cli_plural(gaps->triangles),
            gaps->area, gaps->largest_edges, gaps->largest_area, gaps->largest_width, gaps->largest_at[0],
            gaps->largest_at[1], gaps->largest_at[2]);
}

void cli_print_mesh_notes(const ist_mesh_files *meshes, const ist_mesh_notes *notes) {
    if (notes->negated_vertices > 0)
        fprintf(stderr,
                "the z of %" PRIu64 " vertices is a depth (ZPOSITIVE Depth), and was negated to point up\n",
                notes->negated_vertices);
    print_gaps(meshes, &notes->gaps);
    if (notes->cancelled_solids > 0)
        fprintf(stderr,
                "isthmus: warning: nothing is inside %" PRIu64
                " solid%s whose triangles are all there twice, as in a double-sided export or a capped flat "
                "sheet\n",
                notes->cancelled_solids, cli_plural(notes->cancelled_solids));
}
