/* What the program says about itself, from the tables of its commands. Each list of commands ends with NULL. */
#pragma once

#include "cli/command.h"

void manual_print_overview(const struct command *const *commands);
void manual_print_version(const struct command *const *commands);
void manual_print_man_page(const struct command *const *commands);
void manual_print_completion(const struct command *const *commands);
