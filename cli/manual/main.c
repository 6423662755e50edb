/* Makes the man page during the build. It copies the page's prose from standard input, and at the marked line
 * describes each command from the same tables as its --help. */
#include "arguments.h"
#include "dispatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARKED_LINE ".\\\" The commands follow.\n"

/* Escapes what roff would read as a request or set in another glyph, so that options can be copied. */
static void put_text(const char *text) {
    if (text[0] == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                                             : NULL;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
}

static void put_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    put_text(text);
    fputs(after, stdout);
}

static void put_option(const cli_option *option) {
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    put_between("\\fB\\-\\-", option->name, "\\fR");
    if (option->value_name)
        put_between(" \\fI", option->value_name, "\\fR");
    put_between("\n", option->help, "\n");
}

static void put_command(const cli_command *command) {
    put_between(".SS isthmus ", command->name, "");
    size_t operands = 0;
    for (; operands < CLI_MAX_OPERANDS && command->operands[operands].name; operands++) {
        const cli_operand *operand = &command->operands[operands];
        put_between(operand->is_optional ? " [" : " ", operand->name, operand->is_repeated ? "..." : "");
        fputs(operand->is_optional ? "]" : "", stdout);
    }
    put_between("\n", command->summary, ".\n");
    for (size_t i = 0; i < operands; i++) {
        put_between(".TP\n\\fI", command->operands[i].name, "\\fR\n");
        put_between("", command->operands[i].help, "\n");
    }
    for (size_t i = 0; i < CLI_MAX_OPTIONS && command->options[i]; i++)
        put_option(command->options[i]);
    for (size_t i = 0; i < CLI_MAX_SUBCOMMANDS && command->subcommands[i]; i++)
        put_command(command->subcommands[i]);
}

int main(void) {
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        fputs(line, stdout);
        if (strcmp(line, MARKED_LINE) == 0)
            for (size_t i = 0; i < cli_command_count; i++)
                put_command(cli_commands[i]);
    }
    return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin) ? EXIT_FAILURE : EXIT_SUCCESS;
}
