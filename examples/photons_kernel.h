/* The data of the photon transport. Lengths are in cm, and energies in whole keV so that every tally is
 * exact. */
#ifndef PHOTONS_KERNEL_H
#define PHOTONS_KERNEL_H

#include <isthmus/prelude.h>

#define LAYERS 3

enum {
    ABSORPTION,
    SCATTERING,
    PAIR_PRODUCTION
};

/* A process happens `mu` times per cm to a photon of at least `threshold`. Layers follow each other along z.
 */
IST_RECORD(process, (double, mu), (int32_t, kind), (uint32_t, threshold));
IST_RECORD(material, (process_range, processes));
IST_RECORD(layer, (double, front), (double, back), (material_id, made_of), (int32_t, spare));
IST_PARAMS(shield, (process, processes), (material, materials), (layer, layers), IST_VALUE(uint64_t, seed));

/* A photon that waits for a slot. It brings its own random sequence, so its fate does not depend on the slot.
 */
IST_RECORD(photon, (uint64_t, sequence), (double, z), (double, cosine), (layer_id, inside),
           (uint32_t, energy));

/* A slot whose photon has ended is inside no layer. */
IST_ID(track);
IST_STATE(tracks, track, (double, z), (double, cosine), (layer_id, inside), (uint32_t, energy),
          (bool, has_collided), (ist_random, random));
IST_VIEW(traveller, shield, tracks);

IST_RECORD(tally, (uint64_t, deposited, LAYERS), (uint64_t, escaped), (uint64_t, unscattered),
           (uint64_t, ended));

/* `first` numbers a launch's first photon for `emit`, and its first slot for `admit`. */
IST_ARGUMENTS(photons_arguments, (shield_view, shield), (tracks_view, tracks),
              (IST_APPENDER(photon), waiting), (IST_POINTER(tally), totals), (uint64_t, first));

#define BEAM_ENERGY 2000

#endif
