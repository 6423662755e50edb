#include "info_mesh.h"

#include "job.h"
#include "json.h"

#include "base/checked.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_point(const double point[3], const char *before, const char *after) {
    fputs(before, stdout);
    for (int axis = 0; axis < 3; axis++) {
        cli_print_json_number(stdout, point[axis]);
        fputs(axis < 2 ? ", " : after, stdout);
    }
}

/* What z is in files that have depths. */
static const char *kind_of_z(const ist_mesh_info *info) {
    return info->negated_vertices == info->vertices ? "depth" : "mixed";
}

/* A file of depths is described in its own coordinates. */
static void restore_depths(ist_mesh_info *info) {
    if (info->negated_vertices == 0 || info->negated_vertices < info->vertices)
        return;
    double least = info->bounds[0][2];
    info->bounds[0][2] = 0 - info->bounds[1][2];
    info->bounds[1][2] = 0 - least;
}

static void print_json(const ist_mesh_info *info, ist_surfaces named, const ist_surface_info *surfaces) {
    printf("{\"triangles\": %" PRIu64 ", \"vertices\": %" PRIu64 ", \"area\": ", info->triangles,
           info->vertices);
    cli_print_json_number(stdout, info->area);
    if (info->triangles > 0) {
        print_point(info->bounds[0], ", \"bounds\": [[", "], ");
        print_point(info->bounds[1], "[", "]]");
    } else {
        fputs(", \"bounds\": null", stdout);
    }
    if (info->negated_vertices > 0)
        printf(", \"z\": \"%s\"", kind_of_z(info));
    printf(", \"closed\": %s, \"open_edges\": %" PRIu64 ", \"non_manifold_edges\": %" PRIu64
           ", \"wrongly_wound_edges\": %" PRIu64 ", \"surfaces\": [",
           info->is_closed ? "true" : "false", info->open_edges, info->non_manifold_edges,
           info->wrongly_wound_edges);
    for (uint32_t k = 0; k < named.count; k++) {
        printf("%s{\"name\": ", k > 0 ? ", " : "");
        cli_print_json_text(stdout, named.names[k]);
        printf(", \"triangles\": %" PRIu64 ", \"closed\": %s}", surfaces[k].triangles,
               surfaces[k].is_closed ? "true" : "false");
    }
    puts("]}");
}

static void print_edges(FILE *stream, const char *before, const ist_mesh_info *info) {
    fprintf(stream, "%s%" PRIu64 " open, %" PRIu64 " non-manifold, %" PRIu64 " wrongly wound\n", before,
            info->open_edges, info->non_manifold_edges, info->wrongly_wound_edges);
}

/* As JSON, a name cannot send control codes to a terminal. */
static void print_text(const ist_mesh_info *info, ist_surfaces named, const ist_surface_info *surfaces) {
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
    if (info->negated_vertices > 0)
        printf("z          %s; results negate a depth to point up, unless --keep-depths is given\n",
               kind_of_z(info));
    printf("closed     %s\n", info->is_closed ? "yes" : "no");
    print_edges(stdout, "edges      ", info);
    for (uint32_t k = 0; k < named.count; k++) {
        fputs("surface    ", stdout);
        cli_print_json_text(stdout, named.names[k]);
        printf(": %" PRIu64 " triangle%s, %s\n", surfaces[k].triangles, cli_plural(surfaces[k].triangles),
               surfaces[k].is_closed ? "closed" : "open");
    }
}

ist_status cli_describe_mesh(const ist_mesh *mesh, cli_mesh_form form) {
    ist_surfaces named = ist_mesh_surfaces(mesh);
    ist_surface_info *surfaces = isti_new(named.count, sizeof *surfaces, "a mesh's surfaces");
    ist_mesh_info info = {0};
    ist_status status = surfaces ? ist_mesh_describe_surfaces(mesh, &info, surfaces) : IST_OUT_OF_MEMORY;
    restore_depths(&info);
    if (status == IST_OK && form == CLI_MESH_AS_SUMMARY)
        print_edges(stderr, "edges: ", &info);
    else if (status == IST_OK)
        (form == CLI_MESH_AS_JSON ? print_json : print_text)(&info, named, surfaces);
    free(surfaces);
    return status;
}
