/* Steps particles through a torus, with a mesh query inside the kernel. However they scatter, the mean path
 * of a visit is four times the volume over the area, if they arrive evenly from all sides. Usage: particles
 * [DEVICE] */
#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include "particles_kernel.h"

#include <stdio.h>

enum {
    SIDES = 64,
    PARTICLES = 40000
};

#define TUBE_RADIUS 0.5

IST_DECLARE_PROGRAM(particles_program);

static history histories[PARTICLES];

static ist_status create_torus(ist_mesh **out) {
    static double vertices[SIDES * SIDES][3];
    static int triangles[SIDES * SIDES][2][3];
    for (int k = 0; k < SIDES * SIDES; k++) {
        int around = k / SIDES, over = k % SIDES;
        double turn = 6.283185307179586 / SIDES, reach = 1 + TUBE_RADIUS * ist_cos(over * turn);
        vertices[k][0] = reach * ist_cos(around * turn);
        vertices[k][1] = reach * ist_sin(around * turn);
        vertices[k][2] = TUBE_RADIUS * ist_sin(over * turn);
        int next = (around + 1) % SIDES * SIDES, above = (over + 1) % SIDES;
        triangles[k][0][0] = triangles[k][1][0] = k;
        triangles[k][0][1] = next + over;
        triangles[k][0][2] = triangles[k][1][1] = next + above;
        triangles[k][1][2] = around * SIDES + above;
    }
    return ist_mesh_create((ist_triples){vertices, IST_FLOAT64, SIDES * SIDES},
                           (ist_triples){triangles, IST_INT32, 2 * SIDES * SIDES}, NULL, out);
}

static bool simulate(ist_device *device) {
    ist_mesh *torus = NULL;
    ist_kernel *fly = NULL;
    ist_vector *results = NULL;
    fly_arguments arguments = {.radius = 1.1 + TUBE_RADIUS, .free_path = 0.3};
    bool failed = create_torus(&torus) || ist_mesh_ref(torus, device, &arguments.solid) ||
                  ist_kernel_load(device, particles_program(), "fly", &fly) ||
                  ist_vector_upload(device, IST_TYPED(history, histories), PARTICLES, NULL, &results);
    if (!failed) {
        arguments.histories = ist_vector_ref(results);
        failed = ist_launch(fly, PARTICLES, IST_TYPED(fly_arguments, &arguments), NULL, NULL) ||
                 ist_vector_read(results, 0, PARTICLES, NULL, IST_TYPED(history, histories));
    }
    ist_vector_release(results);
    ist_mesh_release(torus);
    return !failed;
}

int main(int argc, char **argv) {
    ist_device *device = NULL;
    if (ist_device_get(argc > 1 ? argv[1] : "auto", &device) != IST_OK || !simulate(device)) {
        fprintf(stderr, "particles: %s\n", ist_last_error());
        return 1;
    }
    history sum = {0, 0, 0};
    for (int i = 0; i < PARTICLES; i++) {
        sum.length_inside += histories[i].length_inside;
        sum.entries += histories[i].entries;
        sum.is_undecided += histories[i].is_undecided;
    }
    double mean = sum.length_inside / sum.entries, expected = 2 * TUBE_RADIUS;
    printf("%s: %d visits have a mean path of %.4f, where theory gives %g; %d particles were undecided\n",
           ist_device_name(device), sum.entries, mean, expected, sum.is_undecided);
    return ist_abs(mean - expected) > 0.03 * expected || sum.is_undecided > 0;
}
