/* What the commands that write a grid share. */
#pragma once

#include "cli/frames.h"

/* Collective. Averages a map over the frames and writes it to the file that -o names. */
bool maps_write(const struct invocation *invocation, const struct analysis_kind *kind, const char *title,
                struct error *error);
