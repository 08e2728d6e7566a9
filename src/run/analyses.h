/* The deck's in-situ analyses: when they sample, and where their results go. */
#pragma once

#include "run/state.h"

/* Creates those that were declared before the startup. */
bool analyses_start(struct run *run, struct error *error);
void analyses_clear(struct run *run);

/* Adds the series that the open H5MD file does not have yet. */
bool analyses_declare_series(struct run *run, struct h5md_writer *writer, struct error *error);

/* The earlier of `step` and the next step with a sample. */
int64_t analyses_next_sample(const struct run *run, int64_t step);

/* Starts the samples that are due. Their rows are queued by analyses_collect, so the device need not be waited for. */
bool analyses_sample(struct run *run, struct error *error);
void analyses_collect(struct run *run);

/* At the end of a run or minimisation. */
void analyses_summarise(struct run *run);

bool analyses_archive(struct run *run, struct archive *archive, struct error *error);
