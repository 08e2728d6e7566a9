#include "io/file_name.h"

#include <string.h>
#include <strings.h>

#define ZIPPED ".gz"

static bool ends_with(const char *path, size_t length, const char *ending)
{
    size_t size = strlen(ending);
    return length >= size && !strncasecmp(path + length - size, ending, size);
}

bool file_name_is_zipped(const char *path)
{
    return ends_with(path, strlen(path), ZIPPED);
}

bool file_name_has_ending(const char *path, const char *ending)
{
    return ends_with(path, strlen(path) - (file_name_is_zipped(path) ? strlen(ZIPPED) : 0), ending);
}
