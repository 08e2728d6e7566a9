/* A command line that was written for namd3, as the words of `tessera run`. */
#pragma once

#include "cli/command.h"

struct word_list {
    char **words;
    int count;
};

/* Whether a first word that is no command starts such a line. */
bool namd_line_starts_with(const char *word);

struct namd_launch {
    int ranks, ranks_on_node, cores;
    const char *devices; /* Gets the list of +devices, if the line has one. */
};

/* `run` is the command whose own options pass through. Clear the result after a failure too. */
bool namd_line_translate(struct namd_launch *launch, const struct command *run, struct word_list line,
                         struct word_list *result, struct error *error);
void word_list_clear(struct word_list *list);
