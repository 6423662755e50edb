/* A subcommand's operands and options, and the options that several share. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "command.h"

#include <isthmus/device.h>

struct cli_arguments {
    const cli_command *command;
    const char *operands[CLI_MAX_OPERANDS]; /* null if left out; of a repeated one, its first word */
    const char **repeated;                  /* all the words of that one */
    size_t repeated_count;
    const char *values[CLI_MAX_OPTIONS];
    bool wants_help; /* if so, the rest may be incomplete */
};

/* Every command takes the first without listing it. */
extern const cli_option cli_help_option, cli_threads_option, cli_json_option;

/* `*words` begin with the command's name, and end in a null. If it has subcommands, this moves both on to the
 * one that the next word names, unless that word asks for help. */
ist_status cli_take_subcommand(char ***words, const cli_command **command);

/* The word that chooses a subcommand of `command`. */
const char *cli_subcommand_word(const cli_command *command, size_t index);

/* `words` follow the command's name, and end in a null. Options may come anywhere before a "--". The
 * operands are moved to the front of `words`, which must outlive the result. */
ist_status cli_parse(const cli_command *command, char **words, cli_arguments *out);

/* The option's last value, or "" if it takes none; null if it was not given. */
const char *cli_value(const cli_arguments *arguments, const cli_option *option);

/* A whole number from `least` to `most`. `out` keeps its value if the option was not given. */
ist_status cli_count(const cli_arguments *arguments, const cli_option *option, uint64_t least, uint64_t most,
                     uint64_t *out);

/* A finite number that is not negative. `out` keeps its value if the option was not given. */
ist_status cli_length(const cli_arguments *arguments, const cli_option *option, double *out);

/* The index of the option's value among `words`. `out` keeps its value if the option was not given. */
ist_status cli_choice(const cli_arguments *arguments, const cli_option *option, const char *const *words,
                      size_t count, size_t *out);

/* The same for the values of one of the library's enums. `name_of` names them from 0, and then gives null. */
ist_status cli_named_choice(const cli_arguments *arguments, const cli_option *option,
                            const char *(*name_of)(size_t value), size_t *out);

/* Null, which the library takes for a standard stream, if the path is "-" or null. */
const char *cli_path(const char *path);

/* --threads; if it was not given, 0 or a rank's share of the processors. */
ist_status cli_threads(const cli_arguments *arguments, uint32_t *out);

#endif
