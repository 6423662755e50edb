/* Shoots a beam of photons through a layered shield, on several streams. Every device and every number of
 * streams gives the same tallies.  Usage: photons [DEVICE] */
#include <isthmus/isthmus.h>

#include "photons_kernel.h"

#include <stdio.h>
#include <string.h>

#define PHOTONS 120000
#define STREAMS 4

IST_DECLARE_PROGRAM(photons_program);

/* The thickness, and then mu of each kind of process. The numbers are made up. */
static const double recipes[LAYERS][4] = {{5, 0.01, 0.05, 0.002}, {1, 0.2, 0.3, 0.1}, {2, 0.05, 0.2, 0.02}};

/* What one stream works on. */
typedef struct batch {
    ist_stream *stream;
    ist_state *tracks;
    ist_fixed_vector *waiting;
    ist_vector *totals;
    uint64_t used_slots;
    tally latest;
} batch;

typedef struct run {
    ist_kernel *emit, *admit, *move;
    ist_resource *memory;
    ist_params *shield;
    batch batches[STREAMS];
} run;

static ist_status build_shield(ist_resource *memory, ist_params **out) {
    shield_builder b;
    IST_TRY(ist_params_begin(shield, &b));
    double front = 0;
    for (int k = 0; k < LAYERS; k++) {
        const double *r = recipes[k];
        process processes[] = {{r[1], ABSORPTION, 0}, {r[2], SCATTERING, 0}, {r[3], PAIR_PRODUCTION, 1022}};
        material_id made_of =
            ist_params_push(b.materials, (material){ist_params_append(b.processes, processes, 3)});
        ist_params_push(b.layers, (layer){front, front + r[0], made_of, 0});
        front += r[0];
    }
    ist_params_set(b.seed, 2718);
    return ist_params_finish(&b, memory, NULL, out);
}

static ist_status launch(const run *r, const batch *b, ist_kernel *kernel, uint64_t first, uint64_t count) {
    photons_arguments arguments = {ist_params_ref(r->shield), ist_state_ref(b->tracks),
                                   ist_fixed_vector_ref(b->waiting), ist_vector_ref(b->totals), first};
    return ist_launch(kernel, count, IST_TYPED(photons_arguments, &arguments), NULL, b->stream);
}

/* A primary makes at most two secondaries, and they make none. */
static ist_status begin(const run *r, ist_device *device, uint64_t first, uint64_t count, batch *b) {
    IST_TRY(ist_stream_create(device, &b->stream));
    IST_TRY(ist_state_create(IST_TYPE(tracks_view), 3 * count, r->memory, NULL, b->stream, &b->tracks));
    IST_TRY(ist_fixed_vector_create(IST_TYPE(photon), 2 * count, r->memory, b->stream, &b->waiting));
    IST_TRY(ist_vector_upload(device, IST_TYPED(tally, &b->latest), 1, b->stream, &b->totals));
    return launch(r, b, r->emit, first, count);
}

/* Waits for the batch's last step and queues its next, which runs while the host sees to the other batches.
 */
static ist_status advance(const run *r, batch *b, bool *is_running) {
    uint64_t waiting = 0;
    IST_TRY(ist_fixed_vector_count(b->waiting, b->stream, &waiting));
    IST_TRY(ist_vector_read(b->totals, 0, 1, b->stream, IST_TYPED(tally, &b->latest)));
    if (waiting == 0 && b->latest.ended == b->used_slots)
        return IST_OK;
    *is_running = true;
    IST_TRY(launch(r, b, r->admit, b->used_slots, waiting));
    IST_TRY(ist_fixed_vector_clear(b->waiting, b->stream));
    b->used_slots += waiting;
    return launch(r, b, r->move, 0, b->used_slots);
}

static ist_status run_batches(ist_device *device, uint64_t streams, run *r) {
    IST_TRY(ist_kernel_load(device, photons_program(), "emit", &r->emit));
    IST_TRY(ist_kernel_load(device, photons_program(), "admit", &r->admit));
    IST_TRY(ist_kernel_load(device, photons_program(), "move", &r->move));
    IST_TRY(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &r->memory));
    IST_TRY(build_shield(r->memory, &r->shield));
    for (uint64_t k = 0; k < streams; k++)
        IST_TRY(begin(r, device, k * PHOTONS / streams, PHOTONS / streams, &r->batches[k]));
    for (bool is_running = true; is_running;) {
        is_running = false;
        for (uint64_t k = 0; k < streams; k++)
            IST_TRY(advance(r, &r->batches[k], &is_running));
    }
    return IST_OK;
}

static ist_status transport(ist_device *device, uint64_t streams, tally *sum) {
    run r = {0};
    ist_status status = run_batches(device, streams, &r);
    for (batch *b = r.batches; b < r.batches + streams; b++) {
        for (int k = 0; k < LAYERS; k++)
            sum->deposited[k] += b->latest.deposited[k];
        sum->escaped += b->latest.escaped;
        sum->unscattered += b->latest.unscattered;
        sum->ended += b->latest.ended;
        ist_vector_release(b->totals);
        ist_fixed_vector_release(b->waiting);
        ist_state_release(b->tracks);
        ist_stream_release(b->stream);
    }
    ist_params_release(r.shield);
    ist_resource_release(r.memory);
    return status;
}

int main(int argc, char **argv) {
    ist_device *device = NULL;
    tally found = {0}, on_cpu = {0};
    if (ist_device_get(argc > 1 ? argv[1] : "auto", &device) || transport(device, STREAMS, &found) ||
        transport(ist_device_cpu(), 1, &on_cpu)) {
        fprintf(stderr, "photons: %s\n", ist_last_error());
        return 1;
    }
    double mu_x = 0;
    uint64_t energy = found.escaped;
    for (int k = 0; k < LAYERS; k++) {
        printf("layer %d took %llu keV\n", k, (unsigned long long)found.deposited[k]);
        energy += found.deposited[k];
        mu_x += recipes[k][0] * (recipes[k][1] + recipes[k][2] + recipes[k][3]);
    }
    double fraction = (double)found.unscattered / PHOTONS, expected = ist_exp(-mu_x);
    double deviation = ist_sqrt(expected * (1 - expected) / PHOTONS);
    bool is_same = memcmp(&found, &on_cpu, sizeof found) == 0;
    printf("%llu secondaries; unscattered: %.4f, and exp(-mu x) is %.4f +- %.4f\n",
           (unsigned long long)found.ended - PHOTONS, fraction, expected, deviation);
    printf("the tallies of %s %s those of the CPU\n", ist_device_name(device),
           is_same ? "equal" : "DIFFER from");
    return !(is_same && energy == (uint64_t)PHOTONS * BEAM_ENERGY &&
             ist_abs(fraction - expected) < 4 * deviation);
}
