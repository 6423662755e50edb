/* What a subcommand provides. To add one, write its file and list it in dispatch.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <isthmus/status.h>

#define CLI_MAX_OPERANDS 8
#define CLI_MAX_OPTIONS 24
#define CLI_MAX_SUBCOMMANDS 8

typedef struct cli_option {
    const char *name;       /* without its dashes */
    char letter;            /* 0 if it has no short form */
    const char *value_name; /* null if it takes no value */
    const char *help;
} cli_option;

typedef struct cli_operand {
    const char *name;
    const char *help;
    bool
        is_repeated; /* it takes every word that the others leave, and at least one; a command has one such */
    bool is_optional; /* so must all that follow it be, and then none is repeated */
} cli_operand;

typedef struct cli_arguments cli_arguments;

typedef struct cli_command {
    const char *name;
    const char *summary;
    cli_operand operands[CLI_MAX_OPERANDS];
    const cli_option *options[CLI_MAX_OPTIONS];
    bool can_be_shared; /* by the ranks of isthmus-mpi */
    /* Its caller prints a failure's message. IST_INVALID_ARGUMENT is bad usage, and exits with 2. */
    ist_status (*run)(const cli_arguments *arguments);
    /* With these it has only a name and a summary besides. Each is named in full, as "trace report" is. */
    const struct cli_command *subcommands[CLI_MAX_SUBCOMMANDS];
} cli_command;

extern const cli_command cli_demo, cli_devices, cli_holes, cli_info, cli_inside, cli_intersect, cli_occupancy,
    cli_rsi, cli_trace, cli_tree;

#endif
