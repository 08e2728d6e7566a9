/* Makes the open files match the deck's settings. */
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
bool outputs_examine_folder(const char *path, struct error *error);
