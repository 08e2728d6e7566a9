#include "cli/options.h"

#include "base/memory.h"
#include "base/spelling.h"

#include <stdlib.h>
#include <string.h>

const struct command_option common_options[] = {
    {"--device", "auto|cpu|gpu", "Where to compute. auto takes a GPU if there is one"},
    {"--gpus", "I,J,...", "The GPUs that the ranks of a node take in turn (default: all)"},
    {"--threads", "N", "CPU threads of each rank (default: the cores, shared among the ranks of a node)"},
    {"--help", NULL, "Show this help"},
    {0},
};

/* Also offers each name to `spelling`. */
static const struct command_option *search(const struct command *command, const char *word, struct spelling *spelling)
{
    const struct command_option *tables[] = {command->options, common_options};
    size_t length = strcspn(word, "=");
    for (int i = 0; i < TS_COUNT(tables); i++)
        for (const struct command_option *option = tables[i]; option && option->name; option++) {
            if (strlen(option->name) == length && !strncmp(option->name, word, length))
                return option;
            spelling_offer(spelling, option->name);
        }
    return NULL;
}

const struct command_option *options_find(const struct command *command, const char *word)
{
    return search(command, word, &(struct spelling){.typed = word});
}

static bool fail_unknown(const struct command *command, const char *word, struct error *error)
{
    char *name = memory_format("%.*s", (int)strcspn(word, "="), word);
    struct spelling spelling = {.typed = name};
    search(command, name, &spelling);
    error_set(error, "`tessera %s` has no option %s; ", command->name, name);
    free(name);
    return spelling.best ? error_append(error, "did you mean %s?", spelling.best)
                         : error_append(error, "see `tessera %s --help`", command->name);
}

/* Takes `--name`, `--name value` or `--name=value` at words[*at], and leaves *at on the last word that it took. */
static bool parse_option(struct invocation *invocation, const struct command *command, char **words, int word_count,
                         int *at, struct error *error)
{
    const char *word = strcmp(words[*at], "-h") ? words[*at] : "--help";
    const char *equals = strchrnul(word, '=');
    const struct command_option *option = options_find(command, word);
    if (!option)
        return fail_unknown(command, word, error);
    if (!option->value && *equals)
        return error_set(error, "%s takes no value, but was given `%s`", option->name, equals + 1);
    if (option->value && !*equals && *at + 1 == word_count)
        return error_set(error, "%s needs a value: %s %s", option->name, option->name, option->value);
    const char *value = "";
    if (option->value)
        value = *equals ? equals + 1 : words[++*at];
    invocation->option_names[invocation->option_count] = option->name;
    invocation->option_values[invocation->option_count++] = value;
    return true;
}

bool options_parse(struct invocation *invocation, const struct command *command, char **words, int word_count,
                   struct error *error)
{
    invocation->operands = TS_NEW(char *, word_count + 1);
    invocation->option_names = TS_NEW(const char *, word_count + 1);
    invocation->option_values = TS_NEW(const char *, word_count + 1);
    bool options_ended = false;
    for (int at = 0; at < word_count; at++) {
        if (options_ended || words[at][0] != '-' || !words[at][1])
            invocation->operands[invocation->operand_count++] = words[at];
        else if (!strcmp(words[at], "--"))
            options_ended = true;
        else if (!parse_option(invocation, command, words, word_count, &at, error))
            return false;
    }
    return true;
}

void options_clear(struct invocation *invocation)
{
    free((void *)invocation->operands);
    free((void *)invocation->option_names);
    free((void *)invocation->option_values);
}

static void print_options(const struct command_option *options, FILE *out)
{
    for (const struct command_option *option = options; option && option->name; option++) {
        int width = fprintf(out, "  %s %s", option->name, option->value ? option->value : "");
        fprintf(out, "%*s%s\n", int_max(28 - width, 2), "", option->help);
    }
}

void options_print_help(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: tessera %s %s\n\n%s\n\nOptions:\n", command->name, command->usage, command->summary);
    print_options(command->options, out);
    print_options(common_options, out);
    fprintf(out, "\nExample:\n  %s\n", command->example);
}
