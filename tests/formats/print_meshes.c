/* print_meshes [--by-group | --by-file | --keep-depths] FILES...
 * Loads each argument, which is a path or several with '+' between them, and prints a line for it:
 * "error MESSAGE", or with slashes between them the coordinates in hexadecimal, the triangles' indices, their
 * surfaces, and the surfaces' names in hexadecimal. */
#include <isthmus/mesh.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_PATHS = 16
};

static void print_mesh(const ist_mesh *mesh) {
    ist_triples vertices = ist_mesh_vertices(mesh), triangles = ist_mesh_triangles(mesh);
    ist_surfaces surfaces = ist_mesh_surfaces(mesh);
    for (uint64_t i = 0; i < 3 * vertices.count; i++)
        printf("%a ", ((const double *)vertices.data)[i]);
    putchar('/');
    for (uint64_t i = 0; i < 3 * triangles.count; i++)
        printf(" %" PRIu32, ((const uint32_t *)triangles.data)[i]);
    putchar('/');
    for (uint64_t i = 0; i < triangles.count; i++)
        printf(" %" PRIu32, surfaces.of_triangle ? surfaces.of_triangle[i] : 0);
    putchar('/');
    for (uint32_t k = 0; k < surfaces.count; k++) {
        putchar(' ');
        for (const char *at = surfaces.names[k]; *at; at++)
            printf("%02x", (unsigned char)*at);
    }
    putchar('\n');
}

static void load_and_print(char *argument, const ist_mesh_load_options *options) {
    const char *paths[MOST_PATHS];
    size_t count = 0;
    while (argument && count < MOST_PATHS)
        paths[count++] = strsep(&argument, "+");
    ist_mesh *mesh = NULL;
    if (ist_mesh_load_many(paths, count, options, &mesh) == IST_OK)
        print_mesh(mesh);
    else
        printf("error %s\n", ist_last_error());
    ist_mesh_release(mesh);
}

int main(int count, char **arguments) {
    ist_mesh_load_options options = {0};
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "--by-group") == 0)
            options.surfaces_by = IST_SURFACES_BY_GROUP;
        else if (strcmp(arguments[i], "--by-file") == 0)
            options.surfaces_by = IST_SURFACES_BY_FILE;
        else if (strcmp(arguments[i], "--keep-depths") == 0)
            options.keeps_depths = true;
        else
            load_and_print(arguments[i], &options);
    }
    return 0;
}
