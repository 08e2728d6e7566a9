/* Takes the present state from the engine to the recorder: as a frame, or as a set of NAMD's files. */
#pragma once

#include "run/state.h"

/* Reads the engine's arrays into the recorder's next frame, and has them wrapped if the deck asks. */
bool capture_frame(struct run *run, int arrays, struct error *error);

/* These queue the files. The first needs `base`, `files` and `binary` only. */
bool capture_snapshot(struct run *run, struct snapshot snapshot, struct error *error);
bool capture_restart(struct run *run, struct error *error);

/* Saves the last good frame after the engine has failed, and says so in its error. Returns false. */
bool capture_last_good(struct run *run, struct error *error);
