/* isthmus tree */
#include "table_job.h"

#include <isthmus/mesh_tree.h>

#include "base/ascii.h"
#include "base/number.h"
#include "io/file_kind.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cli_option check_option = {"check", 0, NULL,
                                        "name the tree's faults, and exit with 1 if it has any"};
static const cli_option dump_option = {"dump", 0, NULL, "print the nodes and the leaves"};
static const cli_option dot_option = {"dot", 0, NULL, "write a graph for Graphviz"};
static const cli_option svg_option = {"svg", 0, NULL, "draw the boxes over the mesh, level by level"};
static const cli_option node_option = {"node", 0, "N", "show only the subtree of node N"};
static const cli_option depth_option = {"depth", 0, "N",
                                        "show N levels, or all (default: as many as are readable)"};
static const cli_option axis_option = {"axis", 0, "AXIS",
                                       "look along x, y or z (default: the mesh's thinnest)"};
static const cli_option segment_option = {
    "segment", 0, "N", "explain row N of SEGMENTS, from 0, or the segment X0,Y0,Z0,X1,Y1,Z1"};
static const cli_option for_kernels_option = {
    "for-kernels", 0, NULL, "read the tree that your own kernels walk; only a CPU's differs"};
static const cli_option output_option = {"output", 'o', "FILE",
                                         "a .txt, .json, .svg, .dot or .gv, which chooses the format"};

typedef struct request {
    ist_mesh_files meshes;
    ist_device *device;
    ist_mesh_tree_query query;
    ist_mesh_tree_write_options options;
    const char *path;
    bool has_table;
    uint64_t row;
} request;

static bool has(const cli_arguments *arguments, const cli_option *option) {
    return cli_value(arguments, option) != NULL;
}

static const char *name_of(const char *path) {
    const char *folder_end = strrchr(path, '/');
    return folder_end ? folder_end + 1 : path;
}

/* The option that asks for the format that a name's extension says; null for plain text, or any other. */
static const cli_option *format_of(const char *path) {
    return isti_has_extension(path, ".svg")                                      ? &svg_option
           : isti_has_extension(path, ".dot") || isti_has_extension(path, ".gv") ? &dot_option
           : isti_has_extension(path, ".json")                                   ? &cli_json_option
                                                                                 : NULL;
}

/* Null is plain text. A name with no extension, such as a device's, takes any format. */
static ist_status choose_format(const cli_arguments *arguments, const char *path, const cli_option **format) {
    static const cli_option *const formats[] = {&dump_option, &dot_option, &svg_option, &cli_json_option};
    for (size_t k = 0; k < ISTI_LENGTH(formats); k++) {
        if (*format && has(arguments, formats[k]))
            return ist_fail(IST_INVALID_ARGUMENT, "give only one of --dump, --dot, --svg and --json");
        if (has(arguments, formats[k]))
            *format = formats[k];
    }
    if (!path || !strchr(name_of(path), '.'))
        return IST_OK;
    const cli_option *named = format_of(path);
    if (!named && !isti_has_extension(path, ".txt"))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: the output's extension must be .txt, .json, .svg, .dot or .gv", path);
    if (*format && *format != (named ? named : &dump_option))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: --%s writes a .%s", path, (*format)->name,
                        *format == &dump_option ? "txt" : (*format)->name);
    if (named)
        *format = named;
    return IST_OK;
}

static ist_status choose_view(const cli_arguments *arguments, request *asked) {
    const cli_option *format = NULL;
    asked->path = cli_path(cli_value(arguments, &output_option));
    IST_TRY(choose_format(arguments, asked->path, &format));
    asked->options.is_json = format == &cli_json_option;
    asked->options.view = format == &dump_option            ? IST_MESH_TREE_DUMP
                          : format == &dot_option           ? IST_MESH_TREE_DOT
                          : format == &svg_option           ? IST_MESH_TREE_SVG
                          : has(arguments, &segment_option) ? IST_MESH_TREE_STEPS
                          : has(arguments, &check_option)   ? IST_MESH_TREE_FAULTS
                                                            : IST_MESH_TREE_STATISTICS;
    return IST_OK;
}

