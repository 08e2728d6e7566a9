#include "cli/simulate.h"

#include <limits.h>
#include <stdlib.h>

static const struct command_option options[] = {
    {"--max-steps", "N", "Shorten every `run` and `minimize` to at most N steps"},
    {"--max-time", "H:MM:SS", "Stop at a checkpoint within this time, with exit status 75; D-H:MM:SS adds days"},
    {"--resume", NULL, "Continue from the newest checkpoint, or start if there is none"},
    SCRIPT_OPTIONS,
    {0},
};

static int run_deck(const struct invocation *invocation, struct error *error)
{
    struct run_options limits = {.resume = option_text(invocation, "--resume") != NULL};
    long max_steps = -1;
    if (!option_integer(invocation, "--max-steps", 0, LONG_MAX, &max_steps, error) ||
        !option_duration(invocation, "--max-time", &limits.max_seconds, error))
        return EXIT_FAILURE;
    limits.max_steps = max_steps;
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
