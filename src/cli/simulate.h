/* What `run` and `check` share. */
#pragma once

#include "cli/command.h"
#include "run/run.h"

/* For their option tables. */
// clang-format off
#define SCRIPT_OPTIONS \
    {"--before", "TCL", "A line to evaluate before the deck; may be repeated"}, \
    {"--after", "TCL", "A line to evaluate after the deck; may be repeated"}
// clang-format on

/* Evaluates the deck that is the one operand, and returns the exit status. Collective. */
int simulate(const struct invocation *invocation, const struct run_options *options, struct error *error);
