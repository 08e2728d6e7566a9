/* `tessera check`: faults of a system that would otherwise show only after the job has left the queue. */
#pragma once

#include "run/state.h"

/* In place of a run or minimisation. Findings are printed and counted; only an error returns false. */
bool check_stage(struct run *run, bool minimizing, int64_t steps, struct error *error);

/* Says so, once for each value, if the time step is too long for the fastest motion. Real runs use it too. */
void check_timestep(struct run *run);

/* False if there was a problem. */
bool check_verdict(struct run *run, struct error *error);
