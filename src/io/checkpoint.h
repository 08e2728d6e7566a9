/* The checkpoint file: a header with version and checksum, then three parts. docs/restarts.md has the layout. */
#pragma once

#include "base/error.h"
#include "io/archive.h"

enum { CHECKPOINT_FORMAT_VERSION = 1 };

enum checkpoint_part { CHECKPOINT_RUN, CHECKPOINT_FILES, CHECKPOINT_ENGINE, CHECKPOINT_PARTS };

struct checkpoint {
    struct archive parts[CHECKPOINT_PARTS];
};

/* Replaces `path` atomically; the file that was there becomes `previous`. A failure changes neither. */
bool checkpoint_write(const char *path, const char *previous, const struct checkpoint *checkpoint, struct error *error);

/* Leaves the parts ready for reading, or empty after a failure. */
enum checkpoint_verdict { CHECKPOINT_GOOD, CHECKPOINT_DAMAGED, CHECKPOINT_UNUSABLE };
enum checkpoint_verdict checkpoint_read(const char *path, struct checkpoint *checkpoint, struct error *error);

void checkpoint_clear(struct checkpoint *checkpoint);
