/* Cooperative kernels on the host. One host thread runs a whole block, whose phases are loops. */
#include <isthmus/prelude/block.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/random.h"
#include "base/threads.h"
#include "device/backends/cpu.h"

#include <stdlib.h>

/* As for items, but a block is hundreds of them. */
#define RANGES_PER_THREAD 32
#define MAX_RANGE_BLOCKS 256

typedef struct grid_run {
    const isti_launch *launch;
    const isti_disorder *disorder;
    uint64_t first_rank, rank_step; /* turn t goes to the block first + t step, modulo the count */
    isti_failure failure;
} grid_run;

/* What one host thread needs to run blocks. Each kind of shared memory is allocated apart, so that a
 * memory checker sees an overrun. */
typedef struct runner {
    isti_phases phases;
    uint32_t thread_count;
    uint64_t random;
    bool has_begun_in_a_phase;
    void *static_shared, *launch_shared;
    ist_thread threads[];
} runner;

_Static_assert(_Alignof(max_align_t) >= IST_SHARED_ALIGNMENT, "malloc aligns shared memory");

static ist_xyz xyz_of(const uint32_t sizes[3]) {
    return (ist_xyz){sizes[0], sizes[1], sizes[2]};
}

static ist_xyz index_of(uint64_t rank, const uint32_t sizes[3]) {
    uint64_t row = rank / sizes[0];
    return (ist_xyz){(uint32_t)(rank % sizes[0]), (uint32_t)(row % sizes[1]), (uint32_t)(row / sizes[1])};
}

static void list_threads(runner *r, ist_xyz size) {
    uint32_t rank = 0;
    for (uint32_t z = 0; z < size.z; z++)
        for (uint32_t y = 0; y < size.y; y++)
            for (uint32_t x = 0; x < size.x; x++, rank++)
                r->threads[rank] = (ist_thread){{x, y, z}, rank, r->thread_count};
}

static void begin_phase(isti_phases *phases) {
    ((runner *)phases)->has_begun_in_a_phase |= phases->is_open;
    phases->is_open = true;
}

static void begin_shuffled_phase(isti_phases *phases) {
    runner *r = (runner *)phases;
    for (uint32_t count = r->thread_count; count > 1; count--) {
        ist_thread *chosen = &r->threads[(isti_random(&r->random) >> 32) * count >> 32], held = *chosen;
        *chosen = r->threads[count - 1];
        r->threads[count - 1] = held;
    }
    begin_phase(phases);
}

static void leave_alone(void *start, size_t bytes) {
    (void)start, (void)bytes;
}

static void release_runner(runner *r) {
    free(r->static_shared);
    free(r->launch_shared);
    free(r);
}

static runner *new_runner(const grid_run *run) {
    const isti_launch *launch = run->launch;
    runner *r = isti_new(1, sizeof *r + (launch->block_size + 1) * sizeof(ist_thread), "a block's threads");
    if (!r)
        return NULL;
    r->phases = run->disorder ? (isti_phases){begin_shuffled_phase, run->disorder->poison, r->threads}
                              : (isti_phases){begin_phase, leave_alone, r->threads};
    r->thread_count = launch->block_size;
    list_threads(r, xyz_of(launch->grid.block_size));
    r->static_shared = isti_new(1, launch->kernel->static_shared_bytes, "a block's shared memory");
    r->launch_shared = isti_new(1, launch->grid.shared_bytes, "a block's shared memory");
    if (r->static_shared && r->launch_shared)
        return r;
    release_runner(r);
    return NULL;
}

static ist_status run_block(const grid_run *run, runner *r, uint64_t rank) {
    const ist_kernel *kernel = run->launch->kernel;
    const isti_grid *grid = &run->launch->grid;
    ist_block block = isti_block_at(index_of(rank, grid->blocks), xyz_of(grid->block_size),
                                    xyz_of(grid->blocks), r->launch_shared, grid->shared_bytes, &r->phases);
    /* The orders of a block's threads depend on the seed and the block alone. */
    if (run->disorder) {
        r->random = run->disorder->seed + rank;
        list_threads(r, block.size);
    }
    r->phases.unset(r->static_shared, kernel->static_shared_bytes);
    r->phases.unset(r->launch_shared, grid->shared_bytes);
    kernel->entry->run_block(run->launch->arguments, &block, r->static_shared);
    if (r->phases.is_open || r->has_begun_in_a_phase)
        return ist_fail(IST_DEVICE_ERROR,
                        "%s: kernel '%s', block (%u, %u, %u): a phase %s; a thread may leave a phase only by "
                        "its end, break or continue",
                        kernel->device->name, kernel->entry->name, block.index.x, block.index.y,
                        block.index.z,
                        r->has_begun_in_a_phase ? "began before another had ended" : "was left unfinished");
    return IST_OK;
}

static void run_turns(void *context, uint64_t begin, uint64_t end) {
    grid_run *run = context;
    if (run->failure.status != IST_OK)
        return;
    runner *r = new_runner(run);
    ist_status status = r ? IST_OK : IST_OUT_OF_MEMORY;
    for (uint64_t turn = begin; status == IST_OK && turn < end; turn++) {
        __extension__ unsigned __int128 rank = (unsigned __int128)turn * run->rank_step + run->first_rank;
        status = run_block(run, r, (uint64_t)(rank % run->launch->count));
    }
    isti_failure_keep(&run->failure, status);
    if (r)
        release_runner(r);
}

static bool are_coprime(uint64_t a, uint64_t b) {
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

/* A step that shares no factor with the count visits every block once. */
static void choose_block_order(grid_run *run) {
    uint64_t random = ~run->disorder->seed, count = run->launch->count;
    run->first_rank = isti_random(&random) % count;
    do
        run->rank_step = isti_random(&random) % count;
    while (!are_coprime(run->rank_step, count));
}

ist_status isti_cpu_run_grid(const isti_launch *launch, const isti_disorder *disorder,
                             isti_progress *progress) {
    grid_run run = {launch, disorder, .rank_step = 1};
    if (disorder)
        choose_block_order(&run);
    uint32_t threads = isti_thread_count(launch->threads);
    uint64_t grain = isti_min(isti_divide_up(launch->count, threads * RANGES_PER_THREAD), MAX_RANGE_BLOCKS);
    isti_failure_keep(&run.failure,
                      isti_watched_for(launch->count, grain, threads, run_turns, &run, progress));
    return isti_failure_raise(&run.failure);
}
