/* The CPU's side of device/fft.h. A lane takes one line, so no transform needs a shuffle. On grids of a mesh's size
   that is several times as fast as a library's plans, if those must be made without timing them. */
#pragma once

#include "device/fft.h"
#include "device/kernel.h"

/* A complex transform of one length, which has no prime factor above 7. */
struct line_plan {
    int length;
    struct complex_float *roots; /* exp(-2 pi i k / length) */
};

enum { WIDEST_LANES = 16 };

struct fft_layout {
    int size[3], planes, lines;
    float *values;
    struct complex_float *modes;
    struct line_plan along[3], half; /* The last is half as long as the third axis. */
    int longest;
    float *scratch; /* fft_scratch_floats for each thread. */
};

static inline size_t fft_scratch_floats(const struct fft_layout *layout)
{
    return (size_t)3 * 2 * WIDEST_LANES * layout->longest;
}

/* Forward, then a product with `factors`, then backward, as far as each is asked for. */
struct fft_passes_args {
    const struct fft_layout *layout;
    bool forward, backward;
    struct fft_filter filter;
};
TS_DECLARE_KERNEL(fft_passes)
