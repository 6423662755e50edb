/* Finds where lines of sight meet a ridge, on any device.  Usage: line_of_sight [DEVICE] */
#include <isthmus/geometry.h>

#include <stdio.h>

#define LINES 3

/* Two slopes that meet in a crest along x = 5, at a height of 2. */
static const double vertices[6][3] = {{0, 0, 0}, {0, 9, 0}, {5, 0, 2}, {5, 9, 2}, {10, 0, 0}, {10, 9, 0}};
static const int32_t triangles[4][3] = {{0, 2, 1}, {1, 2, 3}, {2, 4, 3}, {3, 4, 5}};

/* Through the ridge, exactly touching its crest, and clearing it by the least that a double can. */
static const double eyes[LINES][3] = {{0, 4, 1}, {0, 4, 2}, {0, 4, 2 + 0x1p-51}};
static const double targets[LINES][3] = {{10, 4, 1}, {10, 4, 2}, {10, 4, 2 + 0x1p-51}};

static ist_status look(const char *device_name, int32_t *triangle, double *distance) {
    ist_intersect_options options = {.mode = IST_INTERSECT_FIRST};
    ist_intersect_outputs outputs = {.triangle = {triangle}, .distance = {distance}};
    ist_mesh *ridge = NULL;
    IST_TRY(ist_device_get(device_name, &options.device));
    IST_TRY(ist_mesh_create((ist_triples){vertices, IST_FLOAT64, 6}, (ist_triples){triangles, IST_INT32, 4},
                            NULL, &ridge));
    ist_status status =
        ist_mesh_intersect(ridge, (ist_triples){eyes, IST_FLOAT64, LINES},
                           (ist_triples){targets, IST_FLOAT64, LINES}, &options, &outputs, NULL);
    ist_mesh_release(ridge);
    return status;
}

int main(int argc, char **argv) {
    int32_t triangle[LINES];
    double distance[LINES];
    if (look(argc > 1 ? argv[1] : "auto", triangle, distance) != IST_OK) {
        fprintf(stderr, "line_of_sight: %s\n", ist_last_error());
        return 1;
    }
    for (int i = 0; i < LINES; i++)
        if (triangle[i] < 0)
            printf("line %d is clear\n", i);
        else
            printf("line %d meets triangle %d after %g\n", i, triangle[i], distance[i]);
    return !(distance[0] == 2.5 && distance[1] == 5 && triangle[1] == 1 && triangle[2] == -1);
}
