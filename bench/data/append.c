/* Appending to a fixed vector, beside the kernel that a CUDA programmer would write. That one has no bounds
 * check, and gets the better of two block sizes and of two widths of counter. */
#include "base/checked.h"
#include "base/random.h"
#include "kernels.h"
#include "races.h"
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define APPENDED 100000000
#define ROUNDS 101

enum {
    PEERS = 4,
    SINGLY = PEERS,
    IN_BULK,
    RUNNERS
};

static const char peer_source[] = "template <class Counter>\n"
                                  "__global__ void select_keys(const unsigned *keys, unsigned n, unsigned "
                                  "mask, unsigned *out, void *count) {\n"
                                  "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                  "    if (i < n && (keys[i] & mask) == 0)\n"
                                  "        out[atomicAdd((Counter *)count, 1)] = keys[i];\n"
                                  "}\n";
static const char *const peer_names[] = {"select_keys<unsigned>", "select_keys<unsigned long long>"};

IST_ARGUMENTS(peer_arguments, (IST_CONST_POINTER(uint32_t), keys), (uint32_t, n), (uint32_t, mask),
              (IST_POINTER(uint32_t), out), (IST_POINTER(uint64_t), count));

typedef struct appends {
    ist_kernel *singly, *in_bulk, *peers[2];
    ist_vector *keys;
    ist_fixed_vector *out;
    uint32_t mask;
    uint64_t sum; /* of the keys that must be appended */
} appends;

/* The peer counts in the vector's own tally, since an atomic operation's speed depends on its address. */
static void launch_peer(const appends *a, int peer) {
    uint64_t n = ist_vector_count(a->keys), threads = peer < 2 ? 128 : 256;
    IST_APPENDER(uint32_t) out;
    require(
        ist_view_on_device(ist_fixed_vector_ref(a->out), stream, IST_TYPED(IST_APPENDER(uint32_t), &out)));
    peer_arguments arguments = {ist_vector_ref(a->keys), (uint32_t)n, a->mask,
                                ist_span_ref(IST_TYPED(uint32_t, out.data), APPENDED),
                                ist_span_ref(IST_TYPED(uint64_t, &out.tally->needed), 1)};
    ist_grid grid = {.blocks = {isti_divide_up(n, threads), 1, 1}, .block_size = {threads, 1, 1}};
    require(ist_launch_grid(a->peers[peer % 2], &grid, IST_TYPED(peer_arguments, &arguments), NULL, stream));
}

static double lap(void *context, int runner) {
    const appends *a = context;
    select_arguments arguments = {ist_vector_ref(a->keys), a->mask, ist_fixed_vector_ref(a->out)};
    require(ist_fixed_vector_clear(a->out, stream));
    start_gpu_clock();
    if (runner < PEERS)
        launch_peer(a, runner);
    else
        require(ist_launch(runner == SINGLY ? a->singly : a->in_bulk,
                           isti_divide_up(ist_vector_count(a->keys), runner == SINGLY ? 1 : BULK_KEYS),
                           IST_TYPED(select_arguments, &arguments), NULL, stream));
    double seconds = stop_gpu_clock();
    uint64_t count = 0;
    require(ist_fixed_vector_count(a->out, stream, &count));
    if (count != APPENDED)
        require(ist_fail(IST_BAD_DATA, "%llu items were appended", (unsigned long long)count));
    return seconds;
}

/* Draws keys until enough of them pass. `keys` has room for three times as many. */
static void draw_keys(appends *a, uint32_t *keys) {
    uint64_t seed = 1, count = 0;
    a->sum = 0;
    for (uint64_t passed = 0; passed < APPENDED; count++) {
        keys[count] = (uint32_t)isti_random(&seed);
        bool passes = (keys[count] & a->mask) == 0;
        passed += passes;
        a->sum += passes ? keys[count] : 0;
    }
    require(ist_vector_upload(device, IST_TYPED(uint32_t, keys), count, stream, &a->keys));
}

static void check_items(appends *a, int runner, uint32_t *items) {
    require(ist_fill(0, APPENDED * sizeof *items, stream, ist_fixed_vector_data(a->out)));
    lap(a, runner);
    require(ist_fixed_vector_read(a->out, 0, APPENDED, stream, IST_TYPED(uint32_t, items)));
    uint64_t sum = 0;
    for (uint64_t i = 0; i < APPENDED; i++)
        sum += items[i];
    if (sum != a->sum)
        require(ist_fail(IST_BAD_DATA, "the appended items are not the keys that passed"));
}

bool race_appends(void) {
    appends a = {.singly = find_kernel("select_keys"), .in_bulk = find_kernel("select_in_bulk")};
    ist_module *module = NULL;
    ist_compile_options options = {.language = IST_LANGUAGE_CUDA, .kernels = peer_names, .kernel_count = 2};
    require(ist_module_compile(device, peer_source, &options, &module));
    for (int k = 0; k < 2; k++)
        require(ist_module_find(module, peer_names[k], &a.peers[k]));
    require(ist_fixed_vector_create(IST_TYPE(uint32_t), APPENDED, memory, stream, &a.out));
    uint32_t *keys = touched_memory(3 * sizeof *keys * APPENDED);
    bool met = true;
    for (a.mask = 0; a.mask <= 1; a.mask++) {
        double seconds[RUNNERS], best = INFINITY;
        draw_keys(&a, keys);
        race(lap, &a, RUNNERS, ROUNDS, seconds);
        check_items(&a, SINGLY, keys);
        check_items(&a, IN_BULK, keys);
        printf("\nAppending 100 million items from %s threads, in ms: singly %.3f, in bulk %.3f, atomicAdd",
               a.mask ? "a random half of the" : "all", 1e3 * seconds[SINGLY], 1e3 * seconds[IN_BULK]);
        for (int peer = 0; peer < PEERS; peer++) {
            printf(" %.3f", 1e3 * seconds[peer]);
            best = fmin(best, seconds[peer]);
        }
        printf("\n");
        met &= report_target("singly over the best atomicAdd", seconds[SINGLY] / best, true, 1);
        met &= report_target("in bulk over the best atomicAdd", seconds[IN_BULK] / best, true, 1);
        ist_vector_release(a.keys);
    }
    free(keys);
    ist_fixed_vector_release(a.out);
    ist_module_release(module);
    return met;
}
