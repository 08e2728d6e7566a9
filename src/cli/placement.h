/* Which device, cores and how many threads each rank gets. */
#pragma once

#include "cli/command.h"

/* Fills in the seat and the device that --device, --gpus and --threads ask for, and binds the process. Collective. */
bool placement_open_device(struct invocation *invocation, bool host_only, struct error *error);

/* "4 threads pinned to cores 0-3". Release with free(). */
char *placement_describe(const struct seat *seat);
