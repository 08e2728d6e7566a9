/* Bad input is returned as a `struct error`; a broken invariant ends all ranks. */
#pragma once

#include "base/compiler.h"

TS_BEGIN_C

/* A message for the user that names the file, line, value and remedy. Functions that can fail return false or NULL. */
struct error {
    char message[4096];
};

/* All three return false, for `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) TS_PRINTF(2, 3);
bool error_prefix(struct error *error, const char *format, ...) TS_PRINTF(2, 3);
bool error_append(struct error *error, const char *format, ...) TS_PRINTF(2, 3);

/* Prints "FATAL ERROR: ..." and leaves without finalising MPI, which makes the launcher end the other ranks. */
__attribute__((noreturn)) void fatal(const char *format, ...) TS_PRINTF(1, 2);

#define TS_REQUIRE(condition) \
    ((condition) ? (void)0 \
                 : fatal("%s:%d: `%s` does not hold; this is a bug in tessera", __FILE__, __LINE__, #condition))

TS_END_C
