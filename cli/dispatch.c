#include "dispatch.h"

#include "arguments.h"
#include "faults.h"
#include "help.h"
#include "progress.h"
#include "rank.h"

#include <errno.h>
#include <string.h>

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_BAD_USAGE = 2
};

const cli_command *const cli_commands[] = {&cli_intersect, &cli_inside,    &cli_holes, &cli_rsi,   &cli_info,
                                           &cli_devices,   &cli_occupancy, &cli_tree,  &cli_trace, &cli_demo};
const size_t cli_command_count = ISTI_LENGTH(cli_commands);

static ist_status find_command(const char *name, const cli_command **out) {
    for (size_t i = 0; i < cli_command_count; i++)
        if (strcmp(name, cli_commands[i]->name) == 0) {
            *out = cli_commands[i];
            return IST_OK;
        }
    ist_fail(IST_INVALID_ARGUMENT, "unknown %s '%s'", name[0] == '-' ? "option" : "command", name);
    return IST_INVALID_ARGUMENT;
}

/* `command` is set once it is known. */
static ist_status run(char **words, const cli_command **command) {
    if (strcmp(words[0], "--version") == 0) {
        printf("isthmus %s\n", ist_version());
        return IST_OK;
    }
    bool wants_help =
        strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0;
    if (wants_help && !words[1]) {
        cli_print_overview(stdout, cli_commands, cli_command_count);
        return IST_OK;
    }
    words += wants_help;
    IST_TRY(find_command(words[0], command));
    if (!wants_help || words[1])
        IST_TRY(cli_take_subcommand(&words, command));
    cli_arguments arguments = {.wants_help = true};
    if (!wants_help)
        IST_TRY(cli_parse(*command, words + 1, &arguments));
    if (arguments.wants_help) {
        cli_print_help(*command);
        return IST_OK;
    }
    IST_TRY(cli_rank_check_job(&arguments));
    return (*command)->run(&arguments);
}

static void print_failure(ist_status status, const cli_command *command) {
    if (status == IST_INVALID_ARGUMENT)
        fprintf(stderr, "isthmus: %s (see 'isthmus %s%s--help')\n", ist_last_error(),
                command ? command->name : "", command ? " " : "");
    else
        fprintf(stderr, "isthmus: %s\n", ist_last_error());
}

int cli_dispatch(int count, char **words) {
    cli_faults_watch();
    if (count < 2) {
        if (cli_rank_speaks())
            cli_print_overview(stderr, cli_commands, cli_command_count);
        return EXIT_BAD_USAGE;
    }
    const cli_command *command = NULL;
    ist_status status = run(words + 1, &command);
    cli_progress_erase();
    if (status == IST_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = ist_fail(IST_IO_ERROR, "standard output: cannot write: %s", strerror(errno));
    if (status == IST_OK)
        status = cli_faults_check();
    status = ist_team_agree(cli_this_rank.team, status);
    if (status == IST_OK)
        return EXIT_DONE;
    if (cli_rank_speaks())
        print_failure(status, command);
    return status == IST_INVALID_ARGUMENT ? EXIT_BAD_USAGE : EXIT_FAILED;
}
