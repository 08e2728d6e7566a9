/* The root's side of an H5MD file in parts: a frame enters the main file only once every part holds it. All but the
   first two functions do nothing for a single file. */
#pragma once

#include "run/state.h"

bool joining_open(struct run *run, const struct shares_setup *setup, struct error *error);
void joining_append_frame(struct run *run);

/* Queues the frames that are complete by then. A checkpoint needs SHARES_ON_DISK. */
bool joining_settle(struct run *run, enum shares_goal goal, struct error *error);
bool joining_close(struct run *run, struct error *error);
