/* Which device and how many threads each rank gets. */
#pragma once

#include "cli/command.h"

/* Opens the device that --device, --gpus and --threads ask for, and sets OpenMP's thread count. Collective. */
struct device *placement_open_device(const struct invocation *invocation, bool host_only, struct error *error);
