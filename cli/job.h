/* What the commands that query mesh files share: their options, and parts of their summaries. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "device_option.h"

#include <isthmus/mesh_files.h>

#define CLI_MESH_OPERAND                                                                                     \
    { "MESH", "an OBJ, STL, PLY, OFF, TSurf or DXF mesh; several make one", .is_repeated = true }

extern const cli_option cli_surfaces_option, cli_close_gaps_option, cli_keep_depths_option,
    cli_builder_option, cli_raw_ids_option, cli_output_option;

ist_status cli_builder(const cli_arguments *arguments, ist_tree_builder *out);

/* The repeated operand, with --surfaces-by, --close-gaps, --keep-depths and --builder. */
ist_status cli_mesh_files(const cli_arguments *arguments, ist_mesh_files *out);

/* Loads them with a progress bar. `gaps` is set only if they are to be closed. */
ist_status cli_load_mesh(const ist_mesh_files *files, ist_mesh **out, ist_gaps *gaps);

/* Gives a mesh of "-" a path, since loaders take no null one. `is_taken` if a table is standard input. */
ist_status cli_name_piped_mesh(const cli_arguments *arguments, bool is_taken);

/* It serves as a job's callback. */
void cli_print_warning(void *context, const char *message);

/* -o; null for standard output. */
const char *cli_output(const cli_arguments *arguments);

/* On standard error. */
void cli_print_mesh_notes(const ist_mesh_files *meshes, const ist_mesh_notes *notes);

static inline const char *cli_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
