#include "device/lookout.h"

#include "base/memory.h"
#include "device/runtime_gpu.h"

#include <stdlib.h>

enum { LOOKS = 4 };

struct lookout {
    struct device *device;
    int count;
    int32_t *seen; /* Pinned. */
    void *events[LOOKS];
};

struct lookout *lookout_create(struct device *device)
{
    struct lookout *lookout = TS_NEW(struct lookout, 1);
    lookout->device = device;
    lookout->seen = device_allocate_pinned(device, LOOKS * sizeof *lookout->seen);
    for (int look = 0; device->is_gpu && look < LOOKS; look++)
        ON_GPU(lookout->events[look] = cuda_create_event());
    return lookout;
}

void lookout_destroy(struct lookout *lookout)
{
    if (!lookout)
        return;
    for (int look = 0; lookout->device->is_gpu && look < LOOKS; look++)
        ON_GPU(cuda_destroy_event(lookout->events[look]));
    device_free_pinned(lookout->device, lookout->seen);
    free(lookout);
}

void lookout_reset(struct lookout *lookout)
{
    lookout->count = 0;
}

bool lookout_sees(struct lookout *lookout, const int32_t *flag)
{
    if (!lookout->device->is_gpu)
        return *flag;
    const int newest = lookout->count++ % LOOKS, oldest = lookout->count % LOOKS;
    device_copy(lookout->device, &lookout->seen[newest], flag, sizeof *flag);
    ON_GPU(cuda_record_event(lookout->device, lookout->events[newest]));
    if (lookout->count < LOOKS)
        return false;
    ON_GPU(cuda_wait_for_event(lookout->events[oldest]));
    return lookout->seen[oldest];
}
