#include "cli/simulate.h"

#include <stdlib.h>

static const struct option_form options[] = {
    {"--max-steps", "N", "Shorten every `run` and `minimize` to at most N steps"},
    {"--max-time", "H:MM:SS", "Stop at a checkpoint within this time, with exit status 75; D-H:MM:SS adds days"},
    {"--resume", NULL, "Continue from the newest checkpoint, or start if there is none"},
    SCRIPT_OPTIONS,
    {0},
};

static int run_deck(const struct invocation *invocation, struct error *error)
{
    const struct options *given = &invocation->options;
    struct run_options limits = {.resume = option_text(given, "--resume") != NULL, .max_steps = -1};
    if (!option_count(given, "--max-steps", &limits.max_steps, error) ||
        !option_duration(given, "--max-time", &limits.max_seconds, error))
        return EXIT_FAILURE;
    return simulate(invocation, &limits, error);
}

const struct command run_command = {
    .name = "run",
    .usage = "DECK [options]",
    .summary = "Simulate what a NAMD deck describes",
    .example = "mpirun -n 2 tessera run inputs/dhfr/quickstart.namd --resume > dhfr.log",
    .options = options,
    .run = run_deck,
};
