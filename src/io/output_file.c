#include "io/output_file.h"

#include <errno.h>
#include <string.h>

FILE *output_file_create(const char *path, struct error *error)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        error_set(error, "cannot create %s: %s", path, strerror(errno));
    return file;
}

bool output_file_close(FILE *file, const char *path, struct error *error)
{
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || error_set(error, "cannot write %s: %s", path, strerror(errno));
}
