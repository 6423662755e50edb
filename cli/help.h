/* The help texts, made from the commands' own descriptions. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

#include <stdio.h>

void cli_print_overview(FILE *stream, const cli_command *const *commands, size_t count);
void cli_print_help(const cli_command *command);

#endif
