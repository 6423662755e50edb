/* Loads each file that is named, and prints a line for it: "error MESSAGE", or the coordinates in
 * hexadecimal, a slash, and the triangles' indices. */
#include <isthmus/mesh.h>

#include <inttypes.h>
#include <stdio.h>

static void print_mesh(const ist_mesh *mesh) {
    ist_triples vertices = ist_mesh_vertices(mesh), triangles = ist_mesh_triangles(mesh);
    for (uint64_t i = 0; i < 3 * vertices.count; i++)
        printf("%a ", ((const double *)vertices.data)[i]);
    putchar('/');
    for (uint64_t i = 0; i < 3 * triangles.count; i++)
        printf(" %" PRIu32, ((const uint32_t *)triangles.data)[i]);
    putchar('\n');
}

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        ist_mesh *mesh = NULL;
        if (ist_mesh_load(paths[i], NULL, &mesh) == IST_OK)
            print_mesh(mesh);
        else
            printf("error %s\n", ist_last_error());
        ist_mesh_release(mesh);
    }
    return 0;
}
