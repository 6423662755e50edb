#include "particles_kernel.h"

IST_FN void draw_direction(ist_random *random, double *direction) {
    double height = 2 * ist_random_uniform(random) - 1, sine, cosine;
    ist_sincos(6.283185307179586 * ist_random_uniform(random), &sine, &cosine);
    direction[0] = ist_sqrt(1 - height * height) * cosine;
    direction[1] = ist_sqrt(1 - height * height) * sine;
    direction[2] = height;
}

/* A particle flies straight outside the solid, and scatters at random inside it. */
IST_KERNEL(fly, fly_arguments, arguments, particle) {
    ist_random random = ist_random_start(1, particle);
    history story = {0, 0, 0};
    double from[3], to[3];
    draw_direction(&random, from); /* the chords between such points fill the sphere evenly */
    draw_direction(&random, to);
    double way[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    double speed = ist_sqrt(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);
    for (int axis = 0; axis < 3; axis++) {
        from[axis] *= arguments.radius;
        way[axis] /= speed;
    }
    bool is_inside = false;
    for (int32_t left_triangle = -1;;) {
        double step =
            is_inside ? arguments.free_path * ist_random_exponential(&random) : 2 * arguments.radius;
        for (int axis = 0; axis < 3; axis++)
            to[axis] = from[axis] + step * way[axis];
        ist_segment line = ist_segment_between(from, to);
        line.ignored_triangle = left_triangle;
        ist_hit hit = ist_mesh_first_hit(arguments.solid, line);
        story.is_undecided = hit.verdict == IST_UNDECIDED;
        if (story.is_undecided || (hit.verdict == IST_MISS && !is_inside))
            break;
        bool crosses = hit.verdict == IST_HIT;
        story.length_inside += !is_inside ? 0 : crosses ? hit.distance : step;
        story.entries += !is_inside;
        for (int axis = 0; axis < 3; axis++)
            from[axis] = crosses ? hit.point[axis] : to[axis];
        left_triangle = crosses ? hit.triangle : -1;
        is_inside = is_inside != crosses;
        if (!crosses)
            draw_direction(&random, way);
    }
    ist_item(arguments.histories, particle) = story;
}
