/* With TESSERA_PROFILE set, a CPU device times each kernel by the wall clock, and prints a table when it closes. */
#pragma once

#include "base/compiler.h"

TS_BEGIN_C

struct profile;

/* NULL unless the variable is set. The other functions then do nothing. */
struct profile *profile_create(void);
void profile_print_and_destroy(struct profile *profile);

/* Launches that differ in name or in stream get a row each. The name must outlive the profile. */
void profile_start(struct profile *profile);
void profile_stop(struct profile *profile, const char *name, int stream);

TS_END_C
