/* Files that a test writes for a reader. */
#pragma once

#include "support/testing.h"

#define FIXTURES TS_SOURCE_DIR "/tests/gromacs/files/"

struct scratch_path {
    char text[512];
};

struct scratch_path scratch_file(void **state, const char *name, const char *format, ...) TS_PRINTF(3, 4);

/* Fails unless the call was refused with a message that holds `part`. */
void assert_refused(bool ok, const struct error *error, const char *part);
