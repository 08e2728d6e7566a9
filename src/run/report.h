/* All that is logged, sampled and written at one step. */
#pragma once

#include "run/state.h"

enum occasion {
    AFTER_STEPS,
    AT_START,       /* Of a run or minimisation: its energies are logged, whatever the step. */
    AT_QUIET_START, /* `run norepeat` */
};

/* The earlier of `step` and the next step at which anything is due. */
int64_t report_next_step(const struct run *run, int64_t step);

bool report_step(struct run *run, enum occasion occasion, bool minimizing, struct error *error);
