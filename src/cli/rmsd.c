#include "analysis/kinds.h"
#include "base/memory.h"
#include "cli/frames.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The reference is a frame of all the files, wherever --first begins. */
static bool read_start(struct frames *frames, const struct invocation *invocation, struct error *error)
{
    int number = 0;
    if (option_text(&invocation->options, "--reference"))
        return true;
    if (!option_integer(&invocation->options, "--reference-frame", 0, INT_MAX, &number, error))
        return false;
    if (number == frames->start_number)
        return true;
    struct trajectory *whole = trajectory_open(invocation->operands, invocation->operand_count,
                                               (struct frame_range){number, number, 1}, error);
    if (!whole)
        return false;
    bool ok = trajectory_read(whole, 0, &frames->start, error);
    trajectory_close(whole);
    frames->start_number = number;
    return ok;
}

static bool print_series(struct frames *frames, const struct invocation *invocation, struct analysis *analysis,
                         struct error *error)
{
    int64_t count = trajectory_frame_count(frames->trajectory);
    double *values = TS_NEW(double, count);
    bool ok = frames_sample(frames, invocation, analysis, values, error);
    if (ok && comm_rank(invocation->comm) == ROOT) {
        puts("# frame rmsd/Angstrom");
        for (int64_t index = 0; index < count; index++)
            printf("%lld %#.12g\n", (long long)trajectory_frame_number(frames->trajectory, index), values[index]);
    }
    free(values);
    return ok;
}

static int run(const struct invocation *invocation, struct error *error)
{
    struct frames frames;
    struct analysis *analysis = NULL;
    if (frames_open(&frames, invocation, error) && read_start(&frames, invocation, error)) {
        struct analysis_setup setup = frames_setup(&frames, invocation);
        analysis = analysis_create_kind(&rmsd_kind, &setup, error);
    }
    bool ok =
        comm_agree(invocation->comm, analysis != NULL, error) && print_series(&frames, invocation, analysis, error);
    analysis_destroy(analysis);
    frames_close(&frames);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option_form options[] = {
    RMSD_OPTIONS,
    FRAME_OPTIONS,
    {0},
};

const struct command rmsd_command = {
    .name = "rmsd",
    .usage = "[options] TRAJ...",
    .summary = "Print each frame's RMSD from a reference, after the best fit",
    .example = "tessera rmsd --top protein.psf --fit \"name CA\" --measure \"resid 30 to 59\" run.dcd",
    .options = options,
    .run = run,
};
