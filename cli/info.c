/* isthmus info */
#include "arguments.h"
#include "info_data.h"
#include "json.h"
#include "progress.h"

#include <isthmus/mesh.h>

#include "base/number.h"
#include "io/file_kind.h"

#include <inttypes.h>
#include <stdio.h>

static void print_point(const double point[3], const char *before, const char *after) {
    fputs(before, stdout);
    for (int axis = 0; axis < 3; axis++) {
        cli_print_json_number(stdout, point[axis]);
        fputs(axis < 2 ? ", " : after, stdout);
    }
}

static void print_json(const ist_mesh_info *info) {
    printf("{\"triangles\": %" PRIu64 ", \"vertices\": %" PRIu64 ", \"area\": ", info->triangles,
           info->vertices);
    cli_print_json_number(stdout, info->area);
    if (info->triangles > 0) {
        print_point(info->bounds[0], ", \"bounds\": [[", "], ");
        print_point(info->bounds[1], "[", "]]");
    } else {
        fputs(", \"bounds\": null", stdout);
    }
    printf(", \"closed\": %s}\n", info->closed ? "true" : "false");
}

static void print_text(const ist_mesh_info *info) {
    char area[ISTI_NUMBER_BYTES];
    isti_print_double(info->area, area);
    printf("triangles  %" PRIu64 "\nvertices   %" PRIu64 "\narea       %s\n", info->triangles, info->vertices,
           area);
    if (info->triangles > 0) {
        print_point(info->bounds[0], "bounds     (", ") to ");
        print_point(info->bounds[1], "(", ")\n");
    } else {
        puts("bounds     none");
    }
    printf("closed     %s\n", info->closed ? "yes" : "no");
}

static ist_status describe_mesh(const char *path, bool is_json) {
    ist_mesh *mesh = NULL;
    ist_mesh_load_options options = {.progress = cli_progress_of_mesh};
    cli_progress_begin();
    IST_TRY(ist_mesh_load(path, &options, &mesh));
    ist_mesh_info info;
    ist_status status = ist_mesh_describe(mesh, &info);
    ist_mesh_release(mesh);
    cli_progress_erase();
    IST_TRY(status);
    if (is_json)
        print_json(&info);
    else
        print_text(&info);
    return IST_OK;
}

static ist_status describe_as_table(const char *path, cli_report *report) {
    ist_status status = cli_describe_table(path, report);
    if (status != IST_BAD_DATA)
        return status;
    return ist_fail(status, "%s (it is no mesh, document, .npy or VTK file, so it was read as CSV)",
                    ist_last_error());
}

static ist_status run(const cli_arguments *arguments) {
    static ist_status (*const describers[])(const char *, cli_report *) = {
        [ISTI_FILE_OTHER] = describe_as_table,  [ISTI_FILE_ZIP] = cli_describe_document,
        [ISTI_FILE_NPY] = cli_describe_npy,     [ISTI_FILE_VTK] = cli_describe_image,
        [ISTI_FILE_TABLE] = cli_describe_table,
    };
    const char *path = arguments->operands[0];
    bool is_json = cli_value(arguments, &cli_json_option);
    isti_file_kind kind = ISTI_FILE_UNSEEN;
    IST_TRY(isti_file_kind_of(path, &kind));
    bool is_mesh = kind == ISTI_FILE_UNSEEN;
    if (kind == ISTI_FILE_OTHER)
        IST_TRY(ist_mesh_recognize(path, &is_mesh));
    if (is_mesh)
        return describe_mesh(path, is_json);
    cli_report report = cli_report_begin(is_json);
    return cli_report_finish(&report, describers[kind](path, &report));
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Describe a mesh, a document, an array, an image or a table",
    .operands = {{"FILE", "OBJ, STL, PLY, OFF, .npz, .npy, .vti, .vtk or CSV"}},
    .options = {&cli_json_option},
    .run = run,
};
