/* Files in a test program's scratch folder. */
#pragma once

#include "support/testing.h"

struct path {
    char text[512];
};

struct path scratch_path(const struct testing *testing, const char *name);
struct path write_scratch(const struct testing *testing, const char *name, const char *text);
