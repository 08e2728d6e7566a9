/* Hands wrapping, conversion, compression and writing to the background thread. Whatever fails there is reported by
   the next recorder_poll or recorder_flush. */
#pragma once

#include "io/checkpoint.h"
#include "run/series.h"
#include "run/snapshot.h"
#include "run/wrap.h"

struct recorder;

/* The topology must outlive the recorder. */
struct recorder *recorder_create(const struct system *system, int atom_count);
void recorder_destroy(struct recorder *recorder);

bool recorder_poll(struct recorder *recorder, struct error *error);
bool recorder_flush(struct recorder *recorder, struct error *error);

/* Adds what to do to the error of a failed write. Returns false. */
bool recorder_advise(struct error *error);

/* Flushes, and lends the files to the caller until it queues the next job. NULL after a failure. */
struct series_files *recorder_files(struct recorder *recorder, struct error *error);

/* A frame to fill, whose arrays are reused. The three functions after this one act on it. */
struct frame *recorder_next_frame(struct recorder *recorder);
void recorder_wrap(struct recorder *recorder, struct wrapping wrapping, bool is_state);
void recorder_append_frame(struct recorder *recorder, enum series_kind kind);
void recorder_write_snapshot(struct recorder *recorder, const struct snapshot *snapshot); /* Takes colvars_state. */

/* Adds a frame, without arrays, to an H5MD file whose parts all hold it. */
void recorder_join_frame(struct recorder *recorder, const struct frame *frame);

/* Takes over the text. */
void recorder_append_text(struct recorder *recorder, enum series_kind kind, char *text);
void recorder_append_row(struct recorder *recorder, int handle, const struct frame *when, const double *values,
                         size_t count);

/* Takes over the parts, and adds that of the files. The paths must outlive the recorder. */
void recorder_write_checkpoint(struct recorder *recorder, const char *path, const char *previous,
                               const struct checkpoint *checkpoint);
