#include "cli/options.h"

#include "base/memory.h"
#include "base/spelling.h"

#include <stdlib.h>
#include <string.h>

const struct option_form common_options[] = {
    {"--device", "auto|cpu|gpu", "Where to compute. auto takes a GPU if there is one"},
    {"--gpus", "I,J,...", "The GPUs that the ranks of a node take in turn (default: all)"},
    {"--threads", "N", "CPU threads of each rank (default: the cores, shared among the ranks of a node)"},
    {"--help", NULL, "Show this help"},
    {0},
};

/* Also offers each name to `spelling`. */
static const struct option_form *search(const struct command *command, const char *word, struct spelling *spelling)
{
    const struct option_form *tables[] = {command->options, common_options};
    size_t length = strcspn(word, "=");
    for (int i = 0; i < TS_COUNT(tables); i++)
        for (const struct option_form *option = tables[i]; option && option->name; option++) {
            if (strlen(option->name) == length && !strncmp(option->name, word, length))
                return option;
            spelling_offer(spelling, option->name);
        }
    return NULL;
}

const struct option_form *options_find(const struct command *command, const char *word)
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
    const struct option_form *option = options_find(command, word);
    if (!option)
        return fail_unknown(command, word, error);
    if (!option->value && *equals)
        return error_set(error, "%s takes no value, but was given `%s`", option->name, equals + 1);
    if (option->value && !*equals && *at + 1 == word_count)
        return error_set(error, "%s needs a value: %s %s", option->name, option->name, option->value);
    const char *value = "";
    if (option->value)
        value = *equals ? equals + 1 : words[++*at];
    invocation->options.names[invocation->options.count] = option->name;
    invocation->options.values[invocation->options.count++] = value;
    return true;
}

bool options_parse(struct invocation *invocation, const struct command *command, char **words, int word_count,
                   struct error *error)
{
    invocation->operands = TS_NEW(char *, word_count + 1);
    invocation->options.names = TS_NEW(const char *, word_count + 1);
    invocation->options.values = TS_NEW(const char *, word_count + 1);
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
    free((void *)invocation->options.names);
    free((void *)invocation->options.values);
}

static void print_options(const struct option_form *options, FILE *out)
{
    for (const struct option_form *option = options; option && option->name; option++) {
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
