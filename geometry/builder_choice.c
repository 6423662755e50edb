/* On a GPU the radix builder takes a fraction of a millisecond and about a nanosecond a triangle. The host's
 * takes 40 nanoseconds a triangle on 16 cores, and its tree saves 0.003 to 0.025 on each query.
 * docs/building.md states the rule for users. */
#include "builder_choice.h"

enum {
    /* The host builds this much in the time of the radix builder's launches alone. */
    MOST_TINY_TRIANGLES = 512,
    /* From here on, what the queries save exceeds the host's time. */
    REPAYING_QUERIES_PER_TRIANGLE = 4096,
    /* A job of unknown size is presumably long, but not worth more than a few tenths of a second. */
    MOST_TRIANGLES_FOR_UNKNOWN_JOB = 1 << 20
};

static bool host_repays(const ist_mesh *mesh, uint64_t queries) {
    if (mesh->first_tree || mesh->triangle_count <= MOST_TINY_TRIANGLES)
        return true;
    return queries == 0 ? mesh->triangle_count <= MOST_TRIANGLES_FOR_UNKNOWN_JOB
                        : queries / mesh->triangle_count >= REPAYING_QUERIES_PER_TRIANGLE;
}

ist_tree_builder isti_choose_builder(const ist_mesh *mesh, const ist_device *device, uint64_t queries) {
    if (mesh->builder != IST_TREE_BUILDER_AUTO)
        return mesh->builder;
    if (device == mesh->holder)
        return IST_TREE_BUILDER_RADIX;
    return device == ist_device_cpu() || host_repays(mesh, queries) ? IST_TREE_BUILDER_SAH
                                                                    : IST_TREE_BUILDER_RADIX;
}
