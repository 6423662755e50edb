/* This process's place among the ranks of isthmus-mpi. */
#ifndef CLI_RANK_H
#define CLI_RANK_H

#include <isthmus/team.h>

typedef struct cli_rank {
    ist_team *team;
    uint32_t local_ranks; /* those of this machine, with itself */
    uint32_t threads;     /* its share of the machine's processors */
} cli_rank;

/* All zeros in a process that works alone. It is set before the subcommand runs. */
extern cli_rank cli_this_rank;

#endif
