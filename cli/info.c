/* isthmus info */
#include "arguments.h"
#include "info_data.h"
#include "json.h"
#include "progress.h"

#include <isthmus/mesh.h>

#include "base/number.h"
#include "io/file_kind.h"
#include "io/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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

static ist_status describe_data(const char *path, isti_file_kind kind, bool is_json) {
    static ist_status (*const describers[])(const char *, cli_report *) = {
        [ISTI_FILE_OTHER] = cli_describe_if_table, [ISTI_FILE_ZIP] = cli_describe_document,
        [ISTI_FILE_NPY] = cli_describe_npy,        [ISTI_FILE_VTK] = cli_describe_image,
        [ISTI_FILE_TABLE] = cli_describe_table,
    };
    cli_report report = cli_report_begin(is_json);
    return cli_report_finish(&report, describers[kind](path, &report));
}

/* What loads as a mesh is one, whatever else it resembles. A pipe has only one try, so there a signature
 * counts for more. */
static ist_status describe(const char *path, bool is_pipe, bool is_json) {
    isti_file_kind kind = ISTI_FILE_OTHER;
    bool may_be_mesh = false;
    IST_TRY(isti_file_kind_by_start(path, &kind));
    if (!is_pipe || kind == ISTI_FILE_OTHER)
        IST_TRY(ist_mesh_recognize(path, &may_be_mesh));
    if (kind == ISTI_FILE_OTHER)
        kind = isti_file_kind_by_name(path);
    if (may_be_mesh) {
        ist_status status = describe_mesh(path, is_json);
        if (status != IST_BAD_DATA || is_pipe || kind == ISTI_FILE_OTHER)
            return status;
        cli_progress_erase();
    }
    return describe_data(path, kind, is_json);
}

static ist_status run(const cli_arguments *arguments) {
    const char *path = strcmp(arguments->operands[0], "-") == 0 ? "/dev/stdin" : arguments->operands[0];
    isti_input held;
    ist_status status = isti_input_hold(path, &held);
    if (status == IST_OK)
        status = describe(path, held.size == ISTI_UNKNOWN_SIZE, cli_value(arguments, &cli_json_option));
    isti_input_close(&held);
    return status;
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Describe a mesh, a document, an array, an image or a table",
    .operands = {{"FILE", "OBJ, STL, PLY, OFF, .npz, .npy, .vti, .vtk or CSV; - is standard input"}},
    .options = {&cli_json_option},
    .run = run,
};
