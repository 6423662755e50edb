/* Neutrons cross slabs in __global__ functions of our own, with params, state and appended hits. It needs
 * nvcc and an NVIDIA GPU; photons.c has kernels for every device. Outside CMake:
 *
 *     nvcc neutrons.cu $(pkg-config --cflags --libs isthmus) */
#define IST_NO_THRUST
#include <isthmus/isthmus.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

using isthmus::sealed;

constexpr int neutron_count = 200000, step_count = 60, block_size = 256;

IST_RECORD(slab, (double, thickness), (double, collisions_per_cm), (double, absorbed_share));
IST_PARAMS(shield, (slab, slabs), IST_VALUE(uint64_t, seed));

IST_ID(neutron);
IST_STATE(neutrons, neutron, (ist_random, random), (double, depth), (slab_id, place));

IST_RECORD(hit, (double, depth), (neutron_id, of), (slab_id, place));

static __global__ void start(sealed<shield_view> params, sealed<neutrons_view> state) {
    neutron_id n = ist_id_cast(neutron_id, blockIdx.x * blockDim.x + threadIdx.x);
    if (n.index >= neutron_count)
        return;
    ist_at(state.open().random, n) = ist_random_start(params.open().seed, n.index);
    ist_at(state.open().place, n) = ist_id_cast(slab_id, 0);
}

/* Takes each neutron to its next collision or slab. One that was absorbed or has left is in no slab. */
static __global__ void step(sealed<shield_view> params, sealed<neutrons_view> state,
                            sealed<IST_APPENDER(hit)> hits) {
    const shield_view &shield = params.open();
    const neutrons_view &neutrons = state.open();
    neutron_id n = ist_id_cast(neutron_id, blockIdx.x * blockDim.x + threadIdx.x);
    if (n.index >= neutron_count || !ist_range_has(ist_ids(shield.slabs), ist_at(neutrons.place, n)))
        return;
    ist_random &random = ist_at(neutrons.random, n);
    double &depth = ist_at(neutrons.depth, n);
    slab_id &place = ist_at(neutrons.place, n);
    slab here = ist_at(shield.slabs, place);

    depth += ist_random_exponential(&random) / here.collisions_per_cm;
    if (depth >= here.thickness) {
        depth = 0;
        place.index++;
    } else if (ist_random_uniform(&random) < here.absorbed_share) {
        ist_append(hits.open(), hit{depth, n, place});
        place = ist_null(slab_id);
    }
}

static std::vector<hit> simulate(const std::vector<slab> &slabs) {
    ist_device *device = isthmus::get_device("cuda");
    auto memory = isthmus::resource::default_for({device, IST_MEMORY_DEVICE});
    isthmus::stream stream(device);

    shield_builder builder;
    isthmus::check(ist_params_begin(shield, &builder));
    ist_params_append(builder.slabs, slabs.data(), slabs.size());
    ist_params_set(builder.seed, 7);
    isthmus::params params(builder, memory, stream);
    isthmus::state<neutrons_view> state(neutron_count, memory, stream);
    isthmus::fixed_vector<hit> hits(neutron_count, memory, stream);

    const int blocks = (neutron_count + block_size - 1) / block_size;
    auto on = stream.native_handle<cudaStream_t>();
    start<<<blocks, block_size, 0, on>>>({params.ref(), stream}, {state.ref(), stream});
    for (int i = 0; i < step_count; i++)
        step<<<blocks, block_size, 0, on>>>({params.ref(), stream}, {state.ref(), stream},
                                            {hits.ref(), stream});
    if (cudaError_t failure = cudaGetLastError())
        isthmus::check(ist_fail(IST_DEVICE_ERROR, "cannot launch: %s", cudaGetErrorString(failure)));

    uint64_t count = 0;
    isthmus::check(ist_fixed_vector_count(hits, stream, &count));
    std::vector<hit> found(count);
    isthmus::check(ist_fixed_vector_read(hits, 0, count, stream, IST_TYPED(hit, found.data())));
    return found;
}

/* Nothing turns, so each slab absorbs 1 - exp(-mu x) of what enters it. */
static bool agrees_with_theory(const std::vector<slab> &slabs, const std::vector<hit> &hits) {
    std::vector<double> absorbed(slabs.size());
    for (const hit &each : hits)
        absorbed.at(each.place.index)++;
    bool agrees = true;
    double entering = neutron_count;
    for (size_t i = 0; i < slabs.size(); i++) {
        double mu = slabs[i].collisions_per_cm * slabs[i].absorbed_share;
        double expected = entering * (1 - std::exp(-mu * slabs[i].thickness));
        std::printf("slab %zu absorbed %.0f neutrons; theory has %.0f\n", i, absorbed[i], expected);
        agrees = agrees && std::abs(absorbed[i] - expected) < 4 * std::sqrt(expected);
        entering -= expected;
    }
    return agrees;
}

int main() try {
    const std::vector<slab> slabs = {{4, 1.5, 0.1}, {1, 2, 0.5}};
    return agrees_with_theory(slabs, simulate(slabs)) ? 0 : 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "neutrons: %s\n", failure.what());
    return 1;
}
