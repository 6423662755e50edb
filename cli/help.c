#include "help.h"

#include "arguments.h"
#include "rank.h"

#include <string.h>

enum {
    TERM_WIDTH = 22
};

static void print_entry(FILE *stream, const char *term, const char *help) {
    if (strlen(term) > TERM_WIDTH) {
        fprintf(stream, "  %s\n", term);
        term = "";
    }
    fprintf(stream, "  %-*s %s\n", TERM_WIDTH, term, help);
}

static void print_option(const cli_option *option) {
    char term[64], short_form[] = {'-', option->letter, ',', '\0'};
    snprintf(term, sizeof term, "%3s --%s%s%s", option->letter ? short_form : "", option->name,
             option->value_name ? " " : "", option->value_name ? option->value_name : "");
    print_entry(stdout, term, option->help);
}

void cli_print_overview(FILE *stream, const cli_command *const *commands, size_t count) {
    fprintf(stream, "usage: %s COMMAND [ARGUMENTS]\n\n",
            cli_this_rank.is_mpi ? "mpirun -n N isthmus-mpi" : "isthmus");
    fputs("Exact queries of line segments against triangle meshes, on the CPU or a GPU.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < count; i++)
        if (commands[i]->can_be_shared || !cli_this_rank.is_mpi)
            print_entry(stream, commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n", stream);
    print_entry(stream, "-h, --help", "show this help, or after a command its own");
    print_entry(stream, "    --version", "show the version");
}

void cli_print_help(const cli_command *command) {
    printf("usage: isthmus %s%s", command->name, command->subcommands[0] ? " COMMAND" : "");
    size_t operands = 0;
    for (; operands < CLI_MAX_OPERANDS && command->operands[operands].name; operands++) {
        const cli_operand *operand = &command->operands[operands];
        printf(operand->is_optional ? " [%s%s]" : " %s%s", operand->name, operand->is_repeated ? "..." : "");
    }
    printf(" [OPTIONS]\n\n%s.\n%s", command->summary, operands ? "\nArguments:\n" : "");
    for (size_t i = 0; i < operands; i++)
        print_entry(stdout, command->operands[i].name, command->operands[i].help);
    if (command->subcommands[0])
        puts("\nCommands:");
    for (size_t i = 0; i < CLI_MAX_SUBCOMMANDS && command->subcommands[i]; i++)
        print_entry(stdout, cli_subcommand_word(command, i), command->subcommands[i]->summary);
    puts("\nOptions:");
    for (size_t i = 0; i < CLI_MAX_OPTIONS && command->options[i]; i++)
        print_option(command->options[i]);
    print_option(&cli_help_option);
}
