/* isthmus info */
#include "arguments.h"
#include "json.h"
#include "progress.h"

#include <isthmus/mesh.h>

#include "base/number.h"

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

static ist_status run(const cli_arguments *arguments) {
    ist_mesh *mesh = NULL;
    ist_mesh_load_options options = {.progress = cli_progress_of_mesh};
    cli_progress_begin();
    IST_TRY(ist_mesh_load(arguments->operands[0], &options, &mesh));
    ist_mesh_info info;
    ist_status status = ist_mesh_describe(mesh, &info);
    ist_mesh_release(mesh);
    cli_progress_erase();
    IST_TRY(status);
    if (cli_value(arguments, &cli_json_option))
        print_json(&info);
    else
        print_text(&info);
    return IST_OK;
}

const cli_command cli_info = {
    .name = "info",
    .summary = "Show a mesh's size, area and bounds, and whether it is closed",
    .operands = {{"FILE", "an OBJ, STL, PLY or OFF mesh"}},
    .options = {&cli_json_option},
    .run = run,
};
