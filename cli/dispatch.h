/* Finds the subcommand, runs it, and turns its result into an exit status. */
#ifndef CLI_DISPATCH_H
#define CLI_DISPATCH_H

#include "command.h"

extern const cli_command *const cli_commands[];
extern const size_t cli_command_count;

/* It takes the arguments of main. Every rank gets the same status, and rank 0 prints the failure. */
int cli_dispatch(int count, char **words);

#endif
