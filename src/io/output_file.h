/* Files that are written in one go. Writes in between need no checks, because closing reports any that failed. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Replaces any file at `path`. */
FILE *output_file_create(const char *path, struct error *error);
bool output_file_close(FILE *file, const char *path, struct error *error);
