/* Libraries that are loaded only when they are needed. */
#pragma once

#include "base/compiler.h"

#include <dlfcn.h>
#include <string.h>

/* Sets the function pointer at `function`. ISO C has no cast from an object pointer to one. */
static inline bool library_find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}
