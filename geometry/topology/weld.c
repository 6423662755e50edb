#include "topology/weld.h"

#include "base/checked.h"
#include "base/random.h"
#include "mesh.h"
#include "triples.h"

#include <stdlib.h>
#include <string.h>

/* Adding zero turns -0 into 0. */
uint64_t isti_hash_point(const double point[3]) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        double coordinate = point[axis] + 0.0;
        uint64_t bits = 0;
        memcpy(&bits, &coordinate, sizeof bits);
        bits ^= hash;
        hash = isti_random(&bits);
    }
    return hash;
}

uint32_t *isti_weld(const ist_mesh *mesh) {
    uint64_t slot_count = 2 * mesh->vertex_count;
    uint32_t *slots = isti_new(slot_count, sizeof *slots, "welding vertices"); /* an index plus 1, or 0 */
    uint32_t *welded = slots ? isti_new(mesh->vertex_count, sizeof *welded, "welding vertices") : NULL;
    for (uint64_t i = 0; welded && i < mesh->vertex_count; i++) {
        uint64_t slot = isti_hash_point(mesh->vertices[i]) % slot_count;
        while (slots[slot] && !isti_points_coincide(mesh->vertices[slots[slot] - 1], mesh->vertices[i]))
            slot = slot + 1 < slot_count ? slot + 1 : 0;
        if (!slots[slot])
            slots[slot] = (uint32_t)i + 1;
        welded[i] = slots[slot] - 1;
    }
    free(slots);
    return welded;
}
