/* Turns a command line into a `struct invocation`, and option tables into help. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

/* The options that every command takes. */
extern const struct option_form common_options[];

/* The option of a word `--name` or `--name=value`, or NULL. */
const struct option_form *options_find(const struct command *command, const char *word);

/* `words` are those after the command's name, and must outlive the invocation. */
bool options_parse(struct invocation *invocation, const struct command *command, char **words, int word_count,
                   struct error *error);
void options_clear(struct invocation *invocation);

void options_print_help(const struct command *command, FILE *out);
