/* This process's place among the ranks of isthmus-mpi. */
#ifndef CLI_RANK_H
#define CLI_RANK_H

#include "arguments.h"

#include "base/team.h"

typedef struct cli_rank {
    ist_team *team;
    uint32_t local_ranks; /* those of this machine, with itself */
    uint32_t threads;     /* its share of the machine's processors */
    bool is_mpi;          /* the program is isthmus-mpi, even if it works alone */
} cli_rank;

/* A process that works alone has no team, and its counts are 0. It is set before the subcommand runs. */
extern cli_rank cli_this_rank;

/* Of several ranks, only one prints progress, summaries and failures. */
static inline bool cli_rank_speaks(void) {
    return isti_team_is_led_here(cli_this_rank.team);
}

/* Collective. Refuses a command that ranks cannot share, or that is not the same on all of them. */
ist_status cli_rank_check_job(const cli_arguments *arguments);

#endif
