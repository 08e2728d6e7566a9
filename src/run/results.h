/* Numbers that a deck asks of the simulation. A resumed deck gets those that it got the first time. */
#pragma once

#include "run/state.h"

void results_record(struct run *run, const double *values, int count);

/* The next that was recorded, valid until the one after it. */
bool results_replay(struct run *run, const double **values, int *count, struct error *error);