static ist_status choose_part(const cli_arguments *arguments, ist_mesh_tree_write_options *options) {
    static const char *const axes[] = {"x", "y", "z"};
    const char *levels = cli_value(arguments, &depth_option);
    uint64_t node = 0, depth = 0;
    size_t axis = 0;
    IST_TRY(cli_count(arguments, &node_option, 0, INT32_MAX, &node));
    IST_TRY(cli_choice(arguments, &axis_option, axes, ISTI_LENGTH(axes), &axis));
    if (levels && strcmp(levels, "all") == 0)
        depth = INT32_MAX;
    else
        IST_TRY(cli_count(arguments, &depth_option, 1, INT32_MAX, &depth));
    options->has_node = has(arguments, &node_option);
    options->node = (uint32_t)node;
    options->depth = (uint32_t)depth;
    if (has(arguments, &axis_option))
        options->axis = axes[axis][0];
    return IST_OK;
}

static bool parse_six(const char *text, ist_mesh_tree_query *query) {
    for (int k = 0; k < 6; k++) {
        text += strspn(text, ", ");
        size_t length = strcspn(text, ", ");
        if (!isti_parse_double(text, length, '.', k < 3 ? &query->start[k] : &query->end[k - 3]))
            return false;
        text += length;
    }
    return !*text;
}

static ist_status choose_query(const cli_arguments *arguments, request *asked) {
    static const cli_option *const of_query[] = {&cli_mode_option, &cli_rays_option, &cli_open_ends_option,
                                                 &cli_lift_option, &cli_trim_option, &cli_columns_option};
    const char *segment = cli_value(arguments, &segment_option);
    for (size_t k = 0; k < ISTI_LENGTH(of_query) && !segment; k++)
        if (has(arguments, of_query[k]))
            return ist_fail(IST_INVALID_ARGUMENT, "--%s needs --segment", of_query[k]->name);
    if (!segment)
        return IST_OK;
    asked->options.query = &asked->query;
    asked->query.is_ray = has(arguments, &cli_rays_option);
    asked->query.has_open_ends = has(arguments, &cli_open_ends_option);
    asked->has_table = !parse_six(segment, &asked->query);
    if (asked->has_table && cli_count(arguments, &segment_option, 0, INT64_MAX, &asked->row) != IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "--segment must be a row, counting from 0, or six numbers with commas, not '%s'",
                        segment);
    if (asked->has_table && !arguments->operands[1])
        return ist_fail(IST_INVALID_ARGUMENT, "SEGMENTS is missing, of which --segment names a row");
    if (!asked->has_table && has(arguments, &cli_columns_option))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "--columns needs SEGMENTS and a row, but --segment gives six numbers");
    IST_TRY(cli_length(arguments, &cli_lift_option, &asked->query.lift));
    IST_TRY(cli_length(arguments, &cli_trim_option, &asked->query.trim));
    return cli_mode(arguments, &asked->query.mode);
}

/* Catches a table that stands among the meshes. */
static ist_status check_mesh_name(const char *path, const request *asked) {
    if (isti_file_kind_by_name(path) == ISTI_FILE_OTHER)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "%s is no mesh; %s", path,
                    asked->has_table ? "only the last operand may be a table"
                    : asked->options.query
                        ? "--segment takes a row's number with a table, or six numbers with none"
                        : "to explain a row of it, give --segment N");
}

