/* Measures what a device can do. Rates are in operations or bytes a second. */
#pragma once

#include "device/kernel.h"

struct device_rates {
    double multiply_adds;
    double memory;           /* Bytes read and written by a copy. */
    double latency;          /* Seconds for a load that no cache holds. */
    double to_gpu, from_gpu; /* With pinned memory; 0 for the CPU. */
};

struct device_rates gauge_device(struct device *device);

/* Writes a file in the folder, drops it from the page cache, and reads it into device memory. */
bool gauge_disk(struct device *device, const char *folder, double *rate, bool *used_cufile, struct error *error);

/* The rest is for this folder. */
enum { GAUGE_CHAINS = 12, GAUGE_LINE_WORDS = 32 };

struct gauge_arithmetic_args {
    int rounds;
    float factor, addend, *results;
};
TS_DECLARE_KERNEL(gauge_arithmetic)

struct __attribute__((aligned(16))) gauge_block {
    uint32_t words[4];
};

struct gauge_copy_args {
    const struct gauge_block *from;
    struct gauge_block *to;
};
TS_DECLARE_KERNEL(gauge_copy)

/* The first word of each line names the next, and the path visits them all. */
struct gauge_link_args {
    uint32_t *words, line_count; /* A power of two. */
};
TS_DECLARE_KERNEL(gauge_link)

struct gauge_chase_args {
    const uint32_t *words;
    uint32_t *line;
    int hops;
};
TS_DECLARE_KERNEL(gauge_chase)
