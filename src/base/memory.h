/* Host memory. Running out of it is fatal, so none of these returns NULL. Release with free(). */
#pragma once

#include "base/compiler.h"

TS_BEGIN_C

/* Zeroed, and aligned for any SIMD type. */
void *memory_allocate(size_t count, size_t size);
/* The same but not zeroed, so that pages that are never used cost nothing. */
void *memory_reserve(size_t count, size_t size);
void *memory_resize(void *block, size_t count, size_t size);
void *memory_duplicate(const void *block, size_t count, size_t size);
char *memory_format(const char *format, ...) TS_PRINTF(1, 2);

/* Makes room for element `count` of an array that only ever grew through this function, by doubling. */
void *memory_grow(void *block, size_t count, size_t size);

#define TS_NEW(type, count) ((type *)memory_allocate(count, sizeof(type)))
#define TS_APPEND(array, count, ...) \
    ((array) = memory_grow(array, count, sizeof *(array)), (array)[count] = (__VA_ARGS__), (void)(count)++)

TS_END_C
