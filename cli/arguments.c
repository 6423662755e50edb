#include "arguments.h"

#include "rank.h"

#include "base/number.h"
#include "base/text.h"
#include "base/threads.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const cli_option cli_help_option = {"help", 'h', NULL, "show this help"};
const cli_option cli_threads_option = {"threads", 0, "N", "the most CPU threads to use (default: all)"};
const cli_option cli_json_option = {"json", 0, NULL, "print JSON"};

static isti_text list_choices(const char *const *words, size_t count) {
    isti_text list = {0};
    for (size_t i = 0; i < count; i++)
        isti_text_print(&list, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", words[i]);
    return list;
}

const char *cli_subcommand_word(const cli_command *command, size_t index) {
    return command->subcommands[index]->name + strlen(command->name) + 1;
}

ist_status cli_take_subcommand(char ***words, const cli_command **command) {
    const char *word = (*words)[1], *names[CLI_MAX_SUBCOMMANDS];
    size_t count = 0;
    for (; count < CLI_MAX_SUBCOMMANDS && (*command)->subcommands[count]; count++) {
        names[count] = cli_subcommand_word(*command, count);
        if (word && strcmp(word, names[count]) == 0) {
            *command = (*command)->subcommands[count];
            ++*words;
            return IST_OK;
        }
    }
    if (count == 0 || (word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)))
        return IST_OK;
    isti_text list = list_choices(names, count);
    ist_fail(IST_INVALID_ARGUMENT, "%s must be followed by %s", (*command)->name, isti_text_string(&list));
    if (word)
        ist_fail(IST_INVALID_ARGUMENT, "%s, not '%s'", ist_last_error(), word);
    isti_text_release(&list);
    return IST_INVALID_ARGUMENT;
}

/* Whether `word` is the option. If so, `attached` is the value in --name=value or -nvalue, or null. */
static bool spells_option(const char *word, const cli_option *option, const char **attached) {
    if (word[1] != '-') {
        *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
        return word[1] == option->letter;
    }
    size_t length = strcspn(word + 2, "=");
    *attached = word[2 + length] ? word + 3 + length : NULL;
    return length == strlen(option->name) && strncmp(word + 2, option->name, length) == 0;
}

/* Leaves `words` at the last word that it used. */
static ist_status parse_option(char ***words, cli_arguments *arguments) {
    const char *word = **words, *value = NULL;
    if (spells_option(word, &cli_help_option, &value)) {
        arguments->wants_help = true;
        return IST_OK;
    }
    for (size_t i = 0; i < CLI_MAX_OPTIONS && arguments->command->options[i]; i++) {
        const cli_option *option = arguments->command->options[i];
        if (!spells_option(word, option, &value))
            continue;
        if (!option->value_name && value)
            return ist_fail(IST_INVALID_ARGUMENT, "--%s takes no value", option->name);
        if (option->value_name && !value && (*words)[1] && strncmp((*words)[1], "--", 2) != 0)
            value = *++*words;
        if (option->value_name && (!value || !*value))
            return ist_fail(IST_INVALID_ARGUMENT, "--%s needs a value: %s", option->name, option->value_name);
        arguments->values[i] = value ? value : "";
        return IST_OK;
    }
    return ist_fail(IST_INVALID_ARGUMENT, "unknown option '%s'", word);
}

static ist_status assign_operands(char **words, size_t count, cli_arguments *out) {
    const cli_operand *operands = out->command->operands;
    size_t declared = 0, next = 0;
    while (declared < CLI_MAX_OPERANDS && operands[declared].name)
        declared++;
    for (size_t i = 0; i < declared; i++) {
        if (next == count)
            return operands[i].is_optional
                       ? IST_OK
                       : ist_fail(IST_INVALID_ARGUMENT, "%s is missing", operands[i].name);
        out->operands[i] = words[next];
        if (operands[i].is_repeated) {
            out->repeated = (const char **)words + next;
            out->repeated_count = 1 + (count > declared ? count - declared : 0);
        }
        next += operands[i].is_repeated ? out->repeated_count : 1;
    }
    return next == count ? IST_OK : ist_fail(IST_INVALID_ARGUMENT, "unexpected argument '%s'", words[next]);
}

ist_status cli_parse(const cli_command *command, char **words, cli_arguments *out) {
    *out = (cli_arguments){command};
    size_t operands = 0;
    bool takes_options = true;
    for (char **next = words; *next && !out->wants_help; next++) {
        char *word = *next;
        if (takes_options && strcmp(word, "--") == 0)
            takes_options = false;
        else if (takes_options && word[0] == '-' && word[1])
            IST_TRY(parse_option(&next, out));
        else
            words[operands++] = word;
    }
    return out->wants_help ? IST_OK : assign_operands(words, operands, out);
}

const char *cli_value(const cli_arguments *arguments, const cli_option *option) {
    for (size_t i = 0; i < CLI_MAX_OPTIONS; i++)
        if (arguments->command->options[i] == option)
            return arguments->values[i];
    return NULL;
}

ist_status cli_count(const cli_arguments *arguments, const cli_option *option, uint64_t least, uint64_t most,
                     uint64_t *out) {
    const char *text = cli_value(arguments, option);
    if (!text)
        return IST_OK;
    int64_t count = 0;
    if (!isti_parse_integer(text, strlen(text), &count) || count < 0 || (uint64_t)count < least ||
        (uint64_t)count > most)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "--%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option->name,
                        least, most, text);
    *out = (uint64_t)count;
    return IST_OK;
}

ist_status cli_length(const cli_arguments *arguments, const cli_option *option, double *out) {
    const char *text = cli_value(arguments, option);
    if (!text || (isti_parse_double(text, strlen(text), '.', out) && isfinite(*out) && *out >= 0))
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "--%s must be a length such as 0.001, not '%s'", option->name,
                    text);
}

ist_status cli_choice(const cli_arguments *arguments, const cli_option *option, const char *const *words,
                      size_t count, size_t *out) {
    const char *text = cli_value(arguments, option);
    if (!text)
        return IST_OK;
    for (*out = 0; *out < count; ++*out)
        if (strcmp(text, words[*out]) == 0)
            return IST_OK;
    isti_text list = list_choices(words, count);
    ist_fail(IST_INVALID_ARGUMENT, "--%s must be %s, not '%s'", option->name, isti_text_string(&list), text);
    isti_text_release(&list);
    return IST_INVALID_ARGUMENT;
}

ist_status cli_named_choice(const cli_arguments *arguments, const cli_option *option,
                            const char *(*name_of)(size_t value), size_t *out) {
    const char *words[16];
    size_t count = 0;
    for (; count < ISTI_LENGTH(words) && name_of(count); count++)
        words[count] = name_of(count);
    return cli_choice(arguments, option, words, count, out);
}

const char *cli_path(const char *path) {
    return path && strcmp(path, "-") == 0 ? NULL : path;
}

ist_status cli_threads(const cli_arguments *arguments, uint32_t *out) {
    uint64_t threads = cli_this_rank.threads;
    IST_TRY(cli_count(arguments, &cli_threads_option, 1, ISTI_MAX_THREADS, &threads));
    *out = (uint32_t)threads;
    return IST_OK;
}
