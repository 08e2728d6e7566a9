/* What the node's GPUs are, and how they are linked. None of this opens one. */
#pragma once

#include "base/compiler.h"

TS_BEGIN_C

struct gpu_facts {
    char name[256];
    int major, minor, multiprocessors, megahertz;
    size_t memory_bytes, cache_bytes;
    double peak_bandwidth; /* Bytes a second, from the memory's clock and bus. */
    bool corrects_errors;
};

struct gpu_facts gpu_facts_of(int gpu);

/* How one GPU reaches another's memory. */
enum gpu_link { GPU_LINK_NONE, GPU_LINK_PCIE, GPU_LINK_NVLINK, GPU_LINK_UNKNOWN, GPU_LINK_SELF };

/* `count` x `count` links, in a new allocation. A peer is GPU_LINK_UNKNOWN without the driver's NVML library. */
enum gpu_link *gpu_links(int count);

TS_END_C
