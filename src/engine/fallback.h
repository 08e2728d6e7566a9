/* A copy of the positions at the last search or stop. After a blow-up that leaves atoms at different steps, it is the
   last good frame. */
#pragma once

#include "device/kernel.h"
#include "domdec/atoms.h"

struct __attribute__((aligned(16))) kept_point {
    int32_t x, y, z, global;
};

struct kept_moment {
    int64_t step;
    struct cell cell;
    int home_count;
};

/* In device memory. */
struct fallback {
    struct kept_moment *moment;
    struct kept_point *points;
};

/* Runs on the home atoms, and on one item at least. */
struct keep_positions_args {
    struct atoms atoms;
    struct fallback fallback;
};
TS_DECLARE_KERNEL(keep_positions)
