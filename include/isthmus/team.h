/* Processes that share a job, such as the ranks of an MPI communicator.
 *
 * The library has no transport: you lend it two functions, which it calls only on the thread that called it.
 * A call that is given a team is collective. Every rank makes it, with the same paths and the same question,
 * and it fails on all of them if it fails on any. cli/mpi/main.c makes one with MPI. */
#ifndef ISTHMUS_TEAM_H
#define ISTHMUS_TEAM_H

#include <isthmus/status.h>

typedef struct ist_team ist_team;

/* The functions cannot fail. A transport that loses a rank must end the others, as MPI does. */
typedef struct ist_team_options {
    uint32_t rank, size;
    uint32_t local_rank; /* among the ranks of this machine; it chooses the GPU */
    bool is_on_one_node; /* if so, a file that the ranks are writing needs no name */
    /* As MPI_Allgather: `all` gets every rank's `count` bytes, which are at most 2 KiB, in order of rank. */
    void (*all_gather)(void *context, const void *mine, size_t count, void *all);
    /* Moves at most 1 MiB between the two ranks that call it, as MPI_Send and MPI_Recv do. */
    void (*transfer)(void *context, uint32_t from, uint32_t to, void *bytes, size_t count);
    /* Optional. Hears the path of an unfinished file, and null once it is gone, so that a handler of signals
     * can remove it. The path lasts until then. */
    void (*note_draft)(void *context, const char *path);
    void *context;
    uint64_t reserved[10];
} ist_team_options;

/* It is not collective. One thread at a time may use a team. */
IST_API ist_status ist_team_create(const ist_team_options *options, ist_team **out);

/* Null is ignored. */
IST_API void ist_team_release(ist_team *team);

/* Gives every rank the status and the message of the lowest rank that has failed, or IST_OK. A rank that
 * fails by itself calls this in place of its next collective call, which then fails on the others. A team
 * that has failed only repeats that failure. A null team gives `status` back. */
IST_API ist_status ist_team_agree(ist_team *team, ist_status status);

#endif
