/* A progress bar on standard error. It appears only on a terminal, and only once the work has taken a second. */
#pragma once

#include "base/compiler.h"

struct progress {
    const char *label;
    double started, drawn; /* Seconds; `drawn` is 0 until the bar first appears. */
    bool enabled;
};

/* `wanted` lets all ranks but one stay silent. */
struct progress progress_start(const char *label, bool wanted);
void progress_update(struct progress *progress, double fraction_done);

/* Wipes the bar. */
void progress_finish(struct progress *progress);
