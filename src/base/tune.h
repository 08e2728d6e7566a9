#pragma once
#include <stdlib.h>
static inline double tune(const char *name, double usual)
{
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : usual;
}