/* The operands are adjacent. The last is a mesh too, unless a row is wanted of it. */
static ist_status choose_files(const cli_arguments *given, request *asked) {
    cli_arguments arguments = *given;
    const char *last = arguments.operands[1];
    arguments.repeated_count += last && !asked->has_table;
    for (size_t k = 0; k < given->repeated_count + (last != NULL); k++)
        if (format_of(arguments.repeated[k]))
            return ist_fail(IST_INVALID_ARGUMENT, "%s is no input; to write there, give -o %s",
                            arguments.repeated[k], arguments.repeated[k]);
    for (size_t k = 0; k < arguments.repeated_count; k++)
        IST_TRY(check_mesh_name(arguments.repeated[k], asked));
    if (asked->has_table)
        arguments.repeated[arguments.repeated_count] = cli_path(last);
    asked->options.title = cli_path(name_of(arguments.repeated[0]));
    asked->options.inputs = arguments.repeated;
    asked->options.input_count = arguments.repeated_count + asked->has_table;
    IST_TRY(cli_name_piped_mesh(&arguments, asked->has_table && !cli_path(last)));
    return cli_mesh_files(&arguments, &asked->meshes);
}

/* A damaged tree's verdict is the failure. A sound one's goes beside that, unless it is the output. */
static ist_status check(const ist_mesh_tree *tree, const request *asked) {
    IST_TRY(ist_mesh_tree_check(tree));
    if (asked->options.view == IST_MESH_TREE_FAULTS && !asked->path)
        return IST_OK;
    char *verdict = NULL;
    ist_mesh_tree_write_options options = {IST_MESH_TREE_FAULTS, .title = asked->options.title};
    IST_TRY(ist_mesh_tree_write_to_string(tree, &options, &verdict));
    fputs(verdict, stderr);
    free(verdict);
    return IST_OK;
}

static ist_status show(const cli_arguments *arguments, const request *asked) {
    ist_mesh *mesh = NULL;
    ist_mesh_tree *tree = NULL;
    ist_mesh_notes notes = {0};
    IST_TRY(cli_load_mesh(&asked->meshes, &mesh, &notes.gaps));
    cli_print_mesh_notes(&asked->meshes, &notes);
    cli_warn_if_mesh_is_empty(ist_mesh_triangle_count(mesh));
    ist_mesh_tree_read_options source = {.is_for_kernels = has(arguments, &for_kernels_option)};
    ist_status status = ist_mesh_tree_read(mesh, asked->device, &source, &tree);
    if (status == IST_OK)
        status = ist_mesh_tree_write(tree, asked->path, &asked->options);
    if (status == IST_OK && has(arguments, &check_option))
        status = check(tree, asked);
    ist_mesh_tree_release(tree);
    ist_mesh_release(mesh);
    return status;
}

static ist_status run(const cli_arguments *arguments) {
    request asked = {0};
    IST_TRY(choose_view(arguments, &asked));
    IST_TRY(choose_part(arguments, &asked.options));
    IST_TRY(choose_query(arguments, &asked));
    IST_TRY(choose_files(arguments, &asked));
    IST_TRY(cli_device(arguments, &asked.device));
    ist_mesh_tree_load_options table = {cli_value(arguments, &cli_columns_option), cli_print_warning};
    if (asked.has_table)
        IST_TRY(ist_mesh_tree_load_query(cli_path(arguments->operands[1]), asked.row, &table, &asked.query));
    return show(arguments, &asked);
}

const cli_command cli_tree = {
    .name = "tree",
    .summary = "Read a mesh's tree back from its device: measure, check or draw it, or explain a query",
    .operands = {CLI_MESH_OPERAND,
                 {"SEGMENTS", "a table as for intersect, for --segment N", .is_optional = true}},
    .options = {&check_option,        &dump_option,           &dot_option,
                &svg_option,          &cli_json_option,       &node_option,
                &depth_option,        &axis_option,           &segment_option,
                &cli_mode_option,     &cli_rays_option,       &cli_open_ends_option,
                &cli_lift_option,     &cli_trim_option,       &cli_columns_option,
                &cli_surfaces_option, &cli_close_gaps_option, &cli_keep_depths_option,
                &cli_device_option,   &cli_builder_option,    &for_kernels_option,
                &output_option},
    .run = run,
};
