#include "gromacs/scratch_file.h"

#include <stdio.h>
#include <string.h>

struct scratch_path scratch_file(void **state, const char *name, const char *format, ...)
{
    const struct testing *testing = *state;
    struct scratch_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", testing->scratch, name);
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    va_list values;
    va_start(values, format);
    vfprintf(file, format, values);
    va_end(values);
    assert_int_equal(fclose(file), 0);
    return path;
}

void assert_refused(bool ok, const struct error *error, const char *part)
{
    if (ok || !strstr(error->message, part))
        fail_msg("expected an error with `%s`, but got: %s", part, ok ? "success" : error->message);
}
