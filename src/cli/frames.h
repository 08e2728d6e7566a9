/* What the commands that read trajectories share: the operands, --top, the range of frames, and a loop over them. */
#pragma once

#include "analysis/insitu.h"
#include "cli/command.h"
#include "io/trajectory/trajectory.h"

// clang-format off
#define TOPOLOGY_OPTION \
    {"--top", "FILE", "The topology: psf, prmtop, top, pdb or gro (default: what the first TRAJ holds)"}

#define FRAME_OPTIONS \
    TOPOLOGY_OPTION, \
    {"--first", "N", "The first frame, counted from 0 over all files"}, \
    {"--last", "N", "The last frame (default: the end)"}, \
    {"--stride", "N", "Take every Nth frame"}
// clang-format on

struct frames {
    struct trajectory *trajectory;
    struct topology topology; /* Empty if there is none. */
    struct frame start;       /* The first of the range. */
    int64_t start_number;
};

/* Not collective. Knows the option --frame too. Close the frames after a failure as well. */
bool frames_open(struct frames *frames, const struct invocation *invocation, struct error *error);
void frames_close(struct frames *frames);

/* The value of -o. NULL if there is none, or if it names an input or an H5MD file. */
const char *frames_output_path(const struct invocation *invocation, struct error *error);

struct analysis_setup frames_setup(const struct frames *frames, const struct invocation *invocation);

/* Collective. Ranks take the frames in turn. Unless `values` is NULL, it arrives zeroed and gets the first number of
   each sample. */
bool frames_sample(struct frames *frames, const struct invocation *invocation, struct analysis *analysis,
                   double *values, struct error *error);

/* Collective. Opens the frames and gives every rank an analysis that has seen them all, or NULL. For kinds whose
   saved state adds up over samples. */
struct analysis *frames_average(const struct invocation *invocation, const struct analysis_kind *kind,
                                struct error *error);
