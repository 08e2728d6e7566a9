#include "cli/simulate.h"

static const struct option_form options[] = {SCRIPT_OPTIONS, {0}};

static int check_deck(const struct invocation *invocation, struct error *error)
{
    return simulate(invocation, &(struct run_options){.check_only = true, .max_steps = -1}, error);
}

const struct command check_command = {
    .name = "check",
    .usage = "DECK [options]",
    .summary = "Read and validate a deck, and report energies, clashes and memory, without running it",
    .example = "tessera check inputs/dhfr/quickstart.namd",
    .options = options,
    .run = check_deck,
};
