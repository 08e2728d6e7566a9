/* The log's lines on speed, and the progress line on a terminal. */
#pragma once

#include "base/progress.h"

struct timing {
    double created;
    int processors;
    /* Of the current run or minimisation. */
    int64_t first_step, last_step;
    double started, timestep; /* The time step is 0 while minimising. */
    /* Since the last TIMING line. */
    int64_t lap_step;
    double lap_wall, lap_cpu;
    /* Since timing_recent_speed was last called. */
    int64_t recent_step;
    double recent_wall;
    /* Seconds a step, over all TIMING lines. */
    int laps;
    double lap_sum, lap_square_sum;
    struct progress progress;
    char label[64];
    bool log_on_terminal;
};

/* Seconds on a clock that never goes back. */
double timing_now(void);
double timing_peak_megabytes(void);

struct timing timing_start(int processors);
void timing_begin_stage(struct timing *timing, int64_t first_step, int64_t last_step, double timestep);
void timing_end_stage(struct timing *timing, int64_t step);
void timing_log(struct timing *timing, int64_t step);
void timing_log_totals(const struct timing *timing);

/* ns/day since the last call or the start of the stage. NaN if no time was simulated. */
double timing_recent_speed(struct timing *timing, int64_t step);

void timing_show_progress(struct timing *timing, int64_t step);

/* Before any log line. */
void timing_hide_progress(struct timing *timing);
