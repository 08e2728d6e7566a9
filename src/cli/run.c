#include "cli/simulate.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const struct command_option options[] = {
    {"--max-steps", "N", "Shorten every `run` and `minimize` to at most N steps"},
    {"--max-time", "H:MM:SS", "Stop at a checkpoint within this time, with exit status 75; D-H:MM:SS adds days"},
    {"--resume", NULL, "Continue from the newest checkpoint, or start if there is none"},
    SCRIPT_OPTIONS,
    {0},
};

/* Shorter forms are refused, because batch systems disagree on what 1:30 means. */
static bool parse_duration(const char *text, double *seconds, struct error *error)
{
    static const double units[] = {86400, 3600, 60, 1};
    static const char endings[] = "-::";
    const char *next = text;
    bool ok = true;
    for (int field = strchr(text, '-') ? 0 : 1; ok && field < TS_COUNT(units); field++) {
        char *end = NULL;
        long number = strtol(next, &end, 10);
        ok = end != next && *end == endings[field] && number >= 0 && (field < 2 || number < 60);
        *seconds += units[field] * (double)number;
        next = end + 1;
    }
    return (ok && *seconds > 0) ||
           error_set(error, "--max-time `%s`: give hours, minutes and seconds, such as 1:30:00", text);
}

static int run_deck(const struct invocation *invocation, struct error *error)
{
    struct run_options limits = {.resume = option_text(invocation, "--resume") != NULL};
    const char *duration = option_text(invocation, "--max-time");
    long max_steps = -1;
    if (!option_integer(invocation, "--max-steps", 0, LONG_MAX, &max_steps, error) ||
        (duration && !parse_duration(duration, &limits.max_seconds, error)))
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
