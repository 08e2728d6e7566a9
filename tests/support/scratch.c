#include "support/scratch.h"

#include <stdio.h>

struct path scratch_path(const struct testing *testing, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", testing->scratch, name);
    return path;
}

struct path write_scratch(const struct testing *testing, const char *name, const char *text)
{
    struct path path = scratch_path(testing, name);
    FILE *file = fopen(path.text, "w");
    TS_REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}
