#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void append(struct error *error, const char *format, va_list values)
{
    size_t used = strlen(error->message);
    vsnprintf(error->message + used, sizeof error->message - used, format, values);
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    error->message[0] = '\0';
    append(error, format, values);
    va_end(values);
    return false;
}

bool error_append(struct error *error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    append(error, format, values);
    va_end(values);
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list values;
    va_start(values, format);
    error->message[0] = '\0';
    append(error, format, values);
    va_end(values);
    return error_append(error, "%s", cause.message);
}

void fatal(const char *format, ...)
{
    struct error error = {""};
    va_list values;
    va_start(values, format);
    append(&error, format, values);
    va_end(values);
    fflush(stdout);
    fprintf(stderr, "FATAL ERROR: %s\n", error.message);
    _Exit(EXIT_FAILURE);
}
