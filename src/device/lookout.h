/* Lets a host that queues work far ahead of a GPU learn that a flag was set, and never leaves the GPU idle for that. */
#pragma once

#include "device/device.h"

struct lookout;

struct lookout *lookout_create(struct device *device);
void lookout_destroy(struct lookout *lookout);

/* Forgets the earlier looks. */
void lookout_reset(struct lookout *lookout);

/* Queues a look at a flag in device memory. The CPU answers for this look. A GPU waits and answers for the one that
   lies a few calls back. */
bool lookout_sees(struct lookout *lookout, const int32_t *flag);
