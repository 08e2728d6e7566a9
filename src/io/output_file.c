#include "io/output_file.h"

#include "io/safe_file.h"

FILE *output_file_create(const char *path, struct error *error)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        file_failure("create", path, error);
    return file;
}

bool output_file_close(FILE *file, const char *path, struct error *error)
{
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || file_failure("write", path, error);
}
