/* How the RMSD matrix is cut up to fit a memory budget. Frames form blocks, and blocks form panels. A job is the square
   of two panels: one stays on the device, and the blocks of the other pass by. */
#pragma once

#include "base/error.h"

struct matrix_plan {
    int frames, block_size, panel_size, panels; /* Both sizes count frames. */
    double buffer_bytes;                        /* For reading, and as much again for writing. */
};

struct matrix_job {
    int resident, passing; /* Panels; the second is not before the first. */
    double before, share;  /* Of all pairs: the share of the earlier jobs, and of this one. */
};

/* `frame_bytes` is what a centred frame takes, and `budget` what a rank may use. */
bool matrix_plan_create(struct matrix_plan *plan, int64_t frames, double frame_bytes, int ranks, double budget,
                        struct error *error);

/* Jobs are numbered from 0. False if there are no more. */
bool matrix_plan_job(const struct matrix_plan *plan, int64_t number, struct matrix_job *job);

int matrix_plan_frames_in(const struct matrix_plan *plan, int panel);
