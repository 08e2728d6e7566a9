#include "cli/namd_line.h"

#include "base/memory.h"
#include "cli/options.h"
#include "io/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Any other option of Charm++ is taken for a flag. */
static const char *const with_value[] = {"p",         "ppn",      "n",         "devices",     "replicas",
                                         "stdout",    "pemap",    "commap",    "pmepes",      "devicesperreplica",
                                         "pmedevice", "nodelist", "stacksize", "excludecore", "remote-shell"};

bool namd_line_starts_with(const char *word)
{
    return word[0] == '+' || !strncmp(word, "--", 2) || strpbrk(word, "./") || access(word, F_OK) == 0;
}

static void add(struct word_list *list, char *word)
{
    TS_APPEND(list->words, list->count, word);
}

void word_list_clear(struct word_list *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->words[i]);
    free((void *)list->words);
}

static bool add_threads(struct namd_launch *launch, const char *name, const char *value, struct word_list *result,
                        struct error *error)
{
    int count = 0;
    if (!text_to_int(value, &count) || count < 1)
        return error_set(error, "+%s `%s`: give a number of threads", name, value);
    /* +p counts the threads of all ranks. More of them than cores would only wait for each other. */
    int threads = strcmp(name, "p") ? count : count / launch->ranks;
    int cores = launch->ranks_on_node > 1 ? 0 : launch->cores;
    if (threads < cores)
        add(result, memory_format("--threads=%d", int_max(threads, 1)));
    return true;
}

static bool translate_value(struct namd_launch *launch, const char *name, const char *value, struct word_list *result,
                            struct error *error)
{
    if (!strcmp(name, "p") || !strcmp(name, "ppn"))
        return add_threads(launch, name, value, result, error);
    if (!strcmp(name, "replicas") && strcmp(value, "1"))
        return error_set(error, "+replicas %s: tessera does not have replicas; run one job for each", value);
    if (!strcmp(name, "stdout"))
        return error_set(error, "+stdout %s: redirect the log with `> %s`", value, value);
    if (strcmp(name, "devices") || !strcmp(value, "all"))
        return true;
    add(result, memory_format("--gpus=%s", value));
    launch->devices = value;
    return true;
}

static bool translate_plus(struct namd_launch *launch, struct word_list line, int *at, struct word_list *result,
                           struct error *error)
{
    const char *word = line.words[*at], *name = word + strspn(word, "+");
    if (name[0] == 'p' && isdigit((unsigned char)name[1]))
        return translate_value(launch, "p", name + 1, result, error);
    for (int i = 0; i < TS_COUNT(with_value); i++)
        if (!strcmp(name, with_value[i]))
            return *at + 1 < line.count ? translate_value(launch, name, line.words[++*at], result, error)
                                        : error_set(error, "%s needs a value", word);
    return true;
}

bool namd_line_translate(struct namd_launch *launch, const struct command *run, struct word_list line,
                         struct word_list *result, struct error *error)
{
    bool deck_seen = false;
    for (int at = 0; at < line.count; at++) {
        const char *word = line.words[at];
        const struct option_form *own = options_find(run, word);
        if (word[0] == '+') {
            if (!translate_plus(launch, line, &at, result, error))
                return false;
        } else if (own || strncmp(word, "--", 2)) {
            deck_seen |= !own;
            add(result, memory_format("%s", word));
            if (own && own->value && !strchr(word, '=') && at + 1 < line.count)
                add(result, memory_format("%s", line.words[++at]));
        } else {
            bool has_value = at + 1 < line.count && !strchr(word, '=') && strncmp(line.words[at + 1], "--", 2);
            add(result, memory_format("--%s=%s %s", deck_seen ? "after" : "before", word + 2,
                                      has_value ? line.words[++at] : ""));
        }
    }
    return true;
}
