#include "beams.h"

#include <math.h>

static void draw_on_sphere(ist_random *random, float *point) {
    double radius = SIZE * sqrt(3) / 2, z = 2 * ist_random_uniform(random) - 1;
    double angle = 2 * IST_PI * ist_random_uniform(random), width = radius * sqrt(1 - z * z);
    point[0] = (float)(width * cos(angle));
    point[1] = (float)(width * sin(angle));
    point[2] = (float)(radius * z);
}

static bool meets_cube(const ray *r) {
    double entry = 0, exit = 1;
    for (int axis = 0; axis < 3; axis++) {
        double step = (double)r->end[axis] - r->start[axis], half = fabs(SIZE / 2.0 / step);
        entry = fmax(entry, -r->start[axis] / step - half);
        exit = fmin(exit, -r->start[axis] / step + half);
    }
    return entry < exit;
}

void make_chords(ray *rays, uint64_t count) {
    ist_random random = ist_random_start(1, 0);
    for (uint64_t i = 0; i < count; i += meets_cube(&rays[i])) {
        draw_on_sphere(&random, rays[i].start);
        draw_on_sphere(&random, rays[i].end);
    }
}

void make_cone_scan(ray *rays, uint64_t count) {
    const double radius = 2 * SIZE; /* of the source's circle and of the detector's */
    const uint64_t views = count / SIZE / SIZE;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t view = i / SIZE / SIZE;
        double angle = 2 * IST_PI * ((double)view + 0.3) / (double)views, c = cos(angle), s = sin(angle);
        double across = 2 * (double)(i % SIZE) + 1 - SIZE, up = 2 * (double)(i / SIZE % SIZE) + 1 - SIZE;
        rays[i] = (ray){{(float)(radius * c), (float)(radius * s), 0},
                        {(float)(-radius * c - across * s), (float)(across * c - radius * s), (float)up}};
    }
}

void make_parallel_view(ray *rays, uint64_t count) {
    const uint64_t side = (uint64_t)sqrt((double)count);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t row = i / side;
        float x = SIZE * (((float)(i % side) + 0.5f) / (float)side - 0.5f);
        float y = SIZE * (((float)row + 0.5f) / (float)side - 0.5f);
        rays[i] =
            (ray){{x - 0.1f * SIZE, y - 0.07f * SIZE, -SIZE}, {x + 0.1f * SIZE, y + 0.07f * SIZE, SIZE}};
    }
}
