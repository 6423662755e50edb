/* A toy's physics: coefficients do not depend on energy, and scattering is isotropic with Compton's energy
 * loss. */
#include "photons_kernel.h"

#define ELECTRON_ENERGY 511

IST_KERNEL(emit, photons_arguments, a, i) {
    photon primary = {a.first + i, 0, 1, {0}, BEAM_ENERGY};
    ist_append(a.waiting, primary);
}

IST_KERNEL(admit, photons_arguments, a, i) {
    photon p = ist_item(ist_appended(a.waiting), i);
    traveller t = traveller_make(a.shield, a.tracks, ist_id_cast(track_id, a.first + i));
    ist_slot(t, z) = p.z;
    ist_slot(t, cosine) = p.cosine;
    ist_slot(t, inside) = p.inside;
    ist_slot(t, energy) = p.energy;
    ist_slot(t, has_collided) = p.energy != BEAM_ENERGY;
    ist_slot(t, random) = ist_random_start(a.shield.seed, p.sequence);
}

/* Each process draws a distance, and the nearest wins. */
IST_FN double distance_to_collision(traveller t, material here, ist_random *random, int32_t *kind) {
    double nearest = ist_infinity();
    IST_FOR_EACH (process_id, each, here.processes) {
        process p = ist_load(t.params.processes, each);
        double distance = ist_random_exponential(random) / p.mu;
        if (ist_slot(t, energy) >= p.threshold && distance < nearest) {
            nearest = distance;
            *kind = p.kind;
        }
    }
    return nearest;
}

IST_FN void end(traveller t, IST_GLOBAL tally *totals) {
    ist_slot(t, inside) = ist_null(layer_id);
    ist_atomic_add_u64(&totals->ended, 1);
}

IST_FN void cross(traveller t, bool is_forward, IST_GLOBAL tally *totals) {
    layer_id next = ist_id_cast(layer_id, ist_slot(t, inside).index + (is_forward ? 1 : -1));
    ist_slot(t, inside) = next;
    if (ist_range_has(ist_ids(t.params.layers), next))
        return;
    ist_atomic_add_u64(&totals->escaped, ist_slot(t, energy));
    ist_atomic_add_u64(&totals->unscattered, !ist_slot(t, has_collided));
    end(t, totals);
}

/* Turns the photon to a random direction, and gives the energy that it keeps. */
IST_FN uint32_t scatter(traveller t, ist_random *random) {
    double turn = 2 * ist_random_uniform(random) - 1, old = ist_slot(t, cosine), energy = ist_slot(t, energy);
    double sideways =
        ist_sqrt((1 - old * old) * (1 - turn * turn)) * ist_cos(2 * IST_PI * ist_random_uniform(random));
    ist_slot(t, cosine) = ist_max(-1, ist_min(1, old * turn + sideways));
    return (uint32_t)(energy / (1 + energy / ELECTRON_ENERGY * (1 - turn)));
}

/* The positron stops at once, and makes two photons that fly apart. */
IST_FN void annihilate(traveller t, ist_random *random, IST_APPENDER(photon) waiting) {
    double cosine = 2 * ist_random_uniform(random) - 1;
    IST_SPAN(photon) pair = ist_append_run(waiting, 2);
    for (uint64_t k = 0; k < pair.count; k++) {
        photon secondary = {ist_random_u64(random), ist_slot(t, z), k ? -cosine : cosine, ist_slot(t, inside),
                            ELECTRON_ENERGY};
        ist_item(pair, k) = secondary;
    }
}

IST_FN void collide(traveller t, int32_t kind, ist_random *random, IST_APPENDER(photon) waiting,
                    IST_GLOBAL tally *totals) {
    uint32_t kept = kind == SCATTERING ? scatter(t, random) : 0, deposit = ist_slot(t, energy) - kept;
    if (kind == PAIR_PRODUCTION) {
        annihilate(t, random, waiting);
        deposit -= 2 * ELECTRON_ENERGY;
    }
    ist_atomic_add_u64(&ist_element(totals->deposited, ist_slot(t, inside).index), deposit);
    ist_slot(t, energy) = kept;
    ist_slot(t, has_collided) = true;
    if (kept == 0)
        end(t, totals);
}

/* Moves a photon to its next collision, or to the edge of its layer. */
IST_KERNEL(move, photons_arguments, a, i) {
    traveller t = traveller_make(a.shield, a.tracks, ist_id_cast(track_id, i));
    if (ist_is_null(ist_slot(t, inside)))
        return;
    layer here = ist_load(a.shield.layers, ist_slot(t, inside));
    ist_random random = ist_slot(t, random);
    int32_t kind = ABSORPTION;
    double distance = distance_to_collision(t, ist_load(a.shield.materials, here.made_of), &random, &kind);
    double z = ist_slot(t, z) + distance * ist_slot(t, cosine);
    ist_slot(t, z) = ist_max(here.front, ist_min(here.back, z));
    if (z < here.front || z > here.back)
        cross(t, z > here.back, a.totals);
    else
        collide(t, kind, &random, a.waiting, a.totals);
    ist_slot(t, random) = random;
}
