/* isthmus-mpi: the same command, with MPI's ranks for a team. An error of MPI's own ends the job. */
#include "dispatch.h"
#include "process.h"
#include "rank.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/threads.h"

#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SPINNING_SECONDS 200e-6
#define NAP_NANOSECONDS 20000

/* MPI's own waits spin, which takes the processor from the very rank that is awaited if they share one. */
static void doze_until_done(MPI_Request request) {
    const double start = isti_seconds();
    for (;;) {
        int is_done = 0;
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            return;
        if (isti_seconds() - start > SPINNING_SECONDS)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}

static void all_gather(void *context, const void *mine, size_t count, void *all) {
    (void)context;
    MPI_Request request;
    MPI_Iallgather(mine, (int)count, MPI_BYTE, all, (int)count, MPI_BYTE, MPI_COMM_WORLD, &request);
    doze_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void transfer(void *context, uint32_t from, uint32_t to, void *bytes, size_t count) {
    const ist_team_options *team = context;
    MPI_Request request;
    if (team->rank == from)
        MPI_Isend(bytes, (int)count, MPI_BYTE, (int)to, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(bytes, (int)count, MPI_BYTE, (int)from, 0, MPI_COMM_WORLD, &request);
    doze_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void note_draft(void *context, const char *path) {
    (void)context;
    cli_remove_at_signal(path);
}

/* The launcher may have bound each rank to some processors, or none. Each processor is divided among the
 * ranks that may run on it. A control group's quota, which the library's count heeds, is taken to be for them
 * all. */
static uint32_t share_of_processors(MPI_Comm node, uint32_t node_size) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    int mine[CPU_SETSIZE], users[CPU_SETSIZE];
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        mine[cpu] = CPU_ISSET(cpu, &allowed) != 0;
    MPI_Allreduce(mine, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    uint64_t most_users = 0, usable = isti_thread_count(0);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        most_users = isti_max(most_users, mine[cpu] ? (uint64_t)users[cpu] : 0);
    bool is_set_by_mask = usable == (uint64_t)CPU_COUNT(&allowed);
    return (uint32_t)isti_max(usable / (is_set_by_mask && most_users ? most_users : node_size), 1);
}

static void find_place(MPI_Comm ranks, uint32_t *rank, uint32_t *size) {
    int number = 0;
    MPI_Comm_rank(ranks, &number);
    *rank = (uint32_t)number;
    MPI_Comm_size(ranks, &number);
    *size = (uint32_t)number;
}

static ist_status join_team(ist_team_options *options) {
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    find_place(node, &options->local_rank, &cli_this_rank.local_ranks);
    options->is_on_one_node = cli_this_rank.local_ranks == options->size;
    cli_this_rank.threads = share_of_processors(node, cli_this_rank.local_ranks);
    MPI_Comm_free(&node);
    if (options->rank > 0 && !freopen("/dev/null", "w", stdout)) /* so that help is printed once */
        return ist_fail(IST_IO_ERROR, "/dev/null: cannot open it");
    return ist_team_create(options, &cli_this_rank.team);
}

int main(int count, char **words) {
    cli_prepare_process();
    cli_this_rank.is_mpi = true;
    int threading = 0;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &threading);
    ist_team_options options = {
        .all_gather = all_gather, .transfer = transfer, .note_draft = note_draft, .context = &options};
    find_place(MPI_COMM_WORLD, &options.rank, &options.size);
    if (options.size > 1 && join_team(&options) != IST_OK) {
        fprintf(stderr, "isthmus: rank %u: %s\n", options.rank, ist_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    int status = cli_dispatch(count, words);
    ist_team_release(cli_this_rank.team);
    /* A launcher may kill the job at the first rank that exits with a failure, before rank 0 has told why. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}
