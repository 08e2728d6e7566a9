/* The measurements of `tessera devices --bench`. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

/* Collective. All ranks measure at once, as they would work, and each writes its own lines. */
bool bench_rank(struct comm *comm, struct device *device, const char *folder, FILE *lines, struct error *error);
