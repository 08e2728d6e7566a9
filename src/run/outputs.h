/* Makes the open files match the deck's settings, and writes sets of NAMD's files. */
#pragma once

#include "run/state.h"

/* Takes new settings. Paths that the deck leaves out follow from the outputName of the startup, as in NAMD. */
bool outputs_configure(struct run *run, const struct output_settings *outputs, struct error *error);

int outputs_interval(const struct run *run, enum series_kind kind);

/* Before each run or minimisation. Quick when nothing has changed. */
bool outputs_open(struct run *run, struct error *error);
bool outputs_close(struct run *run, struct error *error);

/* Waits until all that is queued has been written. */
bool outputs_flush(struct run *run, struct error *error);

/* Finds a missing folder before hours are spent, and in a check also a bad h5mdSelection. */
bool outputs_examine(struct run *run, struct error *error);

/* Reads the engine's arrays into the recorder's next frame, and has them wrapped if the deck asks. */
bool outputs_read_frame(struct run *run, int arrays, struct error *error);

/* These queue the files. The first needs `base`, `files` and `binary` only. */
bool outputs_write_snapshot(struct run *run, struct snapshot snapshot, struct error *error);
bool outputs_write_restart(struct run *run, struct error *error);

/* Saves the last good frame after the engine has failed, and says so in its error. Returns false. */
bool outputs_write_last_good(struct run *run, struct error *error);
